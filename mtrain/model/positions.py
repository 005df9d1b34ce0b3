"""Rotary and relative positions. Like those of `sinusoids.py`, they are computed on demand."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from mtrain.config.schema import ModelConfig
from mtrain.devices import send
from mtrain.model.packing import take
from mtrain.model.sinusoids import angles_of


def rotations(positions: range, dim: int) -> Tensor:
    """The cosine and sine of each angle, as [positions, dim / 2, 2]."""
    angles = torch.from_numpy(angles_of(positions, dim))
    return torch.stack([angles.cos(), angles.sin()], dim=-1)


def rotate(query_key_value: Tensor, rotation: Tensor) -> Tensor:
    """In Q and K, turn features 2i and 2i+1 of every head by their token's i-th angle, in place.

    Read as a complex number, a pair is turned by one multiplication with cos + i sin.
    """
    turn = _Rotate.apply if query_key_value.requires_grad else _turn
    return turn(query_key_value, torch.view_as_complex(rotation))


class _Rotate(torch.autograd.Function):
    """The gradient of a turn is the opposite turn. Written out, neither of them has to copy V."""

    @staticmethod
    def forward(context: Any, query_key_value: Tensor, turns: Tensor) -> Tensor:
        context.turns = turns
        context.mark_dirty(query_key_value)
        return _turn(query_key_value, turns)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _turn(gradient.contiguous(), context.turns.conj()), None


def _turn(query_key_value: Tensor, turns: Tensor) -> Tensor:
    tokens, angles = turns.shape
    pairs = query_key_value.view(tokens, 3, -1, angles, 2)[:, :2]  # -1: the heads
    exact = pairs.to(turns.dtype.to_real())  # there are no complex numbers of bfloat16
    torch.view_as_complex(exact).mul_(turns[:, None, None])
    if exact is not pairs:
        pairs.copy_(exact)
    return query_key_value


class RelativeBias(nn.Module):
    """T5's positions. Each head adds to a score a learned number for the distance to the key.

    Near distances have a bucket each. Far ones share buckets, which widen logarithmically.
    """

    def __init__(self, config: ModelConfig, causal: bool) -> None:
        super().__init__()
        self.causal, self.max_distance = causal, config.max_distance
        self.weight = nn.Parameter(torch.zeros(config.position_buckets, config.heads))

    def forward(self, queries: range, mask: Tensor | None) -> Tensor:
        """[rows or 1, heads, queries, keys]. It also hides later tokens, and what `mask` hides."""
        offsets = torch.arange(queries.stop) - torch.arange(queries.start, queries.stop)[:, None]
        device = self.weight.device
        bias = take(self.weight, send(self._buckets(offsets), device)).permute(2, 0, 1)[None]
        if self.causal:
            bias = bias.masked_fill(send(offsets > 0, device), -math.inf)
        return bias.contiguous() if mask is None else bias.masked_fill(~mask, -math.inf)

    def _buckets(self, offsets: Tensor) -> Tensor:
        """In the encoder, the second half of the buckets is for keys after the query."""
        count = len(self.weight) if self.causal else len(self.weight) // 2
        distances, near = offsets.abs(), count // 2
        share = (distances.clamp(min=near) / near).log() / math.log(self.max_distance / near)
        far = (near + (share * (count - near)).long()).clamp(max=count - 1)
        buckets = torch.where(distances < near, distances, far)
        return buckets if self.causal else buckets + count * (offsets > 0)
