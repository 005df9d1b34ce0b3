"""Numbers, codes and symbols: the parts of a text that a translation has to keep.

The patterns also work in a text without spaces, such as Chinese. `NUMBER` finds the digits of a
code too, so look for `CODE` first.
"""

import re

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
