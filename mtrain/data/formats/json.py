"""Reads JSON Lines and JSON arrays. The start of the file decides which, not its extension.

An array is read one record at a time by `_Cursor`. Unlike the ijson library, it knows the line of
each record and accepts NaN.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mtrain.config.corpora import PathCorpus
from mtrain.data.formats.columns import as_text, choose_fields, field_row, find_sides, is_text
from mtrain.data.formats.tables import FIRST_RECORDS, Record, check_first_two, read_records
from mtrain.data.rows import MAX_LISTED, Row, RowStream
from mtrain.errors import InputError
from mtrain.files import MAX_LINE_CHARACTERS, decoded, file_bytes, split_lines

MAX_RECORD_CHARACTERS = MAX_LINE_CHARACTERS

# A number is kept as text, exactly as written. pandas writes NaN for a missing cell.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
)
_BLANKS = re.compile(r"[ \t\r\n\ufeff]*")

Value = tuple[int, Any]  # the line on which it starts, and the value


def read_json(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name = str(corpus.path)
    cursor = _Cursor(decoded(file_bytes(corpus.path), name, corpus.encoding or "UTF-8"), name)
    values = _array_values(cursor) if cursor.opens_array() else _line_values(cursor)
    first = list(islice(values, FIRST_RECORDS))
    objects = [_flatten(value) for _, value in first if isinstance(value, dict)]
    if first and not any(isinstance(value, dict | list) for _, value in first):
        raise InputError(f"{name} holds single values. Make each record an object or an array.")
    if not objects:
        records = (_record(*each) for each in chain(first, values))
        return read_records(records, name, corpus.columns, languages)
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    columns = choose_fields(keys, corpus.columns, languages, name)
    if not corpus.columns and not find_sides(keys, languages):
        cells = {key: [as_text(each.get(key)) for each in objects] for key in keys[:MAX_LISTED]}
        check_first_two(cells, name)
    return RowStream(columns, (_row(*each, columns, name) for each in chain(first, values)))


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    """`translation` becomes `translation.en` and `translation.de`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        is_nested = isinstance(value, dict)
        flat |= {f"{key}.{inner}": value[inner] for inner in value} if is_nested else {key: value}
    return flat


def _row(line: int, value: Any, columns: tuple[str, str], name: str) -> Row:
    cells = _flatten(value) if isinstance(value, dict) else {columns[0]: value}
    row = field_row(cells.get(columns[0]), cells.get(columns[1]), name, line)
    return row if all(key in cells for key in columns) else row._replace(problem="malformed")


def _record(line: int, value: Any) -> Record:
    cells = value if isinstance(value, list) else [value]
    return Record.of(line, list(map(as_text, cells)), is_broken=not all(map(is_text, cells)))


class _Cursor:
    """A position in a JSON text. Its buffer is always large enough for the next record."""

    def __init__(self, texts: Iterator[str], name: str) -> None:
        self.name, self.line = name, 1
        self._texts, self._text, self._position = texts, "", 0
        self._is_all_read = False

    def opens_array(self) -> bool:
        """Whether an array of records starts here, and not a single record like ["a", "b"]."""
        if self.peek() != "[":
            return False
        start = self._text[self._position + 1 :].partition("\n")[0].strip()
        return not start or start[0] in "{[]"

    def peek(self) -> str:
        """Skip white space and return the next character. At the end of the file, return ""."""
        while True:
            self._fill()
            blanks = _BLANKS.match(self._text, self._position)
            if not blanks or not blanks[0]:
                return self._text[self._position : self._position + 1]
            self._move_to(blanks.end())

    def take(self, character: str) -> bool:
        is_next = self.peek() == character
        self._position += is_next
        return is_next

    def take_value(self) -> Value:
        self.peek()
        line, limit = self.line, self._position + MAX_RECORD_CHARACTERS
        try:
            value, end = _DECODER.raw_decode(self._text, self._position)
        except json.JSONDecodeError as error:
            is_unfinished = error.msg.startswith("Unterminated") and not self._is_all_read
            end = len(self._text) if is_unfinished else error.pos
            if end <= limit:
                self._move_to(end)
                raise _syntax_error(self.name, self.line, error.msg) from None
        except RecursionError:
            raise _nesting_error(self.name, line) from None
        if end > limit:
            raise InputError(
                f"{self.name}, line {line}: a record of more than {MAX_RECORD_CHARACTERS:,} "
                "characters. Put one sentence or paragraph in each."
            )
        self._move_to(end)
        return line, value

    def rest(self) -> Iterable[str]:
        return chain([self._text[self._position :]], self._texts)

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> None:
        margin = MAX_RECORD_CHARACTERS + 100  # a token that the buffer cuts is then past the limit
        if self._is_all_read or len(self._text) - self._position >= margin:
            return
        parts, size = [self._text[self._position :]], 0
        while size < margin and not self._is_all_read:
            parts.append(next(self._texts, ""))
            size, self._is_all_read = size + len(parts[-1]), not parts[-1]
        self._text, self._position = "".join(parts), 0


def _array_values(cursor: _Cursor) -> Iterator[Value]:
    cursor.take("[")
    if not cursor.take("]"):
        yield cursor.take_value()
        while cursor.take(","):
            yield cursor.take_value()
        if not cursor.take("]"):
            raise _syntax_error(cursor.name, cursor.line, "Expecting ',' or ']'")
    if cursor.peek():
        raise _syntax_error(cursor.name, cursor.line, "Text after the array")


def _line_values(cursor: _Cursor) -> Iterator[Value]:
    texts = chain("\n" * (cursor.line - 1), filter(None, cursor.rest()))
    for line, text in enumerate(chain.from_iterable(split_lines(texts, cursor.name)), 1):
        try:
            if text.strip():
                yield line, _DECODER.decode(text)
        except json.JSONDecodeError as error:
            raise _syntax_error(cursor.name, line, error.msg) from None
        except RecursionError:
            raise _nesting_error(cursor.name, line) from None


def _syntax_error(name: str, line: int, reason: str) -> InputError:
    return InputError(
        f"{name}, line {line}: not valid JSON ({reason.removesuffix(' at')}). The file must hold "
        "one whole record on each line, or one array of records."
    )


def _nesting_error(name: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: nested hundreds of levels deep. Flatten the record.")
