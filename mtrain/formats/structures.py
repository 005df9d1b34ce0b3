"""Tells a file with a structure, such as keys or markup, from plain lines of text.

Read as lines, such a file would have its syntax translated, learned or scored as if it were text.
So it gets the format that keeps its structure, or is refused.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from mtrain.errors import InputError
from mtrain.files import file_bytes, format_suffix
from mtrain.formats.charsets import marked_encoding
from mtrain.formats.locale_yaml import has_messages
from mtrain.formats.registry import (
    BY_OPTION,
    CHARACTERS_LOOKED_AT,
    CSV,
    QT,
    SGML,
    STRING_CATALOG,
    TEXT,
    TSV,
    TYPESCRIPT,
    XML,
    YAML,
    YAML_SETTINGS,
    Format,
    by_content,
    by_ending,
)

LINES_LOOKED_AT = 100

# Corpora are named after languages: Tsonga, Arabic, Moldavian, and Polish as some shorten it.
_ALSO_LANGUAGES = {".ts", ".arb", ".mo", ".po"}
_LIKELY_MARKDOWN = r"(?:[^\n]*\n)*?#{1,6} \w(?=.*(?:\]\(\S+\)|\n```))"
_TYPESCRIPT = re.compile(
    r"^[ \t]*+(?:/[/*]|(?:import|export|declare|const|let|var|function|class|interface|type)\b)"
    r"|(?:\{|\);)\r?$",
    re.MULTILINE,
)
_BINARY = {
    rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis\.": "OpenDocument. Add --format odt",
    rb"PK\x03\x04.{26}mimetypeapplication/epub": "an EPUB book. Add --format epub",
    rb"PK\x03\x04": "a ZIP file. For Word or PowerPoint, add --format docx or --format pptx",
    rb"%PDF-": "a PDF file. Give the document that it was made from",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file. Save it as .docx, without a password",
}

# For each ending: a separator, and the share of the lines that have it in a table. Many sentences
# have a comma too, but with a space after it.
SEPARATORS = {
    ".txt": [(r"\t|\|\|\|", 0.5)],
    ".tsv": [(r"\t|[,;|](?! )", 0.5)],
    ".csv": [(r"\t|[,;|](?! )", 0.5), (r"[,;|]", 0.9)],
}


def by_name(path: Path, languages: Iterable[str | None]) -> Format | None:
    """None for .txt and for an ending that may be a language, where only the content can tell."""
    codes = {"." + re.split("[-_]", each.lower())[0] for each in languages if each}
    is_open = format_suffix(path) in {*codes, *_ALSO_LANGUAGES, TEXT.endings}
    return None if is_open else by_ending(path)


def by_start(named: Format | None, start: bytes) -> Format | None:
    """The format of a file whose ending says little. Any other keeps the format that is `named`.

    Its start can make it a kind of XML, or something that mtrain must refuse.
    """
    if named not in (None, TEXT, XML, SGML):
        return named
    if not (inside := by_content(_as_text(start))):
        return named
    is_kind_of_xml = named is XML and inside.option in XML.near.split()
    return inside if is_kind_of_xml or not inside.option else named


def by_name_and_start(path: PurePath, start: bytes, languages: Iterable[str] = ()) -> Format | None:
    """Like `by_start`, and for the endings that several kinds of file share."""
    named, text = by_ending(path), _as_text(start)
    if named is YAML:
        stem = path.name[: path.name.lower().rindex(format_suffix(path))]
        return YAML if has_messages(stem, text, tuple(languages)) else YAML_SETTINGS
    if named is QT and not re.match(r"\s*<(?:[?!]|TS\b)", text):
        return TYPESCRIPT if _TYPESCRIPT.search(text) else None  # plain lines in Tsonga
    return by_start(named, start)


def file_format(path: Path, languages: Iterable[str] = ()) -> Format | None:
    """The format that a file's ending stands for. In .xml, .ts and YAML, its start decides."""
    if (named := by_ending(path)) in (XML, QT, YAML):
        return by_name_and_start(path, _start_of(path), languages)
    return named


def corpus_format(path: Path) -> Format | None:
    """The format of a file that can hold both languages."""
    if (found := by_ending(path)) is QT and os.path.lexists(path):
        found = file_format(path)
    return found if found and found.reader else None


def check_format(option: str) -> str:
    if option.lower() not in BY_OPTION:
        choices = f"Choose {', '.join(BY_OPTION)}."
        raise InputError(f"there is no format {option!r}.", choices, "--format")
    return option.lower()


def document_format(path: Path, languages: Iterable[str] = ()) -> str | None:
    """The `--format` that a file's ending stands for, if any."""
    return (found.option or None) if (found := file_format(path, languages)) else None


def paired_formats(source: Path, target: Path, languages: Iterable[str]) -> list[Format | None]:
    """The formats of a document and of its translation. None stands for plain lines."""
    found = [by_ending(path) for path in (source, target)]
    if found[0] is not found[1]:  # then .arb is Arabic
        found = [by_name(path, languages) for path in (source, target)]
    elif found[0] is XML:
        found = [by_start(XML, _start_of(source) or _start_of(target))] * 2
    return [each if each and each.paired_by else None for each in found]


def choose_format(path: Path, given: str | None, languages: Iterable[str]) -> str:
    """The `--format` that translates a file. Refuses one whose structure would be destroyed."""
    option, found = given or document_format(path, languages) or "lines", by_name(path, languages)
    if found is YAML or by_ending(path) is QT:
        found = file_format(path, languages)
    if found is STRING_CATALOG and option == "json":  # which would replace the source's texts
        option = found.option
    if given == "lines" and not (found and found.is_binary):
        return option
    if option == "lines":
        found = by_start(found, _start_of(path))
    if found and not found.option and option not in found.near.split():
        raise untranslatable(str(path), found)
    return option


def looks_like(lines: Iterable[str], name: str) -> str | None:
    """The `--format` of a document that starts with these lines. Refuses any other structure."""
    text = "\n".join(lines)
    if not (found := by_content(text)):
        return "markdown" if re.match(_LIKELY_MARKDOWN, text[:4000], re.DOTALL) else None
    if not found.option:
        raise untranslatable(name, found)
    if found in (QT, STRING_CATALOG):  # as lines, their sources would be overwritten
        raise InputError(f"{name} is {found.name}.", f"Add --format {found.option}.")
    return found.option


def untranslatable(name: str, format: Format) -> InputError:
    remedy = (
        "Save it in a format that mtrain translates, such as .docx or .html."
        if format.is_binary
        else "To translate each line whole, with its keys and syntax, add --format lines."
    )
    if format.paired_by:  # such as Quarto, whose texts the near format finds well
        remedy = f"To translate it as a near format, add --format {format.near}."
    if format is YAML_SETTINGS:
        remedy = "If its values are a program's messages, add --format yaml."
    return InputError(f"{name} is {format.name}, which mtrain can't translate.", remedy)


def refuse_binary(path: Path) -> None:
    """For a file that is about to be read as lines."""
    start = b""
    with suppress(OSError), path.open("rb") as stream:
        start = stream.read(100)
    for signature, advice in _BINARY.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{path} is not text, but {advice}.")


def is_table(lines: Sequence[str], ending: str) -> bool:
    return any(
        sum(bool(re.search(separator, line)) for line in lines) > share * len(lines)
        for separator, share in SEPARATORS[ending]
    )


def check_plain_lines(path: Path, first: Sequence[str], languages: Iterable[str | None]) -> None:
    """For a file whose lines will be paired with another's. `first` are its first lines, if any."""
    named, filled = by_name(path, languages), list(filter(str.strip, first[:LINES_LOOKED_AT]))
    # Programs also give these endings to a plain list of sentences.
    if named in (TSV, CSV) and not is_table(filled, format_suffix(path)):
        named = None
    if named in (XML, SGML) and not (filled and filled[0].lstrip().startswith("<")):
        named = None
    if found := named or by_content("\n".join(filled)):
        raise not_plain_lines(path, found.name)


def not_plain_lines(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path} holds {kind}, so its lines can't be paired with those of another file. Give a "
        ".txt file with one segment on each line, or a corpus with both languages, such as TSV, "
        "TMX, XLIFF or PO. `mtrain align --help` lists the documents that can be paired."
    )


def _as_text(start: bytes) -> str:
    encoding = marked_encoding(start) or "UTF-8"  # the signs of each format are ASCII
    return start[: 4 * CHARACTERS_LOOKED_AT].decode(encoding, "ignore").removeprefix("\ufeff")


def _start_of(path: Path) -> bytes:
    return next(file_bytes(path), b"") if path.is_file() else b""  # a pipe is read only once
