"""Whether a translation is as long as its source leads us to expect, and whether it has an end."""

import math
import re
from functools import lru_cache

import regex

from mtrain.checks.checked_pair import SHOWN, CheckedPair
from mtrain.languages import base_language, scripts_of
from mtrain.text.words import HAN, HANGUL, KANA

_CHINESE = re.compile(f"[{HAN}]+")
# How many Latin letters one character says as much as. Any other character counts as one.
_WIDE = [
    (_CHINESE, 3.3),
    (re.compile(f"[{KANA}]+"), 1.4),  # Japanese kana
    (re.compile(f"[{HANGUL}]+"), 2.4),  # Korean syllables
    (re.compile("[\u1200-\u139f]+"), 1.8),  # Ethiopic syllables
    (re.compile("[\u0590-\u06ff]+"), 1.25),  # Hebrew and Arabic, which leave out vowels
]
_HAS_WIDE = re.compile("[\u0590-\U0003ffff]")
# The length of a text, compared with the same text in English. Most languages need a little more.
_WORDINESS = {"en": 1.0, "zh": 1.0, "de": 1.18, "fr": 1.18}
USUAL_WORDINESS = 1.08
_WITHOUT_FULL_STOP = {"Thai", "Laoo", "Tibt"}

# How far the length may be from the expected one, in standard deviations. The clearer the other
# signs of a missing end are, the less the length has to show.
TOO_LONG = 4.0
TOO_SHORT = -3.0
SHORT = -2.0  # with a sentence less, or if neither text has a final stop
A_LITTLE_SHORT = -0.5  # if it ends in a comma, or in a bracket where the source has a stop
NOT_LONG = 1.5  # if it ends in a word where the source has a stop
CHINESE_SPREAD = 1.25  # lengths vary so much more between Chinese characters and an alphabet
SHORT_TEXT = 30  # characters; a label or a short message often loses its stop

_AFTER_THE_END = r"[\s\p{Pe}\p{Pi}\p{Pf}\p{Cf}\p{So}\p{Sk}\p{M}\"'*_]*+"
# (?r) matches backwards from the end of the text.
_END = regex.compile(rf"(?r)[\p{{Sentence_Terminal}}…:：]{_AFTER_THE_END}")
_OPEN_END = regex.compile(r"(?r)[\p{L}\p{M}\p{N},，、;；\-–—(（„]\s*+")
_COMMA_AT_END = regex.compile(r"(?r)[,，、،]\s*+")
_SENTENCE_END = regex.compile(  # not the stop of "U.S.", "Mr." or "3. Mai"
    r"(?<!(?<!\w)\w{1,2}(?=\.))\p{Sentence_Terminal}++(?<!\.(?=\w))"
)


def wrong_length(pair: CheckedPair) -> list[str]:
    return [pair.as_written[:SHOWN]] if _verdict(pair) == "length" else []


def missing_end(pair: CheckedPair) -> list[str]:
    return [pair.as_written.rstrip()[-SHOWN:]] if _verdict(pair) == "cut_off" else []


@lru_cache(maxsize=1)  # both checks ask about the same pair
def _verdict(pair: CheckedPair) -> str | None:
    """`cut_off` if the end is missing, `length` if the length is far off, and otherwise None."""
    source, translation, languages = pair.source, pair.translation, pair.languages
    if not translation.strip():
        return "length" if any(map(str.isalnum, source)) else None
    ours, theirs = _length(source, languages[0]) + 1, _length(translation, languages[1]) + 1
    # Short texts vary more. The numbers were fitted to human translations of several languages.
    deviation = math.log(theirs / ours) / math.sqrt(0.01 + 1.5 / ours)
    if not _END.match(translation) and _has_full_stop(languages[1]):
        limit = _limit_without_stop(source, translation)
        if deviation < (limit if ours > SHORT_TEXT else min(limit - 1, 0)):
            return "cut_off"
    elif deviation < SHORT and 0 < _sentences(translation) < _sentences(source):
        return "cut_off"
    if bool(_CHINESE.search(source)) != bool(_CHINESE.search(translation)):
        deviation /= CHINESE_SPREAD
    return None if TOO_SHORT < deviation < TOO_LONG else "length"


def _limit_without_stop(source: str, translation: str) -> float:
    """The deviation under which a translation that has no final stop counts as cut off."""
    if _END.match(source):
        return NOT_LONG if _OPEN_END.match(translation) else A_LITTLE_SHORT
    goes_on = _COMMA_AT_END.match(translation) and not _COMMA_AT_END.match(source)
    return A_LITTLE_SHORT if goes_on else SHORT


def _sentences(text: str) -> int:
    return len(_SENTENCE_END.findall(text))


def _length(text: str, language: str | None) -> float:
    size: float = len(" ".join(text.split()))
    if _HAS_WIDE.search(text):
        size += sum((weight - 1) * len("".join(each.findall(text))) for each, weight in _WIDE)
    return size / _wordiness(language)


@lru_cache(maxsize=64)
def _wordiness(language: str | None) -> float:
    return _WORDINESS.get(base_language(language or ""), USUAL_WORDINESS)


@lru_cache(maxsize=64)
def _has_full_stop(language: str) -> bool:
    return not scripts_of(language) & _WITHOUT_FULL_STOP
