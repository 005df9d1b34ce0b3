"""Gates: refusing those that can't be checked, and checking the others."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.evaluation.results import Gate, SystemResult
from mtrain.evaluation.suites import EvaluationRequest
from mtrain.evaluation.systems import EvaluatedModel
from mtrain.metrics.scores import (
    EXPECTED_CHRF,
    LOWER_IS_BETTER,
    METRIC_NAMES,
    ROUNDING_ERROR,
    Score,
    decimals_of,
    metric_name,
)
from mtrain.translation.outlook import require_estimate


class _Limit(NamedTuple):
    """A minimum for one metric, or the largest drop."""

    name: str  # of its gate
    metric: str
    value: float
    written: str  # such as "--min-score comet=0.8"


def has_gate(request: EvaluationRequest) -> bool:
    given = request.settings
    others = (given.min_quality, given.max_warned)
    return bool(_minimums(request) or _drops(request)) or others != (None, None)


def refuse_impossible_gates(
    request: EvaluationRequest, models: Mapping[Path, EvaluatedModel]
) -> None:
    given, key = request.settings, request.spell
    if given.max_drop and not given.baseline:
        raise request.needs("max_drop", "baseline", "the model or file to measure the drop from")
    if given.min_quality is not None:
        if given.hypothesis:
            raise InputError(
                f"{key('min_quality')} needs a model's estimate, and a file has none.",
                f"Leave out {key('hypothesis')}, or use another gate.",
            )
        for path in given.ckpt:
            require_estimate(models[path].spec, key("min_quality"))
    scored = dict.fromkeys(["bleu", "chrf", *given.metric, *dict(given.scorer)])
    for limit in [*_minimums(request), *_drops(request)]:
        if limit.metric in LOWER_IS_BETTER:
            raise InputError(f"{limit.written}: a gate needs a score of which higher is better.")
        if limit.metric not in scored:
            adding = key("metric") if limit.metric in METRIC_NAMES else "--scorer"
            raise InputError(
                f"{limit.written}: there is no score {limit.metric}.",
                f"Add it with {adding}, or choose from {', '.join(scored)}.",
            )


def refuse_gates_without_reference(request: EvaluationRequest) -> None:
    for limit in [*_minimums(request), *_drops(request)]:
        if limit.metric in METRIC_NAMES:
            raise InputError(
                f"{limit.written} needs {request.spell('reference')}, as "
                f"{metric_name(limit.metric)} compares with correct translations.",
                f"Without them, gate with {request.spell('min_quality')} or on a --scorer.",
            )


def check_gates(result: SystemResult, request: EvaluationRequest) -> list[Gate]:
    """Compare the unrounded scores with their limits. A score that equals its limit passes."""
    settings, subject, scores = request.settings, request.subject(result.system), result.scores
    gates = [_minimum(subject, scores[x.metric].score, x) for x in _minimums(request)]
    if (lowest := settings.min_quality) is not None:
        limit = _Limit(
            "min_quality", EXPECTED_CHRF, lowest, _written(request, "min_quality", lowest)
        )
        gates.append(_minimum(subject, result.expected_chrf or 0, limit))
    gates += [_max_drop(subject, scores[x.metric], x) for x in _drops(request)]
    if settings.max_warned is not None:
        gates.append(_max_warned(subject, result, settings.max_warned, request))
    return gates


def _minimums(request: EvaluationRequest) -> list[_Limit]:
    given = request.settings
    limits = [
        _Limit(f"min_{metric}", metric, value, _written(request, f"min_{metric}", value))
        for metric, value in [("bleu", given.min_bleu), ("chrf", given.min_chrf)]
        if value is not None
    ]
    return limits + [_named(request, "min_score", *each) for each in given.min_score]


def _drops(request: EvaluationRequest) -> list[_Limit]:
    return [
        _Limit("max_drop", metric, value, _written(request, "max_drop", value))
        if metric == "bleu"
        else _named(request, "max_drop", metric, value)
        for metric, value in request.settings.max_drop
    ]


def _named(request: EvaluationRequest, key: str, metric: str, value: float) -> _Limit:
    return _Limit(f"{key}:{metric}", metric, value, _written(request, key, value, f"{metric}="))


def _written(request: EvaluationRequest, key: str, value: float, prefix: str = "") -> str:
    return f"{request.spell(key)} {prefix}{value:.12g}"


def _minimum(subject: str, score: float, limit: _Limit) -> Gate:
    shortfall = limit.value - score
    passed, places = shortfall <= ROUNDING_ERROR, _places(shortfall, decimals_of(limit.metric))
    verdict = "meets" if passed else f"is {shortfall:.{places}f} under"
    message = (
        f"{subject}: {metric_name(limit.metric)} {score:.{places}f} {verdict} {limit.written}."
    )
    return Gate(limit.name, limit.value, score, passed, message)


def _max_drop(subject: str, found: Score, limit: _Limit) -> Gate:
    assert found.delta is not None  # --max-drop without a baseline was refused earlier
    drop = 0.0 - found.delta  # `-found.delta` could give -0.0
    excess = drop - limit.value
    passed, places = excess <= ROUNDING_ERROR, _places(excess, decimals_of(limit.metric))
    change = f"{abs(drop):.{places}f} {'below' if drop > 0 else 'above'}" if drop else "the same as"
    verdict = "within" if passed else f"{excess:.{places}f} more than"
    message = (
        f"{subject}: {metric_name(limit.metric)} {found.score:.{places}f} is {change} the "
        f"baseline's {found.score + drop:.{places}f} (p = {found.p_value:.3f}), which is {verdict} "
        f"{limit.written}."
    )
    return Gate(limit.name, limit.value, drop, passed, message)


def _max_warned(
    subject: str, result: SystemResult, limit: float, request: EvaluationRequest
) -> Gate:
    warned = result.warnings.segments
    percent = 100 * warned / result.segments
    passed, places = percent - limit <= ROUNDING_ERROR, _places(percent - limit, 2)
    message = (
        f"{subject}: {warned:,} of {result.segments:,} segments ({percent:.{places}f}%) "
        f"{'has' if warned == 1 else 'have'} a warning, which is {'within' if passed else 'over'} "
        f"{_written(request, 'max_warned', limit)}."
    )
    return Gate("max_warned", limit, percent, passed, message)


def _places(miss: float, usual: int) -> int:
    """Show more decimals for a tiny miss, or the message would say "30.00 is 0.00 under 30"."""
    return max(usual, -math.floor(math.log10(miss))) if miss > ROUNDING_ERROR else usual
