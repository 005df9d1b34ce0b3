"""The results that `mtrain.evaluate` returns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mtrain.checks.problems import CHECKS, Problem
from mtrain.metrics.scores import Score


@dataclass(frozen=True)
class Gate:
    """A limit on a score, such as --min-bleu 30, and whether a system met it."""

    name: str  # its option, such as min_bleu, with the metric if that is named: min_score:comet
    limit: float
    value: float  # the score, its drop from the baseline, or the percentage of warned segments
    passed: bool
    message: str


@dataclass(frozen=True)
class Warnings:
    """How many segments failed a check. One segment may fail several."""

    segments: int
    kinds: dict[str, int]  # the segments with each kind; a kind that has none is left out
    without_source: bool | None = None  # if True, only empty lines and repetition were looked for

    @classmethod
    def of(cls, problems: Collection[Sequence[Problem]], has_source: bool) -> "Warnings":
        counts = Counter(kind for each in problems for kind in {problem.kind for problem in each})
        kinds = {kind: counts[kind] for kind in CHECKS if counts[kind]}
        return cls(len(problems), kinds, None if has_source else True)


@dataclass(frozen=True)
class Quality:
    """What a model expects of its own translations. It needs no reference."""

    expected_chrf: float | None  # None if the model has no estimate


@dataclass(frozen=True)
class SystemResult:
    """The scores of one system on one test set."""

    system: str
    test_set: str
    segments: int
    scores: dict[str, Score]
    baseline: str | None
    gates: list[Gate]
    warnings: Warnings
    baseline_warnings: Warnings | None = None
    origins: dict[str, int] | None = None  # of a model: the segments from it, a memory or a copy
    quality: Quality | None = None  # of a model
    baseline_quality: Quality | None = None

    @property
    def expected_chrf(self) -> float | None:
        return self.quality.expected_chrf if self.quality else None


@dataclass(frozen=True)
class Evaluation:
    results: list[SystemResult]
    failures: list[str]  # the message of each gate that failed

    @classmethod
    def of(cls, results: list[SystemResult]) -> "Evaluation":
        gates = [gate for result in results for gate in result.gates]
        return cls(results, [gate.message for gate in gates if not gate.passed])

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """The object that `mtrain evaluate --json` prints. Fields that don't apply are left out."""
        return {"passed": self.passed} | asdict(self, dict_factory=_json_object)


def _json_object(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in fields
        if value is not None or key == "expected_chrf"
    }
