"""An evaluation as one HTML page, for someone who wants to know why a gate failed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mtrain.evaluation.results import Evaluation
from mtrain.evaluation.scoring import Breakdown, Comparison, Scored
from mtrain.metrics.bootstrap import RESAMPLES, SIGNIFICANT
from mtrain.metrics.scores import LOWER_IS_BETTER, METRIC_NAMES, Score
from mtrain.reports.html import Span, mark_differences, render, shortened
from mtrain.reports.scores import describe_gates
from mtrain.text.words import unspaced_language

SHOWN_SEGMENTS = 10  # in each list
SHOWN_FAULTS = 3  # of each kind


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> "Axis":
        ordered = sorted(values)
        margin = max(0.5, (ordered[-1] - ordered[0]) / 10)
        return cls(max(0, ordered[0] - margin), ordered[-1] + margin)

    def at(self, value: float, length: float) -> float:
        return round((value - self.low) / (self.high - self.low) * length, 1)

    @property
    def ticks(self) -> range:
        step = next((step for step in (1, 2, 5, 10) if (self.high - self.low) / step <= 6), 20)
        return range(int(-(-self.low // step)) * step, int(self.high) + 1, step)


@dataclass(frozen=True)
class Segment:
    line: int
    source: str | None
    references: list[list[Span]]
    before: list[Span] | None  # what the system is compared with, unless that is the reference
    after: list[Span]
    chrf_before: float | None
    chrf: float


class Section:
    """What the page shows of one test set."""

    def __init__(self, comparison: Comparison) -> None:
        self.test_set, self.baseline = comparison.test_set, comparison.baseline
        self.systems = comparison.systems
        self.rows = [self.baseline, *self.systems] if self.baseline else self.systems
        self.first = self.rows[0]  # with which the others' segments are compared
        self.unspaced_language = unspaced_language(self.test_set.references[0])
        self._breakdown = Breakdown(self.test_set, self.rows)
        self.groups = self._breakdown.by_length()
        self.length_axis = Axis.around(bleu for group in self.groups for bleu in group.bleu)

    def axis(self, metric: str) -> Axis:
        scores = [row.result.scores[metric] for row in self.rows]
        return Axis.around(x for each in scores for x in (each.score, *(each.interval or ())))

    def lost(self, system: Scored) -> tuple[int, list[Segment]]:
        """How many segments are worse than the first row's, and the worst of them."""
        found = self._breakdown.worse(system, than=self.first)
        return len(found), [self._segment(system, at) for at in found[:SHOWN_SEGMENTS]]

    def gained(self, system: Scored) -> tuple[int, list[Segment]]:
        found = self._breakdown.worse(self.first, than=system)
        return len(found), [self._segment(system, at) for at in found[:SHOWN_SEGMENTS]]

    def weakest(self, system: Scored) -> list[Segment]:
        found = self._breakdown.worse(system, than=None)
        return [self._segment(system, at) for at in found[:SHOWN_SEGMENTS]]

    def faulty(self, system: Scored, fault: str) -> list[Segment]:
        return [self._segment(system, at) for at in system.faults[fault][:SHOWN_FAULTS]]

    def _segment(self, system: Scored, at: int) -> Segment:
        text, chrf = system.translations[at], self._breakdown.chrf
        references = [[Span(shortened(lines[at]), False)] for lines in self.test_set.references]
        if system is self.first:
            before = None
            references[0], after = mark_differences(self.test_set.references[0][at], text)
        else:
            before, after = mark_differences(self.first.translations[at], text)
        return Segment(
            line=at + 1,
            source=shortened(self.test_set.sources[at]) if self.test_set.sources else None,
            references=references,
            before=before,
            after=after,
            chrf_before=None if before is None else chrf[self.first][at],
            chrf=chrf[system][at],
        )


def evaluation_page(comparisons: Sequence[Comparison]) -> str:
    evaluation = Evaluation.of([result for each in comparisons for result in each.results])
    return render(
        "evaluation.html",
        verdict=describe_gates(evaluation),
        passed=evaluation.passed,
        gates=[gate for result in evaluation.results for gate in result.gates],
        sections=[Section(comparison) for comparison in comparisons],
        metric_names=METRIC_NAMES,
        lower_is_better=LOWER_IS_BETTER,
        resamples=RESAMPLES,
        significant=SIGNIFICANT,
        tone=_tone,
    )


def _tone(metric: str, score: Score) -> str:
    """The class that colours a delta."""
    if not score.delta or not score.p_value or score.p_value >= SIGNIFICANT:
        return "muted"
    return "good" if (score.delta < 0) == (metric in LOWER_IS_BETTER) else "bad"
