"""Reading a glossary: a table of source terms and their target terms."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from mtrain.data.formats.delimited import read_table
from mtrain.data.readers import ROWS_CHECKED_FOR_SCRIPTS, are_swapped
from mtrain.data.rows import SettingNeeded, listed
from mtrain.errors import InputError
from mtrain.files import stream_lines
from mtrain.text.glossary import Glossary, plain_form
from mtrain.text.tokenizer import tidy_spaces

MAX_TERMS = 1_000_000
MAX_TERM_CHARACTERS = 200

Entry = tuple[str, str, str]  # where it stands, its source term and its target term


def read_glossary(given: Path | Mapping[str, str], languages: tuple[str, str]) -> Glossary:
    entries = _rows(given, languages) if isinstance(given, Path) else _items(given)
    targets: dict[str, str] = {}
    for place, source, target in entries:
        if not source or not target:
            raise InputError(f"{place}: a term is missing. Give both terms, or remove the entry.")
        if max(len(source), len(target)) > MAX_TERM_CHARACTERS or len(targets) >= MAX_TERMS:
            raise InputError(
                f"{place}: a glossary may have {MAX_TERMS:,} terms of up to {MAX_TERM_CHARACTERS} "
                "characters. Keep it to words and phrases."
            )
        if (earlier := targets.setdefault(plain_form(source), target)) != target:
            raise InputError(
                f"{place}: {listed([source])} has two target terms: {listed([earlier, target])}. "
                "Keep one."
            )
    if not targets and isinstance(given, Path):
        raise InputError(f"{given} has no terms. Give it a source and a target term on each line.")
    return Glossary(targets.items())


def _rows(path: Path, languages: tuple[str, str]) -> Iterator[Entry]:
    form = (
        "A glossary has two columns, the source term and the target term, with a tab between them "
        f"or, in a .csv file, a comma. The headings {' and '.join(languages)} settle any doubt."
    )
    try:
        unheaded = _third_column(path, languages) if path.is_file() else None
        rows = read_table(path, languages)
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        if are_swapped(first, languages):
            raise InputError(
                f"{path}: by their scripts, the {languages[1]} terms come first. Swap the columns, "
                f"or head them {languages[1]} and {languages[0]}."
            )
        for row in chain(first, rows):
            place = f"{path}, line {row.line}"
            if row.problem:
                raise InputError(f"{place}: this row has too few or too many cells. {form}")
            if row.line == unheaded:
                raise InputError(f"{place}: this row has more than two cells. {form}")
            yield place, row.source, row.target
    except SettingNeeded as error:  # its last sentence is about a config
        raise InputError(f"{error.advice.rpartition('. ')[0] or path}. {form}") from None


def _third_column(path: Path, languages: tuple[str, str]) -> int | None:
    """The number of the first line, if it has a third cell: that must be a heading."""
    first = next((n for n, line in enumerate(stream_lines(path), 1) if line.strip()), None)
    with suppress(SettingNeeded):  # there are only two
        if any(row.target for row in islice(read_table(path, languages, (0, 2)), 100)):
            return first
    return None


def _items(terms: Mapping[str, str]) -> Iterator[Entry]:
    for source, target in terms.items():
        yield f"glossary[{source!r}]", tidy_spaces(source), tidy_spaces(target)
