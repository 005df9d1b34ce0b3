"""Drops a pair whose target is its source.

A short text is often its own translation, and stays: "OK", "Google Analytics ID", "{n} MB".
"""

from collections.abc import Iterator, Sequence

from mtrain.copying.placeholders import IN_PROSE
from mtrain.formats.rows import Row
from mtrain.text.words import has_letters, is_unspaced, words

MAX_COPY_WORDS = 2  # besides numbers and placeholders; a name may have one more
MAX_COPY_CHARACTERS = 120


def drops(rows: Sequence[Row]) -> Iterator[bool]:
    for row in rows:
        yield row.source == row.target and has_letters(row.source) and not _is_short(row.source)


def _is_short(text: str) -> bool:
    if len(text) > MAX_COPY_CHARACTERS:
        return False
    found = list(filter(has_letters, words(IN_PROSE.sub(" ", text))))
    # In a script without spaces, a word has about two characters.
    count = sum(len(word) / 2 if is_unspaced(word[0]) else 1 for word in found)
    return count <= MAX_COPY_WORDS + all(word[0].isupper() for word in found)
