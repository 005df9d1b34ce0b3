"""Sentences packed end to end, and the padded grid that only attention sees.

Everything outside attention treats each token alone, so it runs on a [tokens, features] matrix of
real tokens and spends nothing on padding. Attention needs a grid, which can have three forms:

    a row for each sentence    shared rows    one row
    a a a a a                  a a a a a      a a a a a b b b c c
    b b b . .                  b b b c c
    c c . . .

Decoding uses the first. Training uses the second, with a mask that keeps the sentences apart, or
the third on a GPU that has a kernel for it.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mtrain.devices import send

Integers = NDArray[np.int64]


class Boundaries(NamedTuple):
    """Where the sentences of a single row begin. Attention takes this in place of a mask."""

    queries: Tensor  # [sentences + 1]
    keys: Tensor
    most_queries: int  # in one sentence
    most_keys: int


Mask = Tensor | Boundaries | None


@dataclass(frozen=True)
class Layout:
    """Where packed tokens stand in the grid."""

    lengths: Integers  # [sentences]
    starts: Integers  # [sentences] places in the flattened grid
    rows: int
    width: int
    # These three are None if the grid is the packed tokens as they are.
    slots: Tensor | None = None  # [tokens] places in the flattened grid
    is_real: Tensor | None = None  # [rows, 1, 1, width] false for padding
    tokens: Tensor | None = None  # [rows * width] the token at each place
    owners: Tensor | None = None  # with shared rows: [rows, width] the sentence at each place
    boundaries: Tensor | None = None  # with one row: [sentences + 1]
    cache: dict[Any, Any] = field(default_factory=dict)  # for what several layers work out alike

    @classmethod
    def full(cls, rows: int, width: int) -> "Layout":
        return cls(np.full(rows, width), np.arange(rows) * width, rows, width)

    @property
    def longest(self) -> int:
        return int(self.lengths.max())

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, features] -> [rows, width, features]. Padding repeats a row's last token."""
        if self.slots is not None:
            packed = _Pad.apply(packed, self.tokens, self.slots)
        return packed.view(self.rows, self.width, -1)

    def unpad(self, grid: Tensor) -> Tensor:
        """[rows, width, ...] -> [tokens, features]"""
        flat = grid.reshape(self.rows * self.width, -1)
        return flat if self.slots is None else flat.index_select(0, self.slots)

    def mask_for(self, queries: "Layout", causal: bool = False) -> Mask:
        """Lets each query see only the tokens of its own sentence in this grid."""
        if self.boundaries is not None and queries.boundaries is not None:
            return Boundaries(queries.boundaries, self.boundaries, queries.longest, self.longest)
        if self.owners is None or queries.owners is None or self.is_real is None:
            # Padding comes last, so a causal model hides it from every real token already.
            return None if causal else self.is_real
        is_own = queries.owners[:, None, :, None] == self.owners[:, None, None, :]
        return is_own & self.is_real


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
    embeddings: Tensor | None = None  # [tokens, dim] if the caller has looked them up already


def pack(
    sentences: Sequence[Sequence[int] | NDArray[np.int32]],
    device: torch.device,
    multiple: int = 1,
    rows: Integers | None = None,
) -> Packed:
    """`rows` may name each sentence's row. The grid's width is rounded up to a `multiple`."""
    ids, lengths = _concatenate(sentences, device)
    positions = count_within(lengths)
    layout = _lay_out(lengths, np.arange(len(lengths)) if rows is None else rows, multiple, device)
    return Packed(ids, _tensor(positions, device), layout)


def pack_in_one_row(sentences: Sequence[NDArray[np.int32]], device: torch.device) -> Packed:
    ids, lengths = _concatenate(sentences, device)
    ends = lengths.cumsum()
    boundaries = _tensor(np.append(0, ends).astype(np.int32), device)
    layout = Layout(lengths, ends - lengths, 1, len(ids), boundaries=boundaries)
    return Packed(ids, _tensor(count_within(lengths), device), layout)


def share_rows(lengths: NDArray[np.integer], room: Sequence[int]) -> Integers:
    """A row for each pair, from its [2] lengths and the most tokens that each side's row may hold.

    A row starts with the longest pair that is left, and is filled up with the shortest ones.
    """
    waiting = deque(lengths.sum(axis=1).argsort(kind="stable").tolist())
    sizes, rows, row = lengths.tolist(), np.empty(len(lengths), np.int64), 0
    while waiting:
        rows[longest := waiting.pop()] = row
        sources, targets = sizes[longest]
        while waiting:
            sources, targets = sources + sizes[waiting[0]][0], targets + sizes[waiting[0]][1]
            if sources > room[0] or targets > room[1]:
                break
            rows[waiting.popleft()] = row
        row += 1
    return rows


def count_within(sizes: Integers) -> Integers:
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)


def _concatenate(
    sentences: Sequence[Sequence[int] | NDArray[np.int32]], device: torch.device
) -> tuple[Tensor, Integers]:
    ids = _tensor(np.concatenate(sentences).astype(np.int64), device)
    return ids, np.array([len(sentence) for sentence in sentences])


def _lay_out(lengths: Integers, rows: Integers, multiple: int, device: torch.device) -> Layout:
    filled = np.bincount(rows, lengths).astype(np.int64)  # the tokens of each row
    count, width = len(filled), math.ceil(filled.max() / multiple) * multiple
    is_real = np.arange(width) < filled[:, None]
    if is_real.all() and np.array_equal(rows, np.arange(len(rows))):
        return Layout.full(count, width)
    owners = np.arange(len(lengths)).repeat(lengths)
    in_grid_order = rows[owners].argsort(kind="stable")
    slots = np.empty_like(in_grid_order)
    slots[in_grid_order] = np.flatnonzero(is_real)
    tokens = in_grid_order[is_real.cumsum() - 1]
    tables = [slots, is_real[:, None, None, :], tokens]
    if count < len(lengths):
        tables.append(owners[tokens].reshape(count, width))
    on_device: list[Any] = [_tensor(each, device) for each in tables]
    return Layout(lengths, slots[lengths.cumsum() - lengths], count, width, *on_device)


def _tensor(array: NDArray[np.generic], device: torch.device) -> Tensor:
    return send(torch.from_numpy(array), device)


def take(packed: Tensor, tokens: Tensor) -> Tensor:
    """`packed[tokens]`, but faster, and with a gradient that a CPU adds up in a fixed order."""
    return packed.index_select(0, tokens.flatten()).unflatten(0, tokens.shape)


def take_each(matrix: Tensor, selections: Sequence[Tensor | None]) -> tuple[Tensor, ...]:
    """`take` for each selection, with one gradient the size of `matrix` and not one for each.

    The last selection may be None, for the whole matrix. Its gradient then becomes that one.
    """
    return _TakeEach.apply(matrix, selections)


class _TakeEach(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, matrix: Tensor, selections: Sequence[Tensor | None]
    ) -> tuple[Tensor, ...]:
        context.shape, context.selections = matrix.shape, selections
        return tuple(matrix if rows is None else take(matrix, rows) for rows in selections)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        has_whole = context.selections[-1] is None
        total = gradients[-1] if has_whole else gradients[0].new_zeros(context.shape)
        for rows, gradient in zip(context.selections, gradients, strict=True):
            if rows is not None:
                total.index_add_(0, rows.flatten(), gradient.flatten(0, -2))
        return total, None
