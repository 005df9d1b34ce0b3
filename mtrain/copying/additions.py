"""Leaving out what a model has added: a placeholder, or a full stop after unfinished text."""

import re
from functools import partial

import regex

from mtrain.copying.placeholders import (
    IN_PERCENT_FORMAT,
    IN_PROSE,
    MARK,
    mask,
    outside_placeholders,
    replace_placeholders,
)
from mtrain.copying.protection import Protected
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.text.sentences import ends_in_abbreviation
from mtrain.text.words import is_in_word
from mtrain.text.writing import Writing

_STOP = regex.compile(r"(?<![.\s])(?![?!])\p{Sentence_Terminal}$")
_ORDINAL = re.compile(r"(?<![\d.,:])\d\d?\.$")
_DIGITS = re.compile(r"\d+")

Terms = tuple[str, ...]  # what a glossary wants in the translation, which is never an addition


def find_invented(text: str, source: Protected, terms: Terms = ()) -> list[str]:
    """The placeholders and reserved tokens that the model wrote although it saw none."""
    tokens = [MARK for each in ANY_TOKEN.findall(text) if each not in source.tokens]
    if not source.markup or (left := without_invented(text, source, terms)) == text:
        return tokens
    found = [each[0] for each in re.finditer(f"{source.markup.pattern}|[{{}}<>]", text)]
    return tokens + [each for each in dict.fromkeys(found) if left.count(each) < text.count(each)]


def without_invented(text: str, source: Protected, terms: Terms = ()) -> str:
    """A placeholder too many would break a program, so it is left out, with a warning."""
    if not source.markup:
        return text
    if source.is_shown:  # the checks see its placeholders, but not the last brace of {{key}}}
        own = mask(source.text, source.markup).text + "".join(terms)
        return outside_placeholders(partial(_without_strays, known=f"{own}<>"), text, source.markup)

    def replace(found: re.Match[str]) -> str:
        if any(found[0] in each for each in terms):
            return found[0]
        if _is_percentage(found, source):  # a format string needs its sign doubled
            return found[0].replace("%", "%%") if source.markup is IN_PERCENT_FORMAT else found[0]
        return ""

    text = replace_placeholders(text, source.markup, replace)
    # A stray bracket could join or hide real ones.
    known = "".join([source.text, *terms, "" if source.placeholders else "<>"])
    return re.sub(" +", " ", _without_strays(text, known))


def _without_strays(text: str, known: str) -> str:
    return re.sub(r"[{}]|[<>](?! ?\d)", lambda found: found[0] * (found[0] in known), text)


def _is_percentage(found: re.Match[str], source: Protected) -> bool:
    """Whether something that looks like printf is a percentage, as in "50 % der" or "%50"."""
    text, start = found.string, found.start()
    if found[0][0] != "%" or found[0] == "%%":
        return False
    if not (number := re.match(r"%(\d+)", text[start:])):
        return bool(re.search(r"\d\s?$", text[:start])) and not IN_PROSE.match(text, start)
    if number[1] in _DIGITS.findall(source.text):
        return True
    # It may be a number that the source spells out, unless it is %1$s, %5d, or Qt's %1 again.
    is_qt = any(re.fullmatch(r"%L?\d+", each) for each in source.placeholders)
    return not is_qt and not re.match(r"%[\d.]++(?:\$|l{0,2}[a-z]\b)", text[start:])


def without_added_stop(
    text: str, source: Protected, terms: Terms, language: str, writing: Writing
) -> str:
    """Leave out the full stop if the source has none. The dot of "Nr." or of a term is no stop."""
    is_unfinished = is_in_word(source.text[-1]) or source.text[-1] in source.tokens
    if not is_unfinished or "." in source.text or text.endswith(terms):
        return text
    if not _STOP.search(text) or text[-1] not in (".", "。", *writing.stops[:1]):
        return text
    if text[-2:-1].isdecimal():  # "2." is "2nd" in many languages
        is_ordinal = writing.has_ordinal_dots and not source.text[-1].isdecimal()
        return text if is_ordinal and _ORDINAL.search(text) else text[:-1]
    return text if text[-1] == "." and ends_in_abbreviation(text, language) else text[:-1]
