"""Word files: the body, tables, text boxes, headers, footers and notes. Comments stay."""

import re
from collections.abc import Iterator

from mtrain.documents.archive import Archive
from mtrain.documents.docx_fields import Fields, shows_text
from mtrain.documents.docx_language import PROPERTIES, LanguageSetter
from mtrain.documents.inline import Code, CodeKind
from mtrain.documents.job import Job
from mtrain.documents.metadata import CORE_PROPERTIES, translate_metadata
from mtrain.documents.runs import Paragraphs, Run
from mtrain.documents.xml import Element, verbatim

_HAS_TEXT = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|styles)\d*\.xml")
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


def rewrite(content: bytes, job: Job) -> bytes:
    archive, paragraphs = Archive(content, job, "a Word file", ".docx"), Paragraphs(job)
    names = sorted(filter(_HAS_TEXT.fullmatch, archive.parts))
    if not any(each.startswith("word/document") for each in names):
        raise archive.unreadable("it has no word/document.xml")

    def translate(name: str) -> bytes:
        if name == CORE_PROPERTIES:
            return translate_metadata(archive.xml(name), paragraphs.label, job.languages.target)
        return _Part(archive, name, paragraphs).translate()

    return archive.rewritten([*names, *archive.parts.keys() & {CORE_PROPERTIES}], translate)


class _Part:
    def __init__(self, archive: Archive, name: str, paragraphs: Paragraphs) -> None:
        self._file, self._fields = archive.xml(name), Fields(archive.read(name))
        self._paragraphs, self._language = paragraphs, LanguageSetter(paragraphs.job.languages)
        self._w = ""  # the prefix of Word's elements

    def translate(self) -> bytes:
        for element in self._file.edit(["p", *PROPERTIES], _OPAQUE):
            if not self._file.ancestors:
                self._w = element.prefix
            elif element.tag == "docPr":  # a picture's alternative text
                for name in filter(element.get, ["descr", "title"]):
                    element.set(name, self._paragraphs.label(element.get(name)))
            elif element.prefix == self._w:
                if element.tag == "p":
                    self._translate_paragraph(element)
                self._language.adapt(element, self._file.ancestors[-1])
        return self._file.content()

    def _translate_paragraph(self, paragraph: Element) -> None:
        parts, kind = self._parts(paragraph), self._kind_of(paragraph)
        if new := self._paragraphs.translate(parts, kind, self._write, bool(self._language.mark)):
            paragraph.children = [*paragraph.elements("pPr"), verbatim(new)]

    def _kind_of(self, paragraph: Element) -> str:
        """Word translates the names of its styles, but a heading's always ends in its level."""
        settings = paragraph.first("pPr")
        style = settings and settings.first("pStyle")
        if level := re.search(r"(?<!\d)\d$", style.get(f"{self._w}val") if style else ""):
            return f"h{level[0]}"
        if any(each.tag == "tc" for each in self._file.ancestors):
            return "td"
        return "li" if settings and settings.first("numPr") else "p"

    def _parts(self, element: Element) -> Iterator[Run | Code]:
        for child in element.elements():
            is_text_field = child.tag == "fldSimple" and shows_text(child.get(f"{self._w}instr"))
            if child.name == f"{self._w}r":
                yield from self._parts_of_run(child)
            elif (child.tag in _CONTAINERS or is_text_field) and child.closing:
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

    def _parts_of_run(self, run: Element) -> Iterator[Run | Code]:
        self._language.mark_run(run)
        settings = run.first("rPr")
        seen = (
            [x for x in settings.elements() if x.tag not in ("lang", "noProof")] if settings else []
        )
        properties, look = str(settings or ""), "".join(map(str, seen))
        is_raised = "vertAlign" in look
        for child in (each for each in run.elements() if each is not settings):
            field = self._fields.follow(child, child.get(f"{self._w}fldCharType"))
            name = field or child.get(f"{self._w}id")  # that of a note or a comment
            if ((tag := child.tag) == "t" or tag in _AS_TEXT) and not self._fields.computed:
                yield Run(_AS_TEXT.get(tag, child.text), properties, look, is_raised)
            elif tag == "t":
                raw = self._write(child.text, properties)
                yield Code(CodeKind.VALUE, raw, shown=child.text, name=name)
            else:
                raw = self._paragraphs.wrap(run.opening + properties, str(child), run.closing)
                yield Code(_KINDS.get(tag, CodeKind.MARK), raw, name=name)

    def _write(self, text: str, properties: str) -> str:
        w, written = self._w, []
        for part, own in self._language.stretches(text, properties, w):
            content = f'<{w}t xml:space="preserve">{self._file.escape(part)}</{w}t>'
            written.append(self._paragraphs.wrap(f"<{w}r>{own}", content, f"</{w}r>"))
        return "".join(written)
