"""Training with near matches (Bulté and Tezcan, 2019): a source is followed by the translation of
its closest other source, so that the model learns to edit an approved translation."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mtrain.batches.augment import Augmenter, WithTokens
from mtrain.corpus.encoded import Indices, Subset
from mtrain.formats.rows import Row
from mtrain.memory.matches import hint
from mtrain.memory.store import Memory, as_line
from mtrain.text.tokenizer import Ids, Tokenizer

WITH_MATCH = 0.8  # of the pairs that have one; the others teach the model to do without
ARRAYS, MATCHES = "memory.npz", "matches.npy"  # in a cache entry


def write_memory(approved: Iterable[Row], folder: Path) -> Memory:
    memory = Memory.build(map(as_line, approved), "data.fuzzy_matches: data.train")
    np.savez(folder / ARRAYS, allow_pickle=False, **memory.arrays)
    return memory


def write_matches(trained_on: Iterable[Row], memory: Memory, folder: Path) -> None:
    numbers = (memory.nearest_other(row.source) for row in trained_on)
    np.save(folder / MATCHES, np.fromiter(numbers, np.int32))


class Matches(NamedTuple):
    """The memory of a run, and the near match of each real pair of its main direction."""

    content: bytes  # for the model's folder
    memory: Memory
    numbers: NDArray[np.int32]  # see `Memory.nearest_other`

    @classmethod
    def open(cls, entry: Path) -> Self:
        with np.load(entry / ARRAYS, allow_pickle=False) as stored:
            memory = Memory(dict(stored))
        return cls(memory.arrays["lines"].tobytes(), memory, np.load(entry / MATCHES))


@dataclass(frozen=True)
class Matcher:
    matches: Matches
    subset: Subset  # the pairs that have them
    tokenizer: Tokenizer
    seed: int

    def __call__(
        self, indices: Indices, augmenter: Augmenter | None, epoch: int, number: int
    ) -> tuple[list[tuple[Ids, Ids]], Indices]:
        """The pairs of a batch that get their match this time, and the indices of the others.

        Of the augmenter's changes they get only reserved tokens, or the match would no longer fit.
        """
        draw, numbers = random.Random(f"matches {self.seed} {epoch} {number}"), self.matches.numbers
        is_chosen = np.array([n >= 0 and draw.random() < WITH_MATCH for n in numbers[indices]])
        chosen, tokenizer, pairs = self.subset.pairs.select(indices[is_chosen]), self.tokenizer, []
        found = map(self.matches.memory.entry, numbers[indices[is_chosen]].tolist())
        for ids, texts, entry in zip(chosen.lists(), chosen.decode(tokenizer), found, strict=True):
            (source, target), changed = ids, WithTokens(*texts)
            if augmenter and (changed := augmenter.with_tokens(*texts, draw)).tokens:
                (source,) = tokenizer.encode_source([changed.source])
                (target,) = tokenizer.encode_target([changed.target])
            shown = hint(entry.source, entry.translation, texts.source, changed.tokens, tokenizer)
            pairs.append((source + shown, target))
        return pairs, indices[~is_chosen]
