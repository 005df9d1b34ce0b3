"""Faults that keep a number's digits: a lost minus, or million as Milliarde.

They are found where CLDR knows how the language writes numbers.
"""

import math
import re
from collections import Counter
from typing import NamedTuple

import regex

from mtrain.checks.checked_pair import CheckedPair
from mtrain.checks.number_words import (
    Spelled,
    large_numbers,
    may_have_large_number,
    says_below_zero,
    spelled_numbers,
)
from mtrain.copying.literals import NUMBER, number_value
from mtrain.text.writing import Writing, find_locale

MOST_AMOUNTS = 20  # in one text; each is compared with all of the other text's

_DASH = "[-−–‑]"
_MAY_BE_NEGATIVE = re.compile(rf"{_DASH}[$€£¥]?\d")
# Not in a range such as "5 -10", after a prefix of one letter, as Hebrew has them, as a list's mark
# before a word, or as the first of two dashes around some words
_NEGATIVE = regex.compile(
    rf"(?={_DASH})(?<![^\s(\[=:（：\"“„«\p{{Sc}}\p{{Ideographic}}\p{{Hiragana}}])"
    rf"(?<![\d%]\s{{0,3}}|\b\p{{Lo}}\s)(?!^-\d\d? \p{{Ll}}{{2}}|.[\w ]{{1,60}}\p{{L}}{_DASH}(?!\w))"
    rf"({_DASH})[$€£¥]?({NUMBER.pattern})"
)
_WITH_DASH = re.compile(rf"({_DASH}\s?[$€£¥]?)?({NUMBER.pattern})(?=\s?({_DASH}(?!\w))?)")


def changed_magnitudes(pair: CheckedPair) -> list[str]:
    ours, theirs = _Side(pair.source, pair.source_lang), _Side(pair.translation, pair.target_lang)
    return _lost_signs(ours, theirs) or _lost_signs(theirs, ours) or _changed_scales(ours, theirs)


class _Side(NamedTuple):
    text: str
    language: str | None


def _lost_signs(ours: _Side, theirs: _Side) -> list[str]:
    """The negative numbers that the other text has without a sign."""
    if not _MAY_BE_NEGATIVE.search(ours.text) or not find_locale(theirs.language):
        return []
    # Where words have prefixes, a hyphen joins them to a number, often with a stray space.
    has_prefixes = Writing.of(ours.language).capitals == "inside"
    negative = [x for x in _NEGATIVE.finditer(ours.text) if x[1] == "−" or not has_prefixes]
    signed, plain = Counter[float](), set()
    for before, number, after in _WITH_DASH.findall(theirs.text) if negative else ():
        signed[value := number_value(number)] += bool(before or after)
        if not before and not after:
            plain.add(value)
    lost = []
    for found in negative:
        signed[value := number_value(found[2])] -= 1
        if signed[value] < 0 and value in plain:
            lost.append(found[0])
    return [] if not lost or says_below_zero(theirs.text, theirs.language) else lost


class _Amount(NamedTuple):
    """Such as "5 million"."""

    text: str
    scale: float
    times: float  # 1 if there is none, or none that we can read


def _changed_scales(ours: _Side, theirs: _Side) -> list[str]:
    """The source's amounts that have another word for a large number in the translation."""
    if not (in_source := large_numbers(ours.text, ours.language)):
        return []
    in_translation = large_numbers(theirs.text, theirs.language)
    if not in_translation:
        return _lost_scales(ours, theirs, in_source)
    if [x.value for x in in_source] == [x.value for x in in_translation]:
        return []
    our, our_values = _amounts(ours, in_source)
    their, their_values = _amounts(theirs, in_translation)
    lost = [x for x in our if _rounded(x.times * x.scale) not in their_values]
    new = [x for x in their if _rounded(x.times * x.scale) not in our_values]
    return [x.text for x in lost if any(_is_mistaken(x, each) for each in new)]


def _lost_scales(ours: _Side, theirs: _Side, words: list[Spelled]) -> list[str]:
    """The amounts such as "5 million" of which the other text has only the 5."""
    # A word of one character may be something else: Korean 만 is also "only".
    words = [each for each in words if each.end - each.start > 1]
    scales = {each.value for each in words}
    if not words or may_have_large_number(theirs.text, theirs.language, scales):
        return []
    amounts, _ = _amounts(ours, words)
    counts = set(map(number_value, NUMBER.findall(theirs.text)))
    return [x.text for x in amounts if x.times != 1 and _rounded(x.times) in counts]


def _amounts(side: _Side, words: list[Spelled]) -> tuple[list[_Amount], set[float]]:
    """A text's amounts, and all values that it may have."""
    words = words[:MOST_AMOUNTS]
    spelled = list(spelled_numbers(side.text, side.language))
    in_words = [each for each in spelled if not side.text[each.end - 1].isdecimal()]
    amounts = []
    for word in words:
        runs = (x for x in in_words if x.start <= word.start < x.end)
        value, start, end = min(runs, key=lambda x: (x.start, -x.end), default=word)
        amounts.append(_Amount(side.text[start:end], word.value, value / word.value))
    digits = set(map(number_value, NUMBER.findall(side.text)))
    # Another count may be further away, as in "5 to 6 million" and "miles de millones".
    counts = digits - {_rounded(x.times) for x in amounts} | {x.value for x in spelled} & {1000}
    values = {count * each.value for count in counts | {1} for each in words}
    return amounts, set(map(_rounded, values | digits | {each.value for each in spelled}))


def _is_mistaken(ours: _Amount, theirs: _Amount) -> bool:
    is_thousandfold = round(math.log10(theirs.scale / ours.scale)) in (-6, -3, 3, 6)
    if ours.times == 1 or theirs.times == 1:
        return is_thousandfold and min(ours.scale, theirs.scale) >= 1e6
    return math.isclose(ours.times, theirs.times)


def _rounded(value: float) -> float:
    return float(f"{value:.12g}")
