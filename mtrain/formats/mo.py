"""Reads MO files, the compiled form of gettext catalogues.

Python's `gettext` forgets each msgid_plural, and Babel fails on a header with an unusual date.
Like polib, both skip the messages with a system-dependent format, such as `%<PRIu64>`.
"""

import struct
from collections.abc import Iterator

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.formats import po
from mtrain.formats.charsets import gettext_encoding
from mtrain.formats.po_syntax import PoEntry
from mtrain.formats.rows import RowStream, SettingNeeded

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}  # by the file's first bytes
_NO_MORE_PARTS = 0xFFFFFFFF


def read_mo(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    try:
        messages = list(_CompiledFile(corpus).messages())
    except (KeyError, struct.error):
        raise InputError(
            f"{corpus.path} is cut off, damaged or not an MO file. Compile it again with `msgfmt`, "
            "or give its PO file."
        ) from None
    encoding = corpus.encoding or gettext_encoding(dict(messages).get(b"", b""), str(corpus.path))
    entries = []
    for number, (original, translation) in enumerate(messages, 1):
        try:
            entries.append(_entry(number, original.decode(encoding), translation.decode(encoding)))
        except UnicodeError:
            problem = f"{corpus.path}, message {number}: not {encoding} text."
            raise SettingNeeded(
                problem, "Name its encoding, as in", encoding="ITS_ENCODING"
            ) from None
    return po.catalogue_rows(entries, corpus, languages)


def _entry(number: int, original: str, translation: str) -> PoEntry:
    """An EOT ends the context, and a NUL divides the plural forms."""
    context, has_context, message = original.rpartition("\x04")
    msgid, has_plural, plural = message.partition("\0")
    texts = {"msgid": msgid} | ({"msgctxt": context} if has_context else {})
    if not has_plural:
        return PoEntry(number, texts | {"msgstr": translation})
    forms = {f"msgstr[{n}]": form for n, form in enumerate(translation.split("\0", 10))}
    return PoEntry(number, texts | {"msgid_plural": plural} | forms)


class _CompiledFile:
    """The layout is in gettext's manual, under "The Format of GNU MO Files", and in its gmo.h."""

    def __init__(self, corpus: PathCorpus) -> None:
        self._path, self._content = corpus.path, po.catalogue_bytes(corpus.path)
        self._order = _BYTE_ORDERS[self._content[:4]]
        self._bytes_read = 0

    def messages(self) -> Iterator[tuple[bytes, bytes]]:
        """Each original with its translation."""
        revision, size, originals, translations = self._numbers(4, 4)
        for at in range(0, 8 * size, 8):
            yield self._string(originals + at), self._string(translations + at)
        if revision & 0xFFFF:  # a minor revision adds tables for system-dependent messages
            formats, size, originals, translations = self._numbers(32, 4)
            for at in range(0, 4 * size, 4):
                yield (
                    self._joined(originals + at, formats),
                    self._joined(translations + at, formats),
                )

    def _string(self, at: int) -> bytes:
        length, start = self._numbers(at, 2)
        return self._read(start, length)

    def _joined(self, at: int, formats: int) -> bytes:
        """A string that is stored as parts, with the number of a format after each of them."""
        (description,) = self._numbers(at, 1)
        (start,), parts = self._numbers(description, 1), list[bytes]()
        while True:
            length, index = self._numbers(description + 4 + 4 * len(parts), 2)
            parts.append(self._read(start, length))
            if index == _NO_MORE_PARTS:
                return b"".join(parts).removesuffix(b"\0")
            name = self._string(formats + 8 * index).removesuffix(b"\0")
            parts.append(name if name == b"I" else b"<" + name + b">")
            start += length

    def _numbers(self, start: int, size: int) -> tuple[int, ...]:
        return struct.unpack(f"{self._order}{size}I", self._read(start, 4 * size))

    def _read(self, start: int, length: int) -> bytes:
        (content,) = struct.unpack_from(f"{length}s", self._content, start)
        self._bytes_read += length  # strings may overlap, so they can be larger than the file
        if self._bytes_read > po.MAX_CATALOGUE_BYTES:
            raise po.too_large_error(self._path)
        return content
