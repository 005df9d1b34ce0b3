"""How well the two sides of a link agree in length, in structure and in time.

Each clue gives log-odds: how much likelier the sentences are if they translate each other than if
they don't. The clues are added up. What they expect is fitted to the links of the round before.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.ndimage import median_filter

from mtrain.alignment.lattice import IMPOSSIBLE, Band
from mtrain.alignment.sides import ENDS_BLOCK, LAST_SIGN, Links, Side, Sides, Spans
from mtrain.alignment.stems import Floats, Integers, ranges

# What is expected before any link is known. It weighs as much as CAUTION links.
CAUTION = 20
MERGING = 0.2  # each further sentence makes a link so much rarer
ACROSS_BLOCKS = 0.1  # and so much rarer again if it is in another block
AGREEMENTS = (0.9, 0.7, 0.5)  # for each mark: how often the sides share it, apart from chance
LENGTH_SPREAD = 0.15  # of the log of the ratio of two lengths
SPREAD_BY_CHANCE = 0.4  # the same for texts that don't belong together
LENGTH_ALLOWANCE = 15  # letters; short texts differ more in length

TIME_SPREAD = 0.2  # seconds, at least
WRONG_TIME_SPREAD = 3  # so many seconds more lie between the times of a wrong link
CLOCK_LINKS = 21  # around a cue, which say how far apart the two clocks are there


@dataclass(frozen=True)
class FormScores:
    sides: Sides
    shapes: Integers  # [shapes, 2]: how many source and target sentences a link may have
    shape_shares: Floats
    ratio: float  # of a target's length to its source's
    spread: float
    mark_odds: list[Floats]  # for each mark, by its source's and its target's value
    delays: Floats  # for each source sentence, how late the target's clock is; NaN if unknown
    time_spread: float
    join_odds: list[Floats]  # for each side's sentences, that a link goes on after it

    @classmethod
    def fitted(cls, sides: Sides, shapes: Integers, ratio: float, links: Links) -> Self:
        """`ratio` is a first guess, and `links` may be empty."""
        ours, theirs = (x.stems.lengths_of(*spans) for x, spans in zip(sides, links, strict=True))
        ratio = (theirs.sum() + 100 * ratio) / (ours.sum() + 100)
        differences = log_length(ours * ratio**0.5) - log_length(theirs / ratio**0.5)
        spread = _blend(abs(differences).sum(), len(ours), LENGTH_SPREAD)
        is_shape = (np.column_stack([spans.sizes for spans in links])[:, None] == shapes).all(2)
        usual = MERGING ** shapes.sum(1)
        shares = _blend(is_shape.sum(0), len(ours), usual / usual.sum())
        marks = [_mark_odds(sides, links, mark) for mark in range(len(AGREEMENTS))]
        joins = list(map(_join_odds, sides, links))
        return cls(sides, shapes, shares, ratio, spread, marks, *_clocks(sides, links), joins)

    def of_band(self, band: Band) -> Floats:
        """[shapes, nodes]: the score of the link of each shape that ends at each node."""
        (source, target), (i, j) = self.sides, band.nodes
        times = source.times + self.delays[:, None], target.times
        at_end = self._timing(times, i - 1, j - 1, 1)
        for odds, ours, theirs in zip(self.mark_odds, source.marks, target.marks, strict=True):
            at_end += odds[ours[i - 1], theirs[j - 1]]
        at_end[source.document_of(i - 1) != target.document_of(j - 1)] = IMPOSSIBLE
        sizes = range(1, self.shapes.max() + 1)
        spans = [{size: self._spans(side, size) for size in sizes} for side in range(2)]
        scores = np.empty((len(self.shapes), len(band)), np.float32)
        for row, (a, b), share in zip(scores, self.shapes, self.shape_shares, strict=True):
            (our_length, ours), (their_length, theirs) = spans[0][a], spans[1][b]
            row[:] = np.log(share) + at_end + self._timing(times, i - a, j - b, 0)
            row += ours[i] + theirs[j] + _density(our_length[i] - their_length[j], self.spread)
        return scores

    def _spans(self, number: int, size: int) -> tuple[Floats, Floats]:
        """For the `size` sentences before each place: their log-length, and their own score."""
        side = self.sides[number]
        ends = np.arange(len(side) + 1)
        firsts = (ends - size).clip(0)
        lengths = log_length(side.stems.lengths_of(firsts, ends) * self.ratio ** (0.5 - number))
        whole = lengths[min(size, len(side)) :]
        spread = _blend(abs(whole - whole.mean()).sum(), len(whole), SPREAD_BY_CHANCE / size**0.5)
        by_chance = (
            _density(lengths - whole.mean(), spread) / 2
        )  # the other side has the other half
        joins = np.append(0, self.join_odds[number].cumsum())
        scores = joins[(ends - 1).clip(0)] - joins[firsts] - by_chance
        scores[side.document_of(firsts) != side.document_of(ends - 1)] = IMPOSSIBLE
        return lengths.astype(np.float32), scores.astype(np.float32)

    def _timing(self, times: tuple[Floats, Floats], i: Integers, j: Integers, end: int) -> Floats:
        """Compares when sentences start, or with `end` when they end."""
        if np.isnan(self.delays).all():
            return np.zeros(len(i), np.float32)
        late = times[0][i.clip(0), end] - times[1][j.clip(0), end]
        odds = _density(late, self.time_spread) - _density(
            late, self.time_spread + WRONG_TIME_SPREAD
        )
        return np.nan_to_num(np.log(0.1 + 0.9 * np.exp(odds)))


def _blend(total: Any, size: Any, expected: Any) -> Any:
    """The mean of `size` values, pulled to what was expected."""
    return (total + CAUTION * expected) / (size + CAUTION)


def log_length(letters: Floats) -> Floats:
    return np.log(letters + LENGTH_ALLOWANCE)


def length_odds(differences: Floats) -> Floats:
    """From two log-lengths alone, without fitting: the log-odds that the texts belong together."""
    return _density(differences, LENGTH_SPREAD) - _density(differences, SPREAD_BY_CHANCE)


def _density(values: Floats, spread: float) -> Floats:
    """The log of Student's t with four degrees of freedom. `spread` is a value's mean size."""
    return float(np.log(0.375 / spread)) - 2.5 * np.log1p((values / float(2 * spread)) ** 2)


def _mark_odds(sides: Sides, links: Links, mark: int) -> Floats:
    """For each two values of a mark, the log-odds that a link's last sentences have them."""
    values = [side.marks[mark] for side in sides]
    size = 1 + max(each.max() for each in values)
    ours, theirs = ((np.bincount(each, minlength=size) + 1e-9) / len(each) for each in values)
    shared = AGREEMENTS[mark] * np.minimum(ours, theirs)
    together = np.diag(shared) + np.outer(ours - shared, theirs - shared) / (1 - shared.sum())
    seen = np.zeros((size, size))
    np.add.at(seen, (values[0][links[0].ends - 1], values[1][links[1].ends - 1]), 1)
    by_chance = np.outer(seen.sum(1), seen.sum(0)) / max(1, seen.sum())
    return np.log(_blend(seen, by_chance, together / np.outer(ours, theirs)))


def _join_odds(side: Side, spans: Spans) -> Floats:
    """A link seldom goes on after a block's end, and in some texts often after a semicolon."""
    linked, inner = ranges(spans.firsts, spans.sizes), ranges(spans.firsts, spans.sizes - 1)
    endings = 2 * side.marks[LAST_SIGN] + side.marks[ENDS_BLOCK]
    joined, seen = (np.bincount(endings[x], minlength=endings.max() + 1) for x in (inner, linked))
    usual = _blend(len(inner), len(linked), MERGING)
    own = _blend(joined[endings], seen[endings], usual * ACROSS_BLOCKS ** side.marks[ENDS_BLOCK])
    return np.log(own / (1 - own) * (1 - usual) / usual)


def _clocks(sides: Sides, links: Links) -> tuple[Floats, float]:
    """The delays, and the spread around them. Subtitles may start later, or run faster."""
    source, target = sides
    firsts, delays = links[0].firsts, np.full(len(source), np.nan)
    late = target.times[links[1].firsts, 0] - source.times[firsts, 0]
    firsts, late = firsts[np.isfinite(late)], late[np.isfinite(late)]
    for (first, end), theirs in zip(
        pairwise(source.documents), pairwise(target.documents), strict=True
    ):
        own = slice(*np.searchsorted(firsts, [first, end]))
        if _is_same_clock(source.times[first:end, 0], target.times[slice(*theirs), 0]):
            delays[first:end] = 0
        elif len(late[own]) > 2:
            usual = median_filter(late[own], min(CLOCK_LINKS, len(late[own])), mode="mirror")
            delays[first:end] = np.interp(np.arange(first, end), firsts[own], usual)
    rest = np.nan_to_num(abs(late - delays[firsts]))
    return delays, TIME_SPREAD + (float(np.median(rest)) if len(rest) else 0)


def _is_same_clock(ours: Floats, theirs: Floats) -> bool:
    """Whether most sentences of the shorter side start when one of the other side does."""
    few, many = sorted((np.unique(x[np.isfinite(x)]) for x in (ours, theirs)), key=len)
    before, after = (np.searchsorted(many, few + x) for x in (-TIME_SPREAD, TIME_SPREAD))
    return 2 * int((after > before).sum()) > len(few)
