"""What every check is given: a source and its translation, with their placeholders taken out."""

import html
import re
from collections.abc import Sequence

from mtrain.checks.number_words import locale_of
from mtrain.copying.placeholders import IN_PROSE, MARK, replace_placeholders
from mtrain.text.profile import Profile

SHOWN = 30  # characters of a text, where a problem has no exact place

_PERCENTAGE = re.compile(r"(?<!\d)(\d++)(?:[.,]\d++)?\s?[%％]")
_SIGN_FIRST = re.compile(r"%\d+")


class CheckedPair:
    """In `source` and `translation`, a mark stands for each placeholder."""

    def __init__(
        self,
        source: str,
        translation: str,
        languages: tuple[str | None, str],
        markup: re.Pattern[str] = IN_PROSE,
        terms: Sequence[Sequence[str]] = (),
        profile: Profile | None = None,
    ) -> None:
        self.profile = profile or Profile.of(languages)
        self.languages = self.source_lang, self.target_lang = languages
        self.terms = terms  # the allowed target forms of each glossary match
        self.as_written = translation  # with its placeholders
        self.source, self.source_placeholders = _mask(source, translation, markup, languages[0])
        self.translation, self.placeholders = _mask(translation, source, markup, languages[1])


def _mask(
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
