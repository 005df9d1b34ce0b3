"""Marking where two translations differ: by word, and in Chinese or Japanese by character."""

from difflib import SequenceMatcher
from typing import NamedTuple

from mtrain.metrics.words import pieces

SHOWN_CHARACTERS = 1500  # of one segment; matching takes time with the square of the length


class Span(NamedTuple):
    text: str
    differs: bool


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]} […]"


def mark_differences(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """Each text as spans, which the other text either shares or not. Blanks make no difference."""
    left, right = pieces(shortened(one)), pieces(shortened(other))
    matcher = SequenceMatcher(None, [x.strip() for x in left], [x.strip() for x in right])
    left_spans, right_spans = [], []
    for change, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        left_spans += _spans(left[left_start:left_end], differs=change != "equal")
        right_spans += _spans(right[right_start:right_end], differs=change != "equal")
    return left_spans, right_spans


def _spans(parts: list[str], differs: bool) -> list[Span]:
    """A mark ends with its last word, not with the blank after it."""
    text = "".join(parts)
    marked = text.rstrip() if differs else ""
    return [span for span in (Span(marked, True), Span(text[len(marked) :], False)) if span.text]
