"""Java's .properties files: every value is a message."""

import re

import javaproperties

from mtrain.documents.job import Job, lines_of
from mtrain.documents.messages import translate_message

_CONTINUATION = r"\\(?:\r\n?|\n)[ \t\f]*"
_GAP = rf"(?:[ \t\f]|{_CONTINUATION})*+"
_KEY = re.compile(rf"{_GAP}(?:{_CONTINUATION}|\\.|[^\\=: \t\f])*+{_GAP}[=:]?{_GAP}")
_ARGUMENT = re.compile(r"\{\d+[,}]")


def rewrite(content: bytes, job: Job) -> bytes:
    bom, text = job.decode(content)
    # Java before version 9 reads no UTF-8, and every version reads \u00e4.
    is_escaped, parts, line = text.isascii(), [bom], 1
    try:
        for entry in javaproperties.parse(text):
            job.checkpoint()
            source = entry.source
            if isinstance(entry, javaproperties.KeyValue):
                value = _translate(entry.value, line, entry.key, job)
                if value != entry.value and (key := _KEY.match(source)):
                    spelt = javaproperties.join_key_value("", value, "", ensure_ascii=is_escaped)
                    source = key[0] + spelt + source[len(source.rstrip("\r\n")) :]
            parts.append(source)
            line += len(lines_of(entry.source))
    except javaproperties.InvalidUEscapeError as error:
        raise job.malformed(line, f"{error.escape} is not an escape like \\u00e4") from None
    return "".join(parts).encode()


def _translate(value: str, line: int, key: str, job: Job) -> str:
    """In a value with arguments such as {0}, Java's MessageFormat wants each apostrophe twice."""
    if re.search("[\ud800-\udfff]", value):
        raise job.malformed(line, "this value has half of a surrogate pair")
    if not _ARGUMENT.search(value) or "'" in value.replace("''", ""):
        return translate_message(value, line, job, context=key)
    shown = value if job.has_approved(value, key) else value.replace("''", "'")
    text = translate_message(shown, line, job, context=key)
    return value if text == shown else re.sub("''?", "''", text)
