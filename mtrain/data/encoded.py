"""A corpus as token ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mtrain.data.mapped import MappedIds
from mtrain.data.rows import Pair
from mtrain.text.tokenizer import Tokenizer

Indices = NDArray[np.int64]
Lengths = NDArray[np.int32]  # NumPy takes their sums and cumulative sums in 64 bits


@dataclass(frozen=True)
class Sentences:
    """Many sentences in one array. Each ends with the end token, which counts in its length."""

    ids: NDArray[np.int32] | MappedIds
    starts: Indices
    lengths: Lengths

    @classmethod
    def encode(cls, lines: Sequence[str], tokenizer: Tokenizer, threads: int = 1) -> "Sentences":
        encoded = tokenizer.encode_many(lines, threads)
        ids = np.fromiter(chain.from_iterable(encoded), np.int32)
        lengths = np.fromiter(map(len, encoded), np.int32)
        return cls(ids, starts_of(lengths), lengths)

    def select(self, indices: Indices) -> "Sentences":
        """Some of the sentences. If they were on disk, they are now in memory."""
        chosen = Sentences(self.ids, self.starts[indices], self.lengths[indices])
        if isinstance(self.ids, MappedIds) and len(indices):
            return Sentences(
                np.concatenate(chosen.arrays()), starts_of(chosen.lengths), chosen.lengths
            )
        return chosen

    def arrays(self) -> list[NDArray[np.int32]]:
        places = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.ids[start : start + length] for start, length in places]


def starts_of(lengths: Lengths) -> Indices:
    """Where sentences of these lengths start, if they lie end to end."""
    starts = lengths.cumsum(dtype=np.int64)
    starts -= lengths
    return starts


@dataclass(frozen=True)
class EncodedPairs:
    source: Sentences
    target: Sentences
    # For each corpus in turn its number of pairs and its weight. Without them, each pair weighs 1.
    weights: Sequence[tuple[int, float]] = ()

    @classmethod
    def encode(cls, pairs: Sequence[Pair], tokenizer: Tokenizer) -> "EncodedPairs":
        sources, targets = zip(*pairs, strict=True)
        return cls(Sentences.encode(sources, tokenizer), Sentences.encode(targets, tokenizer))

    def __len__(self) -> int:
        return len(self.source.lengths)

    @property
    def target_tokens(self) -> int:
        return int(self.target.lengths.sum())

    @property
    def widths(self) -> Lengths:
        """The length of each pair's longer side."""
        return np.maximum(self.source.lengths, self.target.lengths)

    def select(self, indices: Indices) -> "EncodedPairs":
        return EncodedPairs(self.source.select(indices), self.target.select(indices))
