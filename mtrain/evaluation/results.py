"""What an evaluation found."""

from dataclasses import asdict, dataclass
from typing import Any

from mtrain.metrics.scores import Score


@dataclass(frozen=True)
class Gate:
    name: str  # min_bleu, min_chrf or max_drop
    limit: float
    value: float  # the score, or the drop
    passed: bool
    message: str


@dataclass(frozen=True)
class Result:
    """One system on one test set."""

    system: str
    test_set: str
    segments: int
    scores: dict[str, Score]
    baseline: str | None
    faults: dict[str, int]  # how many translations are empty, copied or repeating
    gates: list[Gate]


@dataclass(frozen=True)
class Evaluation:
    results: list[Result]
    failures: list[str]  # a sentence for each gate that failed

    @classmethod
    def of(cls, results: list[Result]) -> "Evaluation":
        gates = [gate for result in results for gate in result.gates]
        return cls(results, [gate.message for gate in gates if not gate.passed])

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """The object that `mtrain evaluate --json` prints. What was not asked for is left out."""
        return {"passed": self.passed} | asdict(self, dict_factory=_as_in_json)


def _as_in_json(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in fields
        if value is not None
    }
