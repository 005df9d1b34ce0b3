"""The key-value cache of decoding. The caller owns it; the model holds no state."""

from dataclasses import dataclass

import torch
from torch import Tensor

from mtrain.model.packing import Mask, take
from mtrain.model.sparse import Pattern

FIRST_STEPS = 16  # that the cache has room for before it grows


@dataclass(frozen=True)
class Memory:
    """The encoder's output as the decoder's cross-attention reads it."""

    key_values: list[Tensor]  # for each decoder layer, [rows, width, 2 * dim]
    mask: Mask

    def select(self, sentences: Tensor) -> "Memory":
        """In decoding, where each sentence has a row."""
        mask = self.mask[sentences] if isinstance(self.mask, Tensor) else None
        return Memory([each.index_select(0, sentences) for each in self.key_values], mask)


class KeyValueCache:
    """The decoder's self-attention keys and values for the tokens so far.

    Entries are written once and keep their place. When beam search reorders its hypotheses, only
    the table that says which entries each one descends from is reordered.
    """

    def __init__(self, memory: Memory) -> None:
        """Start with one empty row for each sentence."""
        self._entries = [each.new_empty(0, each.size(2)) for each in memory.key_values]
        self._used = 0
        first = memory.key_values[0]
        self._history = first.new_empty(len(first), 0, dtype=torch.long)  # [rows, length]

    @property
    def length(self) -> int:
        return self._history.size(1)

    def advance(self) -> None:
        """Give every row an entry for one more token."""
        start, self._used = self._used, self._used + len(self._history)
        if self._used > len(self._entries[0]):  # seldom, since the room at least doubles
            room = 2 * start + FIRST_STEPS * len(self._history)
            for layer, old in enumerate(self._entries):
                self._entries[layer] = old.new_empty(room, old.size(1))
                self._entries[layer][:start] = old[:start]
        newest = torch.arange(start, self._used, device=self._history.device)
        self._history = torch.cat([self._history, newest[:, None]], dim=1)

    def extend(self, layer: int, key_value: Tensor, pattern: Pattern | None) -> Tensor:
        """Store the newest token's [rows, 2 * dim]. Return the [rows, keys, 2 * dim] it sees."""
        entries, seen = self._entries[layer], self._history
        entries[self._used - len(key_value) : self._used] = key_value
        if pattern:
            seen = seen[:, torch.from_numpy(pattern.keys_of(self.length - 1))]
        return take(entries, seen)

    def reorder(self, rows: Tensor) -> None:
        self._history = self._history[rows]
