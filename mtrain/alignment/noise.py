"""Tells pairs that translate each other from those that don't, or only in part.

Nobody has labelled the corpus, so we damage some of its pairs on purpose: these are the decoys.
The corpus is then taken for a mixture of right pairs and of each kind of damage, which is fitted
by expectation maximisation. For each kind, a logistic regression learns how its decoys differ from
the right pairs. That says which pairs of the corpus are right, and how common each kind is.
"""

from typing import Self

import numpy as np
from scipy.special import expit, softmax

from mtrain.alignment.clues import Clues, Examiner, Pairs
from mtrain.alignment.decoys import damaged
from mtrain.alignment.stems import Floats, Mask

MIN_SCORE = 0.3  # below a half, since it is worse to lose a right pair than to keep a wrong one
MIN_PAIRS = 500  # that can be judged; a table learns too little from fewer
FEW_PAIRS, MIN_SCORE_AMONG_FEW = 1500, 0.1  # their table is so weak that it doubts right pairs
MAX_PAIRS, MAX_DECOYS = 10_000, 1500  # for the regressions
DOUBTED = 0.3  # of the pairs, at the start
ROUNDS, NEWTON_STEPS = 10, 5
MAX_STEP = 2  # the mean change of the log-odds; a longer step may overshoot
RIDGE = 3e-3  # with less, the free translations of a clean corpus begin to look like damage


class NoiseModel:
    """Class 0 is the right pairs, and each other class is a kind of damage."""

    def __init__(self, corpus: Clues, decoys: list[Clues]) -> None:
        self.mismatched_fits = decoys[0].fits
        self._min_score = MIN_SCORE if len(corpus.fits) >= FEW_PAIRS else MIN_SCORE_AMONG_FEW
        features, kinds = corpus.features, [each.features for each in decoys if len(each.fits)]
        is_foreign = corpus.language_scores < MIN_SCORE
        right = 1.0 * (corpus.fits >= np.quantile(corpus.fits, DOUBTED))
        self._weights = np.zeros((len(kinds) + 1, features.shape[1]))
        self._shares = np.array([1] + [0.01] * len(kinds))
        for _ in range(ROUNDS):
            right = np.where(is_foreign, 0, right).clip(1e-6)
            for weights, wrong in zip(self._weights[1:], kinds, strict=True):
                weights[:] = logistic_regression(features, right, wrong, weights)
            log_odds = features @ self._weights.T
            for _ in range(ROUNDS):
                memberships = self._memberships(log_odds)
                self._shares = memberships.mean(axis=0).clip(1e-6)
            right = memberships[:, 0]

    @classmethod
    def of(cls, examine: Examiner) -> Self | None:
        """None if too few pairs can be judged."""
        pairs = examine.sample.chosen(slice(MAX_PAIRS))
        clues = examine(pairs)
        if len(judged := np.flatnonzero(clues.can_be_judged)) < MIN_PAIRS:
            return None
        return cls(clues.chosen(judged), _decoys(examine, pairs.chosen(judged[:MAX_DECOYS])))

    def scores(self, clues: Clues) -> Floats:
        """For each pair, the probability that it is right. It is low in a wrong language too."""
        right = self._memberships(clues.features @ self._weights.T)[:, 0]
        return np.where(
            clues.language_scores < MIN_SCORE, np.minimum(right, clues.language_scores), right
        )

    def is_wrong(self, clues: Clues, scores: Floats) -> Mask:
        return (scores < self._min_score) | (clues.language_scores < MIN_SCORE)

    def _memberships(self, log_odds: Floats) -> Floats:
        return np.asarray(softmax(log_odds + np.log(self._shares), axis=1))


def _decoys(examine: Examiner, pairs: Pairs) -> list[Clues]:
    """For each kind. A decoy is made of pairs of one fold, so that its table has seen neither."""
    by_fold = []
    for own in examine.folds(pairs):
        source, target, hashes = pairs.chosen(own)
        by_fold.append([examine(Pairs(*texts, hashes)) for texts in damaged(source, target)])
    kinds = map(Clues.concatenated, zip(*by_fold, strict=True))
    return [each.chosen(np.flatnonzero(each.can_be_judged)) for each in kinds]


def logistic_regression(corpus: Floats, right: Floats, wrong: Floats, weights: Floats) -> Floats:
    """Better weights for the log-odds of `wrong`, by Newton's method. Both classes count alike."""
    features = np.concatenate([corpus, wrong])
    labels = np.arange(len(features)) >= len(corpus)
    shares = np.append(right / right.sum(), np.full(len(wrong), 1 / len(wrong)))
    ridge = np.diag([1e-6] + [RIDGE] * (len(weights) - 1))  # the first feature is a constant
    for _ in range(NEWTON_STEPS):
        guesses = expit(features @ weights)
        gradient = features.T @ (shares * (labels - guesses)) - ridge @ weights
        curvature = features.T * (shares * guesses * (1 - guesses)) @ features + ridge
        step = np.linalg.solve(curvature, gradient)
        weights = weights + step / max(1, shares @ abs(features @ step) / MAX_STEP)
    return weights
