"""An evaluation as one HTML page: the scores, BLEU by length, and the segments that changed."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from mtrain.checks.problems import CHECKS, LOW_QUALITY, Problem
from mtrain.evaluation.results import Evaluation
from mtrain.evaluation.scoring import Comparison, ScoredSystem
from mtrain.metrics.bootstrap import RESAMPLES, SIGNIFICANT
from mtrain.metrics.scores import (
    LOWER_IS_BETTER,
    METRIC_NAMES,
    Numbers,
    Score,
    decimals_of,
    metric_name,
    score_counts,
)
from mtrain.reports.pages import MarkedSpan, mark_differences, render, shortened
from mtrain.reports.score_tables import ESTIMATE_NOTE, describe_gates, score_cells
from mtrain.text.words import unspaced_language, words

SHOWN_SEGMENTS = 10  # in each list
SHOWN_PROBLEMS = 10  # of one segment
LENGTH_GROUPS = 5
SMALLEST_GROUP = 20  # segments, roughly; the BLEU of fewer is mostly noise


def evaluation_page(comparisons: Sequence[Comparison]) -> str:
    evaluation = Evaluation.of([result for each in comparisons for result in each.results])
    return render(
        "evaluation.html",
        verdict=describe_gates(evaluation),
        passed=evaluation.passed,
        gates=[gate for result in evaluation.results for gate in result.gates],
        sections=[_Section(comparison) for comparison in comparisons],
        checks=CHECKS,
        metric_name=metric_name,
        score_cells=score_cells,
        estimate_note=ESTIMATE_NOTE,
        lower_is_better=LOWER_IS_BETTER,
        resamples=RESAMPLES,
        significant=SIGNIFICANT,
        delta_class=_delta_class,
    )


def _delta_class(metric: str, score: Score) -> str:
    """The CSS class that colours a delta."""
    if not score.delta or not score.p_value or score.p_value >= SIGNIFICANT:
        return "muted"
    return "good" if (score.delta < 0) == (metric in LOWER_IS_BETTER) else "bad"


class _Axis:
    """An axis of a chart, a little longer than the range of its values."""

    def __init__(self, values: Iterable[float], least_margin: float = 0.5) -> None:
        ordered = sorted(values)
        lowest, highest = ordered[0], ordered[-1]
        margin = max(least_margin, (highest - lowest) / 10, abs(highest) / 1000)
        self.low = lowest - margin if lowest < 0 else max(0, lowest - margin)
        self.high = highest + margin

    @property
    def ticks(self) -> range:
        """For scores up to 100."""
        step = next((step for step in (1, 2, 5, 10) if (self.high - self.low) / step <= 6), 20)
        return range(math.ceil(self.low / step) * step, int(self.high) + 1, step)

    def at(self, value: float, pixels: float) -> float:
        return round((value - self.low) / (self.high - self.low) * pixels, 1)


class _LengthGroup(NamedTuple):
    shortest: int  # words in the first reference
    longest: int
    segments: int
    bleu: list[float]  # of each system


class _Example(NamedTuple):
    line: int
    source: list[MarkedSpan] | None
    references: list[list[MarkedSpan]]
    before: list[MarkedSpan] | None  # the first system's translation, if this is another system
    after: list[MarkedSpan]
    chrf_before: float | None
    chrf: float | None  # None without a reference
    other_scores: list[str]  # the outside ones and the estimate, such as "comet 0.8123"
    problems: list[Problem]


class _Section:
    """What the page shows of one test set. The templates call its public methods."""

    def __init__(self, comparison: Comparison) -> None:
        self.test_set, self.baseline = comparison.test_set, comparison.baseline
        self.systems = comparison.systems
        self.rows = comparison.with_baseline
        self.first = self.rows[0]  # the others are compared with this one
        self.estimated = [row for row in self.rows if row.result.expected_chrf is not None]
        target = (self.test_set.references or [self.first.output.lines])[0]
        self.unspaced_language = unspaced_language(target)
        self._lengths = np.array([len(words(line)) for line in target])
        self._scores = {x: list(map(x.scores_of, range(len(target)))) for x in self.rows}

    @property
    def kinds(self) -> list[str]:
        """The kinds of warning that can be found in this test set."""
        if not self.test_set.sources:
            return ["repetition", "length"]
        return [kind for kind in CHECKS if kind != LOW_QUALITY or self.estimated]

    @property
    def length_axis(self) -> _Axis:
        return _Axis(bleu for group in self.groups for bleu in group.bleu)

    def axis(self, metric: str) -> _Axis:
        scores = [row.result.scores[metric] for row in self.rows]
        values = (x for each in scores for x in (each.score, *(each.interval or ())))
        return _Axis(values, least_margin=0.5 if metric in METRIC_NAMES else 0.005)

    def lowest(self, system: ScoredSystem) -> dict[str, list[int]]:
        """For each outside metric and for the estimate, the segments from the lowest score up."""
        found: dict[str, dict[int, float]] = {}
        for index, scores in enumerate(self._scores[system]):
            for metric in filterfalse(METRIC_NAMES.__contains__, scores):
                found.setdefault(metric, {})[index] = scores[metric]
        return {metric: sorted(each, key=each.__getitem__) for metric, each in found.items()}

    def worse(self, system: ScoredSystem, than: ScoredSystem | None) -> list[int]:
        """The segments where a system is worse than another, or than the reference, worst first.

        The loss in chrF is weighted by length. Otherwise one-word segments would fill the list.
        """
        loss = (self._chrf(than) if than else 100) - self._chrf(system)
        if not than:
            loss[self._lengths == 0] = 0  # an empty reference gives 0 to every translation
        order = np.argsort(-loss * np.maximum(self._lengths, 1), kind="stable")
        return order[: np.count_nonzero(loss > 0)].tolist()

    def examples(self, system: ScoredSystem, kind: str, indices: list[int]) -> list[_Example]:
        segments = [self._segment(system, index) for index in indices[:SHOWN_SEGMENTS]]
        if kind not in CHECKS:
            return segments
        return [  # here the marks show the problems, and not the differences
            each._replace(after=_mark_problems(system.output.lines[each.line - 1], each.problems))
            for each in segments
        ]

    def warned(self, system: ScoredSystem, kind: str) -> list[int]:
        """The segments with a kind of warning. Those where the baseline lacks it come first."""

        def has_it(row: ScoredSystem | None, index: int) -> bool:
            return row is not None and any(x.kind == kind for x in row.problems.get(index, ()))

        indices = [index for index in system.problems if has_it(system, index)]
        return sorted(indices, key=lambda index: has_it(self.baseline, index))

    def _chrf(self, system: ScoredSystem) -> Numbers:
        """Of each segment. BLEU says too little about a single one."""
        return np.array([each["chrf"] for each in self._scores[system]])

    @cached_property
    def groups(self) -> list[_LengthGroup]:
        """Groups with about equal numbers of segments, which suits short and long texts."""
        count = min(LENGTH_GROUPS, max(2, len(self._lengths) // SMALLEST_GROUP))
        edges = np.quantile(self._lengths, np.arange(1, count) / count)
        group_of = np.searchsorted(edges, self._lengths)
        groups = []
        for group in np.unique(group_of):
            inside = group_of == group
            lengths = self._lengths[inside].tolist()
            bleu = [score_counts("bleu", row.counts["bleu"][inside].sum(0)) for row in self.rows]
            groups.append(_LengthGroup(min(lengths), max(lengths), len(lengths), bleu))
        return groups

    def _segment(self, system: ScoredSystem, index: int) -> _Example:
        text, test_set = system.output.lines[index], self.test_set
        scores, problems = self._scores[system][index], system.problems.get(index, [])
        lost = [each for each in problems if each.kind in ("number", "name", "placeholder")]
        references = [[MarkedSpan(shortened(lines[index]), False)] for lines in test_set.references]
        before, after = None, _mark_problems(text, [])
        if system is not self.first:
            before, after = mark_differences(self.first.output.lines[index], text)
        elif references:
            references[0], after = mark_differences(test_set.references[0][index], text)
        return _Example(
            line=index + 1,
            source=_mark_problems(test_set.sources[index], lost) if test_set.sources else None,
            references=references,
            before=before,
            after=after,
            chrf_before=None if before is None else self._scores[self.first][index].get("chrf"),
            chrf=scores.get("chrf"),
            other_scores=[
                f"{metric} {scores[metric]:.{decimals_of(metric)}f}"
                for metric in filterfalse(METRIC_NAMES.__contains__, scores)
            ],
            problems=[Problem(kind, shortened(text)) for kind, text in problems[:SHOWN_PROBLEMS]],
        )


def _mark_problems(text: str, problems: list[Problem]) -> list[MarkedSpan]:
    """The text, with each place marked that a problem quotes. A 5 is not marked inside 250."""
    quoted = sorted({each.text for each in problems[:SHOWN_PROBLEMS]} - {""}, key=len, reverse=True)
    patterns = [rf"(?<!\d){x}(?!\d)" if x.isdigit() else re.escape(x) for x in quoted]
    parts = re.split(f"({'|'.join(patterns) or '(?!)'})", shortened(text))
    return [MarkedSpan(part, place % 2 == 1) for place, part in enumerate(parts) if part]
