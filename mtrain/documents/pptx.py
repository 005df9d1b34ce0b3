"""PowerPoint files: each slide with its tables, charts' titles, SmartArt and notes, in order."""

import posixpath
import re
from collections.abc import Iterator

from mtrain.documents.archive import Archive, linked_part
from mtrain.documents.inline import Code, CodeKind
from mtrain.documents.job import Job
from mtrain.documents.metadata import CORE_PROPERTIES, translate_metadata
from mtrain.documents.runs import Paragraphs, Run
from mtrain.documents.xml import Element, verbatim
from mtrain.documents.xml_file import XmlFile
from mtrain.languages import is_right_to_left

_PRESENTATION = "ppt/presentation.xml"
_ON_A_SLIDE = ("chart", "diagramData", "diagramDrawing", "notesSlide")  # the kinds of links
_TEMPLATE = re.compile(r"ppt/(?:slideLayout|slideMaster|notesMaster|handoutMaster)s/[^/]+\.xml")
_HAS_DIRECTION = re.compile(r"pPr|lvl\dpPr|tblPr")
_UNSEEN = {"altLang", "bmk", "dirty", "err", "lang", "noProof", "smtClean", "smtId"}
_MIRRORED = {"l": "r", "r": "l"}


def rewrite(content: bytes, job: Job) -> bytes:
    archive, paragraphs = Archive(content, job, "a PowerPoint file", ".pptx"), Paragraphs(job)
    names = [*_slides(archive), *sorted(filter(_TEMPLATE.fullmatch, archive.parts))]
    names += [_PRESENTATION, *archive.parts.keys() & {CORE_PROPERTIES}]

    def translate(name: str) -> bytes:
        if name == CORE_PROPERTIES:
            return translate_metadata(archive.xml(name), paragraphs.label, job.languages.target)
        return _Part(archive.xml(name), bool(_TEMPLATE.fullmatch(name)), paragraphs).translate()

    return archive.rewritten(dict.fromkeys(names), translate)


def _slides(archive: Archive) -> Iterator[str]:
    """Each slide's part, and then those that it shows. Their names don't tell the order."""
    parts = dict(_links(archive, _PRESENTATION, "slide"))
    listed = (each.attributes.items() for each in archive.elements(_PRESENTATION, "sldId"))
    links = (link for each in listed for name, link in each if name.endswith(":id"))
    for slide in dict.fromkeys(parts.get(link, f"slide {link}") for link in links):
        yield slide
        yield from sorted(part for _, part in _links(archive, slide, *_ON_A_SLIDE))


def _links(archive: Archive, name: str, *kinds: str) -> Iterator[tuple[str, str]]:
    """The id and the part of each of its links to these kinds of parts."""
    folder, file = posixpath.split(name)
    for link in archive.elements(f"{folder}/_rels/{file}.rels", "Relationship"):
        if posixpath.basename(link.get("Type")) in kinds and link.get("TargetMode") != "External":
            yield link.get("Id"), linked_part(name, link.get("Target"))


class _Part:
    def __init__(self, file: XmlFile, is_template: bool, paragraphs: Paragraphs) -> None:
        self._file, self._is_template, self._paragraphs = file, is_template, paragraphs
        was_from_right, self._is_from_right = map(is_right_to_left, paragraphs.job.languages)
        self._turns = was_from_right != self._is_from_right
        self._target = paragraphs.job.languages.target
        self._placeholder = ""  # the kind that the current shape is, if it is one
        self._a = ""  # the prefix of the current paragraph

    def translate(self) -> bytes:
        for element in self._file.edit(["p"]):
            if element.tag == "p":
                self._translate_paragraph(element)
            elif element.tag == "cNvPr":  # the start of a shape, with its alternative text
                self._placeholder = ""
                for name in filter(element.get, ["descr", "title"]):
                    element.set(name, self._paragraphs.label(element.get(name)))
            elif element.tag == "ph":
                self._placeholder = element.get("type") or "obj"
            elif self._turns and _HAS_DIRECTION.fullmatch(element.tag):
                self._turn(element)
            elif element.tag in ("rPr", "defRPr", "endParaRPr") and element.get("lang"):
                element.set("lang", self._target)
        return self._file.content()

    def _turn(self, properties: Element) -> None:
        """Unlike in Word, an alignment to the left stays there when the direction changes."""
        wanted = ("1", "true") if self._is_from_right else ("0", "false")
        if properties.get("rtl") not in wanted and properties.get("algn") in _MIRRORED:
            properties.set("algn", _MIRRORED[properties.get("algn")])
        properties.set("rtl", wanted[0])

    def _translate_paragraph(self, paragraph: Element) -> None:
        if self._is_template and self._placeholder not in ("", "ftr", "hdr"):
            return  # a hint such as "Click to edit", which no slide shows
        self._a = paragraph.prefix
        if self._turns:
            self._turn(paragraph.child(f"{self._a}pPr"))
        kind = "h1" if self._placeholder in ("title", "ctrTitle") else "p"
        kind = "td" if any(each.tag == "tc" for each in self._file.ancestors) else kind
        if new := self._paragraphs.translate(self._parts(paragraph), kind, self._write):
            first, last = paragraph.elements("pPr"), paragraph.elements("endParaRPr")
            paragraph.children = [*first, verbatim(new), *last]

    def _parts(self, paragraph: Element) -> Iterator[Run | Code]:
        for child in paragraph.elements():
            text = "".join(each.text for each in child.elements("t"))
            if child.tag == "r":
                yield from self._parts_of_run(text, child.first("rPr"))
            elif child.tag not in ("pPr", "endParaRPr"):  # such as a slide's number or a formula
                kind = CodeKind.BREAK if child.tag == "br" else CodeKind.VALUE
                yield Code(kind, str(child), shown=text)

    def _parts_of_run(self, text: str, given: Element | None) -> Iterator[Run | Code]:
        settings = given.copy() if given else Element.empty(f"{self._a}rPr")
        seen = sorted(each for each in settings.attributes.items() if each[0] not in _UNSEEN)
        settings.set("lang", self._target)
        if settings.get("err"):  # a red line under a word of the source
            settings.set("err", "0")
        properties, look = str(settings), f"{seen}{settings.content}"
        for part in re.split(r"(\t+)", text):
            if part.startswith("\t"):
                yield Code(CodeKind.BREAK, self._write(part, properties))
            elif part:
                yield Run(part, properties, look, settings.get("baseline") not in ("", "0"))

    def _write(self, text: str, properties: str) -> str:
        a = self._a
        content = f"<{a}t>{self._file.escape(text)}</{a}t>"
        return self._paragraphs.wrap(f"<{a}r>{properties}", content, f"</{a}r>")
