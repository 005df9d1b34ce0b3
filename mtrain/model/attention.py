"""Multi-head attention."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtrain.config.schema import ModelConfig
from mtrain.model.dropout import Dropout
from mtrain.model.packing import Layout
from mtrain.model.positions import rotate


class SelfContext(NamedTuple):
    """What self-attention needs to know about its tokens besides their features."""

    layout: Layout
    rotation: Tensor | None  # with rotary positions
    remember: Callable[[Tensor], Tensor] | None = None  # in decoding: a layer of the cache


class SourceContext(NamedTuple):
    """What cross-attention reads. The source is projected once, however many steps follow."""

    layout: Layout  # of the queries, with a row for each source sentence
    key_value: Tensor  # [sentences, source width, 2 * dim]
    is_real: Tensor | None  # [sentences, 1, 1, source width]


def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, causal: bool, dropout: Dropout
) -> Tensor:
    """softmax(Q K^T / sqrt(d_k)) V on [sentences, heads, length, d_k].

    A query sees the keys where `mask` is true or, if `causal`, those up to its own position.
    """
    rate = dropout.current_rate()
    if not rate or query.device.type != "cpu":
        return functional.scaled_dot_product_attention(query, key, value, mask, rate, causal)
    # The CPU kernel would drop weights with torch's one generator, which the threads share.
    scores = query @ key.mT / math.sqrt(query.size(-1))
    if causal:
        mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if mask is not None:
        scores = scores.masked_fill(~mask, -math.inf)
    return dropout(scores.softmax(dim=-1)) @ value


class MultiHeadAttention(nn.Module):
    """Concat(head_1, ..., head_h) W^O, where a head attends with its d_k features of Q, K and V."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.output = nn.Linear(config.dim, config.dim, config.bias)
        self.dropout = Dropout(config.attention_dropout)

    def attend(
        self, grids: Sequence[Tensor], layout: Layout, mask: Tensor | None, causal: bool = False
    ) -> Tensor:
        """Q, K and V as [sentences, length, dim] -> [tokens, dim]. `layout` is the queries'."""
        query, key, value = (each.unflatten(2, (self.heads, -1)).transpose(1, 2) for each in grids)
        heads = attention(query, key, value, mask, causal, self.dropout)
        return self.output(layout.unpad(heads.transpose(1, 2)))


class SelfAttention(MultiHeadAttention):
    def __init__(self, config: ModelConfig, causal: bool) -> None:
        super().__init__(config)
        self.causal = causal
        self.query_key_value = nn.Linear(config.dim, 3 * config.dim, config.bias)

    def forward(self, x: Tensor, context: SelfContext) -> Tensor:
        layout, rotation, remember = context
        projected = self.query_key_value(x)  # [tokens, 3 * dim]
        if rotation is not None:
            projected = rotate(projected, rotation)
        if remember is not None:  # the newest token sees all that came before, so nothing is masked
            query, key_value = projected.tensor_split([x.size(1)], dim=1)
            return self.attend([query[:, None], *remember(key_value).chunk(2, dim=2)], layout, None)
        # Padding comes last, so the causal mask hides it from every real token already.
        mask = None if self.causal else layout.is_real
        return self.attend(layout.pad(projected).chunk(3, dim=2), layout, mask, self.causal)


class CrossAttention(MultiHeadAttention):
    """Queries from the decoder; keys and values from the encoder's output."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.query = nn.Linear(config.dim, config.dim, config.bias)
        self.key_value = nn.Linear(config.dim, 2 * config.dim, config.bias)

    def forward(self, x: Tensor, context: SourceContext) -> Tensor:
        layout, key_value, mask = context
        return self.attend([layout.pad(self.query(x)), *key_value.chunk(2, dim=2)], layout, mask)
