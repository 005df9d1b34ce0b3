"""A match from a translation memory, and how its translation is fitted to a new source."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mtrain.copying.placeholders import (
    IN_PROSE,
    MARK,
    is_bound_to_order,
    is_tag,
    replace_placeholders,
)
from mtrain.copying.reserved import put_tokens
from mtrain.text.tokenizer import Ids, Tokenizer

MIN_SIMILARITY = 0.6  # of a near match
MAX_HINT = 256  # subwords

# Each run of digits is a value, so 1,250 and 12/24 are found again in 1.250 and 24.12.
_DIGITS = re.compile(r"\d+")
_VALUE = re.compile(f"{IN_PROSE.pattern}|{_DIGITS.pattern}")
_ENDING = re.compile(r"(\d+)[a-zè]+")  # that of 1st or 1er doesn't fit every number


class MemoryMatch(NamedTuple):
    source: str
    translation: str
    similarity: float  # from 0 to 1
    reusable: str | None = None  # the translation of the new source, if the model is not needed
    context: str = ""  # its msgctxt or key
    is_elsewhere: bool = False  # whether it has one, and the new source has another or none
    is_own: bool = False  # a training pair of the model, which nobody has approved for this use

    @property
    def is_exact(self) -> bool:
        return self.reusable == self.translation and self.similarity == 1

    @property
    def is_approved(self) -> bool:
        return self.is_exact and not (self.is_elsewhere or self.is_own)

    @property
    def label(self) -> str:
        """Such as "85% match". It is rounded down, so that only an exact match shows 100%."""
        label = f"{100 if self.is_exact else min(99, int(100 * self.similarity))}% match"
        if self.is_own:
            return f"{label} in the model's training pairs"
        return f"{label} from another context" if self.is_elsewhere else label

    def without_entry(self, source: str) -> "MemoryMatch":
        """The reusable match of this source, with no trace of the values that the memory has."""
        similarity = 1.0 if self.is_exact else 0.99
        return self._replace(source=source, translation=self.reusable or "", similarity=similarity)


def template(text: str) -> str:
    """What is the same in all texts that differ only in their numbers and placeholders."""
    return _DIGITS.sub("0", replace_placeholders(text, IN_PROSE, lambda found: _kind(found[0])))


def find_values(text: str) -> list[str]:
    """Its placeholders and its runs of digits."""
    return _VALUE.findall(text)


def changed_values(old_source: str, source: str) -> dict[str, str]:
    pairs = zip(find_values(old_source), find_values(source), strict=False)
    return {old: new for old, new in pairs if old != new}


def put_right(old_source: str, translation: str, source: str) -> str | None:
    """The translation with the new source's values, if it is clear where each belongs.

    The two sources have the same `template`.
    """
    old, new = find_values(old_source), find_values(source)
    changes = changed_values(old_source, source)
    ours, theirs = Counter(old), Counter(_VALUE.findall(translation))
    result = _with_values(translation, changes)
    is_clear = (
        [changes.get(each, each) for each in old] == new
        and all(ours[each] == theirs[each] for each in changes)
        and (not _ordered(changes.values()) or _ordered(_VALUE.findall(result)) == _ordered(new))
        and all(x[0] in old_source for x in _ENDING.finditer(translation) if x[1] in changes)
    )
    return result if is_clear else None


def hint(
    old_source: str, translation: str, source: str, tokens: Mapping[str, str], tokenizer: Tokenizer
) -> Ids:
    """What the model reads after a source and its end token: the translation of its near match.

    It gets the source's own values as far as possible, and the same reserved `tokens` for them.
    """
    old, new = (dict.fromkeys(_VALUE.findall(text)) for text in (old_source, source))
    added, changes = [each for each in new if each not in old], {}
    for lost in (each for each in old if each not in new):
        partner = next((each for each in added if _kind(each) == _kind(lost)), None)
        changes[lost] = added.pop(added.index(partner)) if partner else ""
    text, _ = put_tokens(_with_values(translation, changes), tokens)
    return [*tokenizer.encode(text)[:MAX_HINT], tokenizer.end]


def _with_values(text: str, changes: Mapping[str, str]) -> str:
    return _VALUE.sub(lambda found: changes.get(found[0], found[0]), text)


def _ordered(values: Iterable[str]) -> list[str]:
    """The placeholders that must keep their order, such as %s and tags."""
    return [each for each in values if not each.isdecimal() and is_bound_to_order(each)]


def _kind(value: str) -> str:
    """Values of one kind can take each other's place."""
    if value.isdecimal():
        return "0"
    return MARK + ("/" if value.startswith("</") else "<" * is_tag(value))
