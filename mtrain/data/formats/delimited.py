"""Reads TSV and CSV. In TSV a quote is normal text. In CSV a quoted cell can span lines."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path

from mtrain.config.corpora import Columns, PathCorpus, format_of
from mtrain.data.formats import tables
from mtrain.data.formats.columns import find_sides
from mtrain.data.formats.tables import FIRST_RECORDS, Record
from mtrain.data.rows import Row, RowStream, SettingNeeded, listed
from mtrain.errors import InputError
from mtrain.files import MAX_LINE_CHARACTERS, stream_lines

log = logging.getLogger(__name__)

MAX_RECORD_LINES = 10_000
SEPARATORS = ",;\t|"

Line = tuple[int, str]  # its number and its text


def read_delimited(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name, separator = str(corpus.path), corpus.separator
    lines = enumerate(stream_lines(corpus.path, corpus.encoding or "UTF-8"), 1)
    first = _first_lines(lines)
    if first and (hint := re.fullmatch(r'"?sep=([^"\r])"?[\s,;]*', first[0][1], re.IGNORECASE)):
        first, separator = first[1:], separator or hint[1]  # Excel writes `sep=;`
    is_csv = format_of(corpus.path) == "CSV"
    separator = separator or (_likely_separator(first, corpus, languages) if is_csv else "\t")
    if is_csv or separator != "\t":
        sample = _sample(first, separator)
        records = _quoted_records(chain(first, lines), separator, name)
        records = _check_stray_quotes(records, tables.usual_width(sample), separator, name)
    else:
        sample = list(tables.without_empty(_plain_records(first)))
        _check_header_is_unquoted(sample, name, languages)
        _warn_about_quotes(sample, name)
        records = _plain_records(chain(first, lines))
    _check_has_columns(sample, separator, corpus, languages)
    return tables.read_records(records, name, corpus.columns, languages)


def read_table(
    path: Path, languages: tuple[str, str], columns: Columns | None = None, encoding: str = "UTF-8"
) -> Iterator[Row]:
    """The rows of a table. A `.csv` file is read as CSV, and any other file as TSV."""
    return read_delimited(PathCorpus(path=path, columns=columns, encoding=encoding), languages).rows


def _first_lines(lines: Iterator[Line]) -> list[Line]:
    """The start of the file: skip leading empty lines, and stop after 100 lines with text."""
    first, filled = [], 0
    for line in islice(dropwhile(lambda line: not line[1].strip(), lines), MAX_RECORD_LINES):
        first.append(line)
        if (filled := filled + bool(line[1].strip())) == FIRST_RECORDS:
            break
    return first


def _plain_records(lines: Iterable[Line]) -> Iterator[Record]:
    return (Record.of(number, text.split("\t")) for number, text in lines)


def _quoted_records(lines: Iterable[Line], separator: str, name: str) -> Iterator[Record]:
    taken: list[Line] = []  # the lines of the record that is being read

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            if len(taken) > MAX_RECORD_LINES:
                raise _open_quote_error(name, taken[0][0])
            yield line[1].replace("\r", " ").rstrip(" ") + "\n"  # csv ends a row at a lone CR

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while True:
        try:
            cells = next(reader)
            yield Record.of(taken[0][0], cells)
        except StopIteration:
            return
        except csv.Error:
            if len(taken) > 1:  # we cannot know where the next row starts
                raise _open_quote_error(name, taken[0][0]) from None
            yield Record.of(taken[0][0], taken[0][1].split(separator), is_broken=True)
        taken.clear()


def _check_stray_quotes(
    records: Iterable[Record], width: int, separator: str, name: str
) -> Iterator[Record]:
    """Look for two stray quotes, which turn all the rows between them into one valid cell."""
    has_warned = False
    for record in records:
        if any("\n" in cell and separator in cell for cell in record.cells):
            if len(record.cells) != width:
                raise _open_quote_error(name, record.line)
            lines = [line.split(separator) for line in separator.join(record.cells).split("\n")]
            if not has_warned and all(len(cells) == width and all(cells) for cells in lines):
                has_warned = True
                log.warning(
                    f"{name}, line {record.line}: quotes make one row of {len(lines)} lines that "
                    'each look like a row. Inside a quoted cell, write a quote as "".'
                )
        yield record


def _open_quote_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a quote opens a cell that doesn't end properly, so it would include "
        'the rows below. Put the regular cell in quotes, and write a quote inside it as "".'
    )


def _sample(lines: list[Line], separator: str) -> list[Record]:
    records: list[Record] = []
    with suppress(InputError):  # the lines may end in the middle of a cell
        for record in tables.without_empty(_quoted_records(lines, separator, "")):
            records.append(record)
    return records


def _likely_separator(lines: list[Line], corpus: PathCorpus, languages: tuple[str, str]) -> str:
    """The separator that gives a header, or else the most rows with the same number of cells."""

    def score(separator: str) -> tuple[bool, int]:
        sample = _sample(lines, separator)
        width = tables.usual_width(sample)
        regular = sum(len(each.cells) == width > 1 and not each.is_broken for each in sample)
        return bool(tables.find_header(sample, corpus.columns, languages)), regular

    scores = {separator: score(separator) for separator in SEPARATORS}
    best = [separator for separator in scores if scores[separator] == max(scores.values())]
    has_header, regular = scores[best[0]]
    if best == [","] and not has_header:  # sentences contain commas, so another one may be right
        best = [separator for separator in scores if scores[separator][1] > 0.75 * regular]
    if len(best) > 1 and (has_header or regular):
        raise SettingNeeded(
            f"{corpus.path}: {' and '.join(map(repr, best))} both divide its rows evenly. "
            "Add a header with the two languages, or say which is the separator, as in",
            separator=best[-1],
        )
    return best[0]


def _check_has_columns(
    sample: list[Record], separator: str, corpus: PathCorpus, languages: tuple[str, str]
) -> None:
    header = tables.find_header(sample, corpus.columns, languages)
    below = sample[sample.index(header) :] if header else sample
    if tables.usual_width(below) != 1:
        return
    line, (text,), _ = next(each for each in below if len(each.cells) == 1)
    others = SEPARATORS.replace(separator, "")
    raise SettingNeeded(
        f"{corpus.path}, line {line}: most rows have no {separator!r} between two cells, such as "
        f"{listed([text])}. Write two line-aligned files as {{source: FILE, target: FILE}}, or "
        "name this file's separator, as in",
        separator=max(others, key=lambda other: sum(other in each.cells[0] for each in below)),
    )


def _check_header_is_unquoted(sample: list[Record], name: str, languages: tuple[str, str]) -> None:
    for line, cells, _ in sample[: tables.MAX_TITLE_ROWS + 1]:
        quoted = [cell[1:-1] for cell in cells if _is_quoted(cell)]
        if find_sides(quoted, languages):
            raise InputError(
                f"{name}, line {line}: the header is in quotes, but in TSV a quote is text. Give "
                "the file the extension .csv, which allows quoted cells."
            )


def _warn_about_quotes(sample: list[Record], name: str) -> None:
    """Excel and pandas put quotes around TSV cells, as they do in CSV."""
    doubled = (each for each in sample if any(_is_quoted(c) and '""' in c for c in each.cells))
    are_all_quoted = all(_is_quoted(cell) for each in sample for cell in each.cells)
    multiline = (  # a cell with a line break
        one
        for one, other in pairwise(sample)
        if len(one.cells) != len(other.cells) and _is_quoted(f"{one.cells[-1]}\n{other.cells[0]}")
    )
    if record := next(iter(sample) if are_all_quoted else chain(doubled, multiline), None):
        log.warning(
            f"{name}, line {record.line}: cells seem to be quoted, but in TSV a quote is text. If "
            "a spreadsheet added the quotes, give the file the extension .csv."
        )


def _is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"'
