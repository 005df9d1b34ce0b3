"""The word table: how often each source stem has translated each target stem.

It is IBM model 1 with a pull to the diagonal (Dyer and others, 2013). Both directions share one
matrix of counts, to which two stems add as far as the directions agree (Liang and others, 2006).
A pair is always explained without its own counts. Otherwise its rare words would explain anything.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from mtrain.alignment.stems import Floats, Integers, Keys, Stems, ranges, starts_of

ROUNDS = 5
DIAGONAL_PULL = 2.0
PRIOR = 0.5  # so many counts say that a stem gives its own spelling, or else any stem
UNALIGNED = 0.2  # the odds that a stem translates nothing
# The share of a stem's uses that even a right translation does not explain.
UNEXPLAINED_IF_NEW, UNEXPLAINED_IF_FREQUENT = 0.8, 0.2
HALF = 2.0
MIN_COUNT = 0.01
MIN_SHARE = 0.002

# A cell is a source stem and a target stem of one pair.
MAX_CELLS = 8_000_000  # are learned from; each takes about 40 bytes
MAX_PAIR_CELLS = 40_000
BATCH_CELLS = 100_000


class Known(NamedTuple):
    """What the table knows about each of some stems."""

    ids: Integers
    frequencies: Floats  # its share of its side's stems
    totals: Floats  # of its counts

    def evidence(self, probabilities: Floats) -> Floats:
        """The log of how much likelier each stem is in a translation than in any text."""
        newness = HALF / (HALF + self.totals)
        rest = UNEXPLAINED_IF_FREQUENT + (UNEXPLAINED_IF_NEW - UNEXPLAINED_IF_FREQUENT) * newness
        return np.log(rest + (1 - rest) / self.frequencies * probabilities)


class Evidence(NamedTuple):
    """For each stem of some pairs. It is above 0 if the other side explains the stem."""

    source: Floats
    target: Floats


@dataclass(frozen=True)
class Vocabulary:
    """The stems of one side. The last id is for all stems that it lacks."""

    keys: Keys  # sorted
    uses: Integers  # [keys + 1]

    @classmethod
    def of(cls, stems: Stems) -> Self:
        keys, uses = np.unique(stems.keys, return_counts=True)
        return cls(keys, np.append(uses, 0))

    def __len__(self) -> int:
        return len(self.uses)

    def ids(self, keys: Keys) -> Integers:
        distinct, inverse = np.unique(keys, return_inverse=True)  # sorted keys are found faster
        ids = np.searchsorted(self.keys, distinct)
        is_found = np.searchsorted(self.keys, distinct, side="right") > ids
        return np.where(is_found, ids, len(self.keys))[inverse]


class WordTable:
    def __init__(self, source: Vocabulary, target: Vocabulary, counts: csr_array) -> None:
        self.source, self.target, self.counts = source, target, counts
        self._totals = counts.sum(axis=1), counts.sum(axis=0)
        self._sizes = int(source.uses.sum()), int(target.uses.sum())

    def reversed(self) -> "WordTable":
        return WordTable(self.target, self.source, self.counts.T.tocsr())

    def known(self, stems: Stems, side: int) -> Known:
        vocabulary = (self.source, self.target)[side]
        ids = vocabulary.ids(stems.keys)
        frequencies = (vocabulary.uses[ids] + 1) / (self._sizes[side] + 1)
        return Known(ids, frequencies.astype(np.float32), self._totals[side][ids])

    def evidence(self, source: Stems, target: Stems) -> Evidence:
        """For pairs that the table has not learned from."""
        found = []
        for batch in _batches(self, source, target):
            counts = self.counts[batch.source.ids[batch.rows], batch.target.ids[batch.columns]]
            found.append(batch.explain(counts, batch.source, batch.target).evidence)
        return _joined(found)

    def explain_all(self, source: Stems, target: Stems) -> tuple[Floats, Known]:
        """[source texts, target stems]: the sum of p(target stem | s) over a text's stems s."""
        given, wanted = self.known(source, 0), self.known(target, 1)
        weights = 1 / (given.totals + PRIOR)
        texts = csr_array((weights, given.ids, source.starts), (len(source), len(self.source)))
        ids, columns = np.unique(wanted.ids, return_inverse=True)
        learned = (texts @ self.counts)[:, ids].toarray()[:, columns]
        keys, spellings = np.unique(np.append(source.keys, target.keys), return_inverse=True)
        own, other = np.split(spellings, [len(source.keys)])
        equal = csr_array((weights, own, source.starts), (len(source), len(keys))).toarray()
        chance = np.outer(source.sums(weights).astype(np.float32), wanted.frequencies)
        return learned + PRIOR * (equal[:, other] + chance), wanted


class Learning:
    """Learns a table from pairs by EM, and remembers what each pair has added to it.

    No text may have a stem twice: see `Stems.distinct`. The caller keeps to MAX_CELLS.
    """

    def __init__(
        self,
        source: Stems,
        target: Stems,
        vocabularies: tuple[Vocabulary, Vocabulary] | None = None,
    ) -> None:
        self._vocabularies = vocabularies or (Vocabulary.of(source), Vocabulary.of(target))
        self._shape = len(self._vocabularies[0]), len(self._vocabularies[1])
        self._starts = starts_of(source.sizes * target.sizes)
        empty = WordTable(*self._vocabularies, csr_array(self._shape, dtype=np.float32))
        batches = list(_batches(empty, source, target))
        cells = [x.source.ids[x.rows] * self._shape[1] + x.target.ids[x.columns] for x in batches]
        ends = np.cumsum(list(map(len, cells)))[:-1]
        codes, self._entries = np.unique(np.concatenate(cells), return_inverse=True)
        self._rows, self._columns = np.divmod(codes, self._shape[1])
        self._own = np.zeros(len(self._entries), np.float32)
        for number in range(ROUNDS + 1):
            self._counts = np.bincount(self._entries, self._own, len(codes)).astype(np.float32)
            totals = [
                np.bincount(ids, self._counts, size).astype(np.float32)
                for ids, size in zip((self._rows, self._columns), self._shape, strict=True)
            ]
            found = []
            for batch, entries, own in zip(
                batches, np.split(self._entries, ends), np.split(self._own, ends), strict=True
            ):
                rows, columns = batch.sums(own, own)
                given = batch.source._replace(totals=(totals[0][batch.source.ids] - rows).clip(0))
                wanted = batch.target._replace(
                    totals=(totals[1][batch.target.ids] - columns).clip(0)
                )
                result = batch.explain((self._counts[entries] - own).clip(0), given, wanted)
                found.append(result.evidence)
                if number < ROUNDS:
                    own[:] = result.agreement
        self.evidence = _joined(found)
        enough = MIN_SHARE * np.minimum(totals[0][self._rows], totals[1][self._columns])
        self._worth = np.flatnonzero(self._counts > np.maximum(enough, MIN_COUNT))

    def table(self, without: Integers | None = None) -> WordTable:
        """`without` has the numbers of pairs whose counts are left out."""
        counts = self._counts
        if without is not None:
            cells = ranges(self._starts[without], self._starts[without + 1] - self._starts[without])
            counts = counts.copy()
            np.subtract.at(counts, self._entries[cells], self._own[cells])
        chosen = self._worth[counts[self._worth] > MIN_COUNT]
        matrix = csr_array(
            (counts[chosen], (self._rows[chosen], self._columns[chosen])), self._shape
        )
        return WordTable(*self._vocabularies, matrix)


def learnable(source: Stems, target: Stems) -> Integers:
    """The numbers of as many pairs as may be learned from, chosen at random."""
    cells = source.sizes * target.sizes
    order = np.random.default_rng(0).permutation(np.flatnonzero(cells <= MAX_PAIR_CELLS))
    return np.sort(order[cells[order].cumsum() <= MAX_CELLS])


class _Explained(NamedTuple):
    evidence: Evidence
    agreement: Floats


class _Batch:
    """The cells of some pairs. A cell's row is its source stem, and its column its target stem."""

    def __init__(self, table: WordTable, source: Stems, target: Stems) -> None:
        self.source, self.target = table.known(source, 0), table.known(target, 1)
        self._widths = widths = target.sizes.repeat(source.sizes)
        self.rows = np.arange(len(widths), dtype=np.int32).repeat(widths)
        self.columns = ranges(target.starts[:-1].repeat(source.sizes), widths).astype(np.int32)
        self._is_equal = source.keys.repeat(widths) == target.keys.take(self.columns)
        distances = abs(source.places.repeat(widths) - target.places.take(self.columns))
        self._nearness = np.exp(-DIAGONAL_PULL * distances)
        self._norms = [x.clip(1e-9) for x in self.sums(self._nearness, self._nearness)]

    def sums(self, by_row: Floats, by_column: Floats) -> tuple[Floats, Floats]:
        rows, columns = (np.zeros(len(x.ids), np.float32) for x in (self.source, self.target))
        np.add.at(rows, self.rows, by_row)
        np.add.at(columns, self.columns, by_column)
        return rows, columns

    def explain(self, counts: Floats, source: Known, target: Known) -> _Explained:
        def across(values: Floats) -> Floats:
            return values.repeat(self._widths)

        def down(values: Floats) -> Floats:
            return values.take(self.columns)

        counts = counts + np.float32(PRIOR) * self._is_equal
        forward = (counts + down(PRIOR * target.frequencies)) * self._nearness
        forward /= across(source.totals + PRIOR)
        backward = (counts + across(PRIOR * source.frequencies)) * self._nearness
        backward /= down(target.totals + PRIOR)
        rows, columns = self.sums(backward, forward)
        evidence = Evidence(
            source.evidence(rows / self._norms[0]), target.evidence(columns / self._norms[1])
        )
        forward /= down(columns + UNALIGNED * target.frequencies * self._norms[1])
        backward /= across(rows + UNALIGNED * source.frequencies * self._norms[0])
        return _Explained(evidence, forward * backward)


def _batches(table: WordTable, source: Stems, target: Stems) -> Iterator[_Batch]:
    numbers = starts_of(source.sizes * target.sizes)[:-1] // BATCH_CELLS
    for first, end in pairwise([0, *(np.flatnonzero(np.diff(numbers)) + 1), len(source)]):
        yield _Batch(table, source[first:end], target[first:end])


def _joined(found: list[Evidence]) -> Evidence:
    return Evidence(*map(np.concatenate, zip(*found, strict=True)))
