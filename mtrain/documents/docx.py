"""Word files: the body, tables, text boxes, headers, footers and notes. Comments stay."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from mtrain.documents.docx_archive import MAX_XML_BYTES, repack
from mtrain.documents.inline import Code, CodeKind, InlineText, Piece, translate_inline
from mtrain.documents.job import Block, Job
from mtrain.documents.limits import MAX_UNIT_BYTES
from mtrain.documents.xml import Element, verbatim
from mtrain.documents.xml_file import XmlFile
from mtrain.languages import Fit, fit

_OPAQUE = {"drawing", "pict", "object", "AlternateContent", "oMath", "oMathPara"}
_CONTAINERS = {
    "hyperlink",
    "ins",
    "moveTo",
    "smartTag",
    "customXml",
    "dir",
    "bdo",
    "sdt",
    "sdtContent",
}
_AS_TEXT = {"noBreakHyphen": "\u2011", "softHyphen": "", "lastRenderedPageBreak": ""}
_KINDS = dict.fromkeys(["tab", "ptab", "br", "cr"], CodeKind.BREAK)
_KINDS |= dict.fromkeys(
    ["sym", "fldSimple", "oMath", "oMathPara", "object", "ruby"], CodeKind.VALUE
)
_FIELDS_WITH_TEXT = ("HYPERLINK", "TOC")  # Word computes what any other field shows
_FIELD_MARK = re.compile(rb"""fldCharType\s*=\s*["'](begin|end)["']""")


class _Run(NamedTuple):
    """Some text, and its properties."""

    text: str
    properties: str  # as XML
    look: str  # the properties that a reader sees


def rewrite(content: bytes, job: Job) -> bytes:
    totals = _Totals()
    return repack(content, job, lambda xml, name: _Part(xml, name, job, totals).translate())


@dataclass
class _Totals:
    """Of all parts of a file."""

    paragraphs: int = 0  # they are numbered in place of lines
    copied: int = 0  # characters of properties


class _Fields:
    """Follows the fields of a part, to know where Word computes the text."""

    def __init__(self, xml: bytes) -> None:
        self._numbers, self._endless = count(), _endless_fields(xml)
        self._open: list[str] = []  # the start of each one's instruction
        self.computed = 0  # how many of these Word computes
        self._outermost = 0  # how many have begun outside any other

    def follow(self, element: Element, kind: str) -> str:
        """A name for the field that the element is a part of, if there is one."""
        was_inside = bool(self._open)
        if kind == "begin":
            self._outermost += not was_inside
            if next(self._numbers) not in self._endless:  # or it would hide all the text after it
                self._enter("")
        elif kind == "end" and self._open:
            self._leave()
        elif element.tag == "instrText" and self._open:
            self._enter(self._leave() + element.text)
        return f"field {self._outermost}" if was_inside or self._open else ""

    def _enter(self, instruction: str) -> None:
        self._open.append(instruction.lstrip()[:20])
        self.computed += not self._open[-1].startswith(_FIELDS_WITH_TEXT)

    def _leave(self) -> str:
        self.computed -= not self._open[-1].startswith(_FIELDS_WITH_TEXT)
        return self._open.pop()


def _endless_fields(xml: bytes) -> set[int]:
    """The numbers of the fields that begin and never end."""
    numbers, begun = count(), list[int]()
    for mark in _FIELD_MARK.finditer(xml):
        if mark[1] == b"begin":
            begun.append(next(numbers))
        else:
            del begun[-1:]
    return set(begun)


class _Part:
    def __init__(self, xml: bytes, name: str, job: Job, totals: _Totals) -> None:
        self._file = XmlFile(xml, replace(job, name=f"{job.name} ({name})"))
        self._job, self._totals, self._name, self._w = job, totals, name, ""
        job.block = Block(part=name)
        self._fields, self._copied_before = _Fields(xml), 0

    def translate(self) -> bytes:
        (source, target), totals = self._job.languages, self._totals
        for element in self._file.edit(["p"], _OPAQUE):
            if not self._file.ancestors:
                self._w = element.prefix
            elif element.name == f"{self._w}p":
                totals.paragraphs += 1
                if element.children:
                    self._translate_paragraph(element, totals.paragraphs)
            elif element.name == f"{self._w}lang":
                language = element.get(f"{self._w}val")
                if language and fit(language, source) is not Fit.NONE:
                    element.set(f"{self._w}val", target)
            elif element.tag == "docPr":  # a picture's alternative text
                for name in filter(element.get, ["descr", "title"]):
                    element.set(name, self._job.text(element.get(name), totals.paragraphs + 1))
        return self._file.content()

    def _translate_paragraph(self, paragraph: Element, number: int) -> None:
        self._copied_before = self._totals.copied
        parts = list(self._parts(paragraph))
        runs = [each for each in parts if isinstance(each, _Run)]
        if not runs:
            return
        lengths = Counter[str]()
        for run in runs:
            lengths[run.look] += len(run.text)
        usual = max(runs, key=lambda run: lengths[run.look])
        pieces = list(_with_styles(parts, usual, number))
        self._job.block = Block(self._kind_of(paragraph), part=self._name)
        if (translated := translate_inline(pieces, self._job.text)) == pieces:
            return
        w, properties, written = self._w, usual.properties, []
        for piece in translated:
            if isinstance(piece, Code):
                written.append(piece.raw)
                properties = properties if piece.style is None else piece.style
            elif piece.text:
                text = f'<{w}t xml:space="preserve">{self._file.escape(piece.text)}</{w}t>'
                written.append(self._run(f"<{w}r>{properties}", text, f"</{w}r>"))
        paragraph.children = [*paragraph.elements("pPr"), verbatim("".join(written))]

    def _kind_of(self, paragraph: Element) -> str:
        """Word translates the names of its styles, but a heading's always ends in its level."""
        settings = paragraph.first("pPr")
        style = settings and settings.first("pStyle")
        if level := re.search(r"(?<!\d)\d$", style.get(f"{self._w}val") if style else ""):
            return f"h{level[0]}"
        if any(each.tag == "tc" for each in self._file.ancestors):
            return "td"
        return "li" if settings and settings.first("numPr") else "p"

    def _parts(self, element: Element) -> Iterator[_Run | Code]:
        for child in element.elements():
            if child.name == f"{self._w}r":
                yield from self._parts_of_run(child)
            elif child.tag in _CONTAINERS and child.closing:
                # Its properties must stay at its very start, and a control's content at its end.
                inner = child.first("sdtContent") or child
                own = [each for each in child.elements() if each.tag.endswith("Pr")]
                opening, closing = (
                    (inner.opening, inner.closing) if inner is not child else ("", "")
                )
                opening = "".join([child.opening, *map(str, own), opening])
                yield Code(CodeKind.OPEN, opening, name=child.tag)
                yield from self._parts(inner)
                yield Code(CodeKind.CLOSE, closing + child.closing, name=child.tag)
            elif child.tag != "proofErr" and not child.tag.endswith("Pr"):
                kind = _KINDS.get(child.tag, CodeKind.MARK)
                yield Code(kind, str(child), name=child.get(f"{self._w}id"))

    def _parts_of_run(self, run: Element) -> Iterator[_Run | Code]:
        settings = run.first("rPr")
        seen = (
            [x for x in settings.elements() if x.tag not in ("lang", "noProof")] if settings else []
        )
        properties, look = str(settings or ""), "".join(map(str, seen))
        for child in (each for each in run.elements() if each is not settings):
            field = self._fields.follow(child, child.get(f"{self._w}fldCharType"))
            if ((tag := child.tag) == "t" or tag in _AS_TEXT) and not self._fields.computed:
                yield _Run(_AS_TEXT.get(tag, child.text), properties, look)
            else:
                kind = CodeKind.VALUE if tag == "t" else _KINDS.get(tag, CodeKind.MARK)
                raw = self._run(run.opening + properties, str(child), run.closing)
                name = field or child.get(f"{self._w}id")  # that of a note or a comment
                yield Code(kind, raw, shown=child.text if tag == "t" else "", name=name)

    def _run(self, start: str, content: str, end: str) -> str:
        """Each piece of a run becomes a run, with a copy of its properties."""
        self._totals.copied += len(start) + len(end)
        if self._totals.copied > MAX_XML_BYTES:
            what = "bytes of formatting in the translation"
            raise self._job.too_large(self._totals.paragraphs, MAX_XML_BYTES, what)
        if self._totals.copied - self._copied_before > MAX_UNIT_BYTES:
            what = "bytes of formatting in one paragraph"
            raise self._job.too_large(self._totals.paragraphs, MAX_UNIT_BYTES, what)
        return start + content + end


def _with_styles(parts: list[_Run | Code], usual: _Run, number: int) -> Iterator[Piece]:
    """Put a pair of codes around each stretch of text that does not look like the most of it."""
    current, waiting = usual, list[Code]()
    for part in [*parts, usual._replace(text="")]:
        if isinstance(part, Code):
            waiting.append(part)
            continue
        is_new = part.look != current.look
        if is_new and current.look != usual.look:
            yield Code(CodeKind.CLOSE, "", "vertAlign" in current.look, usual.properties)
        yield from waiting
        if is_new and part.look != usual.look:
            yield Code(CodeKind.OPEN, "", "vertAlign" in part.look, part.properties)
        yield InlineText(part.text, None, number)
        current, waiting = part, []
