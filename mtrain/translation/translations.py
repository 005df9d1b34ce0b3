"""What translating a line gives, and how a line's segments make one translation."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import getitem
from statistics import fmean
from typing import Any, NamedTuple

from mtrain.checks.problems import CHECKS, Problem
from mtrain.documents.labels import Label
from mtrain.documents.review import TextResult
from mtrain.errors import some_of
from mtrain.memory.matches import MemoryMatch
from mtrain.search.hypotheses import Hypothesis
from mtrain.translation.options import PipelineOptions
from mtrain.translation.segments import SplitUnit, Unit

log = logging.getLogger(__name__)

MAX_CONFLICTS = 5  # that are spelled out at once
SPLIT = "much longer than the model's training sources, so split and translated in parts."


class Alternative(NamedTuple):
    translation: str
    score: float  # 0 at best


class SegmentOutput(NamedTuple):
    """A segment of a line, and the hypothesis that the search found for it."""

    source: list[int]  # with the end token
    output: Hypothesis
    invented: Sequence[str] = ()  # placeholders that it has, and that the translation must not


class SegmentTranslation(NamedTuple):
    """A segment's translation as text."""

    text: str
    part: SegmentOutput | None  # None for a segment that is copied

    @property
    def score(self) -> float:
        return self.part.output.score if self.part else 0.0


NBest = list[SegmentTranslation]
Record = dict[str, Any]  # a line of `translate --json`


@dataclass(frozen=True)
class Translation:
    alternatives: list[Alternative]  # at least one; best first, or as they were drawn
    parts: list[SegmentOutput]  # of the first; none for a blank line, several for a split one
    was_too_long: bool
    problems: Sequence[Problem] = ()  # of the first
    matches: Sequence[MemoryMatch] = ()  # of the whole text, or of its sentences
    origin: str = "model"  # or "memory" or "copy", if the model wrote no part of it
    quality: float | None = None  # its expected chrF; None if it is blank, or there is no estimate
    unlikeness: float = 0  # the probability that the source is unlike the validation set
    is_held_back: bool = False  # by `min_quality`, so the source takes its place
    unsure_words: Sequence[str] = ()  # if the options ask for them
    others: Sequence["Translation"] = ()  # the later alternatives, if each is reviewed by itself

    @property
    def text(self) -> str:
        return self.alternatives[0].translation

    @property
    def score(self) -> float:
        return self.alternatives[0].score

    def as_label(self, label: Label, language: str) -> "Translation":
        restored = [Alternative(label.restore(x, language), y) for x, y in self.alternatives]
        return replace(self, alternatives=restored)


def join(
    unit: SplitUnit, n_best: list[NBest], separator: str, options: PipelineOptions
) -> Translation:
    """Each alternative is made of one translation from each segment's n-best list."""
    picks = [list(map(getitem, n_best, ranks)) for ranks in ranks_of(n_best, options)]
    gaps = ["" if each.is_glued else separator for each in unit.sources]
    alternatives = []
    for picked in picks:
        text = "".join(gap + each.text for gap, each in zip(gaps, picked, strict=True) if each.text)
        scores = [each.score for each in picked if each.part]
        alternatives.append(Alternative(text.lstrip(" "), fmean(scores or [0])))
    parts = [each.part for each in picks[0] if each.part]
    origin = "model" if parts else "memory" if any(x.reused for x in unit.sources) else "copy"
    return Translation(alternatives, parts, unit.was_too_long, matches=unit.matches, origin=origin)


def ranks_of(n_best: list[NBest], options: PipelineOptions) -> list[list[int]]:
    """For each alternative, the rank of its translation in each segment's n-best list."""
    if options.sample:
        return [[draw % len(each) for each in n_best] for draw in range(options.n_best)]
    picks = best_picks([[one.score for one in each] for each in n_best], options.n_best)
    return [[each.get(n, 0) for n in range(len(n_best))] for each in picks]


def best_picks(scores: Sequence[Sequence[float]], count: int) -> list[dict[int, int]]:
    """The best ways to pick one score from each list, where each list is sorted best first.

    A way maps a list's index to the rank that is picked from it, and leaves out rank 0.
    """
    best: list[tuple[float, dict[int, int]]] = [(0, {})]
    for place, falling in enumerate(scores):
        more = (
            (loss + falling[0] - score, picks | {place: rank} if rank else picks)
            for order, (loss, picks) in enumerate(best, 1)
            for rank, score in enumerate(falling[: count // order])
        )
        best = heapq.nsmallest(count, more, key=lambda each: each[0])
    return [picks for _, picks in best]


def warn_about(
    translations: Sequence[Translation], units: Sequence[Unit], prefix: str = ""
) -> None:
    """Say which lines were split for their length, and which have each kind of problem."""
    lines = defaultdict(list)
    for unit, each in zip(units, translations, strict=True):
        for kind in ["split"] * each.was_too_long + [problem.kind for problem in each.problems]:
            lines[kind].append(unit.line)
    messages = {"split": SPLIT} | {kind: check.message for kind, check in CHECKS.items()}
    for kind in filter(lines.__contains__, messages):
        log.warning(f"{prefix}{name_lines(lines[kind])}: {messages[kind]}")
    matches = (x for each in translations for x in each.matches)
    conflicts = list(dict.fromkeys(each.conflict for each in matches if each.overruled))
    for conflict in conflicts[:MAX_CONFLICTS]:
        log.warning(f"{prefix}{conflict}")
    if (more := len(conflicts) - MAX_CONFLICTS) > 0:
        log.warning(f"{prefix}The memory has conflicts for {more:,} more texts. --json lists all.")


def name_lines(numbers: Sequence[int]) -> str:
    numbers = list(dict.fromkeys(numbers))
    return f"{'Lines' if len(numbers) > 1 else 'Line'} {some_of(numbers)}"


def results_of(
    units: Sequence[Unit], translations: Sequence[Translation], name: str = ""
) -> list[TextResult]:
    """For plain lines, which come from the file with this name."""
    both = zip(units, translations, strict=True)
    return [TextResult.of_line(name, unit.line, unit.text, each) for unit, each in both]


def record_of(result: TextResult, translation: Translation, with_alternatives: bool) -> Record:
    if not with_alternatives:
        return result.as_record()
    alternatives = [each._asdict() for each in translation.alternatives]
    return result.as_record() | {"alternatives": alternatives}
