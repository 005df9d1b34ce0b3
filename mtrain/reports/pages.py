"""Making HTML pages that have no scripts and fetch nothing, and marking differences in text."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from mtrain.reports.terminal import visible
from mtrain.text.words import find_whole, pieces

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_ROWS = 20_000  # a browser shows a longer table very slowly
SHOWN_CHARACTERS = 1500  # of one segment; the time to compare grows with the length squared
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'"
)


class MarkedSpan(NamedTuple):
    text: str
    differs: bool


def render(template: str, **values: object) -> str:
    """Fill in a file from templates/. Every value is shown as text, even if it looks like HTML."""
    return _environment().get_template(template).render(values, policy=POLICY)


@cache  # it keeps the compiled templates, and training writes its page many times
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # late: most commands need none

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
    if hasattr(value, "__html__"):  # the output of a macro, which is escaped already
        return value
    return "\n".join(map(visible, str(value).split("\n")))


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]} […]"


def mark_differences(one: str, other: str) -> tuple[list[MarkedSpan], list[MarkedSpan]]:
    """Split two texts into spans that they share and spans that differ. Spaces are ignored."""
    left, right = pieces(shortened(one)), pieces(shortened(other))
    matcher = SequenceMatcher(None, [x.strip() for x in left], [x.strip() for x in right])
    left_spans, right_spans = [], []
    for change, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        left_spans += _spans(left[left_start:left_end], differs=change != "equal")
        right_spans += _spans(right[right_start:right_end], differs=change != "equal")
    return left_spans, right_spans


def mark_words(text: str, words: Iterable[str]) -> list[MarkedSpan]:
    """Each of the words is marked wherever it stands whole."""
    text = shortened(text)
    marked = {n for x in words for at in find_whole(x, text) for n in range(at, at + len(x))}
    runs = groupby(enumerate(text), lambda each: each[0] in marked)
    return [MarkedSpan("".join(x for _, x in run), is_marked) for is_marked, run in runs]


def _spans(parts: list[str], differs: bool) -> list[MarkedSpan]:
    """The space after the last word is never marked as different."""
    text = "".join(parts)
    marked = text.rstrip() if differs else ""
    return [
        span
        for span in (MarkedSpan(marked, True), MarkedSpan(text[len(marked) :], False))
        if span.text
    ]
