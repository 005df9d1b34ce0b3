"""A file's title and language, which Office, OpenDocument and EPUB all state in Dublin Core."""

from collections.abc import Callable

from mtrain.documents.xml import Element
from mtrain.documents.xml_file import XmlFile

CORE_PROPERTIES = "docProps/core.xml"  # of Word and PowerPoint


def translate_metadata(file: XmlFile, translate: Callable[[str], str], language: str) -> bytes:
    """Of an office file. Its pages can show the title and the subject, and load them from here."""
    for element in file.edit(["title", "subject", "language"]):
        if element.tag in ("title", "subject"):
            change_text(element, file, translate)
        elif element.tag == "language":
            change_text(element, file, lambda _: language)
    return file.content()


def change_text(element: Element, file: XmlFile, change: Callable[[str], str]) -> None:
    """For an element that holds only plain text."""
    if (old := element.text).strip() and (new := change(old)) != old:
        element.fill(file.escape(new))
