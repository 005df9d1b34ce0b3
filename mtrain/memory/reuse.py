"""Reusing an approved translation for a source that has other numbers."""

import re
from collections import Counter

import regex

from mtrain.checks.number_words import locale_of, spelled_numbers
from mtrain.copying.literals import LONGEST_VALUE
from mtrain.languages import LanguagePair
from mtrain.memory.matches import changed_values, find_values, with_values
from mtrain.text.words import is_boundary

MONTHS = 12

_ENDING = re.compile(r"(\d+)[a-zè]+")  # that of 1st or 1er doesn't fit every number
_HOUR = re.compile(r"(\d+)(?:[:.]\d\d)?\s?[ap]\.?\s?m\b", re.IGNORECASE)
_DATE = re.compile(r"(?<![\d/])(\d\d?)/(\d\d?)(?!\d)")
# Not the ending in "Datei(en)", nor an accelerator such as "(_F)"
_REMARK = regex.compile(r"(?<!\p{LC})[(\[（［][\p{L}\d]")
# A number before a word, as in "5 rows", but not in "5 of 9"
_COUNT = regex.compile(r"(\d++)\s?[\p{L}\p{M}]++(?!\s*[\d%{])")


def reuse(old_source: str, translation: str, source: str, languages: LanguagePair) -> str | None:
    """The translation of `source`, or None if it takes more than new numbers to get it right.

    The two sources differ in nothing else: see `adapt` in markup.py.
    """
    texts = old_source, translation, source
    return put_right(*texts) if _takes_new_numbers(*texts, languages) else None


def put_right(old_source: str, translation: str, source: str) -> str | None:
    """The translation with the new source's numbers, if it is clear where each belongs."""
    old, new = find_values(old_source), find_values(source)
    changes = changed_values(old_source, source)
    ours, theirs = Counter(old), Counter(find_values(translation))
    is_clear = (
        [changes.get(each, each) for each in old] == new
        and all(ours[each] == theirs[each] for each in changes)
        and all(x[0] in old_source for x in _ENDING.finditer(translation) if x[1] in changes)
    )
    return with_values(translation, changes) if is_clear else None


def _takes_new_numbers(
    old_source: str, translation: str, source: str, languages: LanguagePair
) -> bool:
    """Whether the words around the numbers are still right."""
    changes = changed_values(old_source, source)
    if not (changes := {old: new for old, new in changes.items() if old.isdecimal()}):
        return True
    return not (
        _has_own_number(old_source, translation, changes, languages)
        or _changes_plural(old_source, translation, changes, languages.target)
        or _changes_notation(old_source, changes)
    )


def _has_own_number(
    source: str, translation: str, changes: dict[str, str], languages: LanguagePair
) -> bool:
    """It may follow from one that changes, as in "5 Meilen (8 km)" and "2 (zwei) Tabletten".

    Few languages' number words are known, so any added remark in brackets counts as one.
    """
    if len(_REMARK.findall(translation)) > len(_REMARK.findall(source)):
        return True
    ours, theirs = (set(filter(str.isdecimal, find_values(x))) for x in (source, translation))
    changing = set(map(_value, changes))
    staying = {each.value for each in spelled_numbers(source, languages.source)}
    staying.update(map(_value, ours.difference(changes)))
    in_words = {
        value
        for value, start, end in spelled_numbers(translation, languages.target)
        if is_boundary(translation, start) and is_boundary(translation, end)
        if not re.search(r"\d", translation[start:end])
        if value != 1 or 1 in changing  # that word is often an article
    }
    return bool((set(map(_value, theirs)) - changing | in_words) - staying)


def _changes_plural(source: str, translation: str, changes: dict[str, str], language: str) -> bool:
    """By CLDR's rules: Russian has one form of "files" after 2, and another after 5."""
    counts = set(_COUNT.findall(source)).intersection(_COUNT.findall(translation), changes)
    form = locale_of(language).plural_form
    return any(form(_value(old)) != form(_value(changes[old])) for old in counts)


def _changes_notation(source: str, changes: dict[str, str]) -> bool:
    """12 pm is 12 o'clock in most languages, but 6 pm is 18. And 5/6 does not show its month."""
    unclear = [x for x in _DATE.findall(source) if max(map(int, x)) <= MONTHS]
    days = (_value(changes[part]) for date in unclear for part in date if part in changes)
    hours = (
        each for old in _HOUR.findall(source) if old in changes for each in (old, changes[old])
    )
    return "12" in hours or any(each > MONTHS for each in days)


def _value(digits: str) -> int:
    return int(digits[-LONGEST_VALUE:])
