"""EPUB 2 and 3: the pages in the order of reading, the table of contents, and the book's title."""

import re
from collections.abc import Callable
from functools import partial

from mtrain.documents.archive import Archive, linked_part
from mtrain.documents.html import HtmlReader
from mtrain.documents.job import Job
from mtrain.documents.metadata import change_text
from mtrain.documents.runs import ScriptGroup
from mtrain.documents.xml import FORBIDDEN, Element
from mtrain.errors import InputError
from mtrain.formats.charsets import xml_encoding
from mtrain.languages import Fit, fit, is_right_to_left

_CONTAINER = "META-INF/container.xml"
_PACKAGE = "application/oebps-package+xml"
# These only keep a font from being copied out of the book.
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
_VERTICAL = re.compile(rb"(writing-mode\s{0,9}:\s{0,9})(?:vertical-rl|tb-rl)")
_DIRECTION = re.compile(rb"(?<![\w-])(direction\s{0,9}:\s{0,9})(?:ltr|rtl)")


def rewrite(content: bytes, job: Job) -> bytes:
    archive = Archive(content, job, "an EPUB book", ".epub")
    methods = archive.elements("META-INF/encryption.xml", "EncryptionMethod")
    if any(each.get("Algorithm") not in _FONT_OBFUSCATION for each in methods):
        raise _protected(job)
    steps = _Book(archive, job).steps()

    def translate(name: str) -> bytes:
        job.unit_id = name  # each part counts its own lines
        return steps[name](name)

    return archive.rewritten(steps, translate)


def _protected(job: Job) -> InputError:
    problem = f"{job.name} is protected by DRM, so its pages are encrypted."
    return InputError(problem, "Ask its publisher for a copy without DRM.")


class _Book:
    def __init__(self, archive: Archive, job: Job) -> None:
        self._archive, self._job = archive, job
        self._was_from_right, self._is_from_right = map(is_right_to_left, job.languages)
        was_asian, is_asian = (ScriptGroup.of(x) is ScriptGroup.ASIAN for x in job.languages)
        self._becomes_horizontal = was_asian and not is_asian

    def steps(self) -> dict[str, Callable[[str], bytes]]:
        """The parts that change, each with the method for it. The pages of the spine come first."""
        archive, steps = self._archive, dict[str, Callable[[str], bytes]]()
        by_type = {
            "application/xhtml+xml": self._page,
            "text/html": self._page,
            "application/x-dtbncx+xml": self._contents,
            "text/css": self._style_sheet,
        }
        roots = archive.elements(_CONTAINER, "rootfile")
        packages = [
            linked_part("", x.get("full-path")) for x in roots if x.get("media-type") == _PACKAGE
        ]
        if not packages:
            raise archive.unreadable(f"it has no {_CONTAINER} that names a package")
        for package in dict.fromkeys(packages):
            listed = archive.elements(package, "item")
            items = {x.get("id"): (x.get("href"), x.get("media-type")) for x in listed}
            spine = dict.fromkeys(x.get("idref") for x in archive.elements(package, "itemref"))
            for key in filter(items.get, [*spine, *items]):
                address, kind = items[key]
                name = linked_part(package, address)
                if kind in by_type and (key in spine or name in archive.parts):
                    steps[name] = by_type[kind]
            steps[package] = self._package
        return steps

    def _page(self, name: str) -> bytes:
        content = self._archive.read(name)
        if "rights.xml" in self._archive.parts and b"<html" not in content:
            raise _protected(self._job)  # Kobo does not list what it has encrypted
        for _ in self._archive.xml(name).edit(()):  # refuses what is not well-formed
            pass
        bom, text = self._job.decode(content, encoding := xml_encoding(content, name))
        translated = FORBIDDEN.sub(" ", HtmlReader(self._job).translate(text, 1))
        return (bom + translated).encode(encoding, "xmlcharrefreplace")

    def _contents(self, name: str) -> bytes:
        """The NCX, which is the table of contents of EPUB 2."""
        file = self._archive.xml(name)
        for element in file.edit(["text"]):
            self._set_language(element)
            is_kept = any(each.tag in ("docAuthor", "pageTarget") for each in file.ancestors)
            if element.tag == "text" and not is_kept:
                change_text(element, file, partial(self._job.text, line=element.line))
        return file.content()

    def _package(self, name: str) -> bytes:
        file, has_language = self._archive.xml(name), False
        for element in file.edit(["title", "description", "language"]):
            self._set_language(element)
            translate = partial(self._job.text, line=element.line)
            if element.tag in ("title", "description"):
                change_text(element, file, translate)
            elif element.tag == "language" and not has_language:  # the first is the main one
                change_text(element, file, lambda _: self._job.languages.target)
                has_language = True
            elif element.tag == "reference" and element.get("title"):  # in the guide of EPUB 2
                element.set("title", translate(element.get("title")))
            elif element.tag == "spine" and not file.ancestors[0].get("version").startswith("2"):
                self._turn_pages(element)
        return file.content()

    def _turn_pages(self, spine: Element) -> None:
        """Vertical Japanese is also read from the right."""
        old = spine.get(name := "page-progression-direction")
        if self._is_from_right:
            spine.set(name, "rtl")
        elif old == "rtl" and (self._was_from_right or self._becomes_horizontal):
            spine.set(name, "ltr")

    def _set_language(self, element: Element) -> None:
        source, target = self._job.languages
        if (old := element.get("xml:lang")) and fit(old, source) is not Fit.NONE:
            element.set("xml:lang", target)
        if element.get("dir") and self._was_from_right != self._is_from_right:
            element.set("dir", "rtl" if self._is_from_right else "ltr")

    def _style_sheet(self, name: str) -> bytes:
        content = self._archive.read(name)
        if self._becomes_horizontal:
            content = _VERTICAL.sub(rb"\1horizontal-tb", content)
        if self._was_from_right != self._is_from_right:
            content = _DIRECTION.sub(rb"\1rtl" if self._is_from_right else rb"\1ltr", content)
        return content
