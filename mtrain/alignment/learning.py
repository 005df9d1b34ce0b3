"""Learns a word table from pairs, by expectation maximisation.

A pair is always explained without its own counts. Otherwise its rare words would explain anything,
and a wrong pair would teach as much as a right one.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from mtrain.alignment.stems import Floats, Integers, Stems, ranges, starts_of
from mtrain.alignment.table import PRIOR, Cells, HashedCounts, Known, Vocabulary, WordTable

ROUNDS = 4
MAX_CELLS = 6_000_000  # about 20,000 sentences; each cell takes some 40 bytes
MAX_PAIR_CELLS = 40_000  # in a longer pair, standing together says little
# Smaller counts are left out of the table: in all, and as a share of the rarer stem's total.
MIN_COUNT, MIN_SHARE = 0.01, 0.002


class LearnedTable(WordTable):
    """A table whose counts are a whole matrix, which can be turned and multiplied."""

    counts: csr_array

    def reversed(self) -> "LearnedTable":
        return LearnedTable(self.target, self.source, self.counts.T.tocsr())

    def hashed(self, discount: float = 0) -> WordTable:
        """For explaining many pairs. Each count loses the `discount`, and the totals stay."""
        found = (self.counts * (self.counts > discount)).tocoo()
        sums = self.counts.sum(axis=0), self.counts.sum(axis=1)
        counts = HashedCounts(found.row, found.col, found.data - discount, sums)
        return WordTable(self.source, self.target, counts)

    def entries(self) -> Iterator[tuple[int, int, float]]:
        """A source key, a target key, and how often they have translated each other."""
        found = self.counts.tocoo()
        columns = self.source.keys[found.row], self.target.keys[found.col], found.data
        return zip(*(each.tolist() for each in columns), strict=True)

    def explain_all(self, source: Stems, given: Known, wanted: Known) -> Floats:
        """[source texts, wanted stems]: the sum of p(wanted | s) over each text's stems s.

        Each text is compared with all that is wanted, so the order of the words is ignored.
        """
        weights = 1 / (given.totals + given.priors)
        texts = csr_array((weights, given.ids, source.starts), (len(source), len(self.source)))
        learned = (texts @ self._with_copies)[:, wanted.ids].toarray()
        return learned + np.outer(PRIOR * source.sums(weights), wanted.frequencies)

    @cached_property
    def _with_copies(self) -> csr_array:
        shared = tuple(np.flatnonzero(side.is_shared) for side in (self.source, self.target))
        copies = csr_array((np.full(len(shared[0]), PRIOR, np.float32), shared), self.counts.shape)
        return self.counts + copies


def learnable(source: Stems, target: Stems) -> Integers:
    """The numbers of as many pairs as may be learned from, chosen at random."""
    cells = source.sizes * target.sizes
    order = np.random.default_rng(0).permutation(np.flatnonzero(cells <= MAX_PAIR_CELLS))
    return np.sort(order[cells[order].cumsum() <= MAX_CELLS])


class Learning:
    """Learns from `learnable` pairs of `distinct` stems, and remembers what each one has added."""

    def __init__(
        self,
        source: Stems,
        target: Stems,
        vocabularies: tuple[Vocabulary, Vocabulary] | None = None,
    ) -> None:
        """`vocabularies` may be those of a larger text."""
        self._vocabularies = vocabularies or Vocabulary.both_of(source, target)
        self._shape = len(self._vocabularies[0]), len(self._vocabularies[1])
        empty = WordTable(*self._vocabularies, csr_array(self._shape, dtype=np.float32))
        batches = list(Cells.in_batches(empty, source, target))
        # An entry is a source id and a target id that stand together anywhere.
        self._rows, self._columns, self._entries = _entries_of(batches, self._shape[1])
        self._starts = starts_of(source.sizes * target.sizes)  # of each pair's cells
        self._own = np.zeros(len(self._entries), np.float32)  # what each cell adds to its entry
        self._add_up()
        for _ in range(ROUNDS):
            self._explain(batches)
            self._add_up()

    def table(self, without: Integers | None = None) -> LearnedTable:
        """`without` has the numbers of pairs whose counts are left out."""
        counts = self._counts.copy()
        if without is not None:
            cells = ranges(self._starts[without], np.diff(self._starts)[without])
            np.subtract.at(counts, self._entries[cells], self._own[cells])
        chosen = np.flatnonzero(counts > MIN_COUNT)
        counts, rows, columns = counts[chosen], self._rows[chosen], self._columns[chosen]
        stays = counts > MIN_SHARE * np.minimum(self._totals[0][rows], self._totals[1][columns])
        matrix = csr_array((counts[stays], (rows[stays], columns[stays])), self._shape)
        return LearnedTable(*self._vocabularies, matrix)

    def _explain(self, batches: list[Cells]) -> None:
        """Explain each pair by the others' counts, which gives it new counts of its own."""
        end = 0
        for cells in batches:
            span = slice(end, end := end + len(cells))
            own = self._own[span]
            source, target = map(
                _without, (cells.source, cells.target), self._totals, cells.sums(own, own)
            )
            others = (self._counts.take(self._entries[span]) - own).clip(0)
            own[:] = cells.links(cells.explain(others, source, target))

    def _add_up(self) -> None:
        self._counts = _sums(self._entries, self._own, len(self._rows))
        self._totals = (
            _sums(self._rows, self._counts, self._shape[0]),
            _sums(self._columns, self._counts, self._shape[1]),
        )


def _entries_of(batches: list[Cells], width: int) -> tuple[Integers, Integers, Integers]:
    """Each entry's row and column, and each cell's entry."""
    ids = (cells.ids() for cells in batches)
    codes = np.concatenate([rows * np.int64(width) + columns for rows, columns in ids])
    # With each cell's number in the low bits, a plain sort will do. That is much faster.
    bits = len(codes).bit_length()
    codes <<= bits
    codes |= np.arange(len(codes))
    codes.sort()
    cells = (codes & (1 << bits) - 1).astype(np.int32)
    codes >>= bits
    is_first = np.diff(codes, prepend=-1) != 0
    entries = np.empty_like(cells)
    entries[cells] = is_first.cumsum(dtype=np.int32) - 1
    rows, columns = np.divmod(codes[is_first], width)
    return rows.astype(np.int32), columns.astype(np.int32), entries


def _without(known: Known, totals: Floats, own: Floats) -> Known:
    return known._replace(totals=(totals[known.ids] - own).clip(0))


def _sums(groups: Integers, values: Floats, size: int) -> Floats:
    sums = np.zeros(size, np.float32)
    np.add.at(sums, groups, values)
    return sums
