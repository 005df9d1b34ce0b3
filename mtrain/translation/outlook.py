"""What to expect from the translations of a whole job, in one figure and in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from mtrain.documents.review import TextResult, TextTranslation
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.storage.directions import Direction
from mtrain.storage.estimates import MIN_PAIRS

UNLIKE = 0.4  # text like the validation set has about 0.1, and other text 0.6 to 0.9
NO_ESTIMATE = (
    f"`mtrain train` makes one for each direction that has at least {MIN_PAIRS} validation pairs."
)


@dataclass
class Outlook:
    """It keeps only sums, so a job may be of any size."""

    texts: int = 0
    total: float = 0
    held_back: int = 0
    characters: int = 0
    unlike_characters: float = 0

    @classmethod
    def of(cls, results: Iterable[TextResult]) -> Self:
        return cls().add(each for result in results for each in result.translations)

    def add(self, translations: Iterable[TextTranslation]) -> Self:
        for each in translations:
            if each.quality is not None:
                self.texts += 1
                self.total += each.quality
                self.held_back += each.is_held_back
                self.characters += len(each.text)
                self.unlike_characters += len(each.text) * each.unlikeness
        return self

    @property
    def expected_chrf(self) -> float | None:
        """The mean of the texts that have a quality."""
        return self.total / self.texts if self.texts else None

    def sentence(self, card: Direction) -> str:
        """Empty if there is nothing to say."""
        if not card.estimate or (expected := self.expected_chrf) is None:
            return ""
        grade = card.estimate.scale.grade(expected)
        is_unlike = self.unlike_characters > UNLIKE * self.characters
        is_surprise = is_unlike == (expected >= card.estimate.low_quality)
        return (
            f"This text is {'unlike' if is_unlike else 'like'} what the model was trained on, "
            f"{'but' if is_surprise else 'so'} expect {grade.word} translations: chrF "
            f"{expected:.0f}, against {card.estimate.chrf:.0f} on its validation set."
        )


def require_estimate(spec: ModelSpec, place: str) -> None:
    """`place` is the option that needs one."""
    if not spec.card.estimate:
        which = f" from {spec.card.languages}" if spec.card.word_tables_xxh3 else ""
        raise InputError(f"{spec.name} has no estimate of its quality{which}.", NO_ESTIMATE, place)
