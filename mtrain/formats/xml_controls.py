"""Turns the control characters of an XML file into spaces, before a parser sees them.

XML forbids them, but translation tools copy them from documents: Word's line break is U+000B. A
parser must stop at the first one, and libxml2's `recover` would hide real damage too.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from mtrain.files import decoded

_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_TO_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_REFERENCE_OR_CDATA = re.compile(
    rb"&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|6553[45])|x0*(?i:[0-8bcef]|1[0-9a-f]|fff[ef]));"
    rb"|<!\[CDATA\[|\]\]>"
)
_UNFINISHED = re.compile(rb"[&<\]][^&<>]*\Z")
_LONGEST_MARK = 20  # bytes; a reference may have leading zeros
_DAMAGE = bytes(16)  # so many NULs are a lost part of the file, which the parser must report
_DECLARATION_BYTES = 300
_DECLARATION = re.compile(rb"""<\?xml\s[^>]{0,200}?encoding\s*=\s*["']([A-Za-z][\w.-]*)""")


def without_controls(
    chunks: Iterator[bytes], name: str, encoding: str | None
) -> tuple[Iterator[bytes], str | None]:
    """The cleaned chunks, and their encoding unless it is still the one that the file declares."""
    start = b""
    while len(start) < _DECLARATION_BYTES and (chunk := next(chunks, b"")):
        start += chunk
    chunks = chain([start] if start else [], chunks)
    if not (encoding := encoding or _encoding_of(start)):
        return _blank_controls(chunks), None
    texts = decoded(chunks, name, encoding, allow_nul=True)
    texts = (text.replace("\ufffe", " ").replace("\uffff", " ") for text in texts)
    return _blank_controls(text.encode() for text in texts), "UTF-8"


def _encoding_of(start: bytes) -> str | None:
    """The encoding of a file in which a byte below 32 may not be a control character, or UTF-8.

    In the other encodings, bytes can be replaced without decoding them.
    """
    # XML and JSON both begin with ASCII, so the same rule tells UTF-8, UTF-16 and UTF-32 apart.
    if (encoding := json.detect_encoding(start)) != "utf-8":
        return encoding.upper().removesuffix("-SIG")
    declaration = _DECLARATION.match(start)
    declared = declaration[1].decode().upper() if declaration else "UTF-8"
    return declared if re.fullmatch(r"UTF-8|ISO-2022-(JP(-2)?|KR)", declared) else None


def _blank_controls(chunks: Iterable[bytes]) -> Iterator[bytes]:
    is_cdata, rest = False, b""

    def replace(found: re.Match[bytes]) -> bytes:
        nonlocal is_cdata
        if found[0].startswith(b"&"):
            return found[0] if is_cdata else b" "  # in CDATA, it is only text
        is_cdata = found[0] != b"]]>"
        return found[0]

    for chunk in chunks:
        chunk = rest + (chunk if _DAMAGE in chunk else chunk.translate(_TO_SPACES))
        unfinished = _UNFINISHED.search(chunk[-_LONGEST_MARK:])
        rest = unfinished[0] if unfinished else b""
        chunk = chunk.removesuffix(rest)
        has_marks = b"&#" in chunk or b"<![" in chunk or is_cdata  # the pattern is slow
        yield _REFERENCE_OR_CDATA.sub(replace, chunk) if has_marks else chunk
    yield rest
