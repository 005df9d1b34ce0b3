"""What translating a line gives, and how a line's segments make one translation."""

import heapq
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from mtrain.search.hypotheses import Hypothesis

log = logging.getLogger(__name__)


class Alternative(NamedTuple):
    translation: str
    score: float  # 0 at best


class Part(NamedTuple):
    """A segment of a line, and what the search made of it."""

    source: list[int]
    output: Hypothesis


class Worded(NamedTuple):
    """A segment's translation as text."""

    text: str
    part: Part | None  # none for a segment that is all placeholders

    @property
    def score(self) -> float:
        return self.part.output.score if self.part else 0.0

    @property
    def length(self) -> int:
        return self.part.output.length if self.part else 1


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


def best_picks(scores: Sequence[Sequence[float]], count: int) -> list[dict[int, int]]:
    """The best ways to pick one of each list of falling scores: by list, any rank that isn't 0."""
    best: list[tuple[float, dict[int, int]]] = [(0, {})]
    for place, falling in enumerate(scores):
        more = (
            (loss + falling[0] - score, picks | {place: rank} if rank else picks)
            for order, (loss, picks) in enumerate(best, 1)
            for rank, score in enumerate(falling[: count // order])
        )
        best = heapq.nsmallest(count, more, key=lambda each: each[0])
    return [picks for _, picks in best]


def mean_score(parts: Sequence[Part]) -> float:
    return fmean(part.output.score for part in parts) if parts else 0.0


def warn_about(
    translations: Sequence[Translation], numbers: Sequence[int] = (), prefix: str = ""
) -> None:
    """Say which lines were split and which were cut off. They are numbered from 1 by default."""
    numbered = list(zip(numbers or range(1, len(translations) + 1), translations, strict=True))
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
