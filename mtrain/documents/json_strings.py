"""JSON and Flutter's ARB: every string value is a message."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple

from mtrain.documents.accelerators import Accelerators
from mtrain.documents.job import Job
from mtrain.documents.limits import MAX_DEPTH, MAX_ITEMS
from mtrain.documents.messages import translate_message
from mtrain.formats.rows import MAX_KEY_CHARACTERS

_TOKEN = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)(\s*:)?|[][{}]')
_OF_VUE = "|@"  # signs that are syntax in each of its messages
_ENTRY_KEYS = {"message", "description", "placeholders", "id"}
_EXTENSION_PLACEHOLDER = re.compile(r"\$[\w@]+\$")


class _Place(NamedTuple):
    """Where a value is."""

    key: str = ""  # the innermost
    above: str = ""  # the others, with a dot after each
    depth: int = 0  # the number of keys
    is_metadata: bool = False
    item: str = ""  # its place in the lists below the key, such as [2]

    @property
    def path(self) -> str:
        return self.above + self.key + self.item

    def below(self, key: str) -> "_Place":
        if not key:
            return self
        above = f"{self.above}{self.key[:MAX_KEY_CHARACTERS]}{self.item}"
        above = f"{above}."[:MAX_KEY_CHARACTERS] if above else ""
        return _Place(key, above, self.depth + 1, self.is_metadata or key.startswith(("@", "$")))


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    top = checked_json(text, job)
    shown = _shown_keys(top, job.name)
    is_escaped = text.isascii() and "\\u" in text
    is_arb = job.name.lower().endswith(".arb") or '"@@locale"' in text  # Flutter's mark is &
    job.accelerators = Accelerators("&") if is_arb else Accelerators.of(content)
    translate = partial(translate_message, job=job, syntax="" if is_arb else _OF_VUE, is_arb=is_arb)
    parts, done, notes = [bom], 0, 0
    for token, line, place in _strings(text, top, job):
        value = new = json.loads(token[1])
        if re.search("[\ud800-\udfff]", value):
            raise job.malformed(line, "this string has half of a surrogate pair")
        if (place.depth, place.key) == (1, "@@locale"):
            new = job.languages.target.replace("-", "_")
        elif not shown and not place.is_metadata:
            new = translate(value, line, context=place.path)
        elif place.key in shown and place.depth <= 2:
            entry = place.above[:-1] if place.key != "description" else place.path
            new = translate(value, line, context=entry or place.key)
        elif shown:
            notes += place.key == "description"
        spelt = token[1] if new == value else json.dumps(new, ensure_ascii=is_escaped)
        if (spelt := job.slot(token[1], spelt)) != token[1]:
            parts += [text[done : token.start()], spelt]
            done = token.end(1)
    if notes:
        job.remark = f'Not translated, as they are notes for translators: {notes:,} "description"'
    return "".join([*parts, text[done:]]).encode()


def checked_json(text: str, job: Job) -> Any:
    _check_size(text, job)
    try:  # the numbers are not needed, and would take much memory
        return json.loads(text, parse_int=bool, parse_float=bool)
    except json.JSONDecodeError as error:
        raise job.malformed(error.lineno, f"not valid JSON ({error.msg})") from None


def _check_size(text: str, job: Job) -> None:
    """`json.loads` has no limits of its own."""
    depth = items = 0
    for token in _TOKEN.finditer(text):
        job.checkpoint()
        sign = text[token.start()]
        depth, items = depth + (sign in "[{") - (sign in "]}"), items + (sign not in "]}")
        if depth > MAX_DEPTH or items > MAX_ITEMS:
            line = text.count("\n", 0, token.start()) + 1
            too_many = job.too_large(line, MAX_ITEMS, "keys, strings, lists and objects")
            raise job.too_deep(line) if depth > MAX_DEPTH else too_many
        if depth < 0:  # `loads` will stop here
            return


def _strings(text: str, top: Any, job: Job) -> Iterator[tuple[re.Match[str], int, _Place]]:
    """Each string value of a valid file, with its line."""
    # For each open bracket: its place and, if it starts a list, the names of the items to come.
    outer: list[tuple[_Place, Iterator[str] | None]] = []
    place, line, counted = _Place(), 1, 0
    for token in _TOKEN.finditer(text):
        job.checkpoint()
        if token[2]:
            place = outer[-1][0].below(_key(token[1]))
            job.note_key(place.path)
        elif token[0] in "]}":
            outer.pop()
        else:
            if outer and (items := outer[-1][1]):
                place = outer[-1][0]._replace(
                    item=(outer[-1][0].item + next(items))[:MAX_KEY_CHARACTERS]
                )
            if token[1]:
                line, counted = line + text.count("\n", counted, token.start()), token.start()
                yield token, line, place
            else:
                outer.append((place, _items(None if outer else top) if token[0] == "[" else None))


def _key(token: str) -> str:
    """One file may escape a letter that another does not."""
    key: str = json.loads(token) if "\\" in token else token[1:-1]
    return key.encode(errors="replace").decode()


def _items(values: list[Any] | None) -> Iterator[str]:
    """Their numbers or, in a file that is one list of messages, their ids."""
    ids = [each.get("id") if isinstance(each, dict) else None for each in values or ()]
    if ids and all(isinstance(each, str) and each.isprintable() for each in ids):
        return map(str, ids)
    return (f"[{index}]" for index in count())


def _shown_keys(top: Any, name: str) -> tuple[str, ...]:
    """If each entry is one message with facts about it, the keys of what a user sees."""
    entries = list(top.values()) if isinstance(top, dict) else top
    if not (entries and isinstance(entries, list) and all(isinstance(x, dict) for x in entries)):
        return ()
    if all("defaultMessage" in each for each in entries):  # FormatJS
        return ("defaultMessage",)
    if not all("message" in each and set(each) <= _ENTRY_KEYS for each in entries):
        return ()
    # In a browser extension, a description is for translators. Elsewhere, users may read it.
    is_extension = PurePath(name).name.lower() == "messages.json" or any(
        "placeholders" in each or _EXTENSION_PLACEHOLDER.search(str(each["message"]))
        for each in entries
    )
    return ("message",) if is_extension else ("message", "description")
