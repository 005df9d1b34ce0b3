"""Reads gettext PO catalogues. The whole file is held in memory, so its size is limited."""

import gettext
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import decoded, file_bytes, split_lines
from mtrain.formats import columns
from mtrain.formats.po_syntax import Entry, parse_entries
from mtrain.formats.rows import Row, RowStream
from mtrain.languages import Fit, fit

MAX_CATALOGUE_BYTES = 50_000_000
SIDES = ("msgid", "msgstr")


class Messages(NamedTuple):
    """The entries of a catalogue, with its header among them."""

    entries: list[Entry]
    encoding: str

    @property
    def header(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.is_header), None)


def read_po(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    return catalogue_rows(load_po(corpus.path, corpus.encoding), corpus, languages)


def read_po_as_before(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    """For a run from before data version 3, whose pairs have octal and hex escapes as text."""
    messages = load_po(corpus.path, corpus.encoding, byte_escapes=False)
    return catalogue_rows(messages, corpus, languages)


def load_po(path: Path, encoding: str | None = None, byte_escapes: bool = True) -> Messages:
    """Parse a PO file. Without `encoding`, use the encoding that its header declares."""
    return parse_po(catalogue_bytes(path), path, encoding, byte_escapes)


def parse_po(
    chunks: list[bytes], path: Path, encoding: str | None = None, byte_escapes: bool = True
) -> Messages:
    encoding = encoding or declared_encoding(b"".join(chunks[:32]))
    texts = decoded(chunks, str(path), encoding)
    lines: Iterator[str] = chain.from_iterable(split_lines(texts, str(path)))
    if not byte_escapes:  # double the backslash of \303, \xc3 and \a, so that they stay text
        lines = (re.sub(r"(\\\\)|\\(?=[0-7xa])", r"\\\\", line) for line in lines)
    return Messages(list(parse_entries(lines, path, encoding)), encoding)


def catalogue_bytes(path: Path) -> list[bytes]:
    chunks, size = [], 0
    for chunk in file_bytes(path):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_CATALOGUE_BYTES:
            raise too_large_error(path)
    return chunks


def too_large_error(path: Path) -> InputError:
    return InputError(
        f"{path}: a PO file may have {MAX_CATALOGUE_BYTES:,} bytes, and so may an MO file. Split "
        "it, or convert it to TMX."
    )


def declared_encoding(start: bytes) -> str:
    pattern = rb'(?:"|\\n|^)Content-Type:[^"\n]{0,80}charset=([\w.:-]+)'
    header = re.search(pattern, start, re.IGNORECASE | re.MULTILINE)
    try:
        encoding = header[1].decode() if header else "UTF-8"
        "a".encode(encoding)
    except (LookupError, UnicodeError):  # a template says CHARSET
        return "UTF-8"
    return encoding


def catalogue_rows(messages: Messages, corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name, header = str(corpus.path), messages.header
    lines = (line.partition(":") for line in (header.msgstr if header else "").splitlines())
    fields = {key.strip().lower(): value.strip() for key, _, value in lines}
    declared = _languages_of(fields)
    if corpus.columns:  # this setting overrides the header
        order = columns.choose_columns(SIDES, corpus.columns, languages, name)
    elif matching := columns.declared_order(declared, SIDES, languages):
        order = matching
    else:
        raise columns.language_mismatch_error(name, declared, SIDES, languages)
    entries = (entry for entry in messages.entries if entry is not header)
    return RowStream(order, _rows(entries, _plural_indices(fields), name, order != SIDES))


def _languages_of(fields: dict[str, str]) -> columns.Declared:
    """By convention a msgid is English, unless the catalogue's target language is English."""
    source, target = fields.get("x-source-language"), fields.get("language") or None
    if source in (None, "", "C"):
        source = None if target and fit(target, "en") < Fit.NONE else "en"
    return source, target


def _rows(
    entries: Iterator[Entry], plural_indices: tuple[int, int], name: str, is_swapped: bool
) -> Iterator[Row]:
    one, several = plural_indices
    for entry in entries:
        problem = "obsolete" if entry.is_obsolete else "fuzzy" if "fuzzy" in entry.flags else None
        pairs = [(entry.msgid, entry.msgstr)]
        if forms := entry.plural_forms:
            plural = forms.get(several if len(forms) > 1 else 0, "")
            pairs = [(entry.msgid, forms.get(one, "")), (entry.msgid_plural, plural)]
        for pair in pairs:
            source, target = pair[::-1] if is_swapped else pair
            row = columns.field_row(source, target, name, entry.line)
            context = entry.texts.get("msgctxt")
            row = row.of_message(context if columns.is_text(context) else None, target)
            yield row._replace(problem=problem) if problem else row


def _plural_indices(fields: dict[str, str]) -> tuple[int, int]:
    """The plural forms for 1 and for 3. Arabic's first form is for 0, and Slovene has one for 2."""
    formula = re.search(r"\bplural\s*=([^;]+)", fields.get("plural-forms", ""))
    try:
        form_for = gettext.c2py(formula[1].strip() if formula else "n != 1")
        return form_for(1), form_for(3)
    except (ValueError, ArithmeticError):  # a template says EXPRESSION
        return 0, 1
