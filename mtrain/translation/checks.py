"""Checking a translation against its source, with no model and no reference.

A false alarm is worse than a missed fault: people stop reading warnings, and the pipeline would
give up a good hypothesis. So each check reports only what a translator would hardly ever write.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from mtrain.metrics.faults import is_copy
from mtrain.metrics.lengths import is_cut_off, is_far_off
from mtrain.metrics.numbers import changed_numbers
from mtrain.metrics.repetition import added_repetition
from mtrain.text.glossary import count_term
from mtrain.text.literals import CODE
from mtrain.text.placeholders import IN_PROSE, MARK, is_bound_to_order
from mtrain.text.words import words

KINDS = ("number", "name", "placeholder", "term", "untranslated", "repetition", "length", "cut_off")
SHOWN = 30  # characters of a text, where a problem has no exact place
SHORTEST_COPY = 3  # words; a shorter text is often the same in two languages, such as "Router"

_MAY_HAVE_MARKUP = re.compile(rf"[<{{}}%&@$~{MARK}]|://|www\.")
_PERCENTAGE = re.compile(r"%\d+")  # Turkish writes 50% as %50
_ENTITY = re.compile(r"&#?\w+;")
# Emoji and signs such as ✓ and →. Not those that are often written as a word or left out.
_SYMBOL = regex.compile(rf"(?![°©®™№℃℉{MARK}\ufffd\u3200-\u33ff])[\p{{So}}\u2190-\u21ff]")
_SURNAME = re.compile(r"(?:[A-Z][a-z]|Mac)[A-Z][a-z]+")  # McCain, DiCaprio
_JOINERS = re.compile(r"[\s\-‐‑–]+")


class Problem(NamedTuple):
    kind: str  # one of KINDS
    text: str  # from the source if something is lost or changed, and else from the translation


def find_problems(
    source: str,
    translation: str,
    languages: tuple[str | None, str],
    markup: re.Pattern[str] = IN_PROSE,
    terms: Sequence[Sequence[str]] = (),
) -> list[Problem]:
    """What is wrong with a translation, in the order of KINDS.

    `markup` finds the placeholders. `terms` has the allowed target forms of each glossary match.
    """
    ours, our_placeholders = _take_placeholders(source, markup, languages[0])
    theirs, their_placeholders = _take_placeholders(translation, markup, languages[1])
    changed_codes, without_codes = _compare_codes(ours, theirs, languages)
    is_short = is_cut_off(ours, theirs, languages)
    found = {
        "number": changed_numbers(*without_codes, languages),
        "name": [*changed_codes, *_changed_symbols(ours, theirs)],
        "placeholder": _changed_placeholders(our_placeholders, their_placeholders),
        "term": _missing_terms(translation, terms),
        "untranslated": [translation[:SHOWN]] * _is_untranslated(ours, theirs, languages),
        "repetition": added_repetition(ours, theirs),
        "length": [translation[:SHOWN]] * (not is_short and is_far_off(ours, theirs, languages)),
        "cut_off": [translation.rstrip()[-SHOWN:]] * is_short,
    }
    return [Problem(kind, text) for kind in KINDS for text in dict.fromkeys(found[kind])]


def _take_placeholders(
    text: str, markup: re.Pattern[str], language: str | None
) -> tuple[str, list[str]]:
    """The text with a mark for each placeholder, and the placeholders."""
    found = []

    def take(match: re.Match[str]) -> str:
        if markup is IN_PROSE and _PERCENTAGE.fullmatch(match[0]) and _sign_comes_first(language):
            return match[0]
        if _ENTITY.fullmatch(match[0]) and (character := html.unescape(match[0])) != match[0]:
            return character
        found.append(match[0])
        return MARK

    if markup is IN_PROSE and not _MAY_HAVE_MARKUP.search(text):  # the pattern is slow
        return text, []
    return markup.sub(take, text), found


def _sign_comes_first(language: str | None) -> bool:
    return language in ("tr", "eu")


def _changed_placeholders(ours: list[str], theirs: list[str]) -> list[str]:
    if ours == theirs:
        return []
    if changed := Counter(ours) - Counter(theirs) or Counter(theirs) - Counter(ours):
        return list(changed)
    pairs = zip(filter(is_bound_to_order, ours), filter(is_bound_to_order, theirs), strict=True)
    return [our for our, their in pairs if our != their][:1]


def _compare_codes(
    ours: str, theirs: str, languages: tuple[str | None, str]
) -> tuple[list[str], tuple[str, str]]:
    """The codes that differ, and both texts without their codes."""
    lost = Counter(CODE.findall(ours)) - Counter(CODE.findall(theirs))
    return list(lost), (CODE.sub(MARK, ours), CODE.sub(MARK, theirs))


def _changed_symbols(ours: str, theirs: str) -> list[str]:
    if ours.isascii() and theirs.isascii():
        return []
    our, their = Counter(_SYMBOL.findall(ours)), Counter(_SYMBOL.findall(theirs))
    return list(our - their or their - our)


def _missing_terms(translation: str, terms: Sequence[Sequence[str]]) -> Iterator[str]:
    for forms, times in Counter(map(tuple, terms)).items():
        if max(count_term(form, translation) for form in forms) < times:
            yield forms[0]


def _is_untranslated(ours: str, theirs: str, languages: tuple[str | None, str]) -> bool:
    return is_copy(theirs, ours) and len(words(ours)) >= SHORTEST_COPY
