"""Comparing the numbers of a source and its translation by their values, not by their spelling."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mtrain.checks.checked_pair import CheckedPair
from mtrain.checks.magnitudes import changed_magnitudes
from mtrain.checks.names import without_changed_codes
from mtrain.checks.number_words import knows_small_numbers, locale_of, spelled_numbers
from mtrain.copying.literals import LONGEST_VALUE, NUMBER, number_parts, number_value
from mtrain.text.number_formats import decimal_reading, is_grouped
from mtrain.text.writing import ANY_DIGIT, Writing, with_digits

CONVERSION_ERROR = 0.1  # translators round: 100 miles may become 150 km
EXACT_DIGITS = 15  # a float keeps so many

# English units, and what one of them is in metric units.
_UNITS = {
    r"(?:square|sq\.?)[ -]?(?:f[eo]*t|yards?|miles?)": (0.0929, 0.836, 2.59),
    r"miles?|mph|mi": (1.609, 1609),
    r"f[eo]*t|['’′]": (0.3048, 30.48),
    r"inch(?:es)?|[\"”″]": (2.54, 25.4),
    r"yards?|yds?": (0.9144,),
    r"pounds?|lbs?": (0.4536, 453.6),
    r"ounces?|oz": (28.35, 29.57),
    r"stone": (6.35,),
    r"gallons?|pints?": (3.785, 4.546, 0.473, 0.568),
    r"acres?": (0.4047, 4047),
}
_RANGE = r"(?:\s?(?:to|or|and|x|[-–×])\s?\d[\d.,]{0,9})?"  # the unit of 2 in "2 to 3 inches"
_UNIT = re.compile(
    rf"{_RANGE}[\s-]?(?:{'|'.join(f'({each})' for each in _UNITS)})(?![a-z])", re.IGNORECASE
)
_FAHRENHEIT = re.compile(rf"{_RANGE}[\s-]?(?:°?\s?F\b|℉|degree|Fahrenheit)")
_FEET_AND_INCHES = re.compile(r"(\d)[\s-]?(?:f[eo]*t|['’′])[\s,-]{0,2}(\d\d?)(?!\d)")
_CLOCK = r"\d\s?(?:[ap]\.?\s?m\b|h\b|uhr|o.clock|[点點时時시])|\d[:.h][0-5]\d(?!\d)"
_DATE = re.compile(r"(?:\d\d?|\d{4})\.\d\d?\.\d{1,4}")
_DIGITS = re.compile(r"\d+")
_AFTER_A_NAME = re.compile(r"(?<=[A-Z]{2}-)")  # as in COVID-19, which has other names too


class Number(NamedTuple):
    text: str
    value: float
    start: int
    end: int


def changed_numbers(pair: CheckedPair) -> list[str]:
    """The source's numbers that are lost or changed. If there are none, the invented ones."""
    has_digits = _DIGITS.search(pair.source) or _DIGITS.search(pair.translation)
    return (_changed_digits(pair) if has_digits else []) or changed_magnitudes(pair)


def _changed_digits(pair: CheckedPair) -> list[str]:
    source, translation = without_changed_codes(pair)
    if NUMBER.findall(source) == NUMBER.findall(translation):
        return []
    in_source, our_tones = _numbers_and_tones(source, pair.source_lang, pair.profile.source)
    in_translation, tones = _numbers_and_tones(translation, pair.target_lang, pair.profile.target)
    # What looks like a tone may be a number all the same, as in X200.
    unpaired = (
        _unpaired(in_source, in_translation + tones),
        _unpaired(in_translation, in_source + our_tones),
    )
    if not any(unpaired):
        return []
    ours, theirs = map(_NumberedText, (source, translation), pair.languages, unpaired)
    lost, new = ours.missing_in(theirs), theirs.missing_in(ours)
    if not lost or not new:  # with one on each side, a number was changed and not spelled out
        if pair.profile.spells_numbers:
            return []
        said_once = {each.value for each in in_translation}  # "5 May to 5 June" may need only one
        lost = [x for x in lost if x.value not in said_once and not ours.may_be_a_word(x, theirs)]
        new = [x for x in new if not theirs.may_be_a_word(x, ours)]
        # "45 miles (72 km)" may be only "72 km" in the other text.
        our, their = sorted(x.value for x in in_source), sorted(said_once)
        lost = [x for x in lost if not ours.is_converted(x, their)]
        new = [x for x in new if not theirs.is_converted(x, our)]
    return [each.text for each in lost or new]


def _numbers(text: str, language: str | None) -> list[Number]:
    return [
        Number(x[0], decimal_reading(x[0], language) or number_value(x[0]), *x.span())
        for x in NUMBER.finditer(text)
    ]


def _numbers_and_tones(
    text: str, language: str | None, writing: Writing
) -> tuple[list[Number], list[Number]]:
    """Some languages write their tones as digits, as in "ka3xi14"."""
    if ANY_DIGIT not in writing.inner_signs:
        return _numbers(text, language), []
    letters = writing.as_letters(text)
    tones = [each for each in _numbers(text, language) if letters[each.start].isalpha()]
    return _numbers(letters, language), tones


def _unpaired(numbers: list[Number], others: list[Number]) -> list[Number]:
    """Those that have no partner with the same value.

    A copy is one too, although its separators may mean something else in the other language.
    """
    partners, left = Counter(map(_identity, others)), []
    copies = {with_digits(each.text): each for each in others}
    for number in numbers:
        partners[identity := _identity(copies.get(with_digits(number.text), number))] -= 1
        if partners[identity] < 0:
            left.append(number)
    return left


def _identity(number: Number) -> float | tuple[int, ...]:
    if len(number.text) <= EXACT_DIGITS:
        return number.value
    return tuple(map(unicodedata.decimal, "".join(number_parts(number.text))))


class _NumberedText:
    """A text, with all that its unpaired numbers and its words can stand for.

    A number has values, such as 5 and 5,000,000 in "5 million". It also has variants, which
    another language may write in its place, such as 15 for "3 pm". Two numbers agree if they share
    a value, or if a value of one is a variant of the other. Shared variants are not enough.
    """

    def __init__(self, text: str, language: str | None, unpaired: list[Number]) -> None:
        self.text, self.language, self.unpaired = text, language, unpaired
        self.has_clock = bool(_clock_pattern(language).search(text.lower()))
        self.with_words: dict[int, set[float]] = defaultdict(set)  # by the start of each number
        in_words = set()
        for each in spelled_numbers(text, language):
            in_words.add(value := _rounded(each.value))
            for digits in _DIGITS.finditer(text, each.start, each.end):
                self.with_words[digits.start()].add(value)
        self.scales = in_words & {1e3, 1e4, 1e6, 1e8, 1e9, 1e12}
        self.values = in_words.union(*map(self._values, unpaired))
        self.variants = set().union(*map(self._variants, unpaired), map(_in_minutes, in_words))
        self.parts = {part for each in unpaired for part in self._parts(each)}
        self.converted = sorted(value for each in unpaired for value in self._converted(each))
        self.in_order = sorted(self.values)

    def missing_in(self, other: "_NumberedText") -> list[Number]:
        known = other.values | other.variants
        whole, pieces = other.values, other.values | other.parts
        if has_clock := self.has_clock or other.has_clock:
            whole, pieces = _on_both_clocks(whole) | {0.0}, _on_both_clocks(pieces)  # 15:00 is 3 pm

        def is_found(number: Number) -> bool:
            if len(number.text) > EXACT_DIGITS:
                return False
            parts = self._parts(number) or [number.value]
            # The parts of a date or a time may come in another order, but 2.5 is not 5.2.
            may_move = not self._parts(number) or _DATE.fullmatch(number.text) or has_clock
            return bool(
                self._values(number) & known
                or self._variants(number) & other.values
                or whole.issuperset(parts)
                or (may_move and pieces.issuperset(parts))
                or _has_near(other.converted, number.value)
                or self.is_converted(number, other.in_order)
            )

        return [number for number in self.unpaired if not is_found(number)]

    def may_be_a_word(self, number: Number, other: "_NumberedText") -> bool:
        """Whether the other text may say it in a way that we can't read."""
        if number.value == 1 or _AFTER_A_NAME.match(self.text, number.start):
            return True  # 1 is often "a", "each" or nothing
        if knows_small_numbers(other.language) or not number.value.is_integer():
            return False
        return number.value <= 100 or len(f"{number.value:.0f}".rstrip("0")) == 1

    def is_converted(self, number: Number, in_order: list[float]) -> bool:
        """Whether one of the sorted values is the number in metric units."""
        return any(_has_near(in_order, each) for each in self._converted(number))

    def _values(self, number: Number) -> set[float]:
        return {number.value} | self.with_words.get(number.start, set())

    def _variants(self, number: Number) -> set[float]:
        value = number.value
        found = {value * scale for scale in self.scales}  # the 5 of "5 to 6 million"
        if len(number.text) == 4 and 1000 <= value < 2100:
            found |= {value % 100, value // 100 + 1}  # the 1990s are "the 90s", or 20世纪90年代
        if len(parts := number_parts(number.text)) == 2 and not self._is_grouped(number):
            found.add(float(".".join(parts)))  # 1.250 may be one and a quarter
        return set(map(_rounded, found))

    def _converted(self, number: Number) -> Iterator[float]:
        """The number in metric units, if it has an English one."""
        if _FAHRENHEIT.match(self.text, number.end):
            yield abs(number.value - 32) / 1.8
        for start in (number.start, *range(max(number.start - 7, 0), number.start)):
            height = _FEET_AND_INCHES.match(self.text, start)
            if height and height.end() >= number.end:
                inches = 12 * int(height[1]) + int(height[2])
                yield from (inches * 2.54, inches * 0.0254)
        if (unit := _UNIT.match(self.text, number.end)) and unit.lastindex:
            yield from (number.value * each for each in [*_UNITS.values()][unit.lastindex - 1])

    def _parts(self, number: Number) -> list[float]:
        """The numbers inside a date or a time, such as 24.12.2025 and 15.30, or inside a list."""
        parts = number_parts(number.text[:LONGEST_VALUE])
        is_whole = len(parts) == 1 or (self._is_grouped(number) and parts[-1] == "000")
        return [] if is_whole else [float(each) for each in parts if each]

    def _is_grouped(self, number: Number) -> bool:
        return is_grouped(number.text, self.language)


def _on_both_clocks(values: set[float]) -> set[float]:
    hours = values & set(range(25))
    return values | {hour + 12 for hour in hours if hour <= 12} | {x - 12 for x in hours if x >= 12}


def _in_minutes(value: float) -> float:
    """Half an hour is 30 minutes."""
    return 60 * value if value < 1 else value


@lru_cache(maxsize=4096)
def _rounded(value: float) -> float:
    return float(f"{value:.{EXACT_DIGITS - 1}g}")


def _has_near(in_order: list[float], value: float) -> bool:
    error = max(CONVERSION_ERROR * value, 0.5 if value > 2 else 0)
    index = bisect_left(in_order, value - error)
    return index < len(in_order) and in_order[index] <= value + error


@lru_cache(maxsize=64)
def _clock_pattern(language: str | None) -> re.Pattern[str]:
    """Signs that a text gives a time of day, such as "3 pm", "15:30" and "evening"."""
    periods = locale_of(language).day_periods["stand-alone"]["wide"]
    names = [re.escape(name.lower()) for key, name in periods.items() if key not in ("am", "pm")]
    return re.compile("|".join([_CLOCK, *names]))
