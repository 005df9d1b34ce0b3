"""Reads gettext PO catalogues. The whole file is held in memory, so its size is limited."""

from collections.abc import Iterator
from pathlib import Path

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import file_bytes, read_at_most
from mtrain.formats.declared import catalogue_order
from mtrain.formats.po_header import PoHeader
from mtrain.formats.po_syntax import PoEntry, header_among, parse_entries, po_encoding
from mtrain.formats.rows import Row, RowStream, field_row, is_text

MAX_CATALOGUE_BYTES = 50_000_000
SIDES = ("msgid", "msgstr")


def read_po(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name, content = str(corpus.path), catalogue_bytes(corpus.path)
    entries = list(parse_entries(content, name, corpus.encoding or po_encoding(content, name)))
    return catalogue_rows(entries, corpus, languages)


def catalogue_bytes(path: Path) -> bytes:
    return read_at_most(file_bytes(path), MAX_CATALOGUE_BYTES, too_large_error(path))


def too_large_error(path: Path) -> InputError:
    return InputError(
        f"{path}: a PO file may have {MAX_CATALOGUE_BYTES:,} bytes, and so may an MO file. Split "
        "it, or convert it to TMX."
    )


def catalogue_rows(
    entries: list[PoEntry], corpus: PathCorpus, languages: tuple[str, str]
) -> RowStream:
    name, first = str(corpus.path), header_among(entries)
    header = PoHeader(first.msgstr if first else "")
    declared = header.source_language, header.language
    order = catalogue_order(corpus, declared, SIDES, languages)
    messages = (entry for entry in entries if entry is not first)
    return RowStream(order, _rows(messages, header, name, order != SIDES))


def _rows(
    entries: Iterator[PoEntry], header: PoHeader, name: str, is_swapped: bool
) -> Iterator[Row]:
    # The forms for 1 and for 3: Arabic's first form is for 0, and Slovene has one for 2.
    one, several = header.plural_forms_of([1, 3]) or (0, 1)
    for entry in entries:
        problem = "obsolete" if entry.is_obsolete else "fuzzy" if "fuzzy" in entry.flags else None
        pairs = [(entry.msgid, entry.msgstr)]
        if forms := entry.plural_forms:
            plural = forms.get(several if len(forms) > 1 else 0, "")
            pairs = [(entry.msgid, forms.get(one, "")), (entry.msgid_plural, plural)]
        for pair in pairs:
            source, target = pair[::-1] if is_swapped else pair
            row = field_row(source, target, name, entry.line)
            context = entry.texts.get("msgctxt")
            row = row.of_message(context if is_text(context) else None, target)
            yield row._replace(problem=problem or row.problem, is_specific=bool(row.context))
