"""The encoder-decoder: embeddings, the two stacks of layers, and the tied output."""

import math
from functools import partial

import torch
from torch import Tensor, nn

from mtrain.config.schema import ModelConfig
from mtrain.devices import send
from mtrain.model.attention import CrossAttention, SelfContext, SourceContext
from mtrain.model.cache import KeyValueCache, Memory
from mtrain.model.dropout import Dropout
from mtrain.model.layers import DecoderLayer, EncoderLayer, layer_norm
from mtrain.model.packing import Layout, Packed
from mtrain.model.positions import rotations, sinusoids


class Transformer(nn.Module):
    def __init__(self, config: ModelConfig, vocab_size: int, seed: int) -> None:
        """The seed decides the initial weights, and the keys that the `random` pattern picks."""
        super().__init__()
        self.config = config
        self.seed = seed
        self.embedding = nn.Parameter(torch.empty(vocab_size, config.dim))
        self.dropout = Dropout(config.dropout)
        self.encoder = nn.ModuleList(
            EncoderLayer(config, seed, index) for index in range(config.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            DecoderLayer(config, seed, index) for index in range(config.decoder_layers)
        )
        self.encoder_norm = layer_norm(config.dim) if config.norm == "pre" else nn.Identity()
        self.decoder_norm = layer_norm(config.dim) if config.norm == "pre" else nn.Identity()
        if not self.embedding.is_meta:  # on that device, a model has only shapes
            self._initialise()

    def _initialise(self) -> None:
        """Draw random weights, some of which `training/initialization.py` then replaces.

        Each sub-layer's last matrix is zero, so that every layer starts by changing nothing.
        """
        generator = torch.Generator().manual_seed(self.seed)
        nn.init.normal_(self.embedding, std=0.4 * self.config.dim**-0.5, generator=generator)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                bound = 0 if name.endswith(("output", "w2")) else module.in_features**-0.5
                nn.init.uniform_(module.weight, -bound, bound, generator=generator)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    @property
    def device(self) -> torch.device:
        return self.embedding.device

    def output_layer(self) -> Tensor:
        """The [vocabulary, dim] matrix that turns states into logits. It is the embedding."""
        return self.embedding

    def forward(self, source: Packed, target: Packed) -> Tensor:
        """The decoder's state after each token of `target`, as [target tokens, dim]."""
        return self._decode(target, target.layout, self.encode(source), cache=None)

    def logits(self, states: Tensor) -> Tensor:
        """[tokens, dim] -> [tokens, vocabulary]"""
        return states @ self.output_layer().T

    def encode(self, source: Packed) -> Memory:
        x, rotation = self._embed(source)
        for layer in self.encoder:
            x = layer(x, SelfContext(source.layout, rotation))
        x = self.encoder_norm(x)
        readers = [each for each in self.decoder.modules() if isinstance(each, CrossAttention)]
        key_values = [source.layout.pad(reader.key_value(x)) for reader in readers]
        return Memory(key_values, source.layout.is_real)

    def step(self, ids: Tensor, memory: Memory, cache: KeyValueCache) -> Tensor:
        """Read one more token of each hypothesis: [sentences, hypotheses] -> [rows, dim]."""
        rows = ids.numel()
        newest = Packed(ids.flatten(), ids.new_zeros(rows), Layout.full(rows, 1))
        cache.advance()
        # A sentence's hypotheses query the source side by side, so it is never copied for each.
        return self._decode(newest, Layout.full(*ids.shape), memory, cache)

    def _decode(
        self, target: Packed, by_sentence: Layout, memory: Memory, cache: KeyValueCache | None
    ) -> Tensor:
        x, rotation = self._embed(target, start=cache.length - 1 if cache else 0)
        for index, layer in enumerate(self.decoder):
            remember = partial(cache.extend, index) if cache else None
            own = SelfContext(target.layout, rotation, remember)
            x = layer(x, own, SourceContext(by_sentence, memory.key_values[index], memory.is_real))
        return self.decoder_norm(x)

    def _embed(self, tokens: Packed, start: int = 0) -> tuple[Tensor, Tensor | None]:
        """The first layer's input, and with rotary positions each token's rotation."""
        dim = self.config.dim
        x = self.embedding.index_select(0, tokens.ids) * math.sqrt(dim)
        columns = range(start, start + tokens.layout.width)
        if self.config.positions == "rotary":
            table = send(rotations(columns, dim // self.config.heads).to(x.dtype), x.device)
            return self.dropout(x), table.index_select(0, tokens.positions)
        table = send(sinusoids(columns, dim).to(x.dtype), x.device)
        return self.dropout(x + table.index_select(0, tokens.positions)), None
