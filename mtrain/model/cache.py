"""The key-value cache of decoding. The caller owns it; the model holds no state."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mtrain.model.packing import Mask
from mtrain.model.sparse import Pattern

ROUND_KEYS = 16  # a CPU's attention is twice as fast if the keys fill its vector registers
FIRST_COLUMNS = 80  # a full cache gets room for so many more, or twice its size
WIDE_BEAM = 16  # beyond it, most columns belong to hypotheses that the search has given up


@dataclass(frozen=True)
class Memory:
    """The encoder's output as the decoder's cross-attention reads it."""

    key_values: list[Tensor]  # for each decoder layer, [rows, width, 2 * dim]
    mask: Mask

    def select(self, sentences: Tensor) -> "Memory":
        """In decoding, where each sentence has a row. This memory can't be used afterwards."""
        mask = self.mask[sentences] if isinstance(self.mask, Tensor) else None
        return Memory(_keep_rows(self.key_values, sentences), mask)


class KeyValueCache:
    """The decoder's self-attention keys and values for the tokens so far.

    Each sentence has a row, to which every step adds a column for each hypothesis. When beam search
    reorders its hypotheses, these entries keep their place. Only a mask is reordered, which shows
    each hypothesis the columns that it descends from.
    """

    def __init__(self, memory: Memory) -> None:
        """Start with one empty hypothesis for each sentence."""
        self.length = 0
        self._entries = [each.new_empty(len(each), 0, each.size(2)) for each in memory.key_values]
        self._positions = np.empty(0, np.int64)  # of the tokens in each column
        first = memory.key_values[0]
        # [sentences, 1, width, columns]: 0 where a hypothesis sees a column, else minus infinity
        self._mask = first.new_empty(len(first), 1, 1, 0)

    def advance(self) -> None:
        """Give every hypothesis a column for one more token."""
        sentences, _, width, room = self._mask.shape
        self._positions = np.append(self._positions, [self.length] * width)
        self.length += 1
        if (used := len(self._positions)) > room:
            more = _rounded(max(used, FIRST_COLUMNS))
            self._mask = functional.pad(self._mask, (0, more), value=-math.inf)
            for layer, entries in enumerate(self._entries):
                zeros = entries.new_zeros(sentences, more, entries.size(2))
                self._entries[layer] = torch.cat([entries, zeros], dim=1)
        self._mask.diagonal(used - width, dim1=2, dim2=3).zero_()

    def extend(
        self, layer: int, key_value: Tensor, pattern: Pattern | None, bias: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Store the newest [sentences, width, 2 * dim]. Return all that it may see, and a mask.

        With relative positions, `bias` has a number for each head and position.
        """
        entries, mask, used = self._entries[layer], self._mask, len(self._positions)
        entries[:, used - key_value.size(1) : used] = key_value
        if bias is not None:
            mask = mask + bias[..., np.resize(self._positions, mask.size(3))]
        if pattern:
            columns = np.flatnonzero(np.isin(self._positions, pattern.keys_of(self.length - 1)))
            return entries[:, columns], mask[..., columns]
        return entries[:, : _rounded(used)], mask[..., : _rounded(used)]

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        """Go on with these sentences, and for each with these [sentences, width] hypotheses."""
        self._entries = _keep_rows(self._entries, sentences)
        self._mask = self._mask[sentences[:, None], 0, parents].unsqueeze(1)
        if parents.size(1) > WIDE_BEAM:
            (seen,) = torch.where(self._mask.amax(dim=(0, 1, 2)) == 0)
            self._entries = [each.index_select(1, seen) for each in self._entries]
            self._mask, self._positions = self._mask[..., seen], self._positions[seen.tolist()]


def _rounded(keys: int) -> int:
    return math.ceil(keys / ROUND_KEYS) * ROUND_KEYS


def _keep_rows(tensors: list[Tensor], rows: Tensor) -> list[Tensor]:
    """`tensor[rows]` for each, in place. Only the rows that get another place are copied."""
    (places,) = torch.where(rows != torch.arange(len(rows), device=rows.device))
    for tensor in tensors if len(places) else []:
        tensor.index_copy_(0, places, tensor.index_select(0, rows[places]))
    return [tensor[: len(rows)] for tensor in tensors]
