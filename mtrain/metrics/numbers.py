"""Comparing the numbers of a source and its translation by their values, not by their spelling."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from mtrain.metrics.number_words import may_spell, spelled_values
from mtrain.text.literals import NUMBER

LONGEST_VALUE = 18  # digits; a longer number is only compared digit by digit
# Miles, feet, inches, yards, pounds, ounces, stones, gallons, acres and square feet, in metric units
UNIT_FACTORS = (
    1.609,
    0.3048,
    30.48,
    2.54,
    25.4,
    0.9144,
    0.4536,
    28.35,
    6.35,
    3.785,
    0.4047,
    0.0929,
)

_NOT_DIGITS = re.compile(r"\D+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(\D)\d{2,3}(?=\1))*+\D\d{3}")  # 1,250 and India's 1,25,000
_CLOCK = re.compile(
    r"(?<![\d.,:])(\d\d?)(?:(?:[:.：]| ?h ?|[点點时時] ?)([0-5]\d)(?![\d.,]\d|\d))?"
    r"(?P<half> ?[ap]\.? ?m\b)?",
    re.IGNORECASE,
)
_IMPERIAL = re.compile(
    r"[\s-]?(?:(?:square |sq\.? ?)?(?:miles?|mph|mi|f[eo]{2}t|ft|inch(?:es)?|in|yards?|yds?|pounds?"
    r"|lbs?|ounces?|oz|stone|gallons?|acres?|°? ?F|degrees)\b|[\"”″'’′])"
)
_MAY_BE_SCALED = re.compile(r"\s?[^\W\d]")  # as in 5 million, 5m and 500万
_IN_A_NAME = re.compile(r"(?<=[^\W\d]-)")  # as in COVID-19, which has other names too


class Number(NamedTuple):
    text: str
    digits: str  # without separators and leading zeros: "1250" for 1,250 and for ١٢٥٠
    start: int
    end: int


def changed_numbers(source: str, translation: str, languages: tuple[str | None, str]) -> list[str]:
    """The source's numbers that are lost or changed. If there are none, the invented ones."""
    ours, theirs = _numbers(source), _numbers(translation)
    lost, new = _without(ours, theirs), _without(theirs, ours)
    if not lost and not new:
        return []
    # A number may be said once for two, as in "May 5 and June 5", but not twice in a row.
    sides = _Side(source, languages[0], ours, lost), _Side(translation, languages[1], theirs, new)
    lost, new = sides[0].missing_in(sides[1]), sides[1].missing_in(sides[0])
    if not lost or not new:  # with one on each side, a number was changed, and not spelled out
        lost = [each for each in lost if not sides[0].may_be_words(each, sides[1])]
        new = [each for each in new if not sides[1].may_be_words(each, sides[0])]
    return [each.text for each in lost or new]


def _numbers(text: str) -> list[Number]:
    return [Number(x[0], _digits(x[0]), *x.span()) for x in NUMBER.finditer(text)]


@lru_cache(maxsize=4096)
def _digits(number: str) -> str:
    digits = _NOT_DIGITS.sub("", number)
    if not digits.isascii():
        digits = "".join(str(unicodedata.digit(each)) for each in digits)
    return digits.lstrip("0") or "0"


def _without(numbers: list[Number], others: list[Number]) -> list[Number]:
    """Those that have no partner with the same digits and the same value."""
    partners, left = Counter(map(_identity, others)), []
    for number in numbers:
        partners[_identity(number)] -= 1
        if partners[_identity(number)] < 0:
            left.append(number)
    return left


def _identity(number: Number) -> tuple[str, int]:
    """The digits and how many of them are decimals, so that 2.5 is 2,5 but is not 25."""
    *before, last = _NOT_DIGITS.split(number.text)
    return number.digits, len(last) if before and not _GROUPED.fullmatch(number.text) else 0


def _value(number: Number) -> float | None:
    digits, decimals = _identity(number)
    return int(digits) / 10**decimals if len(number.text) <= LONGEST_VALUE else None


def _rounded(value: float) -> float:
    return float(f"{value:.12g}")


class _Side:
    """A text, and the values that its numbers without a partner can stand for."""

    def __init__(
        self, text: str, language: str | None, numbers: list[Number], unpaired: list[Number]
    ) -> None:
        self.text, self.language, self.unpaired = text, language, unpaired
        self.paired = {each.digits for each in set(numbers) - set(unpaired)}
        self.readings = {each: self._readings(each) for each in unpaired}
        self.values = spelled_values(text, language).union(*self.readings.values())

    def missing_in(self, other: "_Side") -> list[Number]:
        return [each for each in self.unpaired if not self._is_in(each, other)]

    def may_be_words(self, number: Number, other: "_Side") -> bool:
        if _IN_A_NAME.match(self.text, number.start):
            return True
        value = _value(number)
        return value is not None and may_spell(value, other.language)

    def _is_in(self, number: Number, other: "_Side") -> bool:
        parts = {float(each) for each in _NOT_DIGITS.split(number.text)}
        return bool(self.readings[number] & other.values) or parts <= other.values

    def _readings(self, number: Number) -> set[float]:
        value = _value(number)
        return set() if value is None else {value}
