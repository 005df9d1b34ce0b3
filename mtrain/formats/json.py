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
from mtrain.errors import InputError
from mtrain.files import MAX_LINE_CHARACTERS, decoded, file_bytes, format_suffix, split_lines
from mtrain.formats.columns import MAX_COLUMNS, Wanted, as_text, field_row, find_sides, is_text
from mtrain.formats.labels import find_labels
from mtrain.formats.rows import Row, RowStream, listed
from mtrain.formats.samples import FIRST_RECORDS, Sample
from mtrain.formats.sides import choose_sides
from mtrain.formats.tables import Record, read_records

MAX_RECORD_CHARACTERS = MAX_LINE_CHARACTERS
MAX_RECORD_KEYS = 10  # a file that is one object with more keys is not taken for one pair

_FORM = "The file must hold one whole record on each line, or one array of records."
# A number is kept as text, exactly as written. pandas writes NaN for a missing cell.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
)
_BLANKS = re.compile(r"[ \t\r\n\ufeff]*")

Value = tuple[int, Any]  # the line on which it starts, and the value


def read_json(corpus: PathCorpus, wanted: Wanted) -> RowStream:
    name = str(corpus.path)
    cursor = _Cursor(decoded(file_bytes(corpus.path), name, corpus.encoding or "UTF-8"), name)
    if not wanted.is_legacy:
        _check_has_records(cursor, corpus, wanted)
    values = _array_values(cursor) if cursor.opens_array() else _line_values(cursor)
    first = list(islice(values, FIRST_RECORDS))
    objects = [_flatten(value) for _, value in first if isinstance(value, dict)]
    if first and not any(isinstance(value, dict | list) for _, value in first):
        raise InputError(
            f"{name} holds single values, such as the strings of one language. Make each record "
            "an object or an array with both languages."
        )
    if not objects:
        records = (_record(*each) for each in chain(first, values))
        return read_records(records, name, wanted)
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    cells = [[_string(each.get(key)) for each in objects] for key in keys[:MAX_COLUMNS]]
    sample = Sample(keys, cells)
    source, target = choose_sides(sample, wanted, name)
    columns, values = (keys[source], keys[target]), chain(first, values)
    if labels := find_labels(sample, (source, target), wanted, name):
        label_keys = [keys[at] for at in labels.columns]
        labelled = ((_row(*each, columns, name), _labels(each[1], label_keys)) for each in values)
        return RowStream(columns, labels.apply(labelled, name))
    return RowStream(columns, (_row(*each, columns, name) for each in values))


def _check_has_records(cursor: "_Cursor", corpus: PathCorpus, wanted: Wanted) -> None:
    """Say what a file holds if it is one large object, and not records."""
    whole = cursor.whole_object()
    if not whole:
        return
    is_on_one_line, content = whole
    keys = list(_flatten(content))
    arrays = [key for key, value in content.items() if _is_array_of_records(value)]
    sides = find_sides(list(content)[:MAX_COLUMNS], wanted.languages) or ()
    is_pair = len(keys) <= MAX_RECORD_KEYS and find_sides(keys, wanted.languages)
    if sides and all(isinstance(content[side], dict | list) for side in sides):
        kind = (
            f"all the strings of a language under one key: {listed(sides)}. Give each pair its own "
            'record; in pandas, use `to_json(orient="records")`'
        )
    elif is_on_one_line and (is_pair or wanted.columns or format_suffix(corpus.path) != ".json"):
        return
    elif is_pair:
        kind = "one record on several lines"
    elif arrays and len(keys) <= MAX_RECORD_KEYS:
        kind = f"one object, with its records under {listed(arrays)}"
    else:
        kind = (
            "the strings of one language, as i18next or Flutter keep them: it has keys such as "
            f"{listed(keys[:3])}, and no pairs. A corpus needs both languages"
        )
    raise InputError(f"{corpus.path} holds {kind}. {_FORM}")


def _is_array_of_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict | list) for each in value)


def _string(cell: object) -> str:
    return as_text(cell) if isinstance(cell, str) else ""


def _labels(value: Any, keys: list[str]) -> tuple[str, ...]:
    cells = _flatten(value) if isinstance(value, dict) else {}
    return tuple(_string(cells.get(key)) for key in keys)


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

    def whole_object(self) -> tuple[bool, dict[str, Any]] | None:
        """If the file is one object: whether it is on one line, and the object. Does not move."""
        if self.peek() != "{":
            return None
        try:
            value, end = _DECODER.raw_decode(self._text, self._position)
        except (json.JSONDecodeError, RecursionError):
            return None
        is_on_one_line = self._text.find("\n", self._position, end) < 0
        is_whole = value and _BLANKS.fullmatch(self._text, end)
        return (is_on_one_line, value) if is_whole else None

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
            if text.strip() == "{":
                raise InputError(
                    f"{cursor.name}, line {line}: an object goes on over several lines, as in a "
                    f"file of one language's strings. {_FORM}"
                ) from None
            raise _syntax_error(cursor.name, line, error.msg) from None
        except RecursionError:
            raise _nesting_error(cursor.name, line) from None


def _syntax_error(name: str, line: int, reason: str) -> InputError:
    return InputError(
        f"{name}, line {line}: not valid JSON ({reason.removesuffix(' at')}). {_FORM}"
    )


def _nesting_error(name: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: nested hundreds of levels deep. Flatten the record.")
