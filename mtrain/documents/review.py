"""What a reviewer should know about each translated text."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mtrain.checks.problems import CHECKS, Problem
from mtrain.memory.matches import MemoryMatch
from mtrain.memory.store import key_of


class TextTranslation(Protocol):
    """What a document needs to know of a translation, whatever made it."""

    @property
    def text(self) -> str: ...

    @property
    def score(self) -> float: ...

    @property
    def origin(self) -> str: ...

    @property
    def problems(self) -> Sequence[Problem]: ...

    @property
    def match(self) -> MemoryMatch | None: ...


class TextResult(NamedTuple):
    """A text of a file, such as a paragraph or a message, and what became of it."""

    file: str
    line: int
    source: str
    text: str
    translations: list[TextTranslation]  # one for each part, such as a line or a plural form

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(x for each in self.translations for x in each.problems))

    @property
    def matches(self) -> list[MemoryMatch]:
        return list(dict.fromkeys(each.match for each in self.translations if each.match))

    @property
    def origin(self) -> str:
        origins = {each.origin for each in self.translations}
        return next(each for each in ("model", "memory", "copy") if each in origins)

    @property
    def score(self) -> float:
        return min(each.score for each in self.translations)

    @property
    def is_approved(self) -> bool:
        """Whether a memory has this very source, so that it needs no review."""
        exact = [key_of(each.source) for each in self.matches if each.is_approved]
        return exact == [key_of(self.source)] and not self.problems


def notes_on(results: Sequence[TextResult]) -> list[str]:
    """One line for each warning and each match."""
    notes = [describe_problem(problem) for each in results for problem in each.problems]
    notes += [
        f'{match.label}: "{match.source}" = "{match.translation}"'
        for each in results
        for match in each.matches
    ]
    return list(dict.fromkeys(" ".join(note.split()) for note in notes))


def describe_problem(problem: Problem) -> str:
    return f'Warning ({problem.kind}, "{problem.text}"): {CHECKS[problem.kind].message}'


def count_results(results: Sequence[TextResult]) -> dict[str, int]:
    origins = Counter(each.origin for each in results)
    counts = {origin: origins[origin] for origin in ("memory", "model", "copy")}
    return counts | {"warned": sum(bool(each.problems) for each in results)}


def summary_of(results: Sequence[TextResult]) -> str:
    return (
        "Texts from the memory: {memory:,}; from the model: {model:,}; copied: {copy:,}; "
        "with warnings: {warned:,}"
    ).format_map(count_results(results))
