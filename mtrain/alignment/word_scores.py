"""How well the words on the two sides of a link translate each other, in log-odds.

The table is learned from links that may be wrong, and would only confirm them. So the text is cut
into tiles, and each tile is judged by a table that has not seen it: this is cross-validation.
"""

from collections.abc import Iterator

import numpy as np

from mtrain.alignment.lattice import Band
from mtrain.alignment.learning import LearnedTable, Learning, learnable
from mtrain.alignment.sides import Links, Sides, Spans
from mtrain.alignment.stems import Floats, Integers, Stems
from mtrain.alignment.table import Known, Vocabulary

WEIGHT = 0.5  # of each direction, since both tell the same story
TILE_ROWS = 32
FOLDS = 16  # every so-manyth tile is left out of the same table
MARGIN = 4  # sentences before a tile, in which its links may start


class WordScores:
    def __init__(self, sides: Sides, known: tuple[Stems, Stems]) -> None:
        self._sides, self._known = sides, known
        source, target = (
            Stems.concatenated([x.stems, y]) for x, y in zip(sides, known, strict=True)
        )
        self._vocabularies = Vocabulary.both_of(source, target)

    def learn(self, links: Links) -> None:
        """Forget the table, and learn one from these links and from the known pairs."""
        self._learning = None  # it is large
        source, target = (
            Stems.concatenated([side.stems.joined(*spans).distinct(), known])
            for side, spans, known in zip(self._sides, links, self._known, strict=True)
        )
        chosen = learnable(source, target)
        self._taught = links[0].chosen(chosen[chosen < len(links[0].ends)])
        self._learning = Learning(source[chosen], target[chosen], self._vocabularies)

    def of_band(self, band: Band, shapes: Integers) -> Floats:
        """[shapes, nodes]. This is quick, because it ignores the order of the words."""
        scores = np.zeros((len(shapes), len(band)), np.float32)
        for tiles, table in self._folds():
            _score_tiles(scores, band, shapes, self._sides, tiles, table)
        return scores

    def of_groups(self, band: Band, shapes: Integers, groups: Sides) -> Floats:
        """The same for groups of sentences. They are too rough to be misled by a link."""
        assert self._learning
        scores = np.zeros((len(shapes), len(band)), np.float32)
        _score_tiles(scores, band, shapes, groups, _tiles(len(groups[0])), self._learning.table())
        return scores

    def of_links(self, links: Links) -> Floats:
        """With the pull to the diagonal."""
        scores = np.zeros(len(links[0].ends), np.float32)
        for tiles, table in self._folds():
            own = np.flatnonzero(np.isin(links[0].ends // TILE_ROWS, tiles.firsts // TILE_ROWS))
            source, target = (
                side.stems.joined(*spans.chosen(own))
                for side, spans in zip(self._sides, links, strict=True)
            )
            evidence = table.evidence(source, target)
            scores[own] = WEIGHT * (source.sums(evidence.source) + target.sums(evidence.target))
        return scores

    def _folds(self) -> Iterator[tuple[Spans, LearnedTable]]:
        assert self._learning
        tiles, taught = _tiles(len(self._sides[0])), self._taught
        for fold in range(min(FOLDS, len(tiles.ends))):
            own = tiles.chosen(np.arange(fold, len(tiles.ends), FOLDS))
            nearest = np.searchsorted(own.firsts - MARGIN, taught.ends) - 1
            is_seen = (nearest >= 0) & (taught.firsts <= own.ends[nearest])
            yield own, self._learning.table(without=np.flatnonzero(is_seen))


def _tiles(sentences: int) -> Spans:
    """The rows of a band, a few at a time."""
    firsts = np.arange(0, sentences + 1, TILE_ROWS)
    return Spans(firsts, np.append(firsts[1:], sentences + 1))


def _score_tiles(
    scores: Floats, band: Band, shapes: Integers, sides: Sides, tiles: Spans, table: LearnedTable
) -> None:
    reach, (i, j), (a, b) = int(shapes.max()), band.nodes, shapes.T[..., None]
    backward = table.reversed()
    for first, end in zip(*tiles, strict=True):
        top, left = max(0, first - reach), max(0, band.firsts[first] - reach)
        source, target = sides[0].stems[top : end - 1], sides[1].stems[left : band.lasts[end - 1]]
        known = table.known(source, 0), table.known(target, 1)
        ours = _sums(table.explain_all(source, *known), source, target, known[1], reach)
        theirs = _sums(backward.explain_all(target, *known[::-1]), target, source, known[0], reach)
        nodes = slice(band.starts[first], band.starts[end])
        rows, columns = i[nodes] - top, j[nodes] - left
        for_target = ours[a - 1, rows, columns] - ours[a - 1, rows, (columns - b).clip(0)]
        for_source = theirs[b - 1, columns, rows] - theirs[b - 1, columns, (rows - a).clip(0)]
        scores[:, nodes] = WEIGHT * (for_source + for_target)


def _sums(explained: Floats, source: Stems, target: Stems, known: Known, reach: int) -> Floats:
    """[a - 1, i, j]: the evidence that the a source texts before i give all targets before j."""
    sums = np.zeros((reach, len(source) + 1, len(target) + 1), np.float32)
    together, texts = np.zeros_like(explained), np.flatnonzero(target.sizes)
    for size in range(1, min(reach, len(source)) + 1):
        together = together[size > 1 :] + explained[: len(source) - size + 1]
        stems = (source.starts[size:] - source.starts[:-size]).clip(1).astype(np.float32)
        evidence = known.evidence(together / stems[:, None])
        sums[size - 1, size:][:, texts + 1] = np.add.reduceat(
            evidence, target.starts[texts], axis=1
        )
    return sums.cumsum(axis=2)
