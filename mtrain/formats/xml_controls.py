"""Turns the control characters of an XML file into spaces, before a parser sees them.

XML forbids them, but translation tools copy them from documents: Word's line break is U+000B. A
parser must stop at the first one, and libxml2's `recover` would hide real damage too.
"""

import re
from collections.abc import Iterable, Iterator

_CONTROLS = bytes(code for code in range(32) if code not in b"\t\n\r")
_TO_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_NONCHARACTER = re.compile(rb"\xef\xbf[\xbe\xbf]")  # U+FFFE and U+FFFF
_REFERENCE_OR_CDATA = re.compile(
    rb"&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|6553[45])|x0*(?i:[0-8bcef]|1[0-9a-f]|fff[ef]));"
    rb"|<!\[CDATA\[|\]\]>"
)
_UNFINISHED = re.compile(rb"(?:[&<\]][^&<>]*|\xef\xbf?)\Z")
_LONGEST_MARK = 20  # bytes; a reference may have leading zeros
_DAMAGE = bytes(16)  # so many NULs are a lost part of the file, which the parser must report


def without_controls(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """For UTF-8. Each byte keeps its place, so that a rewriter can copy it from the original."""
    is_cdata, rest = False, b""

    def replace(found: re.Match[bytes]) -> bytes:
        nonlocal is_cdata
        if found[0].startswith(b"&"):
            return found[0] if is_cdata else b" " * len(found[0])  # in CDATA, it is only text
        is_cdata = found[0] != b"]]>"
        return found[0]

    for chunk in chunks:
        chunk = rest + (chunk if _DAMAGE in chunk else chunk.translate(_TO_SPACES))
        chunk = _NONCHARACTER.sub(b"   ", chunk)
        unfinished = _UNFINISHED.search(chunk[-_LONGEST_MARK:])
        rest = unfinished[0] if unfinished else b""
        chunk = chunk.removesuffix(rest)
        has_marks = b"&#" in chunk or b"<![" in chunk or is_cdata  # the pattern is slow
        yield _REFERENCE_OR_CDATA.sub(replace, chunk) if has_marks else chunk
    yield rest
