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
from mtrain.model.linear import linear
from mtrain.model.packing import Boundaries, Layout, Packed, take
from mtrain.model.positions import RelativeBias, rotations
from mtrain.model.sinusoids import ENCODINGS


class Transformer(nn.Module):
    output_bias: Tensor | None

    def __init__(self, config: ModelConfig, vocab_size: int, seed: int) -> None:
        """The seed decides the initial weights, and the keys that the `random` pattern picks."""
        super().__init__()
        self.config = config
        self.seed = seed
        shape = vocab_size, config.dim
        self.embedding = nn.Parameter(torch.empty(shape))
        self.dropout = Dropout(config.dropout)
        self.encoder = nn.ModuleList(
            EncoderLayer(config, seed, index) for index in range(config.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            DecoderLayer(config, seed, index) for index in range(config.decoder_layers)
        )
        self.encoder_norm = layer_norm(config) if config.norm == "pre" else nn.Identity()
        self.decoder_norm = layer_norm(config) if config.norm == "pre" else nn.Identity()
        # The classic model has none of the rest. Some pretrained ones do.
        self.unembedding = None if config.tied_output else nn.Parameter(torch.empty(shape))
        self.register_buffer("output_bias", torch.zeros(vocab_size) if config.output_bias else None)
        is_relative = config.positions == "relative"
        self.encoder_bias = RelativeBias(config, causal=False) if is_relative else None
        self.decoder_bias = RelativeBias(config, causal=True) if is_relative else None
        if not self.embedding.is_meta:  # on that device, a model has only shapes
            self._initialise()

    def _initialise(self) -> None:
        """Draw random weights, some of which `training/initialization.py` then replaces.

        Each sub-layer's last matrix is zero, so that every layer starts by changing nothing.
        """
        generator = torch.Generator().manual_seed(self.seed)
        for matrix in self.vocabulary_matrices():
            nn.init.normal_(matrix, std=0.4 * self.config.dim**-0.5, generator=generator)
        for name, module in self.named_modules():
            if isinstance(module, nn.Linear):
                bound = 0 if name.endswith(("output", "w2")) else module.in_features**-0.5
                nn.init.uniform_(module.weight, -bound, bound, generator=generator)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    @property
    def device(self) -> torch.device:
        return self.embedding.device

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """The matrix that turns states into logits, and its bias. Usually it is the embedding."""
        return self.vocabulary_matrices()[-1], self.output_bias

    def vocabulary_matrices(self) -> list[nn.Parameter]:
        """The [vocabulary, dim] weights."""
        return [self.embedding] if self.unembedding is None else [self.embedding, self.unembedding]

    def forward(self, source: Packed, target: Packed) -> Tensor:
        """The decoder's state after each token of `target`, as [target tokens, dim]."""
        return self._decode(target, target.layout, self.encode(source, target.layout), cache=None)

    def logits(self, states: Tensor) -> Tensor:
        """[tokens, dim] -> [tokens, vocabulary]"""
        return linear(states, *self.output_layer())

    def encode(self, source: Packed, target: Layout | None = None) -> Memory:
        """Where sentences share rows, cross-attention's mask depends on the `target` too."""
        x, own = self._embed(source, causal=False)
        for layer in self.encoder:
            x = layer(x, own)
        x = self.encoder_norm(x)
        readers = [each for each in self.decoder.modules() if isinstance(each, CrossAttention)]
        key_values = [source.layout.pad(reader.key_value(x)) for reader in readers]
        return Memory(key_values, source.layout.mask_for(target or source.layout))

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
        x, own = self._embed(target, causal=True, start=cache.length - 1 if cache else 0)
        for index, layer in enumerate(self.decoder):
            if cache:
                own = own._replace(layout=by_sentence, remember=partial(cache.extend, index))
            x = layer(x, own, SourceContext(by_sentence, memory.key_values[index], memory.mask))
        return self.decoder_norm(x)

    def _embed(self, tokens: Packed, causal: bool, start: int = 0) -> tuple[Tensor, SelfContext]:
        """The first layer's input. Positions are added to it, or are left to self-attention."""
        config, layout = self.config, tokens.layout
        found = take(self.embedding, tokens.ids) if tokens.embeddings is None else tokens.embeddings
        x = found * math.sqrt(config.dim)
        columns, rotation = range(start, start + layout.longest), None
        mask = layout.mask_for(layout, causal)

        def of_each_token(table: Tensor) -> Tensor:
            return send(table.to(x.dtype), x.device).index_select(0, tokens.positions)

        if relative := self.decoder_bias if causal else self.encoder_bias:
            assert not isinstance(mask, Boundaries)
            mask = relative(range(start, start + layout.width), mask)
        elif config.positions == "rotary":
            rotation = of_each_token(rotations(columns, config.d_k))
        else:
            table = ENCODINGS[config.positions](columns, config.dim)
            x = x + of_each_token(torch.from_numpy(table))
        return self.dropout(x), SelfContext(layout, rotation, mask)
