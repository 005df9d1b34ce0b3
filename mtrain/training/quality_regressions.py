"""Fitting the regressions of translation/quality.py to translations whose true chrF is known."""

from typing import NamedTuple

import numpy as np

from mtrain.alignment.noise import logistic_regression
from mtrain.alignment.stems import Floats, Integers, Mask
from mtrain.storage.estimates import Regressions, Signal, Weights
from mtrain.translation.quality import UNWRITTEN, Estimator, deviations_of, inputs_of
from mtrain.translation.signals import SHARES, SIGNALS, Signals

FOLDS = 5
FAR_ODDS = 0.2  # that a segment is far from the corpus, before its signals are known
# A weight is pulled to its prior as if by so many pairs. A signal's prior is 0.
SIGNAL_PULL, COPY_PULL = 15, 5
# The chrF of copied characters, for a validation set that has none. In a poor translation they
# score less, since the n-grams across their edges are wrong.
KEPT_NEAR, KEPT_FAR, NAMES = UNWRITTEN.quality, 70, 60
LEAST_SPREAD = 1e-3  # of a signal that tells anything


class Examples(NamedTuple):
    """Translated pairs, each with one or more segments."""

    signals: Signals
    pairs: Integers  # for each segment, the number of its pair
    sizes: Floats  # for each segment, its weight in its pair
    chrf: Floats  # for each pair

    def by_pair(self, values: Floats) -> Floats:
        """[segments, n] gives the means of [pairs, n]."""
        firsts = np.flatnonzero(np.diff(self.pairs, prepend=-1))
        sums = np.add.reduceat(values * self.sizes[:, None], firsts)
        return np.asarray(sums / np.add.reduceat(self.sizes, firsts)[:, None])

    def chosen(self, pairs: Mask) -> "Examples":
        own = pairs[self.pairs]
        signals = Signals(*(each[own] for each in self.signals))
        return Examples(signals, pairs.cumsum()[self.pairs[own]], self.sizes[own], self.chrf[pairs])

    def expected(self, regressions: Regressions) -> Floats:
        return self.by_pair(np.array(Estimator(regressions).rate(self.signals)))[:, 0]


def cross_validate(near: Examples, far: Examples) -> Floats:
    """The expected chrF of each near pair, by regressions that have not seen it."""
    expected, folds = np.zeros(len(near.chrf)), np.arange(len(near.chrf)) % FOLDS
    for fold in range(FOLDS):
        regressions = fit(near.chosen(folds != fold), far)
        expected[folds == fold] = near.chosen(folds == fold).expected(regressions)
    return expected


def fit(near: Examples, far: Examples) -> Regressions:
    seen = np.ma.masked_invalid(np.vstack([near.signals.values, far.signals.values]))
    columns = np.flatnonzero(seen.std(axis=0).filled(0) > LEAST_SPREAD)
    seen = seen[:, columns]
    # Where a signal is missing, the text is more often near than far.
    usual = np.ma.masked_invalid(near.signals.values[:, columns]).mean(axis=0)
    ranges = usual.filled(0), seen.min(axis=0).data, seen.max(axis=0).data
    spread = seen.std(axis=0).data
    ours, theirs = (
        deviations_of(x.signals.values[:, columns], *ranges) / spread for x in (near, far)
    )

    weights = np.column_stack(
        [_ridge(near, ours, KEPT_NEAR), _ridge(far, theirs, KEPT_FAR), _gate(ours, theirs)]
    )
    weights[SHARES:] /= spread[:, None]  # those of the signals, in their own units

    def regressions() -> Regressions:
        written, kept, names, *others = (Weights(*row) for row in weights.round(4).tolist())
        signals = (
            Signal(name=SIGNALS[n], usual=usual, lowest=lowest, highest=highest, weights=own)
            for n, (usual, lowest, highest), own in zip(
                columns, np.transpose(ranges).round(4).tolist(), others, strict=True
            )
        )
        return Regressions(signals=tuple(signals), written=written, kept=kept, names=names)

    # Some near pairs look far, which lowers their mean. That must be right, so make up for it.
    for _ in range(3):
        weights[0, 0] += (near.chrf - near.expected(regressions())).mean()
    return regressions()


def _ridge(examples: Examples, deviations: Floats, kept: float) -> Floats:
    inputs = examples.by_pair(inputs_of(examples.signals.shares, deviations))
    signals = deviations.shape[1]
    prior = np.array([examples.chrf.mean(), kept, NAMES, *[0] * signals])
    pull = np.diag([1e-3, COPY_PULL, COPY_PULL, *[SIGNAL_PULL] * signals])
    residuals = examples.chrf - inputs @ prior
    return np.asarray(prior + np.linalg.solve(inputs.T @ inputs + pull, inputs.T @ residuals))


def _gate(near: Floats, far: Floats) -> Floats:
    """A weight for each of the same inputs. It has none for the copied characters."""
    near, far = (np.column_stack([np.ones(len(each)), each]) for each in (near, far))
    weights: Floats = np.zeros(near.shape[1])
    for _ in range(2):
        weights = logistic_regression(near, np.ones(len(near)), far, weights)
    return np.array([weights[0] + np.log(FAR_ODDS), 0, 0, *weights[1:]])
