"""Multi-head attention."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtrain.config.schema import ModelConfig
from mtrain.model import sparse
from mtrain.model.dropout import Dropout
from mtrain.model.linear import Linear
from mtrain.model.packing import Boundaries, Layout, Mask, take, take_each
from mtrain.model.positions import rotate
from mtrain.model.sparse import Pattern

FEW_KEYS = 256

# One layer of `KeyValueCache.extend`.
Remember = Callable[[Tensor, Pattern | None, Tensor | None], tuple[Tensor, Tensor]]


class SelfContext(NamedTuple):
    """What self-attention needs to know about its tokens besides their features."""

    layout: Layout
    rotation: Tensor | None  # with rotary positions
    mask: Mask = None  # hides padding and other sentences; with relative positions, their bias
    remember: Remember | None = None  # in decoding


class SourceContext(NamedTuple):
    """What cross-attention reads. The source is projected once, however many steps follow."""

    layout: Layout  # of the queries, whose rows match those of the source
    key_value: Tensor  # [rows, source width, 2 * dim]
    mask: Mask


class Attention(nn.Module):
    """softmax(Q K^T / sqrt(d_k)) V on [rows, heads, length, d_k].

    A query sees the keys where `mask` is true and, if `causal`, only up to its own position.
    A mask of numbers is added to the scores.
    """

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Mask, causal: bool
    ) -> Tensor:
        if isinstance(mask, Boundaries):
            return _variable_length_attention(query, key, value, mask, causal)
        if causal and mask is not None:  # torch's kernel takes only one of the two
            mask, causal = mask.tril(), False
        rate = self.dropout.current_rate()
        # The CPU's kernel draws from a generator that all threads share, and is slow on short
        # sentences in 16 bits.
        if query.is_cpu and (rate or (query.itemsize == 2 and key.size(2) <= FEW_KEYS)):
            return self.dropout(attention_weights(query, key, mask, causal)) @ value
        return functional.scaled_dot_product_attention(query, key, value, mask, rate, causal)


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None, causal: bool) -> Tensor:
    """softmax(Q K^T / sqrt(d_k)), which torch's kernel never holds whole."""
    scores = query @ key.contiguous().mT  # copying after the transpose would be slower
    if causal:
        mask = torch.ones_like(scores[0, 0], dtype=torch.bool).tril()
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.where(mask, 0, -math.inf)
    added = scores.new_zeros(()) if mask is None else mask.to(scores)
    return added.add(scores, alpha=1 / math.sqrt(query.size(-1))).softmax(dim=-1)


def _variable_length_attention(
    query: Tensor, key: Tensor, value: Tensor, boundaries: Boundaries, causal: bool
) -> Tensor:
    """FlashAttention on one row of sentences. It needs no padding and no mask, but a recent GPU."""
    from torch.nn.attention.varlen import varlen_attn

    query, key, value = (each[0].transpose(0, 1) for each in (query, key, value))  # tokens first
    window = (-1, 0 if causal else -1)  # how far a query sees to each side; -1 is without limit
    result = varlen_attn(query, key, value, *boundaries, window_size=window)
    assert isinstance(result, Tensor)
    return result.transpose(0, 1)[None]


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W^O, where a head attends with its d_k features of Q, K and V."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.head_count, self.width = config.heads, config.heads * config.d_k  # usually dim
        self.attention = Attention(config.attention_dropout)
        self.output = Linear(self.width, config.dim, config.bias)

    def heads(self, grids: Sequence[Tensor], mask: Mask, causal: bool = False) -> Tensor:
        """Q, K and V as [rows, length, dim] -> the heads side by side, [rows, queries, dim]."""
        split = [each.unflatten(2, (self.head_count, -1)).transpose(1, 2) for each in grids]
        return self.attention(*split, mask, causal).transpose(1, 2).flatten(2)


class SelfAttention(MultiHeadAttention):
    """Among the tokens of a sentence: all of them, or those that a pattern allows."""

    def __init__(self, config: ModelConfig, seed: int, layer: int, causal: bool) -> None:
        super().__init__(config)
        self.causal, self._has_bias = causal, config.positions == "relative"
        sizes = config.decoder_attention if causal else config.encoder_attention
        self.pattern = Pattern(sizes, causal, seed, layer) if sizes else None
        self.query_key_value = Linear(config.dim, 3 * self.width, config.bias)

    def forward(self, x: Tensor, context: SelfContext) -> Tensor:
        layout, rotation, mask, remember = context
        projected = self.query_key_value(x)  # [tokens, 3 * dim]
        if rotation is not None:
            projected = rotate(projected, rotation)
        if remember is not None:
            return self.output(
                layout.unpad(self._from_cache(layout.pad(projected), remember, mask))
            )
        if self.pattern and layout.longest >= sparse.TILES_FROM:
            return self.output(self._in_tiles(projected, layout, self.pattern))
        if self.pattern:
            mask = sparse.grid_mask(self.pattern, layout, projected.device)
        # A pattern's mask and a relative bias hide later tokens already.
        causal = self.causal and not (self.pattern or self._has_bias)
        return self.output(
            layout.unpad(self.heads(layout.pad(projected).chunk(3, 2), mask, causal))
        )

    def _in_tiles(self, projected: Tensor, layout: Layout, pattern: Pattern) -> Tensor:
        groups, places = sparse.cut_tiles(pattern, layout, projected.device)
        # Seen like this, token t has its Q, K and V in rows 3t, 3t + 1 and 3t + 2.
        rows = projected.view(3 * len(projected), -1)
        wanted = [(3 * tiles.queries, 3 * tiles.keys + 1, 3 * tiles.keys + 2) for tiles in groups]
        grids = take_each(rows, list(chain.from_iterable(wanted)))
        results = [
            self.heads(grids[3 * index : 3 * index + 3], tiles.mask).flatten(0, 1)
            for index, tiles in enumerate(groups)
        ]
        return take(torch.cat(results), places)

    def _from_cache(self, grid: Tensor, remember: Remember, bias: Mask) -> Tensor:
        """A row of the grid has the newest token of each of a sentence's hypotheses."""
        assert not isinstance(bias, Boundaries)
        query, key_value = grid.tensor_split([self.width], dim=2)
        seen, mask = remember(key_value, self.pattern, bias)
        return self.heads([query, *seen.chunk(2, dim=2)], mask)


class CrossAttention(MultiHeadAttention):
    """Queries from the decoder; keys and values from the encoder's output. Always full."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.query = Linear(config.dim, self.width, config.bias)
        self.key_value = Linear(config.dim, 2 * self.width, config.bias)

    def forward(self, x: Tensor, context: SourceContext) -> Tensor:
        layout, key_value, mask = context
        grids = [layout.pad(self.query(x)), *key_value.chunk(2, dim=2)]
        return self.output(layout.unpad(self.heads(grids, mask)))
