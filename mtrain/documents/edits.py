"""Changing some parts of a text, and keeping all that stands between them."""

from collections.abc import Iterable

Edit = tuple[int, int, str]  # a start, an end, and what replaces the text between them


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits are in order, and do not overlap."""
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])
