"""Word files: the body, tables, text boxes, headers, footers and notes. Comments stay."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from mtrain.documents.inline import Code, Kind, Piece, Text, translate_inline
from mtrain.documents.job import Job
from mtrain.documents.xml import Element, XmlFile, verbatim
from mtrain.errors import InputError
from mtrain.languages import Fit, fit

MAX_PARTS = 10_000
MAX_XML_BYTES = 64_000_000  # of the parts with text, unpacked
MAX_UNPACKED_BYTES = 500_000_000  # of all parts, with pictures

_HAS_TEXT = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|styles)\d*\.xml")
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
_KINDS = dict.fromkeys(["tab", "ptab", "br", "cr"], Kind.BREAK)
_KINDS |= dict.fromkeys(["sym", "fldSimple", "oMath", "oMathPara", "object", "ruby"], Kind.VALUE)
_FIELDS_WITH_TEXT = ("HYPERLINK", "TOC")  # Word computes what any other field shows


class _Run(NamedTuple):
    """Some text, and its properties."""

    text: str
    properties: str  # as XML
    look: str  # the properties that a reader sees


def rewrite(content: bytes, job: Job) -> bytes:
    output, paragraphs = BytesIO(), 0
    with zipfile.ZipFile(output, "w") as new:
        for part, data in _unpacked(content, job):
            job.checkpoint()
            if _HAS_TEXT.fullmatch(part.filename):
                file = XmlFile(data, replace(job, name=f"{job.name} ({part.filename})"))
                paragraphs = _Part(file, job).translate(paragraphs)
                data = file.content()
            new.writestr(part, data)
    return output.getvalue()


def _unpacked(content: bytes, job: Job) -> Iterator[tuple[zipfile.ZipInfo, bytes]]:
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            _check_parts(archive.infolist(), job)
            for part in archive.infolist():
                with archive.open(part) as stream:
                    data = stream.read(part.file_size + 1)  # its header could lie
                yield part, data
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{job.name} is not a Word file that can be read ({error}). Save it as .docx, "
            "without a password."
        ) from None


def _check_parts(parts: list[zipfile.ZipInfo], job: Job) -> None:
    texts = [each for each in parts if _HAS_TEXT.fullmatch(each.filename)]
    if not any(each.filename.startswith("word/document") for each in texts):
        raise zipfile.BadZipFile("it has no word/document.xml")
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in parts):
        raise zipfile.BadZipFile("Word does not compress in this way")
    for what, size, limit in [
        ("parts", len(parts), MAX_PARTS),
        ("bytes of XML", sum(each.file_size for each in texts), MAX_XML_BYTES),
        ("bytes when it is unpacked", sum(each.file_size for each in parts), MAX_UNPACKED_BYTES),
    ]:
        if size > limit:
            raise InputError(f"{job.name} has {size:,} {what}; the limit is {limit:,}. Split it.")


class _Part:
    def __init__(self, file: XmlFile, job: Job) -> None:
        self._file, self._job, self._w = file, job, file.root.prefix
        self._fields: list[str] = []  # the instructions of those that are open

    def translate(self, number: int) -> int:
        """Paragraphs are numbered in place of lines. Return the last number."""
        source, target = self._job.languages
        for element in self._file.root.descendants():
            self._job.checkpoint()
            if element.name == f"{self._w}p":
                self._translate_paragraph(element, number := number + 1)
            elif element.name == f"{self._w}lang":
                language = element.get(f"{self._w}val")
                if language and fit(language, source) is not Fit.NONE:
                    element.set(f"{self._w}val", target.replace("_", "-"))
            elif element.tag == "docPr":  # a picture's alternative text
                for name in filter(element.get, ["descr", "title"]):
                    element.set(name, self._job.text(element.get(name), number + 1))
        return number

    def _translate_paragraph(self, paragraph: Element, number: int) -> None:
        parts = list(self._parts(paragraph))
        runs = [each for each in parts if isinstance(each, _Run)]
        if not runs:
            return
        lengths = Counter[str]()
        for run in runs:
            lengths[run.look] += len(run.text)
        usual = max(runs, key=lambda run: lengths[run.look])
        pieces = list(_with_styles(parts, usual, number))
        if (translated := translate_inline(pieces, self._job.text)) == pieces:
            return
        w, properties, written = self._w, usual.properties, []
        for piece in translated:
            if isinstance(piece, Code):
                written.append(piece.raw)
                properties = properties if piece.style is None else piece.style
            elif piece.text:
                text = f'<{w}t xml:space="preserve">{self._file.escape(piece.text)}</{w}t>'
                written.append(f"<{w}r>{properties}{text}</{w}r>")
        paragraph.children = [*paragraph.elements("pPr"), verbatim("".join(written))]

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
                yield Code(Kind.OPEN, "".join([child.opening, *map(str, own), opening]))
                yield from self._parts(inner)
                yield Code(Kind.CLOSE, closing + child.closing)
            elif child.tag != "proofErr" and not child.tag.endswith("Pr"):
                yield Code(_KINDS.get(child.tag, Kind.MARK), str(child))

    def _parts_of_run(self, run: Element) -> Iterator[_Run | Code]:
        settings = run.first("rPr")
        seen = (
            [x for x in settings.elements() if x.tag not in ("lang", "noProof")] if settings else []
        )
        properties, look = str(settings or ""), "".join(map(str, seen))
        for child in (each for each in run.elements() if each is not settings):
            self._follow_fields(child)
            is_computed = not all(x.lstrip().startswith(_FIELDS_WITH_TEXT) for x in self._fields)
            if (child.tag == "t" or child.tag in _AS_TEXT) and not is_computed:
                yield _Run(_AS_TEXT.get(child.tag, child.text), properties, look)
            else:
                kind = Kind.VALUE if child.tag == "t" else _KINDS.get(child.tag, Kind.MARK)
                yield Code(kind, f"{run.opening}{properties}{child}{run.closing}")

    def _follow_fields(self, element: Element) -> None:
        if (kind := element.get(f"{self._w}fldCharType")) == "begin":
            self._fields.append("")
        elif kind == "end":
            del self._fields[-1:]
        elif element.tag == "instrText" and self._fields:
            self._fields[-1] += element.text


def _with_styles(parts: list[_Run | Code], usual: _Run, number: int) -> Iterator[Piece]:
    """Put a pair of codes around each stretch of text that does not look like the most of it."""
    current, waiting = usual, list[Code]()
    for part in [*parts, usual._replace(text="")]:
        if isinstance(part, Code):
            waiting.append(part)
            continue
        is_new = part.look != current.look
        if is_new and current.look != usual.look:
            yield Code(Kind.CLOSE, "", "vertAlign" in current.look, usual.properties)
        yield from waiting
        if is_new and part.look != usual.look:
            yield Code(Kind.OPEN, "", "vertAlign" in part.look, part.properties)
        yield Text(part.text, None, number)
        current, waiting = part, []
