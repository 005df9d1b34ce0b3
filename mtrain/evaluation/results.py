"""The results that `mtrain.evaluate` returns, and the gates that decide whether it passed."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mtrain.checks.problems import CHECKS, Problem
from mtrain.evaluation.suites import EvaluationRequest
from mtrain.metrics.scores import METRIC_NAMES, ROUNDING_ERROR, Score


@dataclass(frozen=True)
class Gate:
    """A limit on a score, such as --min-bleu 30, and whether a system met it."""

    name: str  # min_bleu, min_chrf, max_drop or max_warned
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
        """The object that `mtrain evaluate --json` prints. Fields that are None are left out."""
        return {"passed": self.passed} | asdict(self, dict_factory=_json_object)


def _json_object(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in fields
        if value is not None
    }


def check_gates(result: SystemResult, request: EvaluationRequest) -> list[Gate]:
    """Compare the unrounded scores with their limits. A score that equals its limit passes."""
    settings, system, scores = request.settings, result.system, result.scores
    subject = f"{system} on {request.name}" if request.place else system
    gates = [
        _minimum(subject, metric, scores[metric].score, limit, request)
        for metric, limit in [("bleu", settings.min_bleu), ("chrf", settings.min_chrf)]
        if limit is not None
    ]
    if settings.max_drop is not None:
        gates.append(_max_drop(subject, scores["bleu"], settings.max_drop, request))
    if settings.max_warned is not None:
        gates.append(_max_warned(subject, result, settings.max_warned, request))
    return gates


def _minimum(
    subject: str, metric: str, score: float, limit: float, request: EvaluationRequest
) -> Gate:
    name, shortfall = f"min_{metric}", limit - score
    passed, places = shortfall <= ROUNDING_ERROR, _decimal_places(shortfall)
    verdict = "meets" if passed else f"is {shortfall:.{places}f} under"
    message = (
        f"{subject}: {METRIC_NAMES[metric]} {score:.{places}f} {verdict} "
        f"{request.spell(name)} {limit:.12g}."
    )
    return Gate(name, limit, score, passed, message)


def _max_drop(subject: str, bleu: Score, limit: float, request: EvaluationRequest) -> Gate:
    assert bleu.delta is not None  # --max-drop without a baseline was refused earlier
    drop = 0.0 - bleu.delta  # `-bleu.delta` could give -0.0
    passed, places = drop - limit <= ROUNDING_ERROR, _decimal_places(drop - limit)
    change = f"{abs(drop):.{places}f} {'below' if drop > 0 else 'above'}" if drop else "the same as"
    verdict = "within" if passed else f"{drop - limit:.{places}f} more than"
    message = (
        f"{subject}: BLEU {bleu.score:.{places}f} is {change} the baseline's "
        f"{bleu.score + drop:.{places}f} (p = {bleu.p_value:.3f}), which is {verdict} "
        f"{request.spell('max_drop')} {limit:.12g}."
    )
    return Gate("max_drop", limit, drop, passed, message)


def _max_warned(
    subject: str, result: SystemResult, limit: float, request: EvaluationRequest
) -> Gate:
    warned = result.warnings.segments
    percent = 100 * warned / result.segments
    passed, places = percent - limit <= ROUNDING_ERROR, _decimal_places(percent - limit)
    message = (
        f"{subject}: {warned:,} of {result.segments:,} segments ({percent:.{places}f}%) "
        f"{'has' if warned == 1 else 'have'} a warning, which is {'within' if passed else 'over'} "
        f"{request.spell('max_warned')} {limit:.12g}."
    )
    return Gate("max_warned", limit, percent, passed, message)


def _decimal_places(miss: float) -> int:
    """Show more than two for a tiny miss, or the message would say "30.00 is 0.00 under 30"."""
    return max(2, -math.floor(math.log10(miss))) if miss > ROUNDING_ERROR else 2
