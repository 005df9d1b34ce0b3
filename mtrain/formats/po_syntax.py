"""Parses the entries of a gettext PO file, and spells them again.

polib and Babel leave octal and hex escapes in the text, and polib needs time that grows with the
square of an entry's length.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES, decoded, split_lines
from mtrain.formats.charsets import gettext_encoding, marked_encoding

_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_STRING_LINE = re.compile(
    r"(#~\s*)?(?:(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)\s*)?"
    rf"{_STRING.pattern}((?:\s*{_STRING.pattern})*+)"
)
_HEADER = re.compile(  # comments may stand between its strings
    rb'^[ \t]*+msgid(?:\s|""|#.*)++msgstr((?:\s|".*"|#.*)++)', re.MULTILINE
)
_COMMENT = re.compile(rb"^[ \t]*+#.*", re.MULTILINE)
_BETWEEN_STRINGS = re.compile(rb'"\s*"(?![\w-]+: )')  # not before a field: its \n may be missing
_CHARACTERS = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = {ord(character): f"\\{letter}" for letter, character in _CHARACTERS.items()}
_ESCAPES |= {byte: f"\\{byte:03o}" for byte in range(32) if byte not in _ESCAPES}
_ESCAPES |= {0xDC00 + byte: f"\\{byte:03o}" for byte in range(128, 256)}  # see `_unescape`
_ESCAPE = re.compile(r'\\(?:([abfnrtv"\\])|([0-3][0-7]{2}|[0-7]{1,2})|x([0-9A-Fa-f]{1,2}))')
_BYTE = re.compile("[\udc80-\udcff]")


@dataclass
class PoEntry:
    """A message and its translations. Bytes that are not valid text become lone surrogates."""

    line: int  # where it starts, with its comments; counted from 1
    texts: dict[str, str] = field(default_factory=dict)  # by keyword, such as `msgstr[1]`
    flags: set[str] = field(default_factory=set)
    is_obsolete: bool = False
    has_escaped_bytes: bool = False  # what they mean depends on the file's encoding
    # Its lines, counted from 0: the first keyword, the first msgstr, and the line after the last.
    first: int = 0
    answer: int = 0  # stays 0 if the file ends before the msgstr
    end: int = 0

    @property
    def msgid(self) -> str:
        return self.texts.get("msgid", "")

    @property
    def msgid_plural(self) -> str:
        return self.texts.get("msgid_plural", "")

    @property
    def msgstr(self) -> str:
        return self.texts.get("msgstr", "")

    @property
    def plural_forms(self) -> dict[int, str]:
        return {int(key[7:-1]): text for key, text in self.texts.items() if key.endswith("]")}

    @property
    def is_header(self) -> bool:
        return not (self.msgid or self.is_obsolete or "msgctxt" in self.texts)


def po_encoding(content: bytes, name: str) -> str:
    """The encoding must be known before the header can be parsed."""
    header = _HEADER.search(content)
    joined = _BETWEEN_STRINGS.sub(b"", _COMMENT.sub(b"", header[1])) if header else b""
    return marked_encoding(content) or gettext_encoding(joined, name)


def header_among(entries: Iterable[PoEntry]) -> PoEntry | None:
    return next((entry for entry in entries if entry.is_header), None)


def parse_entries(
    content: bytes, name: str, encoding: str, checkpoint: Callable[[], object] = lambda: None
) -> Iterator[PoEntry]:
    """`checkpoint` is called now and then, and may raise."""
    lines = chain.from_iterable(_chunks_of_lines(content, name, encoding, checkpoint))
    entry, keyword = PoEntry(0), "msgstr"  # as if an entry had just ended
    strings: dict[str, list[str]] = {}
    start, flags = 0, set[str]()  # of the comments since the last keyword
    for number, line in enumerate(map(str.strip, lines), 1):
        if not (string := _STRING_LINE.fullmatch(line)):
            if line and not line.startswith("#"):
                raise syntax_error(name, number, "expected a comment, or text between two quotes")
            if line.startswith("#,"):
                flags.update(map(str.strip, line[2:].split(",")))
            start = start or (number if line else 0)
            continue
        obsolete_mark, new, text, more = string.group(1, 2, 3, 4)
        if new:
            if new in ("msgctxt", "msgid") and keyword.startswith("msgstr"):
                if strings:
                    yield _with_texts(entry, strings, encoding)
                entry, strings = PoEntry(start or number, first=number - 1), {}
            elif problem := _misplaced(new, strings):
                raise syntax_error(name, number, problem)
            if new.startswith("msgstr") and not entry.answer:
                entry.answer = number - 1
            entry.flags |= flags
            entry.is_obsolete = bool(obsolete_mark)
            keyword, start, flags, strings[new] = new, 0, set(), []
        elif not strings:
            raise syntax_error(name, number, "this line is out of place")
        for part in (text, *_STRING.findall(more)) if more else (text,):
            strings[keyword].append(_ESCAPE.sub(_unescape, part) if "\\" in part else part)
        entry.end = number
    if strings:
        yield _with_texts(entry, strings, encoding)


def spell(keyword: str, text: str) -> list[str]:
    """The lines of a keyword and its text."""
    lines = [f'"{line.translate(_ESCAPES)}"' for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return [f"{keyword} {lines[0]}"] if len(lines) == 1 else [f'{keyword} ""', *lines]


def syntax_error(name: str, line: int, reason: str) -> InputError:
    return InputError(f"{name}, line {line}: not valid PO ({reason}). `msgfmt -c` helps to fix it.")


def _chunks_of_lines(
    content: bytes, name: str, encoding: str, checkpoint: Callable[[], object]
) -> Iterator[list[str]]:
    chunks = (content[n : n + CHUNK_BYTES] for n in range(0, len(content), CHUNK_BYTES))
    for lines in split_lines(decoded(chunks, name, encoding), name):
        checkpoint()
        yield lines


def _misplaced(keyword: str, earlier: dict[str, list[str]]) -> str | None:
    """Why the keyword cannot follow the earlier keywords of its entry, or None if it can."""
    if keyword in ("msgctxt", "msgid"):
        is_allowed = keyword == "msgid" and "msgid" not in earlier
        return None if is_allowed else "the entry before this one has no msgstr"
    last = next(reversed(earlier), "")
    is_allowed = last.startswith("msgid") or (last.endswith("]") and keyword.endswith("]"))
    return None if is_allowed else "this line is out of place"


def _unescape(escape: re.Match[str]) -> str:
    """A byte above 127 may be only a part of a character, so it waits as a lone surrogate."""
    letter, octal, hexadecimal = escape.groups()
    if letter:
        return _CHARACTERS[letter]
    byte = int(octal, 8) if octal else int(hexadecimal, 16)
    return bytes([byte]).decode("ascii", "surrogateescape")


def _with_texts(entry: PoEntry, strings: dict[str, list[str]], encoding: str) -> PoEntry:
    for keyword, parts in strings.items():
        text = entry.texts[keyword] = "".join(parts)
        if _BYTE.search(text):
            entry.has_escaped_bytes = True
            with suppress(UnicodeError):
                entry.texts[keyword] = text.encode(encoding, "surrogateescape").decode(encoding)
    return entry
