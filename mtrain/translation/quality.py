"""A translation's quality: the chrF that it is expected to have against a person's translation.

Two linear regressions predict it from the signals of signals.py. One has learned from text near the
corpus, and one from text far from it. A third, the gate, says how likely a segment is to be far,
and mixes the two. Copied characters count apart, since they are right for other reasons.
"""

from typing import NamedTuple

import numpy as np

from mtrain.alignment.stems import Floats
from mtrain.storage.estimates import Regressions
from mtrain.translation.signals import KEPT, SIGNALS, WRITTEN, Signals


class Rating(NamedTuple):
    quality: float
    of_words: float  # the same, if placeholders, numbers and signs are left out of both texts
    unlikeness: float  # the probability that the text is unlike the validation set


APPROVED, HIGHEST = Rating(100, 100, 0), 99  # only what a person has approved is certain
UNWRITTEN = (
    85  # of a segment that the model need not write: a number, or a match that is not approved
)


class Estimator:
    def __init__(self, regressions: Regressions) -> None:
        signals = regressions.signals
        self._columns = [SIGNALS.index(each.name) for each in signals]
        self._ranges = np.array([(x.usual, x.lowest, x.highest) for x in signals]).reshape(-1, 3).T
        shares = regressions.written, regressions.kept, regressions.names
        near, far, _ = np.transpose([*shares, *(each.weights for each in signals)])
        self._near_and_far = np.column_stack([near, far])  # for each of `inputs_of`
        self._gate = regressions.written.gate, np.array([each.weights.gate for each in signals])

    def rate(self, signals: Signals) -> list[Rating]:
        deviations = deviations_of(signals.values[:, self._columns], *self._ranges)
        near, far = (inputs_of(signals.shares, deviations) @ self._near_and_far).T
        kept, (constant, weights) = signals.shares[:, KEPT], self._gate
        unlikeness = 1 / (1 + np.exp(-(constant + deviations @ weights).clip(-30, 30)))
        quality = near + unlikeness * (far - near)
        near, far = self._near_and_far[KEPT]
        of_words = (quality - kept * (near + unlikeness * (far - near))) / np.maximum(
            1 - kept, 1e-9
        )
        rows = zip(
            *np.clip([quality, of_words], 0, HIGHEST).tolist(), unlikeness.tolist(), strict=True
        )
        return [
            Rating(*row) if share < 1 else Rating(UNWRITTEN, UNWRITTEN, 0)
            for row, share in zip(rows, kept, strict=True)
        ]


def deviations_of(values: Floats, usual: Floats, lowest: Floats, highest: Floats) -> Floats:
    """A signal that a segment lacks counts as usual, as agreement does with a beam of one."""
    return np.where(np.isnan(values), 0, values.clip(lowest, highest) - usual)


def inputs_of(shares: Floats, deviations: Floats) -> Floats:
    """What the regressions for chrF read. The signals say nothing about what is copied."""
    return np.hstack([shares, shares[:, [WRITTEN]] * deviations])
