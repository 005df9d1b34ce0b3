"""OpenDocument text: the body, tables, frames, notes, headers and footers. Comments stay."""

import re
from collections.abc import Iterator

from mtrain.documents.archive import Archive
from mtrain.documents.inline import Code, CodeKind, InlineText
from mtrain.documents.job import Job
from mtrain.documents.metadata import change_text, translate_metadata
from mtrain.documents.odt_styles import RAISED, Styles
from mtrain.documents.runs import Paragraphs, Run
from mtrain.documents.xml import Element, verbatim
from mtrain.documents.xml_file import XmlFile

_LABELS = ("title", "desc", "index-title-template")  # of a picture, and of a table of contents
_KEPT = ("annotation", "tracked-changes")  # comments and deleted text
_KINDS = {"table-cell": "td", "list-item": "li"}
_SPACES = {"": " ", "1": " ", "2": "  "}  # by the count of a <text:s>; more are a gap, like a tab
_BREAKS = {"\t": "tab", "\n": "line-break", " ": "s"}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")


def rewrite(content: bytes, job: Job) -> bytes:
    archive, paragraphs = Archive(content, job, "an OpenDocument text", ".odt"), Paragraphs(job)
    if any(archive.elements("META-INF/manifest.xml", "encryption-data")):
        raise archive.unreadable("it is encrypted")

    def translate(name: str) -> bytes:
        if name == "meta.xml":
            return translate_metadata(archive.xml(name), paragraphs.label, job.languages.target)
        return _Part(archive.xml(name), paragraphs).translate()

    others = [each for each in ("styles.xml", "meta.xml") if each in archive.parts]
    return archive.rewritten(["content.xml", *others], translate)


class _Part:
    """White space counts as in HTML: only one of several, and none at a paragraph's start."""

    def __init__(self, file: XmlFile, paragraphs: Paragraphs) -> None:
        self._file, self._paragraphs = file, paragraphs
        self._text = ""  # the prefix of the current paragraph
        self._has_read_space = self._has_written_space = True

    def translate(self) -> bytes:
        elements = self._file.edit(["p", "h", *_LABELS, *Styles.UNITS])
        styles = self._styles = Styles(next(elements), self._paragraphs.job.languages)
        for element in elements:
            if element.tag not in ("p", "h", *_LABELS):
                styles.adapt(element)
            elif any(each.tag in _KEPT for each in self._file.ancestors):
                continue
            elif element.tag in _LABELS:
                change_text(element, self._file, self._paragraphs.label)
            else:
                self._translate_paragraph(element)
        return self._file.content()

    def _translate_paragraph(self, paragraph: Element) -> None:
        self._text, self._has_read_space, self._has_written_space = paragraph.prefix, True, True
        parts = self._parts(paragraph, Run("", "", ""))
        if new := self._paragraphs.translate(parts, self._kind_of(paragraph), self._write):
            paragraph.children = [verbatim(new)]

    def _kind_of(self, paragraph: Element) -> str:
        if paragraph.tag == "h":
            return f"h{paragraph.get(f'{self._text}outline-level') or 1}"
        return _KINDS.get(self._file.ancestors[-1].tag, "p")

    def _parts(self, element: Element, around: Run) -> Iterator[Run | Code]:
        """`around` has the start tags of the spans that the element is in, as its properties."""
        for child in element.children:
            if isinstance(child, Code):
                yield child
            elif isinstance(child, InlineText):
                text = _WHITE_SPACE.sub(" ", child.text)
                if text := text.lstrip(" ") if self._has_read_space else text:
                    self._has_read_space = text.endswith(" ")
                    yield around._replace(text=text)
            elif child.tag == "span":
                look = around.look + self._styles.look_of(child.get(f"{self._text}style-name"))
                starts = self._paragraphs.wrap(around.properties, "", child.opening)
                yield from self._parts(child, Run("", starts, look, RAISED in look))
            elif child.tag in ("a", "meta") and child.closing:
                yield Code(CodeKind.OPEN, child.opening, name=child.tag)
                yield from self._parts(child, around)
                yield Code(CodeKind.CLOSE, child.closing, name=child.tag)
            elif child.tag == "ruby":  # how the source is pronounced is of no use to a translation
                yield from self._parts(child.first("ruby-base") or child, around)
            elif child.tag != "soft-page-break":
                yield self._part(child, around)

    def _part(self, element: Element, around: Run) -> Run | Code:
        is_break = element.tag in _BREAKS.values()
        self._has_read_space &= not (is_break or element.children)
        if element.tag == "s" and (spaces := _SPACES.get(element.get(f"{self._text}c"))):
            return around._replace(text=spaces)
        raw = self._in_spans(str(element), around.properties)
        if is_break:
            return Code(CodeKind.BREAK, raw)
        if element.children and not element.elements():  # a field, such as the page's number
            return Code(CodeKind.VALUE, raw, shown=element.text)
        name = element.get(f"{self._text}name") or element.get(f"{self._text}id")
        return Code(CodeKind.MARK, raw, name=name)

    def _write(self, text: str, spans: str) -> str:
        written = []
        for part in filter(None, re.split(r"([ \t\n])", text)):
            is_plain = part not in _BREAKS or (part == " " and not self._has_written_space)
            written.append(
                self._file.escape(part) if is_plain else f"<{self._text}{_BREAKS[part]}/>"
            )
            self._has_written_space = part in _BREAKS
        return self._in_spans("".join(written), spans)

    def _in_spans(self, content: str, spans: str) -> str:
        return self._paragraphs.wrap(spans, content, f"</{self._text}span>" * spans.count("<"))
