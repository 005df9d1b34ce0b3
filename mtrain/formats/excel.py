"""Reads spreadsheets: Excel's files, and OpenDocument's. Each sheet is a table."""

import logging
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, SheetVisibleEnum, load_workbook

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.formats.arrow import seekable
from mtrain.formats.columns import Wanted, as_text, find_sides, find_sides_loosely
from mtrain.formats.rows import RowStream, listed
from mtrain.formats.samples import FIRST_RECORDS
from mtrain.formats.tables import Record, find_header, read_records, without_empty

log = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 500_000_000  # a workbook is held in memory


def read_excel(corpus: PathCorpus, wanted: Wanted) -> RowStream:
    sheets = read_sheets(corpus.path, wanted)
    streams = [read_records(records, name, wanted) for name, records in sheets.items()]
    columns = streams[0].columns if streams else (0, 1)
    return RowStream(columns, chain.from_iterable(stream.rows for stream in streams))


def read_sheets(path: Path, wanted: Wanted) -> dict[str, Iterator[Record]]:
    """The visible sheets whose header names both sides, or else the first one.

    Each key names its sheet in a message. Other sheets often hold notes, and get a warning.
    """
    sheets = [(sheet, is_visible) for sheet, is_visible in _load(path) if any(_records(sheet))]
    visible = [sheet for sheet, is_visible in sheets if is_visible]
    chosen = [sheet for sheet in visible if _names_both_sides(sheet, wanted)] or visible[:1]
    if skipped := [sheet.name for sheet, _ in sheets if sheet not in chosen]:
        log.warning(
            f"{path}: these sheets are not read: {listed(skipped)}. If they hold pairs, make them "
            f"visible, and head the columns of every sheet {' and '.join(wanted.languages)}."
        )
    if len(sheets) == 1:
        return {str(path): _records(sheet) for sheet in chosen}
    return {f"{path}, sheet {sheet.name!r}": _records(sheet) for sheet in chosen}


def _names_both_sides(sheet: CalamineSheet, wanted: Wanted) -> bool:
    header = find_header(list(islice(_records(sheet), FIRST_RECORDS)), wanted)
    return header is not None and bool(
        wanted.headings
        or find_sides(header.cells, wanted.languages)
        or find_sides_loosely(header.cells, wanted.languages)
    )


def _load(path: Path) -> list[tuple[CalamineSheet, bool]]:
    """Each sheet, and whether it is visible."""
    with seekable(path) as stream:
        try:
            _check_size(stream, path)
            with load_workbook(stream) as workbook:
                return [
                    (
                        workbook.get_sheet_by_name(each.name, load_merged_cells=False),
                        each.visible == SheetVisibleEnum.Visible,
                    )
                    for each in workbook.sheets_metadata
                ]
        except (CalamineError, zipfile.BadZipFile, OSError, ValueError) as error:
            raise InputError(
                f"{path} cannot be read as a spreadsheet ({str(error)[:200]!a}). Save it again, "
                "without a password, or correct its extension."
            ) from None


def _check_size(stream: IO[bytes], path: Path) -> None:
    if zipfile.is_zipfile(stream):  # all formats but the old .xls are
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes. Save it as CSV."
            )
    stream.seek(0)


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    margin = [""] * (sheet.start or (0, 0))[1]  # calamine leaves out empty columns on the left
    rows = enumerate(sheet.iter_rows(), 1)
    return without_empty(Record.of(number, [*margin, *map(_text, row)]) for number, row in rows)


def _text(cell: object) -> str:
    """A cell as it is typed. A spreadsheet stores 7 as 7.0, and has 15 digits."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else as_text(cell)
