"""What a chrF score means, in one word, in any language.

The same number is not equally good everywhere. Two unrelated German sentences share so many letters
that they score about 18, and two Chinese ones 2. And one wrong word spoils more n-grams if words
are short. So a score is compared with that of a text in which a known share of the words is right.
"""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, Self

from pydantic import BaseModel, FiniteFloat, PositiveFloat

from mtrain.text.proportions import weighted_length

ORDERS = range(1, 7)  # of chrF's n-grams
WORD_LETTERS = 6  # in English, with the blank
SENTENCE_LETTERS = 100  # longer texts share more by chance, so pieces of one length are compared
PIECES = 60


class Grade(NamedTuple):
    word: str
    meaning: str
    right_words: float  # at least this share of the words is the reference's


GRADES = (
    Grade("very good", "close to what a translator would write", 0.8),
    Grade("good", "mostly right, and worth correcting", 0.6),
    Grade("rough", "the gist is often there, with many mistakes", 0.38),
    Grade("poor", "some words are right, but seldom the meaning", 0.18),
    Grade("unusable", "it has little to do with the source", 0),
)
LOWEST_USEFUL = GRADES[2]


class Scale(BaseModel, frozen=True, extra="forbid"):
    """For one language."""

    chance: FiniteFloat  # the chrF of an unrelated text
    word_length: PositiveFloat  # in characters

    @classmethod
    def of(cls, references: Sequence[str]) -> Self:
        from mtrain.metrics.scores import sentence_chrf  # late: translating needs no sacreBLEU

        texts = list(dict.fromkeys(references))
        text = " ".join(random.Random(0).sample(texts, min(len(texts), 10 * PIECES))).strip()
        text = text[: PIECES * SENTENCE_LETTERS]
        per_letter = len(text) / (weighted_length(text) or 1) or 1
        size = max(1, round(SENTENCE_LETTERS * per_letter))
        pieces = [text[start : start + size] for start in range(0, len(text) - size + 1, size)]
        others = zip(pieces, pieces[len(pieces) // 2 :], strict=False) if pieces[1:] else ()
        return cls(
            chance=round(fmean([sentence_chrf(*pair) for pair in others] or [0]), 1),
            word_length=round(WORD_LETTERS * per_letter, 1),
        )

    def lowest(self, grade: Grade) -> float:
        """The chrF at which a grade starts. An n-gram is right if each word that it touches is."""
        if not grade.right_words:
            return 0
        right = fmean(grade.right_words ** (1 + (n - 1) / self.word_length) for n in ORDERS)
        return round(self.chance + (100 - self.chance) * right)

    def grade(self, chrf: float) -> Grade:
        return next((each for each in GRADES if chrf >= self.lowest(each)), GRADES[-1])
