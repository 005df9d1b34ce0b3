"""Finding the paragraphs of plain text, whose lines may be wrapped at a fixed width."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

import regex

LINES_INSPECTED = 200
WRAPPED_BYTES = range(40, 250)  # a shorter line is a heading or ends its paragraph
FEWEST_LINES = 5  # that can show a width
LONGEST_WORD = 20

_ENDS_A_SENTENCE = regex.compile(r"\p{Sentence_Terminal}\p{P}*$", regex.REVERSE)


def paragraphs(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Each line alone or, if the text is wrapped, each paragraph's lines; with the first number."""
    first = [line.strip() for line in islice(lines, LINES_INSPECTED)]
    is_wrapped, paragraph, start = _is_wrapped(first), list[str](), 1
    for number, line in enumerate(map(str.strip, chain(first, lines, [""])), 1):
        paragraph.append(line)
        if not (is_wrapped and _is_full(line) and len(paragraph) < LINES_INSPECTED):
            yield start, paragraph
            paragraph, start = [], number + 1


def ends_a_sentence(text: str) -> bool:
    return bool(_ENDS_A_SENTENCE.match(text))


def _is_wrapped(lines: list[str]) -> bool:
    """Whether full lines mostly end inside a sentence, and that is not so for all lines."""
    followed = list(pairwise([*lines, ""]))
    inside = [(line, following) for line, following in followed if following and _is_full(line)]
    last = [ends_a_sentence(line) for line, following in followed if line and not following]
    if 2 * sum(ends_a_sentence(line) for line, _ in inside) > len(inside):
        return False
    return 2 * sum(last) > len(last) > 1 or _have_one_width(inside)


def _have_one_width(followed: list[tuple[str, str]]) -> bool:
    """Whether the next word would seldom have fitted into the line."""
    width = max((len(line) for line, _ in followed), default=0)
    words = (following.split()[0][:LONGEST_WORD] for _, following in followed)
    full = sum(
        len(f"{line} {word}") > width for (line, _), word in zip(followed, words, strict=True)
    )
    return full >= max(FEWEST_LINES, 0.75 * len(followed))


def _is_full(line: str) -> bool:
    return len(line.encode()) in WRAPPED_BYTES
