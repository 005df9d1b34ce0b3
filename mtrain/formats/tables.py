"""Turns the cells of a table into rows: finds its width, its header and its two text columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.formats import columns
from mtrain.formats.columns import (
    MAX_COLUMNS,
    OTHER_CODE,
    Wanted,
    find_sides,
    find_sides_loosely,
)
from mtrain.formats.labels import find_labels, is_label, label_columns
from mtrain.formats.rows import Row, RowStream, SettingNeeded, listed
from mtrain.formats.samples import FIRST_RECORDS, Sample, are_headings
from mtrain.formats.sides import choose_sides

MAX_TITLE_ROWS = 20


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


def read_records(records: Iterable[Record], name: str, wanted: Wanted) -> RowStream:
    records = without_empty(records)
    first = list(islice(records, FIRST_RECORDS))
    if not first:
        return RowStream((0, 1), iter(()))
    header = find_header(first, wanted)
    above = list(takewhile(lambda record: record is not header, first)) if header else []
    if header and _has_pairs_above(header, above) and not wanted.headings:
        if not wanted.numbers:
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
    sample = Sample.of(grid, [cell.strip() for cell in header.cells] if header else [])
    indices = wanted.numbers or _choose(sample, header, wanted, table)
    if max(indices) >= width or indices[0] == indices[1]:
        raise SettingNeeded(
            f"{table} has {width} cells in most of its first rows, so it has no two columns "
            f"{indices[0]} and {indices[1]}. It has {listed((header or first[0]).cells)}. "
            "Number the source and the target from 0, as in",
            columns=_likely_numbers(sample),
        )
    # A row above the header is a title. If it could be a pair, it is counted as malformed.
    unclear = [record._replace(is_broken=True) for record in above if record.filled > 1]
    records = chain(unclear, body, records)
    if header:  # concatenated files repeat the header
        records = (record for record in records if record.cells != header.cells)
    if labels := find_labels(sample, indices, wanted, name):
        labelled = (
            (_row(each, name, indices, width), _cells(each, labels.columns)) for each in records
        )
        return RowStream(indices, labels.apply(labelled, name))
    return RowStream(indices, (_row(record, name, indices, width) for record in records))


def find_header(first: Sequence[Record], wanted: Wanted) -> Record | None:
    top = [each for each in first[: MAX_TITLE_ROWS + 1] if each.filled > 1 and not each.is_broken]
    if wanted.headings:
        return next((record for record in top if _has_columns(record, wanted.headings)), None)
    languages = wanted.languages
    top = top if wanted.is_legacy else _above_labels(top, first, languages)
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
    return candidate if candidate and _looks_like_headings(candidate.cells, wanted) else None


def without_empty(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if record.is_broken or any(map(str.strip, record.cells)))


def usual_width(records: Sequence[Record]) -> int:
    """The most common number of cells. In a tie, width 1 loses, because it may be a title."""
    widths = Counter(len(record.cells) for record in records if not record.is_broken)
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


def _above_labels(
    top: list[Record], first: Sequence[Record], languages: tuple[str, str]
) -> list[Record]:
    """A row that names its own languages is a pair, and no header can come after it."""
    width = usual_width(first)
    sample = Sample.of([record.cells for record in first if len(record.cells) == width])
    if not (labels := label_columns(sample, languages)):
        return top

    def is_unlabelled(record: Record) -> bool:
        return not all(is_label(cell, languages) for cell in _cells(record, labels))

    return list(takewhile(is_unlabelled, top))


def _cells(record: Record, indices: Sequence[int]) -> tuple[str, ...]:
    return tuple(record.cells[at] if at < len(record.cells) else "" for at in indices)


def _has_columns(record: Record, headings: Iterable[str | int]) -> bool:
    return all(columns.find_column(record.cells, str(name)) for name in headings)


def _has_pairs_above(header: Record, above: Sequence[Record]) -> bool:
    """Whether more than two rows above the header have its shape. One or two may be notes."""
    shape = len(header.cells), header.filled
    return sum((len(each.cells), each.filled) == shape for each in above) > 2


def _row(record: Record, name: str, indices: tuple[int, int], width: int) -> Row:
    line, cells, is_broken = record
    if is_broken or len(cells) != width:
        return Row.tidy("".join(cells[:1]), " | ".join(cells[1:]), name, line, "malformed")
    return Row.tidy(cells[indices[0]], cells[indices[1]], name, line)


def _looks_like_headings(cells: list[str], wanted: Wanted) -> bool:
    """An unclear row counts as a header, which gives an error. With `columns`, it is a pair."""
    languages, numbers = wanted.languages, wanted.numbers
    if not wanted.is_legacy and (are_headings(cells) or find_sides_loosely(cells, languages)):
        return True
    if numbers:
        cells = [cells[index] for index in numbers if index < len(cells)]
    meanings = {each for cell in cells if (each := columns.heading_meaning(cell, languages))}
    if numbers:
        return len(meanings) == 2 and not all(each.startswith(OTHER_CODE) for each in meanings)
    return len(meanings) > 1 or bool(meanings & set(languages))


def _choose(sample: Sample, header: Record | None, wanted: Wanted, table: str) -> tuple[int, int]:
    if header:
        unheaded = sample.columns[len(header.cells) :]
        if not any(map(str.strip, chain(*unheaded))):
            return choose_sides(sample, wanted, table)
        # For example, R leaves out the heading of its first column, the row numbers.
        names = [cell.strip() for cell in header.cells]
        shift = 0 if 0 in sample.text_columns() else len(unheaded)
        chosen = columns.choose_columns(names, wanted.columns, wanted.languages, table)
        raise SettingNeeded(
            f"{table} has {len(names)} headings over rows with more cells, such as "
            f"{listed(cells[0] for cells in sample.columns)}. Number the source and the target "
            "from 0, as in",
            columns=[names.index(name) + shift for name in chosen],
        )
    if wanted.headings:
        raise SettingNeeded(
            f"{table} has no header with {' and '.join(map(str, wanted.headings))}; it starts "
            f"with {listed(cells[0] for cells in sample.columns)}. Use its headings, or numbers "
            "from 0, as in",
            columns=_likely_numbers(sample),
        )
    is_settled = wanted.is_legacy or len(sample.columns) < 2
    return (0, 1) if is_settled else choose_sides(sample, wanted, table)


def _likely_numbers(sample: Sample) -> list[int]:
    texts = sample.text_columns()
    return sample.likely_pair(texts) if len(texts) > 1 else [0, 1]
