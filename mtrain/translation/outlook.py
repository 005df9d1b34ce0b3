"""What to expect from the translations of a whole job, in one figure and in words."""

from dataclasses import dataclass
from typing import Protocol

from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.storage.directions import Direction

NO_ESTIMATE = "A model gets one when `mtrain train` ends, if it has enough validation pairs."


class Rated(Protocol):
    @property
    def quality(self) -> float | None: ...


@dataclass
class Outlook:
    """It keeps only sums, so a job may be of any size."""

    texts: int = 0
    total: float = 0

    def add(self, translation: Rated) -> None:
        if translation.quality is not None:
            self.texts += 1
            self.total += translation.quality

    @property
    def expected_chrf(self) -> float | None:
        """The mean of the texts that have a quality."""
        return self.total / self.texts if self.texts else None

    def sentence(self, card: Direction) -> str:
        """Empty if there is nothing to say."""
        if not card.estimate or (expected := self.expected_chrf) is None:
            return ""
        grade = card.estimate.scale.grade(expected)
        return (
            f"Expect {grade.word} translations of this text: about {expected:.0f} chrF, where the "
            f"model has {card.estimate.chrf:.0f} on its validation set."
        )


def require_estimate(spec: ModelSpec, place: str) -> None:
    """`place` is the option that needs one."""
    if not spec.card.estimate:
        raise InputError(f"{spec.name} has no estimate of its quality.", NO_ESTIMATE, place)
