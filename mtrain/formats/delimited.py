"""Reads TSV and CSV: finds the separator, and cuts the lines into cells."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import MAX_LINE_CHARACTERS, format_suffix, stream_lines
from mtrain.formats import tables, tsv
from mtrain.formats.columns import Wanted
from mtrain.formats.headings import find_sides
from mtrain.formats.rows import RowStream, SettingNeeded, listed
from mtrain.formats.tables import FIRST_ROWS, Table, TableRow
from mtrain.formats.tsv import Line, plain_rows

log = logging.getLogger(__name__)

MAX_ROW_LINES = 10_000
SEPARATORS = ",;\t|"


def read_delimited(
    corpus: PathCorpus, languages: tuple[str, str], is_glossary: bool = False
) -> RowStream:
    wanted = Wanted(languages, corpus.columns, is_glossary)
    separator, rows = _split_rows(corpus, wanted)
    table = Table(rows, str(corpus.path), wanted)
    if table.width == 1:
        raise _one_column_error(table, separator)
    return table.read()


def _split_rows(corpus: PathCorpus, wanted: Wanted) -> tuple[str, Iterator[TableRow]]:
    """The separator and the rows. Any file but a `.csv` is taken for TSV."""
    name, separator = str(corpus.path), corpus.separator
    lines: Iterator[Line] = enumerate(stream_lines(corpus.path, corpus.encoding or "UTF-8"), 1)
    first = _first_lines(lines)
    if first and (hint := re.fullmatch(r'"?sep=([^"\r])"?[\s,;]*', first[0][1], re.IGNORECASE)):
        first, separator = first[1:], separator or hint[1]  # Excel writes `sep=;`
    lines, is_csv = chain(first, lines), format_suffix(corpus.path) == ".csv"
    # In CSV a bar is a usual separator, so `columns` counts the empty cells between three bars.
    if tsv.has_bars(first) and not (separator or (is_csv and corpus.columns)):
        return tsv.BARS, plain_rows(lines, tsv.BARS)
    separator = separator or (_likely_separator(first, corpus, wanted) if is_csv else "\t")
    if is_csv or separator != "\t":
        width = tables.usual_width(_sample(first, separator))
        rows = _quoted_rows(lines, separator, name)
        rows = _check_stray_quotes(rows, width, separator, name)
    elif tsv.is_wordfast(first):
        rows = tsv.wordfast_rows(lines)
    else:
        rows = _tsv_rows(lines, first, corpus, wanted.languages)
    return separator, rows


def _first_lines(lines: Iterator[Line]) -> list[Line]:
    """The start of the file: skip leading empty lines, and stop after 100 lines with text."""
    first, filled = [], 0
    for line in islice(dropwhile(lambda line: not line[1].strip(), lines), MAX_ROW_LINES):
        first.append(line)
        if (filled := filled + bool(line[1].strip())) == FIRST_ROWS:
            break
    return first


def _tsv_rows(
    lines: Iterator[Line], first: list[Line], corpus: PathCorpus, languages: tuple[str, str]
) -> Iterator[TableRow]:
    """At the first quote, look at the whole file to see whether its cells are quoted."""
    for number, text in lines:
        if '"' in text:
            break
        yield TableRow.of(number, text.split("\t"))
    else:
        return
    name, lines = str(corpus.path), chain([(number, text)], lines)
    sample = list(tables.without_empty(plain_rows(first)))
    whole = stream_lines(corpus.path, corpus.encoding or "UTF-8")
    if not corpus.path.is_file():  # a pipe can be read only once
        whole = (text for _, text in [*first, (number, text)])
    if _has_quoted_header(sample, languages) or tsv.is_quoted(whole, tables.usual_width(sample)):
        yield from _quoted_rows(lines, "\t", name)
    else:
        yield from plain_rows(_warn_about_quotes(lines, name))


def _quoted_rows(lines: Iterable[Line], separator: str, name: str) -> Iterator[TableRow]:
    taken: list[Line] = []  # the lines of the row that is being read

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            if len(taken) > MAX_ROW_LINES:
                raise _open_quote_error(name, taken[0][0])
            yield line[1].replace("\r", " ").rstrip(" ") + "\n"  # csv ends a row at a lone CR

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=separator != " ", strict=True)
    while True:
        try:
            cells = next(reader)
            yield TableRow.of(taken[0][0], cells)
        except StopIteration:
            return
        except csv.Error:
            if len(taken) > 1:  # we cannot know where the next row starts
                raise _open_quote_error(name, taken[0][0]) from None
            yield TableRow.of(taken[0][0], taken[0][1].split(separator), is_broken=True)
        taken.clear()


def _check_stray_quotes(
    rows: Iterable[TableRow], width: int, separator: str, name: str
) -> Iterator[TableRow]:
    """Look for two stray quotes, which turn all the rows between them into one valid cell."""
    has_warned = False
    for row in rows:
        if any("\n" in cell and separator in cell for cell in row.cells):
            if len(row.cells) != width:
                raise _open_quote_error(name, row.line)
            lines = [line.split(separator) for line in separator.join(row.cells).split("\n")]
            if not has_warned and all(len(cells) == width and all(cells) for cells in lines):
                has_warned = True
                log.warning(
                    f"{name}, line {row.line}: quotes make one row of {len(lines)} lines that "
                    'each look like a row. Inside a quoted cell, write a quote as "".'
                )
        yield row


def _open_quote_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a quote opens a cell that doesn't end properly, so it would include "
        "the rows below.",
        'Put the whole cell in quotes, and write a quote inside it as "".',
    )


def _sample(lines: list[Line], separator: str) -> list[TableRow]:
    rows: list[TableRow] = []
    with suppress(InputError):  # the lines may end in the middle of a cell
        for row in tables.without_empty(_quoted_rows(lines, separator, "")):
            rows.append(row)
    return rows


def _likely_separator(lines: list[Line], corpus: PathCorpus, wanted: Wanted) -> str:
    """The separator that gives a header, or else the most rows with the same number of cells."""

    def score(separator: str) -> tuple[bool, int]:
        sample = _sample(lines, separator)
        width = tables.usual_width(sample)
        regular = sum(len(each.cells) == width > 1 and not each.is_broken for each in sample)
        return bool(Table(sample, "", wanted).header), regular

    scores = {separator: score(separator) for separator in SEPARATORS}
    best = [separator for separator in scores if scores[separator] == max(scores.values())]
    has_header, regular = scores[best[0]]
    if best == [","] and not has_header:  # sentences contain commas, so another one may be right
        best = [separator for separator in scores if scores[separator][1] > 0.75 * regular]
    if len(best) > 1 and (has_header or regular):
        raise SettingNeeded(
            f"{corpus.path}: {' and '.join(map(repr, best))} both divide its rows evenly.",
            "Add a header with the two languages, or say which is the separator, as in",
            separator=best[-1],
        )
    return best[0]


def _one_column_error(table: Table, separator: str) -> SettingNeeded:
    rows = [row for row in table.first if len(row.cells) == 1]
    others = SEPARATORS.replace(separator, "")
    counts = {other: sum(other in row.cells[0] for row in rows) for other in others}
    likely = max(reversed(others), key=counts.__getitem__)  # in a tie, a comma is part of the text
    return SettingNeeded(
        f"{table.name}, line {rows[0].line}: most rows have no {separator!r} between two cells. "
        f"This one has only {listed(rows[0].cells)}.",
        "Write two line-aligned files as {source: FILE, target: FILE}, or name this file's "
        "separator, as in",
        separator=likely if 2 * counts[likely] > len(rows) else "SIGN",
    )


def _has_quoted_header(sample: list[TableRow], languages: tuple[str, str]) -> bool:
    top = sample[: tables.MAX_TITLE_ROWS + 1]
    return any(
        find_sides([c[1:-1] for c in each.cells if _is_quoted(c)], languages) for each in top
    )


def _warn_about_quotes(lines: Iterator[Line], name: str) -> Iterator[Line]:
    """Look for a cell that a spreadsheet has quoted, in a file whose other quotes are text."""
    for number, text in lines:
        yield number, text
        if '""' in text and any(map(tsv.has_doubled_quotes, text.split("\t"))):
            log.warning(
                f"{name}, line {number}: cells seem to be quoted, but the file's other quotes are "
                "text, so all are kept. If a spreadsheet added these, give the file the extension "
                ".csv."
            )
            break
    yield from lines


def _is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"'
