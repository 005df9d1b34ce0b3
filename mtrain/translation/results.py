"""What translating a line gives, and how a line's segments make one translation."""

import heapq
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from mtrain.languages import sentence_separator
from mtrain.search.hypotheses import Hypothesis
from mtrain.translation.options import PipelineOptions
from mtrain.translation.segments import SplitUnit, Unit

log = logging.getLogger(__name__)


class Alternative(NamedTuple):
    translation: str
    score: float  # 0 at best


class Part(NamedTuple):
    """A segment of a line, and the hypothesis that the search found for it."""

    source: list[int]  # with the end token
    output: Hypothesis


class SegmentTranslation(NamedTuple):
    """A segment's translation as text."""

    text: str
    part: Part | None  # None for a segment that is copied

    @property
    def score(self) -> float:
        return self.part.output.score if self.part else 0.0

    @property
    def length(self) -> int:
        return self.part.output.length if self.part else 1


NBest = list[SegmentTranslation]


@dataclass(frozen=True)
class Translation:
    alternatives: list[Alternative]  # at least one; best first, or as they were drawn
    parts: list[Part]  # of the first; none for a blank line, and several for one that was split
    was_too_long: bool

    @property
    def text(self) -> str:
        return self.alternatives[0].translation

    @property
    def score(self) -> float:
        return self.alternatives[0].score

    @property
    def cut_off(self) -> bool:
        return not all(part.output.ended for part in self.parts)


def join(
    unit: SplitUnit, n_best: list[NBest], language: str, options: PipelineOptions
) -> Translation:
    """Each alternative is made of one translation from each segment's n-best list."""
    if options.sample:
        picks = [[each[draw % len(each)] for each in n_best] for draw in range(options.n_best)]
    else:
        ranks = best_picks([[one.score for one in each] for each in n_best], options.n_best)
        picks = [[each[rank.get(n, 0)] for n, each in enumerate(n_best)] for rank in ranks]
    gaps = ["" if each.is_glued else sentence_separator(language) for each in unit.segments]
    alternatives = []
    for picked in picks:
        text = "".join(gap + each.text for gap, each in zip(gaps, picked, strict=True) if each.text)
        scores = [each.score for each in picked if each.part]
        alternatives.append(Alternative(text.lstrip(" "), fmean(scores or [0])))
    return Translation(
        alternatives, [each.part for each in picks[0] if each.part], unit.was_too_long
    )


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
    """Say which lines were split and which were cut off."""
    numbered = [(unit.line, each) for unit, each in zip(units, translations, strict=True)]
    if split := [number for number, each in numbered if each.was_too_long]:
        log.warning(
            f"{prefix}{_name_lines(split)}: much longer than the model's training sources, so "
            "split, translated in parts and joined."
        )
    if cut := [number for number, each in numbered if each.cut_off]:
        log.warning(
            f"{prefix}{_name_lines(cut)}: the translation was cut off at the length limit. "
            "--max-length sets it."
        )


def _name_lines(numbers: list[int]) -> str:
    numbers = list(dict.fromkeys(numbers))
    more = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return f"{'Lines' if len(numbers) > 1 else 'Line'} {', '.join(map(str, numbers[:10]))}{more}"
