"""The formats of documents, and which one a file has.

To add a format, write a `rewrite` function as job.py describes. Name it here, and in its row of
formats/structures.py.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from mtrain.errors import InputError
from mtrain.files import file_bytes, format_suffix
from mtrain.formats.structures import BY_ENDING, XML, Structure, by_content, by_name
from mtrain.languages import LanguagePair

MAX_BYTES = 200_000_000  # of a Word file, which may hold pictures
MAX_TEXT_BYTES = 50_000_000  # of any other document

# Functions are given by name, since plain lines need not wait for all parsers to load.
_FUNCTIONS = {
    "lines": "lines:rewrite",
    "po": "po_entries:rewrite",
    "xliff": "xliff_targets:rewrite",
    "html": "html:rewrite",
    "markdown": "markdown:rewrite",
    "docx": "docx:rewrite",
    "json": "json_strings:rewrite",
    "android": "android:rewrite",
    "properties": "properties:rewrite",
    "srt": "subtitles:rewrite_srt",
    "vtt": "subtitles:rewrite_vtt",
}
ENDINGS = {".txt": "lines"} | {end: each.format for end, each in BY_ENDING.items() if each.format}
# The function's name, and the file endings.
FORMATS = {
    name: (function, " ".join(end for end in ENDINGS if ENDINGS[end] == name))
    for name, function in _FUNCTIONS.items()
}

_LIKELY_MARKDOWN = r"(?:[^\n]*\n)*?#{1,6} \w(?=.*(?:\]\(\S+\)|\n```))"
_BINARY = {
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis\.opendocument": "OpenDocument",
    rb"PK\x03\x04.{26}mimetypeapplication/epub": "an EPUB book",
    rb"PK\x03\x04": "a ZIP file. If it is a Word file, add --format docx",
    rb"%PDF-": "a PDF file. Give the document that it was made from",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file. Save it as .docx, without a password",
}


def check_format(name: str) -> str:
    if name.lower() not in FORMATS:
        raise InputError(f"--format: there is no format {name!r}. Choose {', '.join(FORMATS)}.")
    return name.lower()


def format_of(path: Path) -> str | None:
    """The format that a file's ending stands for, if there is one. In .xml, the root decides."""
    if (ending := format_suffix(path)) == ".xml":
        found = by_content(_start_of(path))
        return found.format if found and found.format in XML.near.split() else None
    return ENDINGS.get(ending)


def choose_format(path: Path, named: str | None, languages: LanguagePair) -> str:
    """How to read a file. Refuses one whose structure would be destroyed."""
    format = named or format_of(path) or "lines"
    found = by_name(path, languages)
    if named == "lines" and not (found and found.is_binary):
        return format
    if format == "lines" and found in (None, XML):
        inside = by_content(_start_of(path))
        found = inside if inside and not inside.format else found
    if found and not found.format and format not in found.near.split():
        raise untranslatable(str(path), found)
    return format


def untranslatable(name: str, structure: Structure) -> InputError:
    advice = (
        "Save it in a format that mtrain translates, such as .docx or .html"
        if structure.is_binary
        else "To translate each line whole, with its keys and syntax, add --format lines"
    )
    return InputError(f"{name} is {structure.name}, which mtrain can't translate. {advice}.")


def function_of(format: str) -> object:
    return resolve_name(f"mtrain.documents.{_FUNCTIONS[format]}")


def looks_like(lines: Iterable[str], name: str) -> str | None:
    """The format of a document that starts with these lines. Refuses any other structure."""
    text = "\n".join(lines)
    if not (found := by_content(text)):
        return "markdown" if re.match(_LIKELY_MARKDOWN, text[:4000], re.DOTALL) else None
    if not found.format:
        raise untranslatable(name, found)
    return found.format


def refuse_binary(path: Path) -> None:
    """For a file that is about to be read as lines."""
    start = b""
    with suppress(OSError), path.open("rb") as stream:
        start = stream.read(100)
    for signature, advice in _BINARY.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{path} is not text, but {advice}.")


def read_whole(chunks: Iterable[bytes], name: str, format: str) -> bytes:
    content, limit = bytearray(), MAX_BYTES if format == "docx" else MAX_TEXT_BYTES
    for chunk in chunks:
        content += chunk
        if len(content) > limit:
            raise InputError(f"{name} has more than {limit:,} bytes, which is the limit. Split it.")
    return bytes(content)


def _start_of(path: Path) -> str:
    start = next(file_bytes(path), b"") if path.is_file() else b""  # a pipe is read only once
    return start.decode("UTF-16" if b"\0" in start[:4] else "UTF-8-sig", "ignore")
