"""Reads JSON Lines and JSON arrays. The start of the file decides which, not its extension.

Python's decoder reads an array one record at a time. The ijson library would lose the lines, refuse
NaN, and turn half a surrogate pair into another character.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import MAX_LINE_CHARACTERS, decoded, file_bytes, format_suffix, split_lines
from mtrain.formats.columns import Wanted
from mtrain.formats.headings import find_sides
from mtrain.formats.rows import OneLanguage, RowStream, listed
from mtrain.formats.tables import FIRST_ROWS, MAX_COLUMNS, Table, TableRow, read_keyed

MAX_RECORD_CHARACTERS = MAX_LINE_CHARACTERS
MAX_RECORD_KEYS = 10  # a file that is one object with more keys is not taken for one pair

_FORM = "The file must hold one whole record on each line, or one array of records."
# A number is kept as text, exactly as written. pandas writes NaN for a missing cell.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
)
_BLANKS = " \t\r\n\ufeff"
_NEXT_TOKEN = re.compile(rf"[^{_BLANKS}]|\Z")
_ARRAY_OF_RECORDS = re.compile(r"\[[ \t\r]*(?:[\n{[\]]|\Z)")  # and not one record like ["a", "b"]

Value = tuple[int, Any]  # the line on which it starts, and the value


def read_json(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name, wanted = str(corpus.path), Wanted(languages, corpus.columns)
    values = _values(corpus, languages)
    first = list(islice(values, FIRST_ROWS))
    values = chain(first, values)
    if first and not any(isinstance(value, dict | list) for _, value in first):
        raise OneLanguage(
            f"{name} holds single values, such as the strings of one language.",
            "Make each record an object or an array with both languages.",
        )
    objects = [_flatten(value) for _, value in first if isinstance(value, dict)]
    if not objects:
        rows = (TableRow.of_values(line, x if isinstance(x, list) else [x]) for line, x in values)
        return Table(rows, name, wanted).read()
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    cells = (map(each.get, keys) for each in objects)
    return read_keyed(keys, cells, lambda used: _select(values, used), name, wanted)


def _select(values: Iterable[Value], keys: list[str]) -> Iterator[TableRow]:
    for line, value in values:
        record = _flatten(value) if isinstance(value, dict) else {keys[0]: value}
        row = TableRow.of_values(line, [record.get(key) for key in keys])
        yield row if keys[0] in record and keys[1] in record else row._replace(is_broken=True)


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    """`translation` becomes `translation.en` and `translation.de`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": value[inner] for inner in value}
        else:
            flat[key] = value
    return flat


def _values(corpus: PathCorpus, languages: tuple[str, str]) -> Iterator[Value]:
    name = str(corpus.path)
    texts = decoded(file_bytes(corpus.path), name, corpus.encoding or "UTF-8")
    first, size = [], 0
    while size <= MAX_RECORD_CHARACTERS and (text := next(texts, "")):
        first.append(text)
        size += len(text)
    start = "".join(first)
    at = _token_at(start, 0)
    if _ARRAY_OF_RECORDS.match(start, at):
        return _array_values(start[at + 1 :], texts, name, 1 + start.count("\n", 0, at))
    _check_has_records(start.strip(_BLANKS), corpus, languages)
    return _line_values(chain(first, texts), name)


def _line_values(texts: Iterable[str], name: str) -> Iterator[Value]:
    for line, text in enumerate(chain.from_iterable(split_lines(texts, name)), 1):
        try:
            if text.strip():
                yield line, _DECODER.decode(text)
        except json.JSONDecodeError as error:
            if text.strip() == "{":
                raise OneLanguage(
                    f"{name}, line {line}: an object goes on over several lines, as in a file of "
                    "one language's strings.",
                    _FORM,
                ) from None
            raise _syntax_error(name, line, error.msg) from None
        except RecursionError:
            raise _nesting_error(name, line) from None


def _array_values(text: str, texts: Iterator[str], name: str, line: int) -> Iterator[Value]:
    """The values of an array whose `[` is on `line`. `text` comes after it, and then `texts`."""
    at, is_first = 0, True
    while True:
        start = _token_at(text, at)
        line, at = line + text.count("\n", at, start), start
        if is_first and text.startswith("]", at):
            at += 1
            break
        try:
            value, end = _DECODER.raw_decode(text, at)
            after = _token_at(text, end)
            if not text.startswith((",", "]"), after):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, after)
        except json.JSONDecodeError as error:
            # The record may only be cut off, so try again with more text.
            if len(text) - at <= 2 * MAX_RECORD_CHARACTERS and (more := next(texts, "")):
                text, at = text[at:] + more, 0
                continue
            is_open = error.msg.startswith("Unterminated")  # its position is the string's start
            _check_length((len(text) if is_open else error.pos) - at, name, line)
            raise _syntax_error(name, line + text.count("\n", at, error.pos), error.msg) from None
        except RecursionError:
            raise _nesting_error(name, line) from None
        _check_length(end - at, name, line)
        yield line, value
        line, at, is_first = line + text.count("\n", at, after), after + 1, False
        if text[after] == "]":
            break
    for rest in chain([text[at:]], texts):
        line += rest.count("\n", 0, _token_at(rest, 0))
        if rest.strip(_BLANKS):
            raise _syntax_error(name, line, "Text after the array")


def _token_at(text: str, position: int) -> int:
    """Where the white space at this position ends."""
    found = _NEXT_TOKEN.search(text, position)
    return found.start() if found else position


def _check_has_records(start: str, corpus: PathCorpus, languages: tuple[str, str]) -> None:
    """Say what a file holds if it is one large object, and not records."""
    try:
        content = _DECODER.decode(start)
    except (json.JSONDecodeError, RecursionError):
        return
    if not content or not isinstance(content, dict):
        return
    keys = list(_flatten(content))
    arrays = [key for key, value in content.items() if _is_array_of_records(value)]
    sides = find_sides(list(content)[:MAX_COLUMNS], languages) or ()
    is_pair = len(keys) <= MAX_RECORD_KEYS and find_sides(keys, languages)
    if sides and all(isinstance(content[side], dict | list) for side in sides):
        kind = (
            f"all the strings of a language under one key: {listed(sides)}. Give each pair its own "
            'record; in pandas, use `to_json(orient="records")`'
        )
    elif "\n" not in start and (is_pair or corpus.columns or format_suffix(corpus.path) != ".json"):
        return
    elif is_pair:
        kind = "one record on several lines"
    elif arrays and len(keys) <= MAX_RECORD_KEYS:
        kind = f"one object, with its records under {listed(arrays)}"
    else:
        raise OneLanguage(
            f"{corpus.path} holds the strings of one language, as i18next or Flutter keep them: it "
            f"has keys such as {listed(keys[:3])}, and no pairs.",
            "A corpus needs both languages: name the folder that has both files.",
        )
    raise InputError(f"{corpus.path} holds {kind}.", _FORM)


def _is_array_of_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict | list) for each in value)


def _check_length(length: int, name: str, line: int) -> None:
    if length > MAX_RECORD_CHARACTERS:
        raise InputError(
            f"{name}, line {line}: a record of more than {MAX_RECORD_CHARACTERS:,} characters.",
            "Put one sentence or paragraph in each.",
        )


def _syntax_error(name: str, line: int, reason: str) -> InputError:
    return InputError(f"{name}, line {line}: not valid JSON ({reason.removesuffix(' at')}).", _FORM)


def _nesting_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: nested hundreds of levels deep.", "Flatten the record."
    )
