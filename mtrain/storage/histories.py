"""What a model stores about its training, for its README. It holds no path and no corpus text."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

from pydantic import BaseModel, FiniteFloat

_SETS = {"before": "validation, before fine-tuning", "valid": "validation", "test": "test"}


class StoredScore(BaseModel, frozen=True):
    """Other keys of a score in the JSON of `mtrain evaluate` are ignored."""

    score: FiniteFloat
    signature: str | None = None


class SetScores(BaseModel, frozen=True):
    """A model's scores on one validation or test set."""

    split: Literal["before", "valid", "test"]
    direction: str  # such as "en to de"
    bleu: StoredScore
    chrf: StoredScore

    @classmethod
    def of(cls, split: str, direction: object, scores: Mapping[str, object]) -> Self:
        """`scores` are as in the JSON of `mtrain evaluate`."""
        return cls.model_validate({**scores, "split": split, "direction": str(direction)})

    @property
    def name(self) -> str:
        return _SETS[self.split]

    @property
    def by_metric(self) -> dict[str, StoredScore]:
        return {"BLEU": self.bleu, "chrF": self.chrf}


class History(BaseModel, frozen=True, extra="forbid"):
    version: str | None = None  # of mtrain
    has_own_base: bool = False  # whether it was fine-tuned from a model that mtrain had trained
    sizes: tuple[tuple[str, int], ...] = ()  # the kept rows of each split, named as in data.json
    step: int | None = None  # after which the weights were stored
    is_finished: bool = False  # whether it is the best model of a finished run
    scores: tuple[SetScores, ...] = ()

    def find(self, split: str, direction: object) -> SetScores | None:
        wanted = split, str(direction)
        return next((x for x in self.scores if (x.split, x.direction) == wanted), None)

    def with_scores(self, scores: Iterable[SetScores]) -> Self:
        """They replace those of the same sets."""
        by_set = {(each.split, each.direction): each for each in (*self.scores, *scores)}
        ordered = sorted(by_set.values(), key=lambda each: list(_SETS).index(each.split))
        return self.model_copy(update={"scores": tuple(ordered)})
