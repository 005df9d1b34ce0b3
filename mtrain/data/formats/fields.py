"""Records whose cells have names and types, as in JSON, Parquet and Hugging Face datasets."""

import re
from collections.abc import Sequence

from mtrain.config.corpora import Columns
from mtrain.data.advice import listed
from mtrain.data.columns import choose_columns
from mtrain.data.rows import Row
from mtrain.errors import InputError

_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, but no text file can hold them


def choose_fields(
    names: Sequence[str], wanted: Columns | None, languages: tuple[str, str], table: str
) -> tuple[str, str]:
    """The two sides among flattened names. Those inside a `translation` column come first."""
    if names and not wanted and all(re.fullmatch(r".+\.\d+", name) for name in names):
        raise InputError(
            f"{table} holds whole columns under one record: {listed(names)}. Give each pair a "
            'record of its own; in pandas, that is `to_json(orient="records")`.'
        )
    nested = [name for name in names if name.startswith("translation.")]
    offered = nested if nested and not wanted else names
    source, target = choose_columns(offered, wanted, languages, table)
    return source, target


def is_text(cell: object) -> bool:
    """A null is an empty text."""
    return cell is None or (isinstance(cell, str) and not _NO_TEXT.search(cell))


def as_text(cell: object) -> str:
    """A cell's text or, for the list of dropped rows, something that shows what it was."""
    if isinstance(cell, list | dict):
        return "[...]" if isinstance(cell, list) else "{...}"
    return "" if cell is None else _NO_TEXT.sub("\ufffd", str(cell))


def field_row(source: object, target: object, name: str, line: int) -> Row:
    problem = None if is_text(source) and is_text(target) else "malformed"
    return Row.tidy(as_text(source), as_text(target), name, line, problem)
