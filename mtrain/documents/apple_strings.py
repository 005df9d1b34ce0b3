"""Apple's .strings files, in UTF-8 or UTF-16: every value is a message."""

import re
from collections.abc import Iterator

import openstep_plist

from mtrain.copying.placeholders import IN_PERCENT_FORMAT, IN_PROSE
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.edits import Edit, edited
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.formats.charsets import marked_encoding
from mtrain.formats.rows import is_text

# A plural variable and its number, a build setting, and the two ends of ^[1 file](inflect: true)
_APPLE = r"%(?:\d+\$)?#@\w+@|%arg\b|\$\(\w+\)|\^\[|\]\((?:inflect|morphology|agreeWith)[^()]*\)"
_IN_TEXT = re.compile(f"{_APPLE}|{IN_PROSE.pattern}")
_IN_FORMAT = re.compile(f"{_APPLE}|{IN_PERCENT_FORMAT.pattern}")
_ARGUMENT = re.compile(r"%(?:\d+\$|[\d.]*l*[@dfu])")

# `openstep_plist` reads a whole file too, but does not say where each value stands.
_GAP = r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[A-Za-z\d_$/:.-]++"""
_ENTRY = re.compile(rf"({_STRING}){_GAP}(?:={_GAP}({_STRING}){_GAP})?;", re.DOTALL)
_BETWEEN = re.compile(rf"{_GAP}(?:[{{}}]{_GAP})?", re.DOTALL)  # braces may surround all entries
_ESCAPES = str.maketrans(
    {"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\U0000"}
)


def rewrite(content: bytes, job: Job) -> bytes:
    encoding = marked_encoding(content) or "UTF-8"
    bom, text = job.decode(content, encoding)
    job.check_lines(text)
    job.accelerators = Accelerators("")
    return (bom + edited(text, _edits(text, job))).encode(encoding)


def markup_of(message: str) -> re.Pattern[str]:
    """In a message with arguments, every percent sign means something."""
    return _IN_FORMAT if _ARGUMENT.search(message) else _IN_TEXT


def _edits(text: str, job: Job) -> Iterator[Edit]:
    place, line, counted = 0, 1, 0
    while (place := next(_BETWEEN.finditer(text, place)).end()) < len(text):
        job.checkpoint()
        line, counted = line + text.count("\n", counted, place), place
        if not (entry := _ENTRY.match(text, place)):
            raise job.malformed(line, 'expected an entry such as "key" = "value";')
        place, key = entry.end(), _unescaped(entry[1], line, job)
        if entry[2]:
            yield *entry.span(2), _translated(entry[2], key, line, job)
        elif (new := _translated(entry[1], key, line, job)) != entry[1]:  # it is its own value
            yield entry.end(1), entry.end(1), f" = {new}"


def _translated(raw: str, key: str, line: int, job: Job) -> str:
    value = _unescaped(raw, line, job)
    new = translate_message(value, line, job, markup_of(value), key)
    return job.slot(raw, raw if new == value else f'"{new.translate(_ESCAPES)}"')


def _unescaped(raw: str, line: int, job: Job) -> str:
    job.check_length(raw, line)
    if not is_text(text := str(openstep_plist.loads(raw))):
        raise job.malformed(line, "its escapes do not give valid text")
    return text
