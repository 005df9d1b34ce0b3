"""Finds stretches of a corpus in which each source belongs to another row's target.

The rows that fit worst are tried with the targets a few rows above and below. If that helps, all
rows are tried so, and the shift is the stretch in which the gains add up most.
"""

import math
from typing import NamedTuple

import numpy as np

from mtrain.alignment.clues import Examiner, Pairs
from mtrain.alignment.form_scores import length_odds, log_length
from mtrain.alignment.stems import Floats, Integers, starts_of

TRIED_ROWS = 40
GOOD_FIT = 2  # rows that fit so well need no trying
NEAR_OFFSETS = np.array([1, -1, 2, -2])  # always tried, since a corpus may be sorted by length
MAX_OFFSET, FAR_OFFSETS = 300, 2  # so many more are tried, at which the lengths agree best
RIVAL = 7  # a shift must also fit better than one of so many more rows
COST_OF_SHIFT = 0.5  # for each row, so that rows without any evidence end a shift
CAUTION = 4  # the gain that is needed, for each power of e in the number of places


class Shift(NamedTuple):
    rows: range
    offset: int  # by how many rows the targets are late; negative if they are early


def find_shifts(examine: Examiner, pairs: Pairs, fits: Floats) -> list[Shift]:
    """In their order. `pairs` are neighbouring rows, and `fits` is how they fit as they stand."""
    needed = CAUTION * math.log(len(fits) * (len(NEAR_OFFSETS) + FAR_OFFSETS))

    def gains_at(rows: Integers, offsets: Integers) -> Floats:
        """[offsets, rows]: how much better the sources fit there. Without a target, it is 0."""
        ours, theirs = np.tile(rows, len(offsets)), (rows + offsets[:, None]).ravel()
        places = theirs.clip(0, len(fits) - 1)
        targets = pairs.target.joined(places, places + (places == theirs))
        found = examine(Pairs(pairs.source[ours], targets, pairs.hashes[ours])).fits
        return ((found - fits[ours]) * (targets.sizes > 0)).reshape(len(offsets), -1)

    def search(rows: Integers) -> list[Shift]:
        if not len(rows):
            return []
        size, before = min(TRIED_ROWS, len(rows)), starts_of(fits[rows])
        worst = rows[(before[size:] - before[:-size]).argmin() :][:size]
        if fits[worst].mean() > GOOD_FIT:
            return []
        offsets = np.append(NEAR_OFFSETS, _far_offsets(pairs, worst, examine.ratio))
        means = gains_at(worst, offsets).mean(axis=1)
        if means.max() <= COST_OF_SHIFT:
            return []
        offset = int(offsets[means.argmax()])
        gains, rivals = gains_at(rows, np.array([offset, offset + RIVAL * np.sign(offset)]))
        first, end = best_stretch(gains - COST_OF_SHIFT)
        totals = (np.array([gains, gains - rivals]) - COST_OF_SHIFT)[:, first:end].sum(axis=1)
        if totals.min() < needed:
            return []
        # If targets are missing, their sources come before the first row that gains.
        shift = Shift(range(max(0, rows[first] + min(0, offset)), rows[end - 1] + 1), offset)
        return [*search(rows[:first]), shift, *search(rows[end:])]

    return search(np.arange(len(fits)))


def best_stretch(gains: Floats) -> tuple[int, int]:
    """The start and the end of the neighbours with the highest sum. This is the CUSUM test."""
    sums = starts_of(gains)
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    return int(sums[: end + 1].argmin()), end


def _far_offsets(pairs: Pairs, rows: Integers, ratio: float) -> Integers:
    offsets = np.arange(-MAX_OFFSET, MAX_OFFSET + 1)
    offsets = offsets[abs(offsets) > NEAR_OFFSETS.max()]
    ours = log_length(pairs.source.lengths[rows] * ratio**0.5)
    theirs = pairs.target.lengths.take(rows + offsets[:, None], mode="clip")
    odds = length_odds(ours - log_length(theirs / ratio**0.5))
    return offsets[np.argsort(-odds.sum(axis=1), kind="stable")[:FAR_OFFSETS]]
