"""The rows that every corpus reader returns, and helpers for the readers' error messages."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import yaml

from mtrain.config.corpora import Columns
from mtrain.errors import InputError
from mtrain.text.tokenizer import tidy_spaces

MAX_LISTED = 20  # names or cells in one error message
MAX_KEY_CHARACTERS = 1000  # of the keys above a message; each message gets a copy

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can escape these, but they are not valid text
_NO_NAME = re.compile(r"[\da-fA-F-]*+|[^\d.]*+\d[\d_.:-]*+|\S*+\s.*", re.DOTALL)


class Pair(NamedTuple):
    source: str
    target: str


class Row(NamedTuple):
    """One line, record or unit of a corpus. If it has no translation, one side is empty."""

    source: str
    target: str
    file: str
    line: int  # starts at 1; in a format without lines, the row's number
    problem: str | None = None  # why the reader could not make a pair of it, such as "malformed"
    # For a translation memory: a catalogue's msgctxt or key, and a target that has line breaks.
    context: str = ""
    target_as_written: str = ""
    score: float | None = None  # from 0 to 1, if the aligner has linked the two sides
    source_as_written: str = ""  # if both sides have line breaks
    is_specific: bool = False  # the context says which meaning the source has, as a msgctxt does
    tagged: Pair | None = None  # with short tags for the inline codes of TMX or XLIFF

    @classmethod
    def tidy(
        cls, source: str, target: str, file: str, line: int, problem: str | None = None
    ) -> "Row":
        """Make a row in which line breaks and repeated spaces become one space."""
        row = cls(tidy_spaces(source), tidy_spaces(target), file, line, problem)
        if row.target != target and has_layout(source) and has_layout(target):
            return row._replace(source_as_written=source.strip(), target_as_written=target.strip())
        return row

    def of_message(self, context: str | None, target: str) -> "Row":
        """A program's string keeps its line breaks, even if its source has none."""
        written = target.strip() * (not self.problem and has_layout(target))
        return self._replace(context=context or "", target_as_written=written)

    def swapped(self) -> "Row":
        return self._replace(
            source=self.target,
            target=self.source,
            source_as_written=self.target_as_written,
            target_as_written=self.source_as_written,
            tagged=self.tagged and Pair(self.tagged.target, self.tagged.source),
        )

    @property
    def is_usable(self) -> bool:
        return bool(self.source and self.target and not self.problem)


class RowStream(NamedTuple):
    """The rows of a file, and the columns that were read as the source and the target."""

    columns: Columns
    rows: Iterator[Row]
    headings: tuple[str, ...] = ()  # of a table, if it has any


class SettingNeeded(InputError):
    """A corpus needs another setting. The remedy is the advice, and the settings as an example."""

    def __init__(self, problem: str, advice: str, /, **settings: Any) -> None:
        super().__init__(problem, f"{advice} `{as_yaml(settings)[1:-1]}`.")
        self._advice, self.settings = advice, settings

    def with_example(self, example: dict[str, Any] | list[Any], more: str = "") -> Self:
        """For a caller that knows how the whole corpus is written, such as `{path: ...}`."""
        self.remedy = f"{self._advice} `{as_yaml(example)}`. {more}".strip()
        return self


class OtherLanguages(SettingNeeded):
    """A file declares languages that are not the config's. In a folder, it is left out."""


class OneLanguage(InputError):
    """A file has the strings of one language. In a folder, it is left out if it has no partner."""


def has_layout(text: str) -> bool:
    return "\n" in (inner := text.strip()) or "\t" in inner


def is_name(id: str) -> bool:
    """Whether an id can be a string's key, unlike a running number or a hash."""
    return not _NO_NAME.fullmatch(id)


def is_text(cell: object) -> bool:
    """Whether a cell is valid text. A null counts as empty text."""
    return cell is None or (isinstance(cell, str) and not _NOT_TEXT.search(cell))


def as_text(cell: object) -> str:
    """A cell as text. Other values get a short form, for the list of dropped rows."""
    if isinstance(cell, list | dict):
        return "[...]" if isinstance(cell, list) else "{...}"
    return "" if cell is None else _NOT_TEXT.sub("\ufffd", str(cell))


def field_row(source: object, target: object, name: str, line: int) -> Row:
    problem = None if is_text(source) and is_text(target) else "malformed"
    return Row.tidy(as_text(source), as_text(target), name, line, problem)


def as_yaml(settings: dict[str, Any] | list[Any]) -> str:
    """The settings as one line of YAML, which the user can copy into a config."""
    return yaml.safe_dump(
        settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=sys.maxsize
    ).strip()


def listed(texts: Iterable[str]) -> str:
    """Names or cells for a message. Long ones are cut, and control characters are escaped."""
    shown = [text if len(text) <= 40 else f"{text[:37]}..." for text in texts]
    shown = [text if text.isprintable() and text.strip() else repr(text) for text in shown]
    return ", ".join(shown[:MAX_LISTED] + ["..."] * (len(shown) > MAX_LISTED)) or "none"
