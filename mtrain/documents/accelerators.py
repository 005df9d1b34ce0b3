"""Accelerators: the marks in "&Open" and "E_xit", which choose the key for a menu's item.

An underscore also joins the words of an identifier. An accelerator seldom cuts a word into two
words, and seldom stands in a file that has no plain one such as "_Open".
"""

import re
from typing import NamedTuple

from mtrain.copying.placeholders import MARK
from mtrain.text.words import has_letters, is_unspaced, script_of

_PLAIN_UNDERSCORE = re.compile(rb"""["'>= ]_[A-Z][a-z]""")
_WORD = re.compile(r"[\w&]+(?:\(\))?")
_MARKED = re.compile(r"([^\W_]*)([&_])([^\W_]+)")
_ADDED = re.compile(r"\s?[(（][&_]\w[)）]")
_JOINED = re.compile(r"\b[^\W_]++_\w+")

# How identifiers often start and end, and the syllables that make a word of such an end
_FIRST_WORD = re.compile(
    "[ijkmnxyzXYZ]|Api|App|Db|Get|Has|Ip|Is|Key|Log|Max|Min|My|New|Num|Old|Row"
)
_LAST_WORD = re.compile(
    "(?:addr|arg|axis|by|class|code|col|config|count|data|date|dir|field|file|flag|folder|format"
    "|from|func|group|height|id|idx|index|info|item|job|key|label|len|length|level|limit|line|list"
    "|max|min|mode|msg|name|num|number|offset|param|path|port|pos|ptr|range|rate|row|scale|score"
    "|size|state|status|step|string|text|time|title|token|type|url|user|value|version|width)s?"
)
_PREFIXES = ("De", "Ex", "Im", "In", "Pre", "Pro", "Re", "Un", "Up")


class Accelerators(NamedTuple):
    """What a file says of its accelerators."""

    signs: str = "&_"  # that can mark one
    has_underscores: bool = False  # whether some surely do

    @classmethod
    def of(cls, content: bytes) -> "Accelerators":
        return cls(has_underscores=bool(_PLAIN_UNDERSCORE.search(content)))

    def places(self, text: str, markup: re.Pattern[str]) -> list[int]:
        """Where the marks are in "&File" and "Pre_ferences", but not in AT&T or x_offset."""
        if not any(sign in text for sign in self.signs):
            return []
        words = _WORD.finditer(_blanked(text, markup))
        marked = ((word.start(), _MARKED.fullmatch(word[0])) for word in words)
        return [start + x.start(2) for start, x in marked if x and self._is_mark(*x.groups())]

    def _is_mark(self, before: str, sign: str, after: str) -> bool:
        if sign not in self.signs or (before and not after[0].islower()):
            return False
        if sign == "&":
            return True
        if not before:
            return after != "id"  # a database's key
        if _FIRST_WORD.fullmatch(before) or not (after.islower() and (before + after).isalpha()):
            return False
        if _LAST_WORD.fullmatch(after):
            return before in _PREFIXES
        if self.has_underscores:
            return before.istitle() or len(before) == 1
        return before.istitle() and (len(before) <= 3 or len(after) <= 2)


def without_invented(text: str, markup: re.Pattern[str], source: str) -> str:
    """A model may have learned to write accelerators."""
    if _ADDED.search(source):
        return text
    text = _ADDED.sub("", text)
    signs = "".join(sign for sign in "&_" if sign not in source)
    invented = set(Accelerators(signs, has_underscores=True).places(text, markup))
    return "".join(each for place, each in enumerate(text) if place not in invented)


def with_accelerator(text: str, mark: str, key: str, markup: re.Pattern[str]) -> str:
    """Before the same letter, or else the first. Chinese and Japanese add it, as in "打开(&O)"."""
    free = _blanked(_blanked(text, markup), _JOINED)
    letters = [place for place, each in enumerate(free) if has_letters(each)]
    if not letters or any(is_unspaced(free[x]) or script_of(free[x]) == "HANGUL" for x in letters):
        return f"{text}({mark}{key.upper()})"
    same = [place for place, each in enumerate(free) if each.lower() == key.lower()]
    place = min(same or letters, key=lambda x: free[x - 1 : x].isalpha())  # best, a word's start
    return text[:place] + mark + text[place:]


def _blanked(text: str, pattern: re.Pattern[str]) -> str:
    return pattern.sub(lambda found: MARK * len(found[0]), text)
