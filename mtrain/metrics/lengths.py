"""Whether a translation is as long as its source leads us to expect, and whether it has an end."""

import math
import re
from functools import lru_cache

import regex

from mtrain.languages import base_language, scripts_of

# How many Latin letters one character says as much as. Any other character counts as one.
_WIDE = [
    (re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+"), 2.9),  # Chinese characters
    (re.compile("[\u3040-\u30ff]+"), 1.4),  # Japanese kana
    (re.compile("[\uac00-\ud7af]+"), 2.4),  # Korean syllables
    (re.compile("[\u1200-\u139f]+"), 1.8),  # Ethiopic syllables
    (re.compile("[\u0590-\u06ff]+"), 1.25),  # Hebrew and Arabic, which leave out vowels
]
# The length of a text, compared with the same text in English. Most languages need a little more.
_WORDINESS = {"en": 1.0, "zh": 1.0, "de": 1.18, "fr": 1.18}
USUAL_WORDINESS = 1.08
_WITHOUT_FULL_STOP = {"Thai", "Laoo", "Tibt"}

_AFTER_THE_END = r"[\s\p{Pe}\p{Pi}\p{Pf}\p{Cf}\p{So}\p{Sk}\p{M}\"'*_]*+"
_END = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}…]{_AFTER_THE_END}\Z")
_OPEN_END = regex.compile(r"(?r)[\p{L}\p{M}\p{N},，、]\s*\Z")


def is_cut_off(source: str, translation: str, languages: tuple[str | None, str]) -> bool:
    """Whether the translation stops before the source's end."""
    if not _OPEN_END.match(translation) or not _END.match(source):
        return False
    return _has_full_stop(languages[1]) and _deviation(source, translation, languages) < 0


def is_far_off(source: str, translation: str, languages: tuple[str | None, str]) -> bool:
    """Whether the translation is much too short or much too long."""
    if not translation.strip():
        return any(map(str.isalnum, source))
    return not -3 < _deviation(source, translation, languages) < 4


def _deviation(source: str, translation: str, languages: tuple[str | None, str]) -> float:
    """How far the length is from the expected one, in standard deviations."""
    ours, theirs = _length(source, languages[0]), _length(translation, languages[1])
    return math.log((theirs + 1) / (ours + 1)) / math.sqrt(0.01 + 1.5 / (ours + 1))


def _length(text: str, language: str | None) -> float:
    size: float = len(" ".join(text.split()))
    if not text.isascii():
        size += sum((weight - 1) * len("".join(each.findall(text))) for each, weight in _WIDE)
    return size / _wordiness(language)


@lru_cache(maxsize=64)
def _wordiness(language: str | None) -> float:
    return _WORDINESS.get(base_language(language or ""), USUAL_WORDINESS)


@lru_cache(maxsize=64)
def _has_full_stop(language: str) -> bool:
    return not scripts_of(language) & _WITHOUT_FULL_STOP
