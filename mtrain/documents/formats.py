"""The formats of documents, and which one a file has.

To add a format, write a `rewrite` function as job.py describes, and list it here.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from mtrain.errors import InputError
from mtrain.files import file_bytes, format_suffix

MAX_BYTES = 200_000_000  # of a Word file, which may hold pictures
MAX_TEXT_BYTES = 50_000_000  # of any other document

# The function's name, and the file endings. Plain lines need not wait for all parsers to load.
FORMATS = {
    "lines": ("lines:rewrite", ".txt"),
    "po": ("po:rewrite", ".po .pot"),
    "xliff": ("xliff:rewrite", ".xlf .xliff .sdlxliff .mqxliff .mxliff"),
    "html": ("html:rewrite", ".html .htm .xhtml"),
    "markdown": ("markdown:rewrite", ".md .markdown"),
    "docx": ("docx:rewrite", ".docx"),
    "json": ("json:rewrite", ".json .arb"),
    "android": ("android:rewrite", ""),
    "properties": ("properties:rewrite", ".properties"),
    "srt": ("subtitles:rewrite_srt", ".srt"),
    "vtt": ("subtitles:rewrite_vtt", ".vtt"),
}

_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
_BEGINNINGS = {
    "xliff": rf"{_PROLOG}<xliff\b",
    "android": rf"{_PROLOG}<resources\b",
    "html": rf"(?i:\s*<!doctype html|{_PROLOG}<html\b)",
    "json": r'\s*[{[][ \t\r]*\n\s*["{]',
    "vtt": r"WEBVTT\b",
    "srt": r"\s*\d+\s*\n\d+:\d\d:\d\d[,.]\d+ *-->",
    "po": r'(?:#[^\n]*+|\s)*+msgid "',
    "markdown": r"(?:[^\n]*\n)*?#{1,6} \w(?=.*(?:\]\(\S+\)|\n```))",
}
_BINARY = {
    b"PK\3\4": "a ZIP file. If it is a Word file, add --format docx",
    b"%PDF-": "a PDF file. Give the document that it was made from",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file. Save it as .docx, without a password",
}


def check_format(name: str) -> str:
    if name.lower() not in FORMATS:
        raise InputError(f"--format: there is no format {name!r}. Choose {', '.join(FORMATS)}.")
    return name.lower()


def format_of(path: Path) -> str | None:
    """The format that a file's ending stands for, if there is one."""
    if (suffix := format_suffix(path)) == ".xml" and path.is_file():
        start = next(file_bytes(path), b"")
        text = start.decode("UTF-16" if b"\0" in start[:4] else "UTF-8-sig", "ignore")
        return "android" if re.match(_BEGINNINGS["android"], text, re.DOTALL) else None
    return next((name for name, (_, ends) in FORMATS.items() if suffix in ends.split()), None)


def function_of(format: str) -> object:
    return resolve_name(f"mtrain.documents.{FORMATS[format][0]}")


def looks_like(lines: Iterable[str]) -> str | None:
    """The format of a document that plainly starts with these lines."""
    text = "\n".join(lines)[:4000]
    return next((x for x in _BEGINNINGS if re.match(_BEGINNINGS[x], text, re.DOTALL)), None)


def refuse_binary(path: Path) -> None:
    """For a file that is about to be read as lines."""
    start = b""
    with suppress(OSError), path.open("rb") as stream:
        start = stream.read(8)
    for signature, advice in _BINARY.items():
        if start.startswith(signature):
            raise InputError(f"{path} is not text, but {advice}.")


def read_whole(chunks: Iterable[bytes], name: str, format: str) -> bytes:
    content, limit = bytearray(), MAX_BYTES if format == "docx" else MAX_TEXT_BYTES
    for chunk in chunks:
        content += chunk
        if len(content) > limit:
            raise InputError(f"{name} has more than {limit:,} bytes, which is the limit. Split it.")
    return bytes(content)
