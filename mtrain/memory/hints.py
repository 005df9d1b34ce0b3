"""Showing a model the translation of a near match, which it edits (Bulté and Tezcan, 2019).

It learns that in training, where each source is followed by the translation of its closest other.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mtrain.copying.reserved import put_tokens
from mtrain.formats.rows import Row
from mtrain.memory.markup import without_added_pairs
from mtrain.memory.matches import find_values, kind_of, with_values
from mtrain.memory.store import MemoryEntry, TranslationMemory
from mtrain.text.tokenizer import Ids, Tokenizer

MAX_HINT = 256  # subwords
ARRAYS, MATCHES = "memory.npz", "matches.npy"  # in the folder of a prepared corpus


def hint(
    old_source: str, translation: str, source: str, tokens: Mapping[str, str], tokenizer: Tokenizer
) -> Ids:
    """What the model reads after a source and its end token: the translation of its near match.

    It gets the source's own values as far as possible, and the same reserved `tokens` for them.
    """
    old, new = (dict.fromkeys(find_values(text)) for text in (old_source, source))
    added, changes = [each for each in new if each not in old], {}
    for lost in (each for each in old if each not in new):
        partner = next((each for each in added if kind_of(each) == kind_of(lost)), None)
        changes[lost] = added.pop(added.index(partner)) if partner else ""
    text, _ = put_tokens(without_added_pairs(with_values(translation, changes), source), tokens)
    return [*tokenizer.encode(text)[:MAX_HINT], tokenizer.end]


class NearMatches(NamedTuple):
    """The memory of a run, and the near match of each real pair of its main direction."""

    content: bytes  # for the model's folder
    memory: TranslationMemory
    numbers: NDArray[np.int32]  # see `TranslationMemory.nearest_other`

    @classmethod
    def open(cls, folder: Path) -> Self:
        memory = TranslationMemory.load(folder / ARRAYS)
        return cls(memory.arrays["lines"].tobytes(), memory, np.load(folder / MATCHES))


def write_memory(approved: Iterable[Row], folder: Path) -> TranslationMemory:
    memory = TranslationMemory.build(map(_as_line, approved), "data.fuzzy_matches: data.train")
    memory.save(folder / ARRAYS)
    return memory


def _as_line(row: Row) -> bytes:
    return MemoryEntry(row.source, row.target_as_written or row.target, row.context).as_line()


def write_matches(
    trained_on: Iterable[Row], memory: TranslationMemory, at_least: float | None, folder: Path
) -> None:
    """Without a least similarity, no pair gets a match."""
    numbers = (memory.nearest_other(row.source, at_least) if at_least else -1 for row in trained_on)
    np.save(folder / MATCHES, np.fromiter(numbers, np.int32))
