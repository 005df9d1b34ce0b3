"""Reading a glossary: source terms and their target terms, from a table or a TBX file."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from operator import not_
from pathlib import Path

from mtrain.config.corpora import PathCorpus, format_of
from mtrain.corpus.reading import ROWS_CHECKED_FOR_SCRIPTS, are_swapped
from mtrain.errors import InputError
from mtrain.files import format_suffix
from mtrain.formats.columns import Wanted
from mtrain.formats.delimited import split_records
from mtrain.formats.excel import read_sheets
from mtrain.formats.rows import Row, SettingNeeded, listed
from mtrain.formats.samples import FIRST_RECORDS, Sample
from mtrain.formats.tables import Record, find_header, read_records
from mtrain.formats.tbx import read_tbx
from mtrain.text.glossary import Glossary, plain_form
from mtrain.text.tokenizer import tidy_spaces

log = logging.getLogger(__name__)

MAX_TERMS = 1_000_000
MAX_TERM_CHARACTERS = 200

Entry = tuple[str, str, str]  # where it stands, its source term and its target term


def read_glossary(given: Path | Mapping[str, str], languages: tuple[str, str]) -> Glossary:
    entries = _file_entries(given, languages) if isinstance(given, Path) else _items(given)
    targets: dict[str, str] = {}
    synonyms = []
    for place, source, target in entries:
        if not source or not target:
            raise InputError(f"{place}: a term is missing. Give both terms, or remove the entry.")
        if max(len(source), len(target)) > MAX_TERM_CHARACTERS or len(targets) >= MAX_TERMS:
            raise InputError(
                f"{place}: a glossary may have {MAX_TERMS:,} terms of up to {MAX_TERM_CHARACTERS} "
                "characters. Keep it to words and phrases."
            )
        if (earlier := targets.setdefault(plain_form(source), target)) != target:
            synonyms.append((place, source, earlier))
    if synonyms:
        place, source, earlier = synonyms[0]
        log.warning(
            f"{place}: {listed([source])} has several target terms, and the first is used: "
            f"{listed([earlier])}.{_in_all(len(synonyms))}"
        )
    if not targets and isinstance(given, Path):
        raise InputError(f"{given} has no terms. Give it a source and a target term on each line.")
    return Glossary(targets.items())


def _file_entries(path: Path, languages: tuple[str, str]) -> Iterator[Entry]:
    try:
        is_tbx = format_suffix(path) in (".tbx", ".xml")
        rows = _complete(read_tbx(path, languages)) if is_tbx else _table_rows(path, languages)
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        if are_swapped(first, languages):
            raise InputError(
                f"{path}: by their scripts, the {languages[1]} terms come first. Swap the columns, "
                f"or head them {languages[1]} and {languages[0]}."
            )
        for row in chain(first, rows):
            place = f"{row.file}, line {row.line}"
            if row.problem == "malformed":
                raise InputError(
                    f"{place}: this row has too few or too many cells. {_form(languages)}"
                )
            if not row.problem:
                yield place, row.source, row.target
    except SettingNeeded as error:  # its last sentence is about a config
        problem = error.advice.rpartition(". ")[0] or path
        remedy = "Export it again as UTF-8." if is_tbx else _form(languages)
        raise InputError(f"{problem}. {remedy}") from None


def _table_rows(path: Path, languages: tuple[str, str]) -> Iterator[Row]:
    wanted = Wanted(languages)
    if format_of(path) == "Excel":
        tables = read_sheets(path, wanted)
    else:
        tables = {str(path): split_records(PathCorpus(path=path), wanted)[1]}
    for name, records in tables.items():
        records = _without_comments(records)
        first = list(islice(records, FIRST_RECORDS))
        records = chain(first, records)
        if header := find_header(first, wanted):
            width = len(header.cells)
            rows = read_records((_padded(each, width) for each in records), name, wanted).rows
            yield from _complete(rows) if header.filled > 2 else rows
        else:
            yield from _unheaded_rows(first, records, name, languages)


def _without_comments(records: Iterator[Record]) -> Iterator[Record]:
    """A term may start with `#`, unless the file starts with a comment, as OmegaT's do."""
    starts_with_comment = False
    for number, record in enumerate(records):
        is_marked = record.cells[0].startswith("#") and record.cells[0].strip() != "#"
        is_lone = record.cells[0].startswith("#") and record.filled == 1
        starts_with_comment |= is_lone and not number
        if not (is_lone or (is_marked and starts_with_comment)):
            yield record


def _padded(record: Record, width: int) -> Record:
    """People leave out the last cells of a row, such as a comment, if they are empty."""
    missing = width - len(record.cells) if len(record.cells) > 1 else 0
    return record._replace(cells=record.cells + [""] * missing)


def _unheaded_rows(
    first: Sequence[Record], records: Iterator[Record], name: str, languages: tuple[str, str]
) -> Iterator[Row]:
    """The source term, the target term and perhaps a comment. Empty columns may come before."""
    margin = min((len(list(takewhile(not_, each.cells))) for each in first), default=0)
    sample = Sample.of([[*each.cells[margin:], "", "", ""][:3] for each in first])
    if sample.text_columns() in ([0, 2], [1, 2]) and all(sample.columns[2]):
        raise InputError(
            f"{name}, line {first[0].line}: the first two columns are not both terms: "
            f"{listed(first[0].cells)}. {_form(languages)}"
        )
    for line, cells, is_broken in records:
        source, target, *_ = [*cells[margin:], "", ""]
        others = "".join(cells[:margin] + cells[margin + 3 :])
        is_whole = len(cells) > 1 and not is_broken and not others.strip()
        yield Row.tidy(source, target, name, line, None if is_whole else "malformed")


def _complete(rows: Iterator[Row]) -> Iterator[Row]:
    """Skip the gaps that are normal where a glossary has more languages, and say so."""
    gaps = []
    for row in rows:
        if row.problem or row.is_usable:
            yield row
        elif row.source or row.target:
            gaps.append(row)
    if gaps:
        source, target, name, line, *_ = gaps[0]
        log.warning(
            f"{name}, line {line}: {listed([source or target])} has no usable term in the other "
            f"language, and is left out.{_in_all(len(gaps))}"
        )


def _in_all(count: int) -> str:
    return f" There are {count:,} such entries." if count > 1 else ""


def _form(languages: tuple[str, str]) -> str:
    return (
        "A row has the source term, the target term and perhaps a comment, with a tab between them "
        f"or, in a .csv file, a comma. The headings {' and '.join(languages)} settle any doubt."
    )


def _items(terms: Mapping[str, str]) -> Iterator[Entry]:
    for source, target in terms.items():
        yield f"glossary[{source!r}]", tidy_spaces(source), tidy_spaces(target)
