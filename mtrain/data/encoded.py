"""A corpus as token ids."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mtrain.data.readers import Pair
from mtrain.text.tokenizer import Tokenizer

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Sentences:
    """Many sentences in one array. Each ends with the end token, which counts in its length."""

    ids: NDArray[np.int32]
    starts: Indices
    lengths: Indices

    @classmethod
    def encode(cls, lines: Sequence[str], tokenizer: Tokenizer) -> "Sentences":
        ids, ends = array("i"), array("q")  # as Python lists they would take ten times the memory
        for line in lines:
            ids.extend([*tokenizer.encode(line), tokenizer.end])
            ends.append(len(ids))
        lengths = np.diff(ends, prepend=0)
        return cls(np.asarray(ids), np.asarray(ends) - lengths, lengths)

    def select(self, indices: Indices) -> "Sentences":
        return Sentences(self.ids, self.starts[indices], self.lengths[indices])

    def arrays(self) -> list[NDArray[np.int32]]:
        spans = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.ids[start : start + length] for start, length in spans]


@dataclass(frozen=True)
class EncodedPairs:
    source: Sentences
    target: Sentences

    @classmethod
    def encode(cls, pairs: Sequence[Pair], tokenizer: Tokenizer) -> "EncodedPairs":
        return cls(*(Sentences.encode(side, tokenizer) for side in zip(*pairs, strict=True)))

    def __len__(self) -> int:
        return len(self.source.lengths)

    @property
    def target_tokens(self) -> int:
        return int(self.target.lengths.sum())

    @property
    def widths(self) -> Indices:
        """The length of each pair's longer side."""
        return np.maximum(self.source.lengths, self.target.lengths)

    def select(self, indices: Indices) -> "EncodedPairs":
        return EncodedPairs(self.source.select(indices), self.target.select(indices))
