"""The ZIP archive that an office file or a book is: checking its size, and packing it again."""

import posixpath
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from io import BytesIO
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from mtrain.documents.job import Job
from mtrain.documents.limits import MAX_PARTS, MAX_UNPACKED_BYTES, MAX_XML_BYTES
from mtrain.documents.xml import Element
from mtrain.documents.xml_file import XmlFile
from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES

# EPUB and OpenDocument are known by this part, so it must be the first, and plain to read.
_MIMETYPE = "mimetype"


class Archive:
    """Its files are called parts. `kind` and `ending` are for messages: "a Word file", ".docx"."""

    def __init__(self, content: bytes, job: Job, kind: str, ending: str) -> None:
        self._job, self._kind, self._ending = job, kind, ending
        self._counted, self._xml_bytes = set[str](), 0
        # `ZipFile` reads the whole list of parts at once. An archive in a part has this mark too.
        if (marks := content.count(b"PK\1\2")) > 10 * MAX_PARTS:
            self._check_size(marks, "parts", MAX_PARTS)
        with self._readable():
            self._zip = ZipFile(BytesIO(content), metadata_encoding="UTF-8")
        listed = self._zip.infolist()
        if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in listed):
            raise self.unreadable("the format does not allow its kind of compression")
        self._check_size(len(listed), "parts", MAX_PARTS)
        unpacked = sum(each.file_size for each in listed)
        self._check_size(unpacked, "bytes when it is unpacked", MAX_UNPACKED_BYTES)
        self.parts = {each.filename: each for each in listed}

    def read(self, name: str) -> bytes:
        self._count([name])
        return b"".join(self._chunks(self.parts[name]))

    def xml(self, name: str) -> XmlFile:
        return XmlFile(self.read(name), replace(self._job, name=f"{self._job.name} ({name})"))

    def elements(self, name: str, *tags: str) -> Iterator[Element]:
        """Those with one of these tags, without their content. A missing part has none."""
        if name in self.parts:
            yield from (each for each in self.xml(name).edit(()) if each.tag in tags)

    def rewritten(self, names: Collection[str], change: Callable[[str], bytes]) -> bytes:
        """A new archive. `change` gives the content for each of the names, in their order."""
        self._count(names)
        changed, output = {name: change(name) for name in names}, BytesIO()
        with ZipFile(output, "w") as new:
            for name in sorted(self.parts, key=lambda name: name != _MIMETYPE):
                part = copy(self.parts[name])  # writing changes it
                if name == _MIMETYPE:
                    part.compress_type, part.extra = ZIP_STORED, b""
                with new.open(part, "w") as stream:
                    old = self._chunks(self.parts[name])
                    for chunk in [changed.pop(name)] if name in changed else old:
                        self._job.checkpoint()
                        stream.write(chunk)
        return output.getvalue()

    def unreadable(self, reason: str) -> InputError:
        return InputError(
            f"{self._job.name} is not {self._kind} that can be read ({reason}).",
            f"Save it as {self._ending}, without a password.",
        )

    def _count(self, names: Collection[str]) -> None:
        """Refuse too much XML before it is unpacked."""
        for name in names:
            if name not in self.parts:
                raise self.unreadable(f"it has no {name}")
            self._xml_bytes += 0 if name in self._counted else self.parts[name].file_size
            self._counted.add(name)
        self._check_size(self._xml_bytes, "bytes of XML", MAX_XML_BYTES)

    def _check_size(self, size: int, what: str, limit: int) -> None:
        if size > limit:
            problem = f"{self._job.name} has {size:,} {what}; the limit is {limit:,}."
            raise InputError(problem, "Split it.")

    def _chunks(self, part: ZipInfo) -> Iterator[bytes]:
        """They end at the size that the part's header gives, even if that is a lie."""
        with self._readable(), self._zip.open(part) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise self.unreadable(str(error)) from None


def linked_part(name: str, address: str) -> str:
    """The part that an address in another part leads to."""
    path = posixpath.join("/", posixpath.dirname(name), unquote(address))
    return posixpath.normpath(path).lstrip("/")
