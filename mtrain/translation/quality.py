"""A translation's quality: the chrF that it is expected to have against a person's translation.

Two linear regressions predict it from the signals of signals.py. One has learned from text near the
corpus, and one from text far from it. A third, the gate, says how likely a segment is to be far,
and mixes the two. Copied characters count apart, since they are right for other reasons.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mtrain.alignment.stems import Floats
from mtrain.storage.estimates import Regressions
from mtrain.translation.signals import SIGNALS, Signals


class Rating(NamedTuple):
    quality: float
    unlikeness: float  # the probability that the text is unlike the validation set

    @classmethod
    def mean(cls, ratings: Sequence[Self], weights: Sequence[float]) -> Self:
        def of(values: Sequence[float]) -> float:
            return sum(x * weight for x, weight in zip(values, weights, strict=True)) / sum(weights)

        return ratings[0] if len(ratings) == 1 else cls(*map(of, zip(*ratings, strict=True)))


APPROVED, HIGHEST = Rating(100, 0), 99  # only what a person has approved is certain
KEPT = 85  # of a segment that the model need not write: a number, or a match that is not approved


class Estimator:
    def __init__(self, regressions: Regressions) -> None:
        signals = regressions.signals
        self._columns = [SIGNALS.index(each.name) for each in signals]
        self._ranges = np.array([(x.usual, x.lowest, x.highest) for x in signals]).reshape(-1, 3).T
        shares = regressions.written, regressions.kept, regressions.names
        self._weights = np.array([*shares, *(each.weights for each in signals)])  # [inputs, 3]

    def rate(self, signals: Signals) -> list[Rating]:
        deviations = deviations_of(signals.values[:, self._columns], *self._ranges)
        near, far = (inputs_of(signals.shares, deviations) @ self._weights[:, :2]).T
        log_odds = self._weights[0, 2] + deviations @ self._weights[3:, 2]
        is_kept = signals.shares[:, 1] == 1
        unlikeness = np.where(is_kept, 0, 1 / (1 + np.exp(-log_odds.clip(-30, 30))))
        quality = np.where(is_kept, KEPT, near + unlikeness * (far - near)).clip(0, HIGHEST)
        return list(map(Rating, quality.tolist(), unlikeness.tolist()))


def deviations_of(values: Floats, usual: Floats, lowest: Floats, highest: Floats) -> Floats:
    """A signal that a segment lacks counts as usual, as agreement does with a beam of one."""
    return np.where(np.isnan(values), 0, values.clip(lowest, highest) - usual)


def inputs_of(shares: Floats, deviations: Floats) -> Floats:
    """What the regressions for chrF read. The signals say nothing about what is copied."""
    return np.hstack([shares, shares[:, :1] * deviations])
