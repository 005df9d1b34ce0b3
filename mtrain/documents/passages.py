"""The texts of a document, as translating would meet them, each with its place in the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from mtrain.documents.inline import InlineText, TaggedText
from mtrain.documents.job import Block, Job
from mtrain.documents.xml import FORBIDDEN
from mtrain.languages import LanguagePair

ATTRIBUTE = "attribute"  # the kind of a text that is no paragraph, such as a picture's title


@dataclass(eq=False, slots=True)
class Markup:
    """What a short tag such as {#1} stands for. The two tags of a pair share one."""

    spelling: str  # in the file
    shown: str  # what a reader sees of a value


class Fragment(NamedTuple):
    """Some text from one line of the file, or a short tag."""

    text: str
    line: int
    markup: Markup | None = None


class Passage(NamedTuple):
    """A paragraph, a cell, a cue or a message."""

    fragments: list[Fragment]
    key: str = ""
    block: Block = Block()
    is_inline: bool = False  # whether its format has markup, which can also cut a message in two

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.fragments)

    @property
    def line(self) -> int:
        return self.fragments[0].line


def passages_in(content: bytes, name: str, format: str, languages: LanguagePair) -> list[Passage]:
    """In order. Plurals have the forms that the target language needs."""
    found = []

    def collect(text: str, line: int, key: str) -> None:
        key = without_controls(key)
        if isinstance(text, TaggedText):
            found.append(Passage(fragments_of(text, line), key, job.block, True))
        elif key or text.strip():
            found.append(Passage(fragments_of(text, line), key, job.block._replace(kind=ATTRIBUTE)))

    job = Job(name, languages, (), {}, collect=collect)
    job.run(content, format)
    return found


def fragments_of(text: str, line: int) -> list[Fragment]:
    """Of a text that a format has asked for."""
    if isinstance(text, TaggedText):
        return list(_fragments(text))
    return [Fragment(without_controls(text), line)]


def without_controls(text: str) -> str:
    """As in the readers of XML, a control character is a space."""
    return text if text.isprintable() else FORBIDDEN.sub(" ", text)


def _fragments(text: TaggedText) -> Iterator[Fragment]:
    starts, lines = _line_starts(text)
    place, opened = text.start, dict[str, Markup]()
    for span in text.spans:
        first = bisect_right(starts, place)
        if span.codes:
            markup = opened.setdefault(span.text.replace("</", "<"), Markup("", ""))
            markup.spelling += "".join(code.raw + (code.style or "") for code in span.codes)
            markup.shown += without_controls("".join(code.shown for code in span.codes))
            yield Fragment(span.text, lines[first - 1], markup)
        elif span.text:
            end = place + len(span.text)
            cuts = pairwise([place, *starts[first : bisect_right(starts, end - 1)], end])
            for index, (start, stop) in enumerate(cuts, first - 1):
                part = without_controls(span.text[start - place : stop - place])
                yield Fragment(part, lines[index])
            place = end


def _line_starts(text: TaggedText) -> tuple[list[int], list[int]]:
    """Where each line of the file starts in the plain text, and its number."""
    starts, lines, place = list[int](), list[int](), 0
    for piece in text.pieces:
        if isinstance(piece, InlineText):
            breaks = (place + found.end() for found in re.finditer("\n", piece.text))
            for line, start in enumerate([place, *breaks], piece.line):
                if line not in lines[-1:]:
                    starts.append(start)
                    lines.append(line)
            place += len(piece.text)
    return starts, lines
