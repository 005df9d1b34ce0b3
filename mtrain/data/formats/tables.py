"""From a grid of cells to rows: finding its width, its header and its two columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from mtrain.config.corpora import Columns
from mtrain.data.formats.columns import (
    MAX_COLUMNS,
    OTHER_CODE,
    choose_columns,
    headed,
    meaning,
    named,
)
from mtrain.data.rows import Row, RowStream, SettingNeeded, listed
from mtrain.errors import InputError

FIRST_RECORDS = 100  # these decide a table's shape
MAX_TITLE_ROWS = 20

# A number or date, or one ASCII word that has a digit or is like `app.title` or a URL.
_ID = re.compile(r"[\d :T./-]+|(?=\D*\d|\S*?\w[._/]\w)[!-~]++")


class Record(NamedTuple):
    line: int
    cells: list[str]
    is_broken: bool = False

    @classmethod
    def of(cls, line: int, cells: list[str], is_broken: bool = False) -> "Record":
        """Past the limit on columns a record is broken, and only its start is kept."""
        return cls(line, cells[:MAX_COLUMNS], is_broken or len(cells) > MAX_COLUMNS)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def without_empty(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if record.is_broken or any(map(str.strip, record.cells)))


def usual_width(records: Sequence[Record]) -> int:
    """The width of most records. One cell, which is what a title has, wins no tie."""
    widths = Counter(len(record.cells) for record in records if not record.is_broken)
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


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
            f"{table} starts with rows that all have a stray quote, a value that is no text or "
            f"more than {MAX_COLUMNS:,} cells. Check that it is a table of sentences."
        )
    grid = [record.cells for record in body if len(record.cells) == width]
    if wanted and _are_numbers(wanted):
        places = int(wanted[0]), int(wanted[1])
    elif header:
        places = _places_under(header.cells, grid, wanted, languages, table)
    else:
        places = _places_without_header(grid or [first[0].cells], wanted, table)
    if max(places) >= width or places[0] == places[1]:
        raise SettingNeeded(
            f"{table} has {width} cells in most of its first rows, and so no two columns "
            f"{places[0]} and {places[1]}. It has {listed((header or first[0]).cells)}. Number the "
            "source and the target from 0, as in",
            columns=[0, 1],
        )
    # What stands above the header is a title, but if it might be a pair it is counted.
    doubtful = [record._replace(is_broken=True) for record in above if record.filled > 1]
    rows = (
        _row(record, name, places, width)
        for record in chain(doubtful, body, records)
        if not header or record.cells != header.cells  # joined files repeat their header
    )
    return RowStream(places, rows)


def _has_pairs_above(header: Record, above: Sequence[Record]) -> bool:
    """A line or two of notes may be as full as the header, but hardly more."""
    shape = len(header.cells), header.filled
    return sum((len(each.cells), each.filled) == shape for each in above) > 2


def _row(record: Record, name: str, places: tuple[int, int], width: int) -> Row:
    line, cells, is_broken = record
    if is_broken or len(cells) != width:
        return Row.tidy("".join(cells[:1]), " | ".join(cells[1:]), name, line, "malformed")
    return Row.tidy(cells[places[0]], cells[places[1]], name, line)


def find_header(
    first: Sequence[Record], wanted: Columns | None, languages: tuple[str, str]
) -> Record | None:
    top = [each for each in first[: MAX_TITLE_ROWS + 1] if each.filled > 1 and not each.is_broken]
    if wanted and not _are_numbers(wanted):
        naming = (each for each in top if all(named(each.cells, str(name)) for name in wanted))
        return next(naming, None)
    distinct = {tuple(record.cells): record for record in reversed(top)}
    headers = [
        (sides, row) for cells, row in distinct.items() if (sides := headed(cells, languages))
    ]
    if headers:
        # Of a header in two rows the lower counts. Codes that stand in every row are no header.
        are_labels = len(headers) == len(distinct) > 1 and len(dict(headers)) == 1
        return None if are_labels else max(record for _, record in headers)
    # Headings that settle nothing are only believed in the first row that is as full as the rest.
    fullness = Counter(record.filled for record in first)
    usual = max(fullness, key=lambda filled: (fullness[filled], filled), default=0)
    opening = next((record for record in top if record.filled >= usual - (usual > 2)), None)
    return opening if opening and _looks_like_headings(opening.cells, wanted, languages) else None


def _looks_like_headings(
    cells: list[str], wanted: Columns | None, languages: tuple[str, str]
) -> bool:
    """A doubt counts as a header, which ends in a message, but with `columns` as a pair."""
    if wanted:
        cells = [cells[int(place)] for place in wanted if int(place) < len(cells)]
    meanings = {each for cell in cells if (each := meaning(cell, languages))}
    if wanted:
        return len(meanings) == 2 and not all(each.startswith(OTHER_CODE) for each in meanings)
    return len(meanings) > 1 or bool(meanings & set(languages))


def _are_numbers(wanted: Columns) -> bool:
    return all(re.fullmatch(r"[0-9]{1,6}", str(each)) for each in wanted)


def _places_under(
    header: list[str],
    grid: list[list[str]],
    wanted: Columns | None,
    languages: tuple[str, str],
    table: str,
) -> tuple[int, int]:
    names = [cell.strip() for cell in header]
    chosen = choose_columns(names, wanted, languages, table)
    source, target = map(names.index, chosen)
    remedy = "Number the source and the target from 0, as in"
    for cells in grid:
        if any(map(str.strip, cells[len(names) :])):  # R, for one, leaves out the first heading
            raise SettingNeeded(
                f"{table} has {len(names)} headings over rows with more cells, such as "
                f"{listed(cells)}. {remedy}",
                columns=[source, target],
            )
    if any(names.count(name) > 1 for name in chosen):
        problem = f"{table} repeats a heading; it has {listed(names)}."
        raise SettingNeeded(f"{problem} {remedy}", columns=[source, target])
    if not wanted and not headed(names, languages):
        check_first_two(dict(zip(names, zip(*grid, strict=True), strict=False)), table)
    return source, target


def _places_without_header(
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


def check_first_two(columns: Mapping[Any, Sequence[str]], table: str) -> None:
    """The first two columns are no safe guess if one holds ids, say, and a later one text."""
    texts = [key for key, cells in columns.items() if _is_text(cells)]
    if len(texts) >= 2 and texts[:2] != list(columns)[:2]:
        raise SettingNeeded(
            f"{table} has no headings for the two languages, and its first two columns are not "
            f"both text: it starts with {listed(cells[0] for cells in columns.values())}. Say "
            "which are the source and the target, as in",
            columns=texts[:2],
        )


def _is_text(cells: Sequence[str]) -> bool:
    """Whether a column holds something else than numbers, ids, dates or one repeated label."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_label = len(filled) > 1 and len(set(filled)) == 1 and re.fullmatch(r"[a-z_-]+", filled[0])
    return not is_label and sum(bool(_ID.fullmatch(cell)) for cell in filled) < len(filled) / 2
