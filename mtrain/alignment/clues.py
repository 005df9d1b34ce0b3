"""What can be measured of a pair, to tell whether its two sides translate each other.

A table would confirm any pair that it has learned from. So a sample of the corpus is cut into
folds, and each pair is measured with a table that has not seen its fold: this is cross-validation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtrain.alignment.form_scores import length_odds, log_length
from mtrain.alignment.language import Language, language_scores
from mtrain.alignment.learning import MAX_PAIR_CELLS, Learning
from mtrain.alignment.stems import Floats, Integers, Mask, Stems
from mtrain.alignment.table import WordTable

LEARNED_CELLS = 10_000_000  # by all tables together, which decides their time
MAX_FOLDS = 5
# With fewer stems a pair is a dictionary entry, and with fewer familiar ones all rare words.
MIN_STEMS, MIN_STEMS_OF_BOTH, MIN_FAMILIAR = 3, 8, 3
FAMILIAR = 2  # counts in the table
FEATURES = 12


class Pairs(NamedTuple):
    source: Stems
    target: Stems
    hashes: Integers  # they decide each pair's fold

    @property
    def cells(self) -> Integers:
        return self.source.sizes * self.target.sizes

    def chosen(self, which: slice | Integers) -> "Pairs":
        return Pairs(self.source[which], self.target[which], self.hashes[which])


class Clues(NamedTuple):
    features: Floats  # [pairs, features]
    fits: Floats  # from words and lengths, with no fitting: mostly above 0 for a translation
    language_scores: Floats
    can_be_judged: Mask

    @staticmethod
    def concatenated(parts: Sequence["Clues"]) -> "Clues":
        return Clues(*map(np.concatenate, zip(*parts, strict=True)))

    def chosen(self, which: Integers) -> "Clues":
        return Clues._make(each[which] for each in self)


_Learned = tuple[WordTable, tuple[Language, Language]]


def _learn(source: Stems, target: Stems) -> _Learned:
    table = Learning(source, target).table().hashed()
    return table, (Language(source, target), Language(target, source))


class Examiner:
    def __init__(self, sample: Pairs) -> None:
        """It learns from as many of the pairs as it has time for, chosen by their hashes."""
        order = np.argsort(sample.hashes, kind="stable")
        order = order[sample.cells[order] <= MAX_PAIR_CELLS]
        self.sample = sample.chosen(order[sample.cells[order].cumsum() <= LEARNED_CELLS])
        source, target, hashes = self.sample
        ratios = (target.lengths + 1) / (source.lengths + 1)
        self.ratio = float(np.median(ratios)) if len(ratios) else 1
        folds = min(MAX_FOLDS, 1 + LEARNED_CELLS // max(1, self.sample.cells.sum()))
        others = (np.flatnonzero(hashes % folds != fold) for fold in range(folds))
        self._folds = [_learn(source[each], target[each]) for each in others]

    def folds(self, pairs: Pairs) -> list[Integers]:
        """The numbers of each fold's pairs."""
        count = len(self._folds)
        return [np.flatnonzero(pairs.hashes % count == fold) for fold in range(count)]

    def __call__(self, pairs: Pairs) -> Clues:
        """A pair that is too long, or has an empty side, has a fit of 0."""
        size = len(pairs.hashes)
        features, can_be_judged = np.zeros((size, FEATURES)), np.zeros(size, np.bool_)
        clues = Clues(features, np.zeros(size), np.ones(size), can_be_judged)
        can_be_measured = (pairs.cells > 0) & (pairs.cells <= MAX_PAIR_CELLS)
        for learned, fold in zip(self._folds, self.folds(pairs), strict=True):
            if len(own := fold[can_be_measured[fold]]):
                found = self._measure(learned, pairs.source[own], pairs.target[own])
                for whole, part in zip(clues, found, strict=True):
                    whole[own] = part
        return clues

    def _measure(self, learned: _Learned, source: Stems, target: Stems) -> Clues:
        """Each array has a row for the source, and one for the target."""
        table, languages = learned
        sides, evidence = (source, target), table.evidence(source, target)
        known = table.known(source, 0), table.known(target, 1)

        def sums(values: list[Floats] | list[Mask]) -> Floats:
            return np.array(list(map(Stems.sums, sides, values)))

        sizes = np.array([source.sizes, target.sizes])
        whole = sums(list(evidence))
        early = sums([x * (side.places < 0.5) for x, side in zip(evidence, sides, strict=True)])
        late = whole - early
        longer = log_length(source.lengths * self.ratio**0.5)
        longer -= log_length(target.lengths / self.ratio**0.5)
        features = [
            np.ones(len(source)),
            np.log(sizes.sum(0) + 4),
            *np.arcsinh([*early / 2, *late / 2]),  # like a log, but for both signs
            np.arcsinh(whole.sum(0) / 4),
            np.arcsinh(np.minimum(early.sum(0), late.sum(0)) / 2),
            *whole / (sizes + 2),
            longer,
            abs(longer),
        ]
        familiar = sums([x.totals > FAMILIAR for x in known])
        is_long = (sizes.min(0) >= MIN_STEMS) & (sizes.sum(0) >= MIN_STEMS_OF_BOTH)
        can_be_judged = is_long & (familiar.max(0) >= MIN_FAMILIAR)
        fits = np.arcsinh(whole.mean(0)) + length_odds(longer)
        scores = language_scores(languages, source, target)
        return Clues(np.column_stack(features), fits, scores, can_be_judged)
