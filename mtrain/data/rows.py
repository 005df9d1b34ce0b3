"""What reading a corpus gives: rows that know where they came from."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from mtrain.config.corpora import Columns
from mtrain.errors import InputError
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


MAX_LISTED = 20


class SettingNeeded(InputError):
    """A corpus can't be read until the config says more. The message ends with what to say."""

    def __init__(self, advice: str, **settings: Any) -> None:
        self.advice, self.settings = advice, settings
        super().__init__(f"{advice} `{as_yaml(settings)[1:-1]}`.")

    def for_bare_path(self, path: Path) -> str:
        """The message for a corpus that has yet to be written as a mapping."""
        return f"{self.advice} `{as_yaml({'path': str(path)} | self.settings)}`."


def as_yaml(settings: dict[str, Any]) -> str:
    """One line that can be pasted into a config."""
    return yaml.safe_dump(
        settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=sys.maxsize
    ).strip()


def listed(texts: Iterable[str]) -> str:
    """Names or cells from a file, kept short and free of anything that a terminal would obey."""
    shown = [text if len(text) <= 40 else f"{text[:37]}..." for text in texts]
    shown = [text if text.isprintable() and text.strip() else repr(text) for text in shown]
    return ", ".join(shown[:MAX_LISTED] + ["..."] * (len(shown) > MAX_LISTED)) or "none"
