"""A match from a translation memory, and how its translation is fitted to a new source."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from mtrain.text.literals import NUMBER
from mtrain.text.placeholders import IN_PROSE, MARK, is_tag, replace_placeholders
from mtrain.text.tokenizer import Ids, Tokenizer
from mtrain.text.words import find_whole

MIN_SIMILARITY = 0.6  # of a near match
MAX_HINT = 256  # subwords

_VALUE = re.compile(f"{IN_PROSE.pattern}|{NUMBER.pattern}")  # a placeholder or a number


class MemoryMatch(NamedTuple):
    source: str
    translation: str
    similarity: float  # from 0 to 1
    reusable: str | None = None  # the translation of the new source, if the model is not needed

    @property
    def is_exact(self) -> bool:
        return self.reusable == self.translation and self.similarity == 1


def template(text: str) -> str:
    """What is the same in all texts that differ only in their numbers and placeholders."""
    return NUMBER.sub(_kind, replace_placeholders(text, IN_PROSE, _kind))


def put_right(old_source: str, translation: str, source: str) -> str | None:
    """The translation with the new source's values, if it is clear where each belongs.

    The two sources have the same `template`.
    """
    old, new = _VALUE.findall(old_source), _VALUE.findall(source)
    changes = dict(zip(old, new, strict=False))
    ours, theirs = Counter(old), Counter(_VALUE.findall(translation))
    is_unambiguous = [changes.get(each) for each in old] == new
    if is_unambiguous and all(ours[x] == theirs[x] for x in changes if changes[x] != x):
        return _VALUE.sub(lambda found: changes.get(found[0], found[0]), translation)
    return None


def hint(
    old_source: str, translation: str, source: str, tokens: Mapping[str, str], tokenizer: Tokenizer
) -> Ids:
    """What the model reads after a source and its end token: the translation of its near match.

    It gets the source's own values as far as possible, and the same reserved `tokens` for them.
    """
    old, new = (list(_VALUE.finditer(text)) for text in (old_source, source))
    shared = {each[0] for each in old} & {each[0] for each in new}
    added, changes = [each for each in new if each[0] not in shared], {}
    for lost in (each for each in old if each[0] not in shared):
        partner = next((each for each in added if _kind(each) == _kind(lost)), None)
        changes[lost[0]] = added.pop(added.index(partner))[0] if partner else ""
    text = _VALUE.sub(lambda found: changes.get(found[0], found[0]), translation)
    for token, copied in sorted(tokens.items(), key=lambda each: -len(each[1])):
        if (start := next(find_whole(copied, text), None)) is not None:
            text = text[:start] + token + text[start + len(copied) :]
    return [*tokenizer.encode(text)[:MAX_HINT], tokenizer.end]


def _kind(value: re.Match[str]) -> str:
    """Values of one kind can take each other's place. 1,250 is not of the kind of 1250."""
    text = value[0]
    if text[0].isdigit() and NUMBER.fullmatch(text):
        return re.sub(r"\d+", "0", text)
    return MARK + ("/" if text.startswith("</") else "<" * is_tag(text))
