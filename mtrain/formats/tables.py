"""The one reader of tables: TSV, CSV, sheets, JSON, Parquet and datasets, for any caller.

A format only cuts its file into cells. These rules make pairs of them, from the first 100 rows.

The header, unless the records have keys:
1. A row among the first 21 that names both sides, as in rules 1 to 3 below. Rows above are titles.
2. Or the first full row, if it has known headings (headings.py) that differ in meaning, or
   numbered ones. So `Text, Translation` and `L1, L2` are headers, and `German, Deutsch` is a pair.

The source and the target, by the first rule that applies (columns.py):
1. The setting `columns`.
2. Headings that name the two languages: `EN`, `Deutsch`, `text_en`, `translation.en`.
3. Headings that name the two sides: `source` and `target`, `msgid` and `msgstr`.
4. The two columns of text, if other cells name their languages.
5. Short headings that mention the languages or the sides: `Deutscher Satz`, `Target copy`.
6. The only two columns of text, if their headings hint at the sides: `src` and `reference`.
7. The first two columns. If a heading or another column of text speaks against them, the table is
   refused with a setting that reads it. If there is only a doubt, there is a warning.

The rows:
- Empty rows and repeated headers are skipped. A row of another width than most is `malformed`.
- A row that names its own languages is turned round or left out as they say (declared.py).
- A column such as `key` names each row's string, for a memory.
- In a glossary, a row may be a comment, end in a comment, or leave out its last cells.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, islice, takewhile
from operator import not_
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.formats.columns import (
    BY_NUMBER,
    ColumnSample,
    Wanted,
    choose_sides,
    find_key,
    find_labels,
)
from mtrain.formats.declared import Labels, is_label
from mtrain.formats.headings import (
    are_numbered,
    find_column,
    find_sides,
    find_sides_loosely,
    heading_of,
    named_languages,
)
from mtrain.formats.rows import Row, RowStream, SettingNeeded, as_text, is_text, listed
from mtrain.languages import mentions

FIRST_ROWS = 100
MAX_TITLE_ROWS = 20
MAX_COLUMNS = 1000
GLOSSARY_CELLS = 3  # without a header: the two terms and a comment


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    is_broken: bool = False

    @classmethod
    def of(cls, line: int, cells: list[str], is_broken: bool = False) -> "TableRow":
        """A row with more than MAX_COLUMNS cells is cut, and marked as broken."""
        if len(cells) > MAX_COLUMNS:
            return cls(line, cells[:MAX_COLUMNS], True)
        return cls(line, cells, is_broken)

    @classmethod
    def of_values(cls, line: int, values: Sequence[object]) -> "TableRow":
        """A row with a value that is not text is broken."""
        if all(map(is_text, values)):
            return cls.of(line, [str(value or "") for value in values])
        return cls.of(line, list(map(as_text, values)), is_broken=True)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Table:
    """Rows of cells, of which one may be a header. `name` stands for it in messages."""

    def __init__(self, rows: Iterable[TableRow], name: str, wanted: Wanted) -> None:
        self.name, self.wanted = name, wanted
        self._rest = without_empty(rows)
        if wanted.is_glossary:
            self._rest = _without_comments(self._rest)
        self.first = list(islice(self._rest, FIRST_ROWS))
        self.header = _find_header(self.first, wanted)
        self._titles = self.first[: self.first.index(self.header)] if self.header else []
        self.width = usual_width(self.first[len(self._titles) :])

    @property
    def names_both_sides(self) -> bool:
        names, languages = self.header.cells if self.header else [], self.wanted.languages
        sides = self.wanted.headings or find_sides(names, languages)
        return bool(names and (sides or find_sides_loosely(names, languages)))

    def read(self) -> RowStream:
        if not self.first:
            return RowStream((0, 1), iter(()))
        header = self._certain_header()
        titles = self._titles if header else []
        body, rest, width = self.first[len(titles) + bool(header) :], self._rest, self.width
        if self.wanted.is_glossary:
            width = max(width, len(header.cells)) if header else _margin(body) + GLOSSARY_CELLS
            body, rest = [_fitted(row, width) for row in body], (_fitted(x, width) for x in rest)
        names = [cell.strip() for cell in header.cells] if header else [""] * width
        cells = [row.cells for row in body if len(row.cells) == width]
        sample = ColumnSample(names, cells, self.wanted.languages)
        sides = self._sides(sample, header, width)
        # A title that could be a pair is counted as malformed.
        unclear = [row._replace(is_broken=True) for row in titles if row.filled > 1]
        rows: Iterable[TableRow] = chain(unclear, body, rest)
        if header:  # concatenated files repeat the header
            rows = (row for row in rows if row.cells != header.cells)
        labels, key = find_labels(sample, sides), find_key(sample, sides)
        pairs = _pairs(rows, sides, width, labels, key, self.name)
        return RowStream(sides, pairs, tuple(filter(None, names)))

    def _certain_header(self) -> TableRow | None:
        """A header after several rows of its own shape may be a pair. One or two may be notes."""
        if not (header := self.header) or self.wanted.headings:
            return header
        shape = len(header.cells), header.filled
        if sum((len(row.cells), row.filled) == shape for row in self._titles) <= 2:
            return header
        if self.wanted.numbers:
            return None
        raise SettingNeeded(
            f"{self.name}, line {header.line}: {listed(header.cells)} could be a header or one "
            "more pair.",
            "If it is the header, name its columns; if not, number them, as in",
            columns=[0, 1],
        )

    def _sides(self, sample: ColumnSample, header: TableRow | None, width: int) -> tuple[int, int]:
        wanted, top = self.wanted, header or self.first[0]
        table = f"{self.name}, line {top.line}: the table"
        if not self.width:
            raise InputError(
                f"{table} starts with rows that all have a stray quote, a value that is not text "
                f"or more than {MAX_COLUMNS:,} cells.",
                "Check that it is a table of sentences.",
            )
        if width == 1:
            raise InputError(
                f"{table} has only one column; it starts with {listed(top.cells)}.",
                "Put the source and the target side by side.",
            )
        if wanted.headings and not header:
            raise SettingNeeded(
                f"{table} has no header with {' and '.join(map(str, wanted.headings))}; it starts "
                f"with {listed(top.cells)}.",
                "Use its headings, or numbers from 0, as in",
                columns=sample.likely_pair(),
            )
        source, target = wanted.numbers or choose_sides(sample, wanted, table)
        if max(source, target) >= width or source == target:
            raise SettingNeeded(
                f"{table} has {width} cells in most of its first rows, so it has no two columns "
                f"{source} and {target}. It has {listed(top.cells)}.",
                BY_NUMBER,
                columns=sample.likely_pair(),
            )
        if header and not wanted.numbers:
            _check_all_headed(sample, len(header.cells), (source, target), table)
        return source, target


def read_keyed(
    keys: Sequence[str],
    first: Iterable[Iterable[object]],
    select: Callable[[list[str]], Iterable[TableRow]],
    name: str,
    wanted: Wanted,
) -> RowStream:
    """Read records that have keys in place of a header.

    `first` has the values of the first records. `select` gives all records, cut down to some keys.
    """
    if len(keys) > MAX_COLUMNS:
        raise InputError(
            f"{name} has more than {MAX_COLUMNS:,} columns or keys: {listed(keys)}.",
            "Give each pair its own row or record.",
        )
    cells = [[as_text(x) if isinstance(x, str) else "" for x in values] for values in first]
    sample = ColumnSample(keys, cells, wanted.languages)
    sides = choose_sides(sample, wanted, name)
    labels = find_labels(sample, sides)
    used = [keys[at] for at in (*sides, *(labels.columns if labels else ()))]
    if labels:
        labels = labels._replace(columns=list(range(2, len(used))))
    if (key := find_key(sample, sides)) is not None:
        used, key = [*used, keys[key]], len(used)
    pairs = _pairs(select(used), (0, 1), len(used), labels, key, name)
    return RowStream((used[0], used[1]), pairs, tuple(keys))


def without_empty(rows: Iterable[TableRow]) -> Iterator[TableRow]:
    return (row for row in rows if row.is_broken or any(map(str.strip, row.cells)))


def usual_width(rows: Sequence[TableRow]) -> int:
    """The most common number of cells. In a tie, width 1 loses, because it may be a title."""
    widths = Counter(len(row.cells) for row in rows if not row.is_broken)
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


def _check_all_headed(sample: ColumnSample, count: int, sides: tuple[int, int], table: str) -> None:
    """With too few headings, they may stand over the wrong columns. R has none for row numbers."""
    unheaded = sample.columns[count:]
    if any(map(str.strip, chain(*unheaded))):
        shift = 0 if 0 in sample.texts else len(unheaded)
        raise SettingNeeded(
            f"{table} has {count} headings over rows with more cells, such as "
            f"{listed(sample.rows[0])}.",
            BY_NUMBER,
            columns=[at + shift for at in sides],
        )


def _pairs(
    rows: Iterable[TableRow],
    sides: tuple[int, int],
    width: int,
    labels: Labels | None,
    key: int | None,
    name: str,
) -> Iterator[Row]:
    source, target = sides

    def pair(row: TableRow) -> Row:
        line, cells, is_broken = row
        if is_broken or len(cells) != width:
            return Row.tidy("".join(cells[:1]), " | ".join(cells[1:]), name, line, "malformed")
        found = Row.tidy(cells[source], cells[target], name, line)
        return found if key is None else found.of_message(cells[key].strip(), cells[target])

    if not labels:
        return map(pair, rows)
    return labels.apply(((pair(row), _cells(row, labels.columns)) for row in rows), name)


def _cells(row: TableRow, columns: Sequence[int]) -> tuple[str, ...]:
    return tuple(row.cells[at] if at < len(row.cells) else "" for at in columns)


def _find_header(first: Sequence[TableRow], wanted: Wanted) -> TableRow | None:
    top = [row for row in first[: MAX_TITLE_ROWS + 1] if row.filled > 1 and not row.is_broken]
    if headings := wanted.headings:
        return next((x for x in top if all(find_column(x.cells, each) for each in headings)), None)
    top = _above_labels(top, first, wanted.languages)
    distinct = {tuple(row.cells): row for row in reversed(top)}.values()
    sides = [find_sides(row.cells, wanted.languages) for row in distinct]
    if any(sides):
        are_labels = len(sides) > len(set(sides)) == 1  # every row names the same two languages
        return None if are_labels else max(compress(distinct, sides))  # the lower of two headers
    counts = Counter(row.filled for row in first)
    usual = max(counts, key=lambda filled: (counts[filled], filled), default=0)
    full = next((row for row in top if row.filled >= usual - (usual > 2)), None)
    return full if full and _are_headings(full.cells, wanted) else None


def _above_labels(
    top: list[TableRow], first: Sequence[TableRow], languages: tuple[str, str]
) -> list[TableRow]:
    """A row that names its own languages is a pair, and no header can come after it."""
    width = usual_width(first)
    labels = ColumnSample([], [x.cells for x in first if len(x.cells) == width], languages).labels

    def is_unlabelled(row: TableRow) -> bool:
        return not labels or not all(is_label(cell, languages) for cell in _cells(row, labels))

    return list(takewhile(is_unlabelled, top))


def _are_headings(cells: list[str], wanted: Wanted) -> bool:
    """Cells that mean the same translate each other, so they are a pair."""
    languages = wanted.languages
    if find_sides_loosely(cells, languages) or are_numbered(cells):
        return True
    ours = set(chain(*named_languages(cells, languages)))
    headings = [heading_of(cell, languages) for cell in cells]
    if wanted.numbers:
        chosen = [cell.strip() for at, cell in enumerate(cells) if at in wanted.numbers]
        if not ours and all(len(cell) == 2 for cell in chosen):
            return False  # the way to say that a row such as `it, es` is a pair
        # In another column, a language may be the label of a pair.
        headings = [x for at, x in enumerate(headings) if at in wanted.numbers or not x.language]
    if len({each.meaning for each in headings} - {None}) > 1:
        return True
    if not ours or wanted.numbers:
        return False
    # One of our languages is enough, as in `English, Übersetzung`, unless it is named again.
    tag = heading_of(min(ours), languages).tag
    both = zip(cells, headings, strict=True)
    return sum(each.tag == tag or mentions(cell, tag, languages) for cell, each in both) == 1


def _without_comments(rows: Iterator[TableRow]) -> Iterator[TableRow]:
    """A term may start with `#`, unless the file starts with a comment, as OmegaT's do."""
    starts_with_comment = False
    for number, row in enumerate(rows):
        is_marked = row.cells[0].startswith("#") and row.cells[0].strip() != "#"
        is_lone = row.cells[0].startswith("#") and row.filled == 1
        starts_with_comment |= is_lone and not number
        if not (is_lone or (is_marked and starts_with_comment)):
            yield row


def _margin(rows: Sequence[TableRow]) -> int:
    """How many empty columns come first."""
    return min(len(list(takewhile(not_, row.cells))) for row in rows)


def _fitted(row: TableRow, width: int) -> TableRow:
    """Add or remove empty cells at the end of a glossary's row."""
    if len(row.cells) < 2 or any(map(str.strip, row.cells[width:])):
        return row
    return row._replace(cells=[*row.cells, *[""] * width][:width])
