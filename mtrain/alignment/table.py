"""The word table: how often each source stem has translated each target stem.

It is IBM model 1 with a pull to the diagonal (Dyer and others, 2013). Both directions share one
matrix of counts: p(t | s) is a count over its row's total, and p(s | t) over its column's.
A few counts are added to each stem, which say that it gives any stem of the other side, and that
it gives itself if the other side has it too. So a new stem says nothing, unless it is copied.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mtrain.alignment.stems import Floats, Integers, KeyIndex, Keys, Stems, ranges, starts_of

DIAGONAL_PULL = 3.0
PRIOR = 0.5  # the counts that are added
UNALIGNED = 0.2  # the odds that a stem translates nothing
# The share of a stem's uses that even a right translation does not explain.
UNEXPLAINED_IF_NEW, UNEXPLAINED_IF_FREQUENT = 0.8, 0.15
HALF_NEW = 2.0  # counts
STRONG_EVIDENCE = 2  # more says only that a stem is rare
BATCH_CELLS = 100_000


@dataclass(frozen=True)
class Vocabulary:
    """The stems of one side. A stem's id is its place here, and one more id is for all others."""

    keys: Keys  # sorted
    frequencies: Floats  # for each id, its share of the side's stems
    is_shared: Integers  # for each id, 1 if the other side has the stem too

    @classmethod
    def of(cls, own: Stems, other: Stems) -> Self:
        keys, uses = np.unique(own.keys, return_counts=True)
        frequencies = np.append(uses, 1) / np.float32(len(own.keys) + 1)
        is_shared = np.append(np.isin(keys, other.keys), False).astype(np.int8)
        return cls(keys, frequencies.astype(np.float32), is_shared)

    @classmethod
    def both_of(cls, source: Stems, target: Stems) -> tuple[Self, Self]:
        return cls.of(source, target), cls.of(target, source)

    def __len__(self) -> int:
        return len(self.frequencies)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)


class Known(NamedTuple):
    """What the table knows about each of some stems."""

    ids: Integers
    frequencies: Floats
    priors: Floats  # the counts that are added to it
    totals: Floats  # the counts that it has learned

    def evidence(self, probabilities: Floats) -> Floats:
        """The log of how much likelier each stem is in a translation than in any text."""
        newness = HALF_NEW / (HALF_NEW + self.totals)
        rest = UNEXPLAINED_IF_FREQUENT + (UNEXPLAINED_IF_NEW - UNEXPLAINED_IF_FREQUENT) * newness
        return np.log(rest + (1 - rest) / self.frequencies * probabilities)


class Evidence(NamedTuple):
    """For each stem of some pairs: above 0 if the other side explains it, and else below."""

    source: Floats
    target: Floats

    @classmethod
    def concatenated(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Counts(Protocol):
    """A sparse matrix. Learning uses SciPy's, which a translator has no time to import."""

    def sum(self, axis: int) -> Floats: ...

    def __getitem__(self, cells: tuple[Integers, Integers], /) -> Floats: ...


class HashedCounts:
    """A sparse matrix that can only be read. It finds its cells faster than SciPy's does."""

    def __init__(
        self, rows: Integers, columns: Integers, values: Floats, sums: Sequence[NDArray[Any]]
    ) -> None:
        """`sums` has those along each axis."""
        keys = self._keys(rows, columns)
        order = keys.argsort()
        self._index, self._sums = KeyIndex(keys[order]), sums
        self._values = np.append(values[order], np.float32(0))

    def sum(self, axis: int) -> Floats:
        return self._sums[axis].astype(np.float32)

    def __getitem__(self, cells: tuple[Integers, Integers]) -> Floats:
        return self._values.take(self._index.places(self._keys(*cells)))

    @staticmethod
    def _keys(rows: Integers, columns: Integers) -> Integers:
        """Each cell has its own, and their last bits are well mixed."""
        return rows * np.int64(0x9E3779B1) + columns


class WordTable:
    """Its arrays are all that it needs, and they hold no text."""

    def __init__(self, source: Vocabulary, target: Vocabulary, counts: Counts) -> None:
        self.source, self.target, self.counts = source, target, counts
        self._totals = counts.sum(axis=1), counts.sum(axis=0)

    def known(self, stems: Stems, side: int) -> Known:
        """`side` is 0 for the source."""
        vocabulary = (self.source, self.target)[side]
        ids = vocabulary.index.places(stems.keys)
        priors = np.float32(PRIOR) * (1 + vocabulary.is_shared[ids])
        return Known(ids, vocabulary.frequencies[ids], priors, self._totals[side][ids])

    def evidence(self, source: Stems, target: Stems) -> Evidence:
        """For pairs that the table has not learned from."""
        return Evidence.concatenated([x.evidence for _, x in self.explained(source, target)])

    def links(self, source: Stems, target: Stems) -> Iterator[Floats]:
        """For each pair, [source stems, target stems]: how likely they translate each other."""
        found = np.concatenate([cells.links(x) for cells, x in self.explained(source, target)])
        parts = np.split(found, starts_of(source.sizes * target.sizes)[1:-1])
        return map(np.reshape, parts, zip(source.sizes, target.sizes, strict=True))

    def explained(self, source: Stems, target: Stems) -> Iterator[tuple["Cells", "Explained"]]:
        for cells in Cells.in_batches(self, source, target):
            # SciPy gives a sparse result if nothing is asked for.
            counts = self.counts[cells.ids()] if len(cells) else np.zeros(0, np.float32)
            yield cells, cells.explain(counts, cells.source, cells.target)


class Explained(NamedTuple):
    """For each cell: p(stem | the other stem), weighted by their nearness. And what follows."""

    counts: Floats  # the table's, with those that are added for a copy
    forward: Floats
    backward: Floats
    sums: tuple[Floats, Floats]  # of `backward` by source stem, and of `forward` by target stem
    evidence: Evidence


class Cells:
    """A cell is a source stem and a target stem of one pair: its row, and its column."""

    def __init__(self, table: WordTable, source: Stems, target: Stems) -> None:
        self.source, self.target = table.known(source, 0), table.known(target, 1)
        self._widths = target.sizes.repeat(source.sizes)  # of each row
        self._columns = ranges(target.starts[:-1].repeat(source.sizes), self._widths)
        self._is_copy = self._by_row(source.keys) == self._by_column(target.keys)
        distances = abs(self._by_row(source.places) - self._by_column(target.places))
        self._nearness = np.exp(-DIAGONAL_PULL * distances)
        self._norms = [each.clip(1e-9) for each in self.sums(self._nearness, self._nearness)]

    @classmethod
    def in_batches(cls, table: WordTable, source: Stems, target: Stems) -> Iterator[Self]:
        batches = starts_of(source.sizes * target.sizes)[:-1] // BATCH_CELLS
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(batches)) + 1), len(source)]):
            yield cls(table, source[first:end], target[first:end])

    def __len__(self) -> int:
        return len(self._columns)

    def ids(self) -> tuple[Integers, Integers]:
        return self._by_row(self.source.ids), self._by_column(self.target.ids)

    def sums(self, by_row: Floats, by_column: Floats) -> tuple[Floats, Floats]:
        rows, columns = (np.zeros(len(x.ids), np.float32) for x in (self.source, self.target))
        filled = np.flatnonzero(self._widths)
        rows[filled] = np.add.reduceat(by_row, starts_of(self._widths)[filled])
        np.add.at(columns, self._columns, by_column)
        return rows, columns

    def explain(self, counts: Floats, source: Known, target: Known) -> Explained:
        """`counts` are the table's, for each cell."""
        counts = counts + np.float32(PRIOR) * self._is_copy
        forward = (counts + self._by_column(PRIOR * target.frequencies)) * self._nearness
        forward /= self._by_row(source.totals + source.priors)
        backward = (counts + self._by_row(PRIOR * source.frequencies)) * self._nearness
        backward /= self._by_column(target.totals + target.priors)
        rows, columns = self.sums(backward, forward)
        evidence = source.evidence(rows / self._norms[0]), target.evidence(columns / self._norms[1])
        return Explained(counts, forward, backward, (rows, columns), Evidence(*evidence))

    def coverage(self, explained: Explained) -> tuple[Floats, Floats]:
        """For each stem of each side: the share of its usual translations that the pair has."""
        rows, columns = self.sums(explained.counts, explained.counts)
        return rows / (self.source.totals + 1), columns / (self.target.totals + 1)

    def links(self, explained: Explained) -> Floats:
        """For each cell, the probability that both directions link its stems (Liang, 2006)."""
        rows, columns = (
            sums + UNALIGNED * known.frequencies * norms
            for sums, known, norms in zip(
                explained.sums, (self.source, self.target), self._norms, strict=True
            )
        )
        return (
            explained.forward / self._by_column(columns) * explained.backward / self._by_row(rows)
        )

    def _by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.repeat(self._widths)

    def _by_column(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.take(self._columns)
