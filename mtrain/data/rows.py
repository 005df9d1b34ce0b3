"""What reading a corpus gives: rows that know where they came from."""

from collections.abc import Iterator
from typing import NamedTuple

from mtrain.config.corpora import Columns
from mtrain.text.tokenizer import tidy_spaces


class Pair(NamedTuple):
    source: str
    target: str


class Row(NamedTuple):
    """A line, record or unit of a corpus. An untranslated one has an empty side."""

    source: str
    target: str
    file: str
    line: int  # from 1; the row's number where a format has no lines
    problem: str | None = None  # why it can't be a pair, and so its reason in data.json

    @classmethod
    def tidy(
        cls, source: str, target: str, file: str, line: int, problem: str | None = None
    ) -> "Row":
        """A row with each side on one line."""
        return cls(tidy_spaces(source), tidy_spaces(target), file, line, problem)


class Reading(NamedTuple):
    """The rows of a file, and the `columns` setting that says where their sides came from."""

    columns: Columns
    rows: Iterator[Row]
