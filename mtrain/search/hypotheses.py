"""What goes into a search and what comes out. An engine without torch uses these too."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class SpecialTokens:
    start: int
    end: int
    banned: Sequence[int] = ()


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without the end token
    score: float  # sum of log p / length^alpha, counting the end token
    ended: bool  # false if the length limit cut it off

    @property
    def length(self) -> int:
        return len(self.ids) + self.ended


def normalised(log_probs: Sequence[float], length_penalty: float) -> float:
    """A hypothesis's score, from the log p of each of its tokens."""
    return math.fsum(log_probs) / len(log_probs) ** length_penalty


def first_and_worse(chosen: Sequence[Hypothesis]) -> list[Hypothesis]:
    """An n-best list that starts with the first of these. Any with a better score is left out."""
    worse = (each for each in chosen[1:] if each.score <= chosen[0].score)
    return [*chosen[:1], *sorted(worse, key=lambda each: -each.score)]


def distinct(ranked: Iterable[T], text_of: Callable[[T], str]) -> list[T]:
    """The best hypothesis for each text. Different tokens can spell the same text."""
    by_text: dict[str, T] = {}
    for each in ranked:
        by_text.setdefault(text_of(each), each)
    return list(by_text.values())


@dataclass(frozen=True)
class Constraint:
    """A term that the output must hold, in one of its forms."""

    forms: Sequence[str]
    spellings: Sequence[list[int]]  # ways to write it as tokens, the usual one first
    times: int = 1
    competitors: Sequence[int] = ()  # the first token of the model's own word for it

    @property
    def size(self) -> int:
        return max(map(len, self.spellings))


@dataclass(frozen=True)
class Request:
    """One source to translate."""

    source: list[int]  # with the end token
    max_length: int  # of the output, in tokens
    constraints: Sequence[Constraint] = ()
    seed: Sequence[int] = ()  # for sampling
