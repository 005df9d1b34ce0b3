"""The ZIP archive that a Word file is: checking its size, and packing it again."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from mtrain.documents.job import Job
from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES

MAX_PARTS = 10_000
MAX_XML_BYTES = 64_000_000  # of the parts with text, unpacked
MAX_UNPACKED_BYTES = 500_000_000  # of all parts, with pictures

_HAS_TEXT = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|styles)\d*\.xml")


def repack(content: bytes, job: Job, change: Callable[[bytes, str], bytes]) -> bytes:
    """`change` gets the XML and the name of each part with text. The others are copied."""
    output = BytesIO()
    with _opened(content, job) as old, ZipFile(output, "w") as new:
        for part in old.infolist():
            chunks = _chunks(old, part, job)
            if _HAS_TEXT.fullmatch(part.filename):
                chunks = iter([change(b"".join(chunks), part.filename)])
            with new.open(copy(part), "w") as stream:  # which changes what it is given
                for chunk in chunks:
                    job.checkpoint()
                    stream.write(chunk)
    return output.getvalue()


def _opened(content: bytes, job: Job) -> ZipFile:
    # `ZipFile` reads the whole list of parts at once. Archives inside a part have this mark too.
    if (marks := content.count(b"PK\1\2")) > 10 * MAX_PARTS:
        _check_size(marks, "parts", MAX_PARTS, job)
    with _readable(job):
        parts = (archive := ZipFile(BytesIO(content))).infolist()
        texts = [each for each in parts if _HAS_TEXT.fullmatch(each.filename)]
        if not any(each.filename.startswith("word/document") for each in texts):
            raise BadZipFile("it has no word/document.xml")
        if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in parts):
            raise BadZipFile("Word does not compress in this way")
    _check_size(len(parts), "parts", MAX_PARTS, job)
    _check_size(sum(each.file_size for each in texts), "bytes of XML", MAX_XML_BYTES, job)
    unpacked = sum(each.file_size for each in parts)
    _check_size(unpacked, "bytes when it is unpacked", MAX_UNPACKED_BYTES, job)
    return archive


def _check_size(size: int, what: str, limit: int, job: Job) -> None:
    if size > limit:
        raise InputError(f"{job.name} has {size:,} {what}; the limit is {limit:,}. Split it.")


def _chunks(archive: ZipFile, part: ZipInfo, job: Job) -> Iterator[bytes]:
    """They end at the size that the part's header gives, even if that is a lie."""
    with _readable(job), archive.open(part) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk


@contextmanager
def _readable(job: Job) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{job.name} is not a Word file that can be read ({error}). Save it as .docx, "
            "without a password."
        ) from None
