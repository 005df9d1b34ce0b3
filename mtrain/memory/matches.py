"""A match from a translation memory, and the values in which two sources can differ."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from mtrain.copying.placeholders import IN_PROSE, MARK, is_tag
from mtrain.errors import shortened, some_of
from mtrain.text.normalize import PLAIN_FORMS, clean_source
from mtrain.text.patterns import compile_lazily
from mtrain.text.tokenizer import compose, tidy_spaces

MAX_QUOTED = 80  # characters of a text in a message

# Each run of digits is a value, so 1,250 and 12/24 are found again in 1.250 and 24.12.
DIGITS = re.compile(r"\d+")
_VALUE = compile_lazily(f"{IN_PROSE.pattern}|{DIGITS.pattern}")


class MemoryMatch(NamedTuple):
    source: str
    translation: str
    similarity: float  # from 0 to 1
    reusable: str | None = None  # the translation of the new source, if the model is not needed
    context: str = ""  # its msgctxt or key
    is_elsewhere: bool = False  # whether that does not fit the new source
    is_own: bool = False  # a training pair of the model, which nobody has approved for this use
    file: str = ""
    is_specific: bool = False  # whether its context tells several meanings of the source apart
    overruled: tuple["MemoryMatch", ...] = ()  # other translations that would have fitted
    text: str = ""  # the line or sentence that it is a match of, once that is translated

    @property
    def is_exact(self) -> bool:
        return self.reusable == self.translation and self.similarity == 1

    @property
    def is_approved(self) -> bool:
        return self.is_exact and not (self.is_elsewhere or self.is_own)

    @property
    def percent(self) -> int:
        """It is rounded down, so that an exact match shows 100, and no other does."""
        return 100 if self.is_exact else min(99, int(100 * self.similarity))

    @property
    def label(self) -> str:
        label = f"{self.percent}% match"
        if self.is_own:
            return f"{label} in the model's training pairs"
        return f"{label} from another context" if self.is_elsewhere else label

    @property
    def conflict(self) -> str:
        """A sentence about the translations that it has `overruled`."""
        used, *others = (f"{_quoted(x.translation)} ({x.file})" for x in [self, *self.overruled])
        losers = some_of(others, 3)
        return f"Conflict in the memory: {_quoted(self.source)} gets {used}, and not {losers}."

    def without_entry(self, source: str) -> "MemoryMatch":
        """The reusable match of this source, with no trace of the values that the memory has."""
        similarity = 1.0 if self.is_exact else 0.99
        return self._replace(
            source=source, translation=self.reusable or "", similarity=similarity, overruled=()
        )

    def conflicts_with(self, other: "MemoryMatch") -> bool:
        """Two translations for different contexts don't, nor two that one file tells apart."""
        if (
            not other.is_exact
            or other.is_own
            or key_of(other.translation) == key_of(self.translation)
        ):
            return False
        is_general = not other.context or not (self.context or other.is_specific)
        return other.context == self.context or (other.file != self.file and is_general)


def _quoted(text: str) -> str:
    return f'"{shortened(tidy_spaces(text), MAX_QUOTED)}"'


def key_of(source: str) -> str:
    """Sources with the same key are an exact match."""
    return tidy_spaces(clean_source(compose(source)))


def plain_key_of(source: str) -> str:
    """With straight double quotes. A key keeps the curly ones, which a model may learn from."""
    return clean_source(key_of(source), PLAIN_FORMS)


def find_values(text: str) -> list[str]:
    """Its placeholders and its runs of digits."""
    return _VALUE.findall(text)


def changed_values(old_source: str, source: str) -> dict[str, str]:
    pairs = zip(find_values(old_source), find_values(source), strict=False)
    return {old: new for old, new in pairs if old != new}


def with_values(text: str, changes: Mapping[str, str]) -> str:
    return _VALUE.sub(lambda found: changes.get(found[0], found[0]), text)


def kind_of(value: str) -> str:
    """Values of one kind can take each other's place."""
    if value.isdecimal():
        return "0"
    return MARK + ("/" if value.startswith("</") else "<" * is_tag(value))
