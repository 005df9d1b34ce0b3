"""Numbers, codes and symbols: the parts of a text that a translation has to keep.

The patterns also work in a text without spaces, such as Chinese. `NUMBER` finds the digits of a
code too, so look for `CODE` first.
"""

import re
import unicodedata

import regex

from mtrain.text.word_set import caseless
from mtrain.text.words import SPACED_WORD, is_boundary, script_of
from mtrain.text.writing import with_digits

# 7, 1,250.5, 1 000 and ٢٠٢٤. An ending is not a part of the number: 1st, 1990s, 5km, 10er.
NUMBER = re.compile(
    r"\d{1,3}(?:[ \xa0\u2009\u202f'’]\d{3}(?!\d))++(?:[.,]\d+)?|\d++(?:[.,٫٬]\d++)*+"
)
JOINED_NUMBERS = rf"(?:{NUMBER.pattern})(?:[-/:](?:{NUMBER.pattern}))*"  # also 2024-05-01 and 17:45

# Only Latin letters, because other scripts join small words to a number, as in 제1 and ב2019.
_LATIN = r"A-Za-z0-9À-ÖØ-öø-ɏ"
_HOW_A_CODE_STARTS = [
    r"[A-Za-z]++[0-9]",  # X200, mp3
    r"[A-Z]{1,4}-[0-9]",  # F-16
    r"[A-Z]*+[a-z]++[A-Z]",  # GitHub, iPhone
    r"[0-9]++[A-WYZ][A-Z]*+[0-9]",  # 4K60, but not the size 1920X1080
    r"[0-9]++[A-Za-z]++[0-9]++[A-Za-z]++[0-9]++[A-Za-z]",  # 3f9a2c, but not the time 10h30
]
CODE = re.compile(
    rf"(?<![{_LATIN}])(?:{'|'.join(_HOW_A_CODE_STARTS)})"
    rf"(?:[{_LATIN}]|(?<=[0-9])\.(?=[0-9])|(?<=[A-Z0-9])-(?=[A-Z]*+[0-9]))*+"  # v1.2, RX7-B2
)

LONGEST_VALUE = 100  # characters; a float can't hold the value of every longer number

SHORTEST_WITH_ENDING = 4  # letters; a shorter name starts many words by chance
LONGEST_CHANGE = 2  # letters at the end of a name, which the grammar may change

_SEPARATOR = re.compile(r"\D")
_IN_GROUPS = re.compile(r"(?!0)\d{1,3}(\D)(?:\d{2,3}\1)*\d{3}")  # 1,250 and India's 1,25,000


def number_parts(number: str) -> list[str]:
    """The digits between the separators: ["24", "12", "2025"] for 24.12.2025."""
    return _SEPARATOR.split(number)


def number_value(number: str) -> float:
    """The value of a match of `NUMBER`, in any local format: 1250.5 for 1,250.5 and 1.250,5."""
    number = number[:LONGEST_VALUE]
    *before, last = number_parts(number)
    if not before or _IN_GROUPS.fullmatch(number):
        return float("".join([*before, last]))
    return float(f"{''.join(before)}.{last}")


def find_copies(literal: str, text: str) -> list[int]:
    """Where a translation has the literal: in any digits, and with a prefix or an ending too.

    "Zoran" is found in "uZoran", "Zorana" and "Zoran은", but 25 is not found in 250.
    """
    if not (literal.isascii() and text.isascii()) and any(map(str.isdecimal, literal)):
        literal, text = with_digits(literal), with_digits(text)
    takes_endings = len(literal) >= SHORTEST_WITH_ENDING and literal[-1].isalpha()
    found, start = [], -1
    while (start := text.find(literal, start + 1)) >= 0:
        end = start + len(literal)
        if _is_joint(text, start) and (takes_endings or _is_joint(text, end)):
            found.append(start)
    return found


def _is_joint(text: str, index: int) -> bool:
    """Whether a word ends here, or the kind of its characters changes."""
    if is_boundary(text, index):
        return True
    before, after = text[index - 1], text[index]
    if unicodedata.category(after)[0] == "M" or (before.isdecimal() and after.isdecimal()):
        return False
    is_other_kind = script_of(before) != script_of(after) and not before.isupper()
    return is_other_kind or (before.islower() and after.isupper())


def has_name(name: str, translation: str) -> bool:
    """Whether each of its words is there, perhaps with another ending or other accents."""
    others = [each for each in SPACED_WORD.findall(translation) if not each.islower()]
    return all(
        word in translation or any(_is_form_of(word, other) for other in others)
        for word in SPACED_WORD.findall(name)
    )


def _is_form_of(word: str, other: str) -> bool:
    one, two = (
        regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", caseless(x))) for x in (word, other)
    )
    stem = max(SHORTEST_WITH_ENDING, max(len(one), len(two)) - LONGEST_CHANGE)
    return one[:stem] == two[:stem]
