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
# A segment that the model need not write: a number, or a match that is not approved.
UNWRITTEN = Rating(85, 85, 0)


class Estimator:
    def __init__(self, regressions: Regressions) -> None:
        signals = regressions.signals
        self._columns = [SIGNALS.index(each.name) for each in signals]
        self._ranges = np.array([(x.usual, x.lowest, x.highest) for x in signals]).reshape(-1, 3).T
        shares = regressions.written, regressions.kept, regressions.names
        self._near, self._far, _ = np.transpose([*shares, *(each.weights for each in signals)])
        self._gate = regressions.written.gate, np.array([each.weights.gate for each in signals])

    def rate(self, signals: Signals) -> list[Rating]:
        deviations = deviations_of(signals.values[:, self._columns], *self._ranges)
        constant, slopes = self._gate
        unlikeness = 1 / (1 + np.exp(-(constant + deviations @ slopes).clip(-30, 30)))
        weights = self._near + unlikeness[:, None] * (self._far - self._near)
        terms = inputs_of(signals.shares, deviations) * weights  # [segments, inputs]
        quality, rest = terms.sum(axis=1), 1 - signals.shares[:, KEPT]
        of_words = (quality - terms[:, KEPT]) / np.maximum(rest, 1e-9)
        scores = np.clip([quality, of_words], 0, HIGHEST).tolist()
        ratings = map(Rating, *scores, unlikeness.tolist())
        return [each if share else UNWRITTEN for each, share in zip(ratings, rest, strict=True)]


def deviations_of(values: Floats, usual: Floats, lowest: Floats, highest: Floats) -> Floats:
    """A signal that a segment lacks counts as usual, as agreement does with a beam of one."""
    return np.where(np.isnan(values), 0, values.clip(lowest, highest) - usual)


def inputs_of(shares: Floats, deviations: Floats) -> Floats:
    """What the regressions for chrF read. The signals say nothing about what is copied."""
    return np.hstack([shares, shares[:, [WRITTEN]] * deviations])
