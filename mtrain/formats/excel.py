"""Reads spreadsheets: Excel's files, and OpenDocument's. Each sheet is a table."""

import logging
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, SheetVisibleEnum, load_workbook

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.formats.arrow import seekable
from mtrain.formats.columns import Wanted
from mtrain.formats.rows import RowStream, as_text, listed
from mtrain.formats.tables import Table, TableRow

log = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 500_000_000  # a workbook is held in memory


def read_excel(
    corpus: PathCorpus, languages: tuple[str, str], is_glossary: bool = False
) -> RowStream:
    tables = _chosen_tables(corpus.path, Wanted(languages, corpus.columns, is_glossary))
    streams = [table.read() for table in tables]
    if not streams:
        return RowStream((0, 1), iter(()))
    return streams[0]._replace(rows=chain.from_iterable(stream.rows for stream in streams))


def _chosen_tables(path: Path, wanted: Wanted) -> list[Table]:
    """The visible sheets whose header names both sides, or else the first one.

    Other sheets often hold notes, and get a warning.
    """
    sheets = [each for each in _load(path) if any(row.filled for row in _rows(each[0]))]
    visible = {
        sheet.name: Table(
            _rows(sheet), f"{path}, sheet {sheet.name!r}" if sheets[1:] else str(path), wanted
        )
        for sheet, is_visible in sheets
        if is_visible
    }
    chosen = [name for name in visible if visible[name].names_both_sides] or list(visible)[:1]
    if skipped := [sheet.name for sheet, _ in sheets if sheet.name not in chosen]:
        log.warning(
            f"{path}: these sheets are not read: {listed(skipped)}. If they hold pairs, make them "
            f"visible, and head the columns of every sheet {' and '.join(wanted.languages)}."
        )
    return [visible[name] for name in chosen]


def _load(path: Path) -> list[tuple[CalamineSheet, bool]]:
    """Each sheet, and whether it is visible. The text of merged cells is in the first of them."""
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
                f"{path} cannot be read as a spreadsheet ({str(error)[:200]!a}).",
                "Save it again, without a password, or correct its extension.",
            ) from None


def _check_size(stream: IO[bytes], path: Path) -> None:
    if zipfile.is_zipfile(stream):  # all formats but the old .xls are
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes.", "Save it as CSV."
            )
    stream.seek(0)


def _rows(sheet: CalamineSheet) -> Iterator[TableRow]:
    margin = [""] * (sheet.start or (0, 0))[1]  # calamine leaves out empty columns on the left
    rows = enumerate(sheet.iter_rows(), 1)
    return (TableRow.of(number, [*margin, *map(_text, row)]) for number, row in rows)


def _text(cell: object) -> str:
    """A cell as it is typed. A spreadsheet stores 7 as 7.0, and has 15 digits."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else as_text(cell)
