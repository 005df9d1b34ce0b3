"""Checking a translation against its source, with no model and no reference.

A false alarm is worse than a missed fault: people stop reading warnings, and the pipeline would
give up a good hypothesis. So each check reports only what a translator would hardly ever write.
"""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from mtrain.checks.faults import is_copy
from mtrain.checks.lengths import find_length_fault
from mtrain.checks.number_words import locale_of
from mtrain.checks.numbers import changed_numbers
from mtrain.checks.repetition import added_repetition
from mtrain.copying.literals import CODE
from mtrain.copying.placeholders import IN_PROSE, MARK, is_bound_to_order, replace_placeholders
from mtrain.languages import Fit, fit, has_script, scripts_of
from mtrain.text.glossary import count_term
from mtrain.text.words import UNSPACED

KINDS = ("number", "name", "placeholder", "term", "untranslated", "repetition", "length", "cut_off")
SHOWN = 30  # characters of a text, where a problem has no exact place
MOST_CODES = 20  # changed ones in one text; each is searched for in the whole text
LONGEST_CODE = 64  # characters; of a longer one, only the end is searched for
COPY_EVIDENCE = 4  # as in two words that start with a small letter

_PERCENTAGE = re.compile(r"(?<!\d)(\d++)(?:[.,]\d++)?\s?[%％]")
_SIGN_FIRST = re.compile(r"%\d+")
_MAY_HAVE_SYMBOL = re.compile("[^\0-\u20ff]")
# Emoji and signs such as ✓ and →. Not those that are often written as a word or left out: °, ©, №.
_SYMBOL = regex.compile(rf"(?![\0-\u20ff™№℃℉{MARK}\ufffd\u3200-\u33ff])[\p{{So}}\u2190-\u21ff]")
_FIRST_LETTERS = re.compile(r"\W*(\w\w)")
_LATIN_WORD = re.compile("[a-z]{2,}")
# A word that is not a part of a path or of an identifier, or two characters of Chinese
_PLAIN_WORD = regex.compile(
    rf"[{UNSPACED}]{{2}}|(?<![^\s\p{{Ps}}\p{{Pi}}\"¿¡])[\p{{L}}\p{{M}}'’]++(?=\p{{P}}*+(?!\S))"
)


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
    ours, our_placeholders = _take_placeholders(source, translation, markup, languages[0])
    theirs, their_placeholders = _take_placeholders(translation, source, markup, languages[1])
    lost_codes, new_codes = _changed_codes(ours, theirs, languages)
    without_codes = _without(lost_codes, ours), _without(new_codes, theirs)
    length_fault = find_length_fault(ours, theirs, languages)
    found: dict[str, Iterable[str]] = {
        "number": changed_numbers(*without_codes, languages),
        "name": [*(lost_codes or new_codes), *_changed_symbols(ours, theirs)],
        "placeholder": _changed_placeholders(our_placeholders, their_placeholders),
        "term": _missing_terms(translation, terms) if terms else [],
        "untranslated": [translation[:SHOWN]] * _is_untranslated(ours, theirs, languages),
        "repetition": added_repetition(ours, theirs, languages[1]),
        "length": [translation[:SHOWN]] * (length_fault == "length"),
        "cut_off": [translation.rstrip()[-SHOWN:]] * (length_fault == "cut_off"),
    }
    return [Problem(kind, text) for kind in KINDS for text in dict.fromkeys(found[kind])]


class Checker:
    """Remembers results, because most lines are checked as a hypothesis and again when done."""

    def __init__(self, languages: tuple[str | None, str]) -> None:
        self._languages, self._find = languages, cache(find_problems)

    def problems(
        self,
        source: str,
        translation: str,
        markup: re.Pattern[str] = IN_PROSE,
        terms: Sequence[Sequence[str]] = (),
    ) -> list[Problem]:
        hashable = tuple(map(tuple, terms))
        return list(self._find(source, translation, self._languages, markup, hashable))


def _take_placeholders(
    text: str, other: str, markup: re.Pattern[str], language: str | None
) -> tuple[str, list[str]]:
    """The text with a mark for each placeholder, and the placeholders."""
    found, percentages = [], _percentages(text, other, language) if "%" in text else set()

    def take(match: re.Match[str]) -> str:
        if match[0] in percentages:
            return match[0]
        if match[0].startswith("&") and (character := html.unescape(match[0])) != match[0]:
            return character  # "&amp;" may become "and"
        found.append(match[0])
        return MARK

    return replace_placeholders(text, markup, take), found


def _percentages(text: str, other: str, language: str | None) -> set[str]:
    """Turkish writes 50% as %50, which is also one of Qt's placeholders."""
    percentages = {f"%{digits}" for digits in _PERCENTAGE.findall(other)}
    if locale_of(language).percent_formats[None].pattern.startswith("%"):
        percentages.update(_SIGN_FIRST.findall(text))
    return percentages.difference(_SIGN_FIRST.findall(other))


def _changed_placeholders(ours: list[str], theirs: list[str]) -> list[str]:
    if ours == theirs:
        return []
    if changed := Counter(ours) - Counter(theirs) or Counter(theirs) - Counter(ours):
        return list(changed)
    pairs = zip(filter(is_bound_to_order, ours), filter(is_bound_to_order, theirs), strict=True)
    return [our for our, their in pairs if our != their][:1]


def _changed_codes(
    ours: str, theirs: str, languages: tuple[str | None, str]
) -> tuple[list[str], list[str]]:
    """The codes that are lost, and those that are invented or doubled."""
    in_source, in_translation = CODE.findall(ours), CODE.findall(theirs)
    if in_source == in_translation:
        return [], []
    our, their = Counter(in_source), Counter(in_translation)
    lost = [code for code in our if code not in their][:MOST_CODES]
    if not _scripts(languages[1]) <= {"Latn"} and _latin_words(theirs) <= _latin_words(ours):
        # Nothing is misspelt, so a name may be in the target's script: 微信 for WeChat.
        lost = [code for code in lost if not code.isalpha()]
    # Without digits, it may be a name that the source wrote in another way, or a pronoun's name.
    new = [code for code in their - our if not code.isalpha()][:MOST_CODES]
    return (
        [code for code in lost if not _count_code(code, theirs)],
        [code for code in new if _count_code(code, ours) < their[code]],
    )


def _latin_words(text: str) -> set[str]:
    return set(_LATIN_WORD.findall(text.lower()))


def _count_code(code: str, text: str) -> int:
    """Also as "X-200" for X200, as "Youtube" for YouTube, and with another ending: "YouTubu"."""
    stem = re.sub(r"(?<=\w{4})[aeos]$", "", code)
    pattern = r"[\s\-‐‑–.,]?".join(re.findall(r"[^\W_]", stem[-LONGEST_CODE:]))
    return len(re.findall(pattern + r"(?!\d)", unicodedata.normalize("NFKC", text), re.IGNORECASE))


def _without(codes: list[str], text: str) -> str:
    """A changed code is reported as a name, so its digits must not count as a number too."""
    return CODE.sub(lambda x: MARK if x[0] in codes else x[0], text) if codes else text


def _changed_symbols(ours: str, theirs: str) -> list[str]:
    if not _MAY_HAVE_SYMBOL.search(ours + theirs):
        return []
    our, their = Counter(_SYMBOL.findall(ours)), Counter(_SYMBOL.findall(theirs))
    return list(our - their or their - our)


def _missing_terms(translation: str, terms: Sequence[Sequence[str]]) -> Iterator[str]:
    for forms, times in Counter(map(tuple, terms)).items():
        if count_term(forms, translation) < times:
            yield forms[0]


def _is_untranslated(ours: str, theirs: str, languages: tuple[str | None, str]) -> bool:
    """Whether the source was copied, although it is more than a name or a borrowed word."""
    starts = [_FIRST_LETTERS.match(text.casefold()[:SHOWN]) for text in (ours, theirs)]
    if len({each[1] for each in starts if each}) > 1 or not is_copy(theirs, ours):  # for speed
        return False
    if languages[0] and fit(languages[0], languages[1]) != Fit.NONE:  # such as en-US to en-GB
        return False
    scripts = _scripts(languages[1])
    lacks_script = bool(scripts) and not has_script(theirs, scripts)
    plain = _PLAIN_WORD.findall(theirs)
    # Names, titles and borrowed words have capitals, or are few. A sentence needs fewer words.
    evidence = sum(1 if word[0].isupper() else 2 for word in plain)
    evidence += 2 * bool(plain) * (lacks_script + theirs.rstrip().endswith((".", "?", "!")))
    return evidence >= COPY_EVIDENCE


@lru_cache(maxsize=64)
def _scripts(language: str) -> set[str]:
    return scripts_of(language)
