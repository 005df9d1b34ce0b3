"""Text as an array of code points, so that many lines are searched or counted at once."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

Codes = NDArray[np.uint32]

_TEXTS_AT_ONCE = 5000
_LAST_LOOKED_UP = 0x1FFFF  # the later planes hold Chinese characters, and little else


def codes_of(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def text_of(codes: Codes) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le")


def as_lines(texts: Sequence[str]) -> str:
    """One line for each text. A row has no line break, but a teacher's or a caller's text may."""
    joined = "\n".join(texts)
    if joined.count("\n") < len(texts):
        return joined
    return "\n".join(text.replace("\n", " ") for text in texts)


def count_characters(texts: Sequence[str]) -> Counter[str]:
    counts = Counter[str]()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        counts.update(count_codes(codes_of("".join(texts[start : start + _TEXTS_AT_ONCE]))))
    return counts


def count_codes(codes: Codes) -> dict[str, int]:
    counts = np.bincount(codes)
    found = np.flatnonzero(counts)
    return dict(zip(map(chr, found.tolist()), counts[found].tolist(), strict=True))


def is_in_class(codes: Codes, character_class: str) -> NDArray[np.bool_]:
    r"""For each code point, whether it matches a class such as `\p{L}`."""
    return _table(character_class).take(codes)


@cache
def _table(character_class: str) -> NDArray[np.bool_]:
    every = np.arange(_LAST_LOOKED_UP + 1, dtype="<u4").tobytes()
    table = np.zeros(sys.maxunicode + 1, np.bool_)
    for run in regex.finditer(f"{character_class}+", every.decode("utf-32-le", "surrogatepass")):
        table[run.start() : run.end()] = True
    return table
