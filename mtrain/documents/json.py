"""JSON and Flutter's ARB: every string value is a message."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mtrain.documents.job import MAX_DEPTH, Job
from mtrain.documents.messages import translate_message

_TOKEN = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)(\s*:)?|[][{}]')
_EXTENSION_KEYS = {"message", "description", "placeholders", "id"}  # of a browser extension


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    strings = list(_strings(text, job))  # first, because `loads` has no limit of depth
    try:
        only = _message_key(json.loads(text, parse_int=str))
    except json.JSONDecodeError as error:
        raise job.malformed(error.lineno, f"not valid JSON ({error.msg})") from None
    is_escaped = text.isascii() and "\\u" in text
    parts, done = [bom], 0
    for token, line, keys in strings:
        job.checkpoint()
        value = new = json.loads(token[1])
        if re.search("[\ud800-\udfff]", value):
            raise job.malformed(line, "this string has half of a surrogate pair")
        if keys == ["@@locale"]:
            new = job.languages.target.replace("-", "_")
        elif only and only in keys[-1:] and len(keys) <= 2:
            new = translate_message(value, line, job, context=keys[0])
        elif not only and not any(key.startswith(("@", "$")) for key in keys):  # those describe
            new = translate_message(value, line, job, context=".".join(keys))
        if new != value:
            parts += [text[done : token.start()], json.dumps(new, ensure_ascii=is_escaped)]
            done = token.end(1)
    return "".join([*parts, text[done:]]).encode()


def _strings(text: str, job: Job) -> Iterator[tuple[re.Match[str], int, list[str]]]:
    """Each string value, with its line and the keys that lead to it."""
    keys, line, counted = list[str](), 1, 0
    for token in _TOKEN.finditer(text):
        job.checkpoint()
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token[2]:
            keys[-1:] = [token[1][1:-1]]
        elif token[1]:
            yield token, line, list(filter(None, keys))
        elif token[0] in "]}":
            del keys[-1:]
        elif len(keys) < MAX_DEPTH:
            keys.append("")
        else:
            raise job.too_deep(line)


def _message_key(top: Any) -> str | None:
    """`message`, if every entry looks like {"message": "Save", "description": "A button"}."""
    entries = list(top.values()) if isinstance(top, dict) else top
    if not (entries and isinstance(entries, list) and all(isinstance(x, dict) for x in entries)):
        return None
    if all("defaultMessage" in each for each in entries):  # FormatJS
        return "defaultMessage"
    is_extension = all("message" in each and set(each) <= _EXTENSION_KEYS for each in entries)
    return "message" if is_extension else None
