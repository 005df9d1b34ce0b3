"""Sentences packed end to end, and the padded grid that only attention sees.

Everything outside attention treats each token alone, so it runs on a [tokens, features] matrix of
real tokens and spends nothing on padding.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mtrain.devices import send


@dataclass(frozen=True)
class Layout:
    """Where packed tokens stand in a grid that has a row for each sentence."""

    lengths: NDArray[np.int64]  # [rows]
    rows: int
    width: int
    slots: Tensor | None = None  # [tokens] places in the flattened grid; None if it is full
    is_real: Tensor | None = None  # [rows, 1, 1, width] a mask over keys; None if it is full
    tokens: Tensor | None = None  # [rows * width] the token at each place; None if it is full

    @classmethod
    def full(cls, rows: int, width: int) -> "Layout":
        return cls(np.full(rows, width), rows, width)

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, features] -> [rows, width, features]. Padding repeats a row's last token."""
        if self.slots is not None:
            packed = _Pad.apply(packed, self.tokens, self.slots)
        return packed.view(self.rows, self.width, -1)

    def unpad(self, grid: Tensor) -> Tensor:
        """[rows, width, ...] -> [tokens, features]"""
        flat = grid.reshape(self.rows * self.width, -1)
        return flat if self.slots is None else flat.index_select(0, self.slots)


class _Pad(torch.autograd.Function):
    """No real token attends to padding, so its gradient is zero and need not be added up."""

    @staticmethod
    def forward(context: Any, packed: Tensor, tokens: Tensor, slots: Tensor) -> Tensor:
        context.slots = slots
        return packed.index_select(0, tokens)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, context.slots), None, None


@dataclass(frozen=True)
class Packed:
    """The token ids of several sentences, without padding."""

    ids: Tensor  # [tokens]
    positions: Tensor  # [tokens] counted from 0 in each sentence
    layout: Layout


def pack(
    sentences: Sequence[Sequence[int] | NDArray[np.int32]], device: torch.device, multiple: int = 1
) -> Packed:
    """The grid's width is rounded up to a `multiple`."""

    def tensor(array: NDArray[np.generic]) -> Tensor:
        return send(torch.from_numpy(array), device)

    lengths = np.array([len(sentence) for sentence in sentences])
    rows, width = len(lengths), math.ceil(lengths.max() / multiple) * multiple
    is_real = np.arange(width) < lengths[:, None]
    slots = np.flatnonzero(is_real)
    layout = Layout.full(rows, width)
    if not is_real.all():
        tables = slots, is_real[:, None, None, :], is_real.cumsum() - 1
        layout = Layout(lengths, rows, width, *map(tensor, tables))
    return Packed(tensor(np.concatenate(sentences).astype(np.int64)), tensor(slots % width), layout)


def take(packed: Tensor, tokens: Tensor) -> Tensor:
    """`packed[tokens]`, but faster, and with a gradient that a CPU adds up in a fixed order."""
    return packed.index_select(0, tokens.flatten()).unflatten(0, tokens.shape)


def take_each(packed: Tensor, selections: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """`take` for each selection, with one gradient the size of `packed` and not one for each."""
    return _TakeEach.apply(packed, selections)


class _TakeEach(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, packed: Tensor, selections: Sequence[Tensor]) -> tuple[Tensor, ...]:
        context.shape, context.selections = packed.shape, selections
        return tuple(take(packed, tokens) for tokens in selections)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        total = gradients[0].new_zeros(context.shape)
        for tokens, gradient in zip(context.selections, gradients, strict=True):
            total.index_add_(0, tokens.flatten(), gradient.flatten(0, -2))
        return total, None
