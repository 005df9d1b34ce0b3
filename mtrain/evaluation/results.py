"""What an evaluation found."""

from dataclasses import asdict, dataclass
from typing import Any

from mtrain.metrics.scores import Score


@dataclass(frozen=True)
class Result:
    """One system on one test set."""

    system: str
    test_set: str
    segments: int
    scores: dict[str, Score]


@dataclass(frozen=True)
class Evaluation:
    results: list[Result]
    failures: list[str]  # a sentence for each gate that failed

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """The object that `mtrain evaluate --json` prints."""
        return {"passed": self.passed} | asdict(self)
