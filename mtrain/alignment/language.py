"""Whether each side of a pair is in its language, which is known only from the corpus."""

import numpy as np

from mtrain.alignment.stems import Floats, KeyIndex, Stems

RARE = 1e-4  # a share of all stems; those that are rarer are alike
ROUNDS = 3
UNUSUAL = 0.25  # of the texts
SHARED = 0.4  # a stem says nothing if the other side uses it at least so often, as it does signs
CAUTION = 5  # so much familiarity is given to each text, since a short one may have none


class Language:
    """The frequent stems of one side.

    Some texts may be in another language, whose words must not become familiar. So each round
    counts again, without the texts that were the least familiar.
    """

    def __init__(self, texts: Stems, translations: Stems) -> None:
        self._count(texts)
        for _ in range(ROUNDS):
            order = np.argsort(self.familiarity(texts) / texts.sizes.clip(1), kind="stable")
            self._count(texts[order[int(UNUSUAL * len(texts)) :]])
        theirs = np.bincount(self._index.places(translations.keys), minlength=len(self._values))
        self._values[theirs / (1 + len(translations.keys)) > SHARED * self._shares] = 0
        self._usual = (1 + self.familiarity(texts).sum()) / (1 + len(texts.keys))

    def familiarity(self, texts: Stems) -> Floats:
        """For each text, the sum of its stems' log-frequencies. An unknown stem adds nothing."""
        return texts.sums(self._values[self._index.places(texts.keys)])

    def usual_familiarity(self, texts: Stems) -> Floats:
        return np.asarray(self._usual * texts.sizes.clip(1))

    def _count(self, texts: Stems) -> None:
        keys, uses = np.unique(texts.keys, return_counts=True)
        self._index = KeyIndex(keys)
        self._shares = np.append(uses - 1, 0) / (1 + len(texts.keys))  # without a stem's own use
        self._values = np.log1p(self._shares / RARE)


def language_scores(languages: tuple[Language, Language], source: Stems, target: Stems) -> Floats:
    """For each pair, from 0 to 1: how familiar its worse side is, beside what we expect of it.

    Little is expected if the pair has only rare words: if neither side is in the other language.
    """
    scores = [np.ones(len(source))]
    for (own, other), texts in [(languages, source), (languages[::-1], target)]:
        ordinary = [other.familiarity(x) / other.usual_familiarity(x) for x in (source, target)]
        expected = own.usual_familiarity(texts) * np.maximum(*ordinary).clip(max=1)
        scores.append((own.familiarity(texts) + CAUTION) / (expected + CAUTION))
    return np.asarray(np.min(scores, axis=0))
