"""Reading numbers that are written with words: "twenty-five", "5 Mio.", 三十万, "March" and XIV.

unicode-rbnf knows the words for small numbers, Babel the months and the words for large numbers,
and Unicode numerals such as Chinese and Ethiopic ones. Words such as "dozen" are in none of them,
so we list those.
Reading is generous: a value too many can hide a fault, but a missing one is a false alarm.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from babel import Locale

from mtrain.copying.literals import NUMBER, number_value
from mtrain.languages import base_language
from mtrain.text import word_set
from mtrain.text.writing import find_locale

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

LONGEST_RUN = 12  # words in one number
LARGEST_GAP = 5  # characters between two of them, as in "hundred and five"

_COUNTED = [*range(21), *range(30, 101, 10)]  # most other numbers are put together from these
_OTHER_WORDS: dict[str, dict[str, float]] = {  # a word's start is enough
    "en": {"nil": 0, "half": 0.5, "twice": 2, "both": 2, "double": 2, "couple": 2, "pair": 2}
    | {"triple": 3, "quarter": 4, "decade": 10, "dozen": 12, "fortnight": 14}
    | {"eightie": 80, "centur": 100},
    "de": {"halb": 0.5, "beide": 2, "doppel": 2, "dutzend": 12, "dreissig": 30},
    "fr": {"demi": 0.5, "second": 2, "double": 2, "tiers": 3, "quart": 4}
    | {"septant": 70, "huitant": 80, "nonant": 90},
}
_BELOW_ZERO = ("minus", "negativ", "below", "freezing")
_CHINESE = "〇零一二三四五六七八九十廿卅百千万萬亿億"
# Unicode gives these no value, or not the usual one.
_MORE_CHINESE = {"两": 2.0, "兩": 2.0, "俩": 2.0, "双": 2.0, "雙": 2.0, "兆": 1e12, "半": 0.5}
_ABBREVIATIONS = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
_AFTER_A_DIGIT = r"(?:(?<=\d)|(?<=\d\s))"
_NEXT_LETTER = re.compile(r"\d[\W_]{0,3}([^\W\d])")
_ROMAN = re.compile(r"(?<![A-Za-z])(?=[IVX]{2}|[VX])(X{0,3})(IX|IV|V?I{0,3})(?![A-Za-df-z])")
_ROMAN_ONES = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]


class Spelled(NamedTuple):
    value: float
    start: int
    end: int


class _Vocabulary(NamedTuple):
    numerals: dict[str, float]
    numeral_pattern: re.Pattern[str]
    dates: dict[str, float]  # months, noon and midnight
    date_pattern: re.Pattern[str]


def knows_small_numbers(language: str | None) -> bool:
    """Whether we would find a number like 3 if a text in this language had it as a word."""
    return bool(_small_numbers(_base(language)))


def says_below_zero(text: str, language: str | None) -> bool:
    """Whether the text has a word that may stand for a minus sign, as in "5 Grad unter null"."""
    return any(word in text.lower() for word in _below_zero(_base(language)))


def large_numbers(text: str, language: str | None) -> list[Spelled]:
    """The words for a thousand and more, such as "million", and "bn" after a digit."""
    (values, pattern, starts), lower = _large_number_pattern(language), word_set.lower(text)
    if not any(each in lower for each in starts):  # a quick test before the exact one
        return []
    found = pattern.finditer(lower)
    # A short word is often the start of another one: "mil" is a thousand, but not in "miles".
    whole = (x for x in found if len(x[0]) > 4 or not lower[x.end() : x.end() + 1].islower())
    return [Spelled(values[each[0]], *each.span()) for each in whole]


def may_have_large_number(text: str, language: str | None, scales: set[float]) -> bool:
    """Whether a word may be one for such a scale, in a spelling that CLDR lacks."""
    words = _large_words(language)
    if not knows_small_numbers(language) or not scales <= set(words.values()):
        return True
    lower, initials = word_set.lower(text), {word[0] for word in words}
    is_abbreviated = not initials.isdisjoint(_NEXT_LETTER.findall(lower))
    return is_abbreviated or any(word[:3] in lower for word in words)


def spelled_numbers(text: str, language: str | None) -> Iterator[Spelled]:
    """Each value that the text's words, alone or with digits, may stand for."""
    known = _vocabulary(language)
    lower = word_set.lower(text)
    for match in known.date_pattern.finditer(lower):
        yield Spelled(known.dates[match[0]], *match.span())
    for match in _ROMAN.finditer(text):
        yield Spelled(10 * len(match[1]) + _ROMAN_ONES.index(match[2]), *match.span())
    run: list[Spelled] = []
    for match in known.numeral_pattern.finditer(lower):
        is_word = match[0] in known.numerals
        value = known.numerals[match[0]] if is_word else number_value(match[0])
        numeral = Spelled(value, *match.span())
        if not run or len(run) == LONGEST_RUN or not _belong_together(run[-1], numeral, lower):
            run = []
        run.append(numeral)
        if lower.startswith(("折", "成"), match.end()):  # tenths: 3成 is 30%, and 8折 is 20% off
            for percent in (10 * value, 100 - 10 * value, 100 - value):
                yield Spelled(percent, *match.span())
        for first in range(len(run) if is_word else len(run) - 1):  # digits alone are not spelled
            for total in _totals(tuple(each.value for each in run[first:])):
                yield Spelled(total, run[first].start, match.end())


def _belong_together(left: Spelled, right: Spelled, text: str) -> bool:
    last, first, gap = text[left.end - 1], text[right.start], right.start - left.end
    if first.isdecimal():
        return gap == 0 or (gap == 1 and left.value >= 1000 and not last.isdecimal())  # 1억 2500만
    if last.isdecimal():
        return gap <= 2 and (right.value >= 100 or right.value < 1)  # 5 million, 500多万 and 2½
    return gap <= (1 if first in _CHINESE else LARGEST_GAP)


@lru_cache(maxsize=4096)
def _totals(values: tuple[float, ...]) -> list[float]:
    """What a run of numerals may mean: 2, 100, 5 is 205."""
    terms: list[float] = []
    for value in values:
        smaller = 0.0
        while (value == 10 or value >= 100) and terms and terms[-1] < value:
            smaller += terms.pop()
        terms.append(value * (smaller or 1))
    totals = [sum(terms)]
    if len(values) > 1 and values[-2] >= 100 and values[-1] < 10:
        totals.append(sum(terms[:-1]) + values[-1] * values[-2] / 10)  # 两万五 is 25,000
    elif len(values) > 1 and all(value in range(10) for value in values):
        totals.append(float("".join(str(int(value)) for value in values)))  # 二〇一九
    elif len(values) > 1 and 10 <= values[0] < 100 and 10 <= values[1] < 100:
        totals.append(100 * values[0] + sum(values[1:]))  # "nineteen eighty-four"
    return totals


def locale_of(language: str | None) -> Locale:
    """Babel's data for the language, or for English if it has none."""
    return find_locale(language) or Locale("en")


@lru_cache(maxsize=64)
def _base(language: str | None) -> str:
    return base_language(language) if language else ""


@lru_cache(maxsize=64)
def _vocabulary(language: str | None) -> _Vocabulary:
    locale = locale_of(language)
    numerals = _large_numbers(locale, "long")
    for code in [_base(language)] if language else _OTHER_WORDS:  # if unknown, the most likely ones
        numerals |= _small_numbers(code) | _OTHER_WORDS.get(code, {})
    signs = _numeral_signs()
    numerals = {word: value for word, value in numerals.items() if word[0] not in signs}
    short = _ABBREVIATIONS | _large_numbers(locale, "short")
    after_digit = rf"{_AFTER_A_DIGIT}(?:{_any_of(short)})(?![a-z])"
    dates = _months(locale)
    periods = locale.day_periods["format"]["wide"]
    dates |= {periods[key].lower(): 12.0 for key in ("noon", "midnight") if key in periods}
    return _Vocabulary(
        short | numerals | signs,
        re.compile(f"{NUMBER.pattern}|{_any_of(numerals)}|[{''.join(signs)}]|{after_digit}"),
        dates,
        re.compile(rf"(?<![a-z])(?:{_any_of(dates)})"),
    )


@lru_cache(maxsize=64)
def _large_words(language: str | None) -> dict[str, float]:
    """Empty if CLDR has only its K, M and G for the language."""
    words = _large_numbers(locale, "long") if (locale := find_locale(language)) else {}
    words = {word: value for word, value in words.items() if word[1:] or not word.isascii()}
    # The last letters of a long word may change with the grammar.
    return {word[: max(len(word) - 2, 6)]: value for word, value in words.items()} | words


@lru_cache(maxsize=64)
def _large_number_pattern(
    language: str | None,
) -> tuple[dict[str, float], re.Pattern[str], set[str]]:
    """The value of each word, a pattern that finds them, and how they start."""
    words = _large_words(language)
    short = _ABBREVIATIONS | _large_numbers(locale_of(language), "short") if words else {}
    short = {word: value for word, value in short.items() if word[1:]}  # 5 m may be metres
    pattern = re.compile(f"{_any_of(words)}|{_AFTER_A_DIGIT}(?:{_any_of(short)})")
    return short | words, pattern, {word[:4] for word in short | words}


@cache
def _numeral_signs() -> dict[str, float]:
    """Those that are no decimal digits, such as ½, 三 and Ethiopic ፵."""
    numeric = filter(str.isnumeric, map(chr, range(0x10000)))
    signs = [each for each in numeric if not each.isalpha() and not each.isdecimal()]
    return {each: unicodedata.numeric(each) for each in [*signs, *_CHINESE]} | _MORE_CHINESE


@lru_cache(maxsize=64)
def _spelling_rules(language: str) -> "RbnfEngine | None":
    # Late, since most translations keep their numbers as they are.
    from unicode_rbnf.engine import NoRuleForNumberError, RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return None
    engine = RbnfEngine.for_language(language)
    try:
        engine.format_number(-3)
    except NoRuleForNumberError:  # its rules are only a draft
        return None
    return engine


@lru_cache(maxsize=64)
def _small_numbers(language: str) -> dict[str, float]:
    """{"three": 3, "third": 3, ...}, in each gender and case. Empty if we would miss many forms.

    That is so where the grammar tells 2 or 3 from 5, as in Slavic languages and in Arabic.
    """
    engine = _spelling_rules(language)
    if not engine or len(set(map(locale_of(language).plural_form, range(2, 21)))) > 1:
        return {}
    public = [name for name, rules in engine.rulesets.items() if not rules.is_private]
    styles = [name for name in public if name.startswith("spellout")]
    one = engine.format_number(1, ruleset_names=styles).text_by_ruleset.values()
    found: dict[str, float] = {}
    for value in _COUNTED:
        for form in engine.format_number(value, ruleset_names=styles).text_by_ruleset.values():
            word = _as_typed(form)
            if value == 100:  # "two hundred" does not hold "one hundred"
                word = word.removeprefix(min(one, key=len)).lstrip() or word
            found[word] = value
            if value > 10 and len(word) > 4:  # its last letter may change: "twenties", "douzaine"
                found.setdefault(word[:-1], value)
    for value in range(21, 100):  # Hindi has a word of its own for each
        word = _as_typed(engine.format_number(value).text)
        if not any(each in word for each in found if found[each] >= 10):
            found[word] = value
    return {word: value for word, value in found.items() if word and not word[0].isdecimal()}


@lru_cache(maxsize=64)
def _below_zero(language: str) -> list[str]:
    words = [*_BELOW_ZERO, "零"]
    if engine := _spelling_rules(language):
        zero, three, negative = (_as_typed(engine.format_number(x).text) for x in (0, 3, -3))
        words += [zero[:3], negative.replace(three, "").strip()]
    return list(filter(None, words))


def _as_typed(word: str) -> str:
    return word.lower().replace("\u200b", "")  # a zero-width space, which few people type


def _large_numbers(locale: Locale, width: str) -> dict[str, float]:
    """{"million": 1e6, ...}, from formats such as "00 million" for 10,000,000."""
    found = {}
    for by_size in locale.compact_decimal_formats.get(width, {}).values():
        for size, form in by_size.items():
            if word := re.sub("[0'.\u200e\u200f]", "", form.pattern.split(";")[0]).strip().lower():
                zeros = form.pattern.split(";")[0].count("0")
                found[word] = float(size) / 10 ** max(zeros - 1, 0)
    return found


def _months(locale: Locale) -> dict[str, float]:
    """A long name loses its last letter, which may change with the grammar."""
    found = {}
    for context in ("format", "stand-alone"):
        for width in ("abbreviated", "wide"):
            for month, name in locale.months[context][width].items():
                if not any(map(str.isdigit, name := name.lower().rstrip("."))):
                    found[name[:-1] if len(name) > 4 else name] = float(month)
    return found


def _any_of(forms: dict[str, float]) -> str:
    return "|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)"
