"""Turns the cells of a table into rows: finds its width, its header and its two text columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from mtrain.config.corpora import Columns
from mtrain.data.formats import columns
from mtrain.data.formats.columns import MAX_COLUMNS, OTHER_CODE, find_sides
from mtrain.data.rows import Row, RowStream, SettingNeeded, listed
from mtrain.errors import InputError

FIRST_RECORDS = 100  # the records that are used to find the width and the header
MAX_TITLE_ROWS = 20

# A number or date, or one ASCII word that has a digit or is like `app.title` or a URL.
_ID = re.compile(r"[\d :T./-]+|(?=\D*\d|\S*?\w[._/]\w)[!-~]++")


class Record(NamedTuple):
    line: int
    cells: list[str]
    is_broken: bool = False

    @classmethod
    def of(cls, line: int, cells: list[str], is_broken: bool = False) -> "Record":
        """A record with more than MAX_COLUMNS cells is cut, and marked as broken."""
        return cls(line, cells[:MAX_COLUMNS], is_broken or len(cells) > MAX_COLUMNS)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def read_records(
    records: Iterable[Record], name: str, wanted: Columns | None, languages: tuple[str, str]
) -> RowStream:
    records = without_empty(records)
    first = list(islice(records, FIRST_RECORDS))
    if not first:
        return RowStream((0, 1), iter(()))
    header = find_header(first, wanted, languages)
    above = list(takewhile(lambda record: record is not header, first)) if header else []
    if header and _has_pairs_above(header, above) and (not wanted or _are_numbers(wanted)):
        if not wanted:
            raise SettingNeeded(
                f"{name}, line {header.line}: {listed(header.cells)} could be a header or one more "
                "pair. If it is the header, name its columns; if not, number them, as in",
                columns=[0, 1],
            )
        header, above = None, []
    body = first[len(above) + bool(header) :]
    width = usual_width(first[len(above) :])
    table = f"{name}, line {(header or first[0]).line}: the table"
    if not width:
        raise InputError(
            f"{table} starts with rows that all have a stray quote, a value that is not text or "
            f"more than {MAX_COLUMNS:,} cells. Check that it is a table of sentences."
        )
    grid = [record.cells for record in body if len(record.cells) == width]
    if wanted and _are_numbers(wanted):
        indices = int(wanted[0]), int(wanted[1])
    elif header:
        indices = _indices_from_header(header.cells, grid, wanted, languages, table)
    else:
        indices = _indices_without_header(grid or [first[0].cells], wanted, table)
    if max(indices) >= width or indices[0] == indices[1]:
        raise SettingNeeded(
            f"{table} has {width} cells in most of its first rows, so it has no two columns "
            f"{indices[0]} and {indices[1]}. It has {listed((header or first[0]).cells)}. "
            "Number the source and the target from 0, as in",
            columns=[0, 1],
        )
    # A row above the header is a title. If it could be a pair, it is counted as malformed.
    unclear = [record._replace(is_broken=True) for record in above if record.filled > 1]
    rows = (
        _row(record, name, indices, width)
        for record in chain(unclear, body, records)
        if not header or record.cells != header.cells  # concatenated files repeat the header
    )
    return RowStream(indices, rows)


def find_header(
    first: Sequence[Record], wanted: Columns | None, languages: tuple[str, str]
) -> Record | None:
    top = [each for each in first[: MAX_TITLE_ROWS + 1] if each.filled > 1 and not each.is_broken]
    if wanted and not _are_numbers(wanted):
        return next((record for record in top if _has_columns(record, wanted)), None)
    distinct = {tuple(record.cells): record for record in reversed(top)}
    headers = [
        (sides, row) for cells, row in distinct.items() if (sides := find_sides(cells, languages))
    ]
    if headers:
        # If there are two header rows, use the lower. Codes in every row are labels, not a header.
        are_labels = len(headers) == len(distinct) > 1 and len(dict(headers)) == 1
        return None if are_labels else max(record for _, record in headers)
    # No row names both sides, so only the first row with enough filled cells can be a header.
    filled_counts = Counter(record.filled for record in first)
    usual = max(filled_counts, key=lambda filled: (filled_counts[filled], filled), default=0)
    candidate = next((record for record in top if record.filled >= usual - (usual > 2)), None)
    is_header = candidate and _looks_like_headings(candidate.cells, wanted, languages)
    return candidate if is_header else None


def check_first_two(by_column: Mapping[Any, Sequence[str]], table: str) -> None:
    """Refuse to guess the first two columns if one is not text, and a later column is."""
    texts = [key for key, cells in by_column.items() if _is_text(cells)]
    if len(texts) >= 2 and texts[:2] != list(by_column)[:2]:
        raise SettingNeeded(
            f"{table} has no headings for the two languages, and its first two columns are not "
            f"both text: it starts with {listed(cells[0] for cells in by_column.values())}. "
            "Say which are the source and the target, as in",
            columns=texts[:2],
        )


def without_empty(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if record.is_broken or any(map(str.strip, record.cells)))


def usual_width(records: Sequence[Record]) -> int:
    """The most common number of cells. In a tie, width 1 loses, because it may be a title."""
    widths = Counter(len(record.cells) for record in records if not record.is_broken)
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


def _has_columns(record: Record, wanted: Columns) -> bool:
    return all(columns.find_column(record.cells, str(name)) for name in wanted)


def _has_pairs_above(header: Record, above: Sequence[Record]) -> bool:
    """Whether more than two rows above the header have its shape. One or two may be notes."""
    shape = len(header.cells), header.filled
    return sum((len(each.cells), each.filled) == shape for each in above) > 2


def _row(record: Record, name: str, indices: tuple[int, int], width: int) -> Row:
    line, cells, is_broken = record
    if is_broken or len(cells) != width:
        return Row.tidy("".join(cells[:1]), " | ".join(cells[1:]), name, line, "malformed")
    return Row.tidy(cells[indices[0]], cells[indices[1]], name, line)


def _looks_like_headings(
    cells: list[str], wanted: Columns | None, languages: tuple[str, str]
) -> bool:
    """An unclear row counts as a header, which gives an error. With `columns`, it is a pair."""
    if wanted:
        cells = [cells[int(index)] for index in wanted if int(index) < len(cells)]
    meanings = {each for cell in cells if (each := columns.heading_meaning(cell, languages))}
    if wanted:
        return len(meanings) == 2 and not all(each.startswith(OTHER_CODE) for each in meanings)
    return len(meanings) > 1 or bool(meanings & set(languages))


def _are_numbers(wanted: Columns) -> bool:
    return all(re.fullmatch(r"[0-9]{1,6}", str(each)) for each in wanted)


def _indices_from_header(
    header: list[str],
    grid: list[list[str]],
    wanted: Columns | None,
    languages: tuple[str, str],
    table: str,
) -> tuple[int, int]:
    names = [cell.strip() for cell in header]
    chosen = columns.choose_columns(names, wanted, languages, table)
    source, target = map(names.index, chosen)
    advice = "Number the source and the target from 0, as in"
    for cells in grid:
        if any(map(str.strip, cells[len(names) :])):  # for example, R leaves out the first heading
            raise SettingNeeded(
                f"{table} has {len(names)} headings over rows with more cells, such as "
                f"{listed(cells)}. {advice}",
                columns=[source, target],
            )
    if any(names.count(name) > 1 for name in chosen):
        problem = f"{table} repeats a heading; it has {listed(names)}."
        raise SettingNeeded(f"{problem} {advice}", columns=[source, target])
    if not wanted and not find_sides(names, languages):
        check_first_two(dict(zip(names, zip(*grid, strict=True), strict=False)), table)
    return source, target


def _indices_without_header(
    grid: list[list[str]], wanted: Columns | None, table: str
) -> tuple[int, int]:
    if wanted:
        raise SettingNeeded(
            f"{table} has no header with {wanted[0]} and {wanted[1]}; it starts with "
            f"{listed(grid[0])}. Use its headings, or numbers from 0, as in",
            columns=[0, 1],
        )
    check_first_two(dict(enumerate(zip(*grid, strict=True))), table)
    return 0, 1


def _is_text(cells: Sequence[str]) -> bool:
    """Whether a column holds text, and not numbers, ids, dates or one repeated label."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_label = len(filled) > 1 and len(set(filled)) == 1 and re.fullmatch(r"[a-z_-]+", filled[0])
    return not is_label and sum(bool(_ID.fullmatch(cell)) for cell in filled) < len(filled) / 2
