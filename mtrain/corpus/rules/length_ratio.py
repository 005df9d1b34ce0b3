"""Drops a pair in which one side is far longer than the other."""

from collections.abc import Iterator, Sequence

import regex

from mtrain.formats.rows import Row

MAX_LENGTH_RATIO = 4
LENGTH_ALLOWANCE = 30  # more characters, for short texts: "FAQ" and "Häufig gestellte Fragen"

_SYLLABLE = regex.compile(r"[\p{Ideographic}\p{Hangul}]")


def drops(rows: Sequence[Row]) -> Iterator[bool]:
    for row in rows:
        shorter, longer = sorted([weighted_length(row.source), weighted_length(row.target)])
        yield longer > MAX_LENGTH_RATIO * shorter + LENGTH_ALLOWANCE


def weighted_length(text: str) -> int:
    """A Chinese character or a Korean syllable counts as three letters."""
    return len(text) if text.isascii() else len(text) + 2 * len(_SYLLABLE.findall(text))
