"""What a reviewer should know about each translated text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from mtrain.checks.problems import CHECKS, Problem
from mtrain.memory.matches import MemoryMatch, key_of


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
    def matches(self) -> Sequence[MemoryMatch]: ...

    @property
    def quality(self) -> float | None: ...

    @property
    def unlikeness(self) -> float: ...

    @property
    def is_held_back(self) -> bool: ...

    @property
    def unsure_words(self) -> Sequence[str]: ...


class TextResult(NamedTuple):
    """A text of a file, such as a paragraph or a message, and what became of it."""

    file: str
    line: int
    source: str
    text: str
    translations: list[TextTranslation]  # one for each part, such as a line or a plural form
    key: str = ""  # its name in the file, if it has one
    is_held_back: bool = False  # for its quality, so `text` is the source

    @classmethod
    def of_line(cls, file: str, line: int, source: str, found: TextTranslation) -> "TextResult":
        text = source if found.is_held_back else found.text
        return cls(file, line, source, text, [found], is_held_back=found.is_held_back)

    @property
    def draft(self) -> str:
        """The translation, even if it was held back."""
        return "\n".join(x.text for x in self.translations) if self.is_held_back else self.text

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(x for each in self.translations for x in each.problems))

    @property
    def matches(self) -> list[MemoryMatch]:
        return list(dict.fromkeys(x for each in self.translations for x in each.matches))

    @property
    def origin(self) -> str:
        origins = {each.origin for each in self.translations}
        return next((each for each in ("model", "memory") if each in origins), "copy")

    @property
    def score(self) -> float:
        return min(each.score for each in self.translations)

    @property
    def quality(self) -> float | None:
        """A text is as weak as its weakest part."""
        return min((x.quality for x in self.translations if x.quality is not None), default=None)

    @property
    def unsure_words(self) -> list[str]:
        return list(dict.fromkeys(x for each in self.translations for x in each.unsure_words))

    @property
    def is_approved(self) -> bool:
        """Whether a memory has this very source, so that it needs no review."""
        exact = [key_of(each.source) for each in self.matches if each.is_approved]
        return exact == [key_of(self.source)] and not self.problems

    def details(self, with_match: bool = True) -> dict[str, Any]:
        """The fields that JSON has beside a translation."""
        warnings = [each._asdict() for each in self.problems]
        fields: dict[str, Any] = {
            "quality": self.quality,
            "origin": self.origin,
            "warnings": warnings,
        }
        closest = max(self.matches, key=lambda each: each.similarity, default=None)
        if closest and with_match:
            fields["match"] = _entry_of(closest)
        return fields | ({"held_back": True} if self.is_held_back else {})

    def as_record(self) -> dict[str, Any]:
        """For `translate --json`."""
        texts = {"source": self.source, "translation": self.text, "score": self.score}
        several = {"matches": list(map(match_record, self.matches))} if self.matches[1:] else {}
        return texts | self.details() | several


def match_record(match: MemoryMatch) -> dict[str, Any]:
    return {"text": match.text, **_entry_of(match), "percent": match.percent, "label": match.label}


def _entry_of(match: MemoryMatch) -> dict[str, Any]:
    fields = {x: getattr(match, x) for x in ("source", "translation", "similarity")}
    overruled = [each.translation for each in match.overruled]
    return fields | ({"overruled": overruled} if overruled else {})


def notes_on(results: Sequence[TextResult]) -> list[str]:
    """One line for each warning and each match."""
    results = [each for each in results if not each.is_held_back]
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
    """A text that is held back counts only as that. The key is left out if there is none."""
    written = [each for each in results if not each.is_held_back]
    origins, held_back = Counter(each.origin for each in written), len(results) - len(written)
    counts = {origin: origins[origin] for origin in ("memory", "model", "copy")}
    counts["warned"] = sum(bool(each.problems) for each in written)
    return counts | ({"held_back": held_back} if held_back else {})


def summary_of(results: Sequence[TextResult]) -> str:
    counts = count_results(results)
    summary = (
        "Texts from the memory: {memory:,}; from the model: {model:,}; copied: {copy:,}; "
        "with warnings: {warned:,}"
    )
    if "held_back" in counts:
        summary += "; left untranslated by --min-quality: {held_back:,}"
    return summary.format_map(counts)
