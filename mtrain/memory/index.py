"""Finding the most similar of many texts, without comparing with all of them.

An inverted index lists the texts that hold each n-gram. A query's rarest n-grams vote for
candidates, and RapidFuzz compares only the best of those. The n-grams are of UTF-8 bytes, so they
span four Latin letters, or less than two Chinese characters, which say about as much.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

MAX_CHARACTERS = 2000  # of a text; only its start is indexed and compared
VOTES = 100_000  # that one query counts, about
CANDIDATES = 500
TEXTS_AT_ONCE = 10_000

_HASH = np.uint32(2654435761)  # Knuth's multiplier, which spreads n-grams over the buckets


class Neighbour(NamedTuple):
    index: int  # type: ignore[assignment]
    similarity: float  # from 0 to 1: RapidFuzz's `ratio` of the two texts in lower case


class NearestIndex:
    def __init__(
        self, texts: Sequence[str], postings: NDArray[np.uint32], starts: NDArray[np.int64]
    ) -> None:
        """Bucket b lists the texts postings[starts[b] : starts[b + 1]]. Make one with `build`."""
        self.postings, self.starts = postings, starts
        self._texts = list(map(_folded, texts))
        self._lengths = np.fromiter(map(len, self._texts), np.float32, len(texts))
        self._bits = (len(starts) - 1).bit_length() - 1

    @classmethod
    def build(cls, texts: Sequence[str]) -> Self:
        bits = min(22, max(12, (16 * len(texts)).bit_length()))
        # Each key is a bucket and a text's number. Sorted, they are the index.
        keys, size = np.empty(sum(len(_padded(_folded(x))) for x in texts), np.uint64), 0
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            padded = [_padded(_folded(x)) for x in texts[first : first + TEXTS_AT_ONCE]]
            owners = np.arange(first, first + len(padded), dtype=np.uint64)
            owners = owners.repeat(list(map(len, padded)))
            found = _buckets(b"".join(padded), bits).astype(np.uint64) << 32 | owners[3:]
            found = np.sort(found[owners[:-3] == owners[3:]])
            found = found[np.diff(found, prepend=found[:1] + 1) != 0]
            keys[size : size + len(found)], size = found, size + len(found)
        keys[:size].sort()
        starts = keys[:size].searchsorted(np.arange(2**bits + 1, dtype=np.uint64) << 32)
        return cls(texts, keys[:size].astype(np.uint32), starts)

    def nearest(self, text: str, at_least: float, but: int = -1) -> Neighbour | None:
        """The most similar text, other than number `but`."""
        text = _folded(text)
        numbers = self._candidates(text)
        numbers = numbers[numbers != but]
        candidates = [self._texts[number] for number in numbers.tolist()]
        best = process.extractOne(text, candidates, scorer=fuzz.ratio, score_cutoff=100 * at_least)
        return Neighbour(int(numbers[best[2]]), best[1] / 100) if best else None

    def _candidates(self, text: str) -> NDArray[np.uint32]:
        buckets = np.unique(_buckets(_padded(text), self._bits))
        starts, sizes = self.starts[buckets], self.starts[buckets + 1] - self.starts[buckets]
        order = sizes.argsort(kind="stable")
        rarest = order[sizes[order].cumsum() - sizes[order] < VOTES]
        spans = zip(starts[rarest].tolist(), sizes[rarest].tolist(), strict=True)
        votes = np.sort(np.concatenate([self.postings[at : at + size] for at, size in spans]))
        # Most texts have a vote or two. It is quicker to take one from each than to count them.
        taken = 0
        while len(fewer := votes[1:].compress(votes[1:] == votes[:-1])) > 8 * CANDIDATES:
            votes, taken = fewer, taken + 1
        numbers, counts = np.unique(votes, return_counts=True)
        if len(numbers) <= CANDIDATES:
            return numbers
        scores = (counts + taken) / (np.maximum(self._lengths[numbers], len(text)) + len(text))
        return numbers[np.sort(np.argpartition(-scores, CANDIDATES)[:CANDIDATES])]


def similarity(one: str, other: str) -> float:
    return fuzz.ratio(_folded(one), _folded(other)) / 100


def _folded(text: str) -> str:
    return text[:MAX_CHARACTERS].lower()


def _padded(text: str) -> bytes:
    return f"  {text}  ".encode()


def _buckets(content: bytes, bits: int) -> NDArray[np.uint32]:
    """The bucket of each four bytes in a row."""
    ngrams: NDArray[np.uint32] = np.ndarray((len(content) - 3,), "<u4", content, strides=(1,))
    return ngrams * _HASH >> np.uint32(32 - bits)
