"""Reading a glossary: source terms and their target terms, from a table or a TBX file."""

import logging
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from mtrain.config.corpora import PathCorpus
from mtrain.corpus.sides import ROWS_CHECKED_FOR_SCRIPTS, are_swapped
from mtrain.errors import InputError
from mtrain.formats.delimited import read_delimited
from mtrain.formats.excel import read_excel
from mtrain.formats.registry import SPREADSHEET, by_ending, function
from mtrain.formats.rows import Row, SettingNeeded, listed
from mtrain.storage.directions import Direction
from mtrain.text.glossary import Glossary, plain_form
from mtrain.text.replacing import replacer_for
from mtrain.text.tokenizer import tidy_spaces

log = logging.getLogger(__name__)

MAX_TERMS = 1_000_000
MAX_TERM_CHARACTERS = 200

Entry = tuple[str, str, str]  # where it stands, its source term and its target term


def read_glossary(given: Path | Mapping[str, str], direction: Direction) -> Glossary:
    languages = direction.languages
    entries = _file_entries(given, languages) if isinstance(given, Path) else _items(given)
    targets: dict[str, str] = {}
    synonyms = []
    in_source = replacer_for(direction.source_replacements)
    in_target = replacer_for(direction.target_replacements)
    for place, source, target in entries:
        source, target = in_source(source).strip(), in_target(target).strip()
        if not source or not target:
            raise InputError(
                f"{place}: a term is missing.", "Give both terms, or remove the entry."
            )
        if max(len(source), len(target)) > MAX_TERM_CHARACTERS or len(targets) >= MAX_TERMS:
            raise InputError(
                f"{place}: a glossary may have {MAX_TERMS:,} terms of up to {MAX_TERM_CHARACTERS} "
                "characters.",
                "Keep it to words and phrases.",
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
        raise InputError(
            f"{given} has no terms.", "Give it a source and a target term on each line."
        )
    return Glossary(targets.items(), direction.profile)


def _file_entries(path: Path, languages: tuple[str, str]) -> Iterator[Entry]:
    format = by_ending(path)
    reader = format.terms if format else ""
    try:
        rows = (
            _complete(function(reader)(path, languages)) if reader else _table_rows(path, languages)
        )
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        if are_swapped(first, languages):
            raise InputError(
                f"{path}: by their scripts, the {languages[1]} terms come first.",
                f"Swap the columns, or head them {languages[1]} and {languages[0]}.",
            )
        for row in chain(first, rows):
            place = f"{row.file}, line {row.line}"
            if row.problem == "malformed":
                raise InputError(
                    f"{place}: this row has too few or too many cells.", _form(languages)
                )
            if not row.problem:
                yield place, row.source, row.target
    except SettingNeeded as error:  # a glossary has no settings
        remedy = "Export it again as UTF-8." if reader else _form(languages)
        raise InputError(error.problem, remedy) from None


def _table_rows(path: Path, languages: tuple[str, str]) -> Iterator[Row]:
    read = read_excel if by_ending(path) is SPREADSHEET else read_delimited
    table = read(PathCorpus(path=path), languages, is_glossary=True)
    return _complete(table.rows) if len(table.headings) > 2 else table.rows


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
