"""Java's .properties files: every value is a message."""

import re

import javaproperties

from mtrain.documents.accelerators import Accelerators
from mtrain.documents.job import Job, lines_of
from mtrain.documents.messages import translate_message

_CONTINUATION = r"\\(?:\r\n?|\n|\Z)[ \t\f]*+"
_GAP = rf"(?:[ \t\f]|{_CONTINUATION})*+"
# `javaproperties.parse` needs time that grows with the square of an entry's lines.
_ENTRY = re.compile(
    rf"""(?: [ \t\f]*+ [#!] [^\r\n]*+
           | {_GAP} (?P<key>(?:{_CONTINUATION}|\\.|[^\\=: \t\f\r\n])*+) {_GAP} [=:]? {_GAP}
             (?P<value>(?:{_CONTINUATION}|\\.|[^\\\r\n]++)*+)
         ) (?:\r\n?|\n|\Z)""",
    re.VERBOSE,
)
_JOINT = re.compile(rf"(?<!\\)((?:\\\\)*+){_CONTINUATION}")
_ARGUMENT = re.compile(r"\{\d+[,}]")


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    job.check_lines(text)
    job.accelerators = Accelerators.of(content)
    # Java before version 9 reads no UTF-8, and every version reads \u00e4.
    is_escaped, parts, done, line = text.isascii(), [bom], 0, 1
    for entry in _ENTRY.finditer(text):
        job.checkpoint()
        key, value = (_unescaped(each, line, job) for each in entry.groups(""))
        old = spelt = entry["value"] or ""
        if (key or value) and (new := _translate(value, line, key, job)) != value:
            spelt = javaproperties.join_key_value("", new, "", ensure_ascii=is_escaped)
        if (spelt := job.slot(old, spelt)) != old:
            parts += [text[done : entry.start("value")], spelt]
            done = entry.end("value")
        line += len(lines_of(entry[0]))
    return "".join([*parts, text[done:]]).encode()


def _unescaped(text: str, line: int, job: Job) -> str:
    if "\\" not in text:
        return text
    job.check_length(text := _JOINT.sub(r"\1", text), line)
    try:
        return javaproperties.unescape(text)
    except javaproperties.InvalidUEscapeError as error:
        raise job.malformed(line, f"{error.escape} is not an escape like \\u00e4") from None


def _translate(value: str, line: int, key: str, job: Job) -> str:
    """In a value with arguments such as {0}, Java's MessageFormat wants each apostrophe twice."""
    if re.search("[\ud800-\udfff]", value):
        raise job.malformed(line, "this value has half of a surrogate pair")
    if not _ARGUMENT.search(value) or "'" in value.replace("''", ""):
        return translate_message(value, line, job, context=key)
    shown = value if job.has_approved(value, key) else value.replace("''", "'")
    text = translate_message(shown, line, job, context=key)
    return value if text == shown else re.sub("''?", "''", text)
