"""Removing what a model has written twice in a row, as in "hier hier" and "Datendatendaten"."""

from collections import Counter
from collections.abc import Collection, Sequence

import regex

DOUBLING_LANGUAGE = 0.02  # if this share of a corpus has a double, its grammar doubles words

_LETTER = r"[\p{L}\p{M}]"
_DOUBLE = regex.compile(  # of words, or of a part of a word
    rf"(?<![\w=/-])({_LETTER}[^\d\ufdd0-\ufdef]{{0,60}}?)(?:[ -]\1\b)+|({_LETTER}{{4,20}}?)\2+",
    regex.IGNORECASE,
)
_SHORT_LOOP = regex.compile(rf"({_LETTER}{{1,3}}?)\1{{2,}}", regex.IGNORECASE)


def usual_doubles(targets: Sequence[str]) -> tuple[str, ...] | None:
    """What a corpus writes twice, such as "die" in German. None if it may double any word."""
    counts = Counter(_once(found).lower() for text in targets for found in _DOUBLE.finditer(text))
    if counts.total() > DOUBLING_LANGUAGE * len(targets):
        return None
    return tuple(sorted(counts))


def has_double(text: str) -> bool:
    return bool(_DOUBLE.search(text))


def without_doubles(text: str, usual: Collection[str]) -> str:
    def replace(found: regex.Match[str]) -> str:
        once = _once(found)
        return found[0] if once.lower() in usual and len(found[0]) <= 2 * len(once) + 1 else once

    return _DOUBLE.sub(replace, text)


def without_short_loops(text: str) -> str:
    """Make "Yes" of "Yeseses". This can harm a correct word, so use it only on a faulty text."""
    return _SHORT_LOOP.sub(r"\1", text)


def _once(found: regex.Match[str]) -> str:
    return found[1] or found[2]
