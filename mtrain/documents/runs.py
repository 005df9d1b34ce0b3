"""Paragraphs of formatted text, as office programs store them: in runs, each with its properties.

Programs cut a paragraph into runs for many reasons that a reader does not see, such as the order
of typing. So only a change of the look becomes markup:

    Run("A re"), Run("d "), Run("bike", bold)    ->    "A red <g1>bike</g1>"
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, translate_inline
from mtrain.documents.job import Block, Job
from mtrain.documents.limits import MAX_UNIT_BYTES, MAX_XML_BYTES
from mtrain.languages import scripts_of

Write = Callable[[str, str], str]  # a text and its properties, as XML


class ScriptGroup(IntEnum):
    """Office programs keep a language, a size and a weight for each of these."""

    WESTERN = 0
    ASIAN = 1
    COMPLEX = 2  # such as Arabic, Devanagari and Thai

    @classmethod
    def of(cls, language: str) -> "ScriptGroup":
        if (scripts := scripts_of(language)) <= {"Armn", "Cyrl", "Geor", "Grek", "Latn"}:
            return cls.WESTERN
        return cls.ASIAN if scripts & {"Hang", "Hani", "Yiii"} else cls.COMPLEX


class Run(NamedTuple):
    text: str
    properties: str  # as XML
    look: str  # the properties that a reader sees
    is_raised: bool = False  # or lowered, so that it may be a part of a word


class Paragraphs:
    """Translates the paragraphs of one file. They are numbered in place of lines."""

    def __init__(self, job: Job) -> None:
        self.job, self.number = job, 0
        self._copied = self._copied_before = 0  # characters of properties

    def translate(
        self, parts: Iterable[Run | Code], kind: str, write: Write, always: bool = False
    ) -> str | None:
        """The next paragraph's new content, if its text has changed or it is `always` wanted."""
        self.number, self._copied_before = self.number + 1, self._copied
        parts = list(parts)
        runs = [each for each in parts if isinstance(each, Run)]
        if not (runs or always):
            return None
        lengths = Counter[str]()
        for run in runs:
            lengths[run.look] += len(run.text)
        usual = max(runs, key=lambda run: lengths[run.look], default=Run("", "", ""))
        pieces = list(_with_styles(parts, usual, self.number))
        self.job.block = Block(kind)
        if (translated := translate_inline(pieces, self.job.text)) == pieces and not always:
            return None
        properties, written = usual.properties, []
        for piece in translated:
            if isinstance(piece, Code):
                written.append(piece.raw)
                properties = properties if piece.style is None else piece.style
            elif piece.text:
                written.append(write(piece.text, properties))
        return "".join(written)

    def label(self, text: str) -> str:
        """Translate a plain text that stands before the next paragraph, such as a picture's."""
        return self.job.text(text, self.number + 1)

    def wrap(self, start: str, content: str, end: str) -> str:
        """Each piece of a run becomes a run, with a copy of its properties. Refuses too many."""
        self._copied += len(start) + len(end)
        if self._copied > MAX_XML_BYTES:
            what = "bytes of formatting in the translation"
            raise self.job.too_large(self.number, MAX_XML_BYTES, what)
        if self._copied - self._copied_before > MAX_UNIT_BYTES:
            what = "bytes of formatting in one paragraph"
            raise self.job.too_large(self.number, MAX_UNIT_BYTES, what)
        return start + content + end


def _with_styles(parts: list[Run | Code], usual: Run, number: int) -> Iterator[Piece]:
    """Put a pair of codes around each stretch of text that does not look like the most of it."""
    current, waiting = usual, list[Code]()
    for part in [*parts, usual._replace(text="")]:
        if isinstance(part, Code):
            waiting.append(part)
            continue
        is_new = part.look != current.look
        if is_new and current.look != usual.look:
            yield Code(CodeKind.CLOSE, "", current.is_raised, usual.properties)
        yield from waiting
        if is_new and part.look != usual.look:
            yield Code(CodeKind.OPEN, "", part.is_raised, part.properties)
        yield InlineText(part.text, None, number)
        current, waiting = part, []
