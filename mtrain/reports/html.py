"""HTML pages, each one file that fetches nothing and runs nothing. They extend base.html."""

import re
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtrain.text.words import pieces


def render(template: str, **values: object) -> str:
    """Fill in a file of templates/. Every value is shown as text, whatever it holds."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("mtrain.reports"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _as_text(value: object) -> object:
    if hasattr(value, "__html__"):  # what a macro returns, which has been through here already
        return value
    return "\n".join(map(visible, str(value).split("\n")))


_UNSHOWN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029"  # control characters and line breaks
    r"\u202a-\u202e\u2066-\u2069"  # these reorder the text that follows
    r"\ud800-\udfff\ufffe\uffff]"  # illegal in XML; a file name that is not UTF-8 has surrogates
)


def visible(text: str) -> str:
    """Text as one line that is safe in a terminal and legal in XML: an escape becomes `\\x1b`."""
    return _UNSHOWN.sub(lambda found: ascii(found[0])[1:-1], text)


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
