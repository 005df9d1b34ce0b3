"""Reading text files line by line, hashing files, and writing files atomically.

Only LF ends a line, so line N of a source file always belongs to line N of its target file.
"""

import bz2
import codecs
import gzip
import hashlib
import json
import lzma
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from io import BufferedIOBase
from itertools import chain, repeat, zip_longest
from pathlib import Path, PurePath
from typing import IO, Any

from mtrain.errors import InputError
from mtrain.filesystem import ANYONE, Access, File, rename, status_of, temporary_path

MAX_LINE_CHARACTERS = 1_000_000
CHUNK_BYTES = 256 * 1024
MAX_COMPRESSION_RATIO = 500  # text compresses about 4 times, and XML about 20 times
ANY_RATIO_BYTES = 32_000_000  # the ratio is not checked below this unpacked size
FILE_CLOCK_SECONDS = 2  # the largest step in which a file system counts time (FAT)

UNPACKERS: dict[str, Callable[[Any], BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
PACKERS: dict[str, Callable[[Any], Any]] = {
    # Without a name and a time in its header, the same content gives the same bytes.
    ".gz": lambda stream: gzip.GzipFile("", "wb", fileobj=stream, mtime=0),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}

PathLike = str | os.PathLike[str]

_corpus_hashes: dict[tuple[object, ...], str] = {}  # by the file's path and status


class UnequalLines(InputError):
    """Files that must be line-aligned are not."""


class NotText(InputError):
    """A file is not valid text in the encoding that was used to read it."""


def stream_lines(path: Path, encoding: str = "UTF-8") -> Iterator[str]:
    texts = decoded(file_bytes(path), str(path), encoding)
    return chain.from_iterable(split_lines(texts, str(path)))


def stream_aligned(paths: Sequence[Path], encoding: str = "UTF-8") -> Iterator[tuple[str, ...]]:
    """Yield line N of all the files together. Extra blank lines at the end are ignored."""
    together = zip_longest(*(stream_lines(path, encoding) for path in paths))
    blank = 0  # lines that are blank in all files; they are yielded only if text follows
    for number, lines in enumerate(together, 1):
        if None in lines:
            _check_only_blanks_remain(paths, chain([lines], together), number)
        elif any(map(str.strip, lines)):
            yield from repeat(("",) * len(paths), blank)
            yield lines
            blank = 0
        else:
            blank += 1


def open_input(path: Path) -> BufferedIOBase:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check the path; a relative path starts at "
            f"{Path.cwd()}."
        ) from None


def file_bytes(path: Path) -> Iterator[bytes]:
    """The content of a file in small chunks. A .gz, .bz2 or .xz file is unpacked."""
    with open_input(path) as stream:
        yield from content_of(stream, path)


def read_at_most(chunks: Iterable[bytes], limit: int, too_large: InputError) -> bytes:
    """Join the chunks, but stop as soon as they pass the limit."""
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > limit:
            raise too_large
    return bytes(content)


def content_of(stream: BufferedIOBase, path: Path) -> Iterator[bytes]:
    """Like `file_bytes`, for a file that is open already."""
    return _unpacked(stream, path) if path.suffix.lower() in UNPACKERS else _stream_bytes(stream)


def format_suffix(path: PurePath) -> str:
    """The ending that names a file's format, in lower case: `.po` for `de.PO.gz`."""
    return (Path(path.stem) if path.suffix.lower() in UNPACKERS else path).suffix.lower()


def decoded(
    chunks: Iterable[bytes], name: str, encoding: str = "UTF-8", *, allow_nul: bool = False
) -> Iterator[str]:
    """Decode chunks of bytes into chunks of text. It never yields an empty chunk."""
    line = 1
    try:
        for text in codecs.iterdecode(chunks, encoding):
            if "\0" in text and not allow_nul:  # UTF-16 can be valid UTF-8
                raise _not_text_error(name, line + text.count("\n", 0, text.index("\0")), encoding)
            line += text.count("\n")
            yield text
    except UnicodeError as error:
        good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line += good.decode(encoding, "replace").count("\n")
        raise _not_text_error(name, line, encoding) from None


def line_chunks(stream: BufferedIOBase, name: str, encoding: str = "UTF-8") -> Iterator[list[str]]:
    """Yield the lines of a stream in small chunks, as soon as they arrive."""
    return split_lines(decoded(_stream_bytes(stream), name, encoding), name)


def split_lines(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    """Split chunks of text at LF. Remove a CR at the end of a line, and a BOM at its start."""
    done, unfinished = 0, ""
    for more in chain(texts, [""]):
        text, at_end = unfinished + more, not more
        *lines, unfinished = text.split("\n")
        first = lines[0] if lines else unfinished  # no other line can be longer than a chunk
        too_long = len(first) > MAX_LINE_CHARACTERS
        if not done:  # one CR inside a line that ends in LF is not a line ending
            has_cr_endings = first.strip().count("\r") >= (2 if lines else 1)
        is_only_line = done + len(lines) + bool(unfinished) == 1
        if has_cr_endings and is_only_line and (at_end or too_long):
            raise InputError(
                f"{name}, line 1: the lines end in CR alone. Save the file with LF or CRLF "
                "line endings."
            )
        if too_long:
            raise InputError(
                f"{name}, line {done + 1}: longer than {MAX_LINE_CHARACTERS:,} characters. "
                "Put one sentence or paragraph on each line."
            )
        if at_end and unfinished.lstrip("\ufeff"):
            lines.append(unfinished)
        if lines:
            done += len(lines)
            yield [line.lstrip("\ufeff").rstrip("\r") for line in lines]


def misaligned(longer: str, shorter: str, count: int) -> InputError:
    return UnequalLines(
        f"{longer} but {shorter} has {count}. Line N of one must belong to line N of the other: "
        "find the missing or extra line."
    )


def file_hash(path: Path) -> str:
    """The SHA-256 of the file's bytes. A compressed file is not unpacked."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def corpus_hash(path: Path) -> str:
    """Like `file_hash`, but a file that has not changed is read only once in this process."""
    with open_input(path) as stream:
        status = os.fstat(stream.fileno())
        key = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        age = time.time() - max(status.st_mtime, status.st_ctime)
        digest = _corpus_hashes.get(key) or hashlib.file_digest(stream, "sha256").hexdigest()
    if age > FILE_CLOCK_SECONDS:  # a newer file could change again and keep the same times
        _corpus_hashes[key] = digest
    return digest


def is_same_file(path: Path, other: File) -> bool:
    first, second = status_of(path), status_of(other)
    return bool(first and second and os.path.samestat(first, second))


def is_stream(path: Path) -> bool:
    """Whether writing here replaces nothing: a pipe, a device, or a file that the shell opened."""
    if not (status := status_of(path)) or stat.S_ISDIR(status.st_mode):
        return False
    if not stat.S_ISREG(status.st_mode):
        return True
    is_standard = is_same_file(path, sys.stdout) or is_same_file(path, sys.stderr)
    return is_standard or is_same_file(path.parent, Path("/dev/fd"))


@contextmanager
def atomic_writer(path: Path, access: Access = ANYONE) -> Iterator[IO[bytes]]:
    """Write a file that appears only when it is whole. A .gz, .bz2 or .xz file is compressed."""
    pack = PACKERS.get(path.suffix.lower(), nullcontext)
    with _replacing(path, access) as stream, pack(stream) as packing:
        yield packing


@contextmanager
def _replacing(path: Path, access: Access) -> Iterator[IO[bytes]]:
    """Write to a temporary file, and rename it to `path` when all of it is on the disk."""
    if is_same_file(path, sys.stdout):  # such as /dev/stdout, where other output may go too
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    if is_stream(path) or path.is_dir():  # a rename would destroy it
        with _opening(path):
            stream = path.open("ab")
        with stream:
            yield stream
        return
    target = path.resolve()  # follow a symbolic link, and do not replace it
    with ExitStack() as cleanup:
        with _opening(path):
            temporary = cleanup.enter_context(temporary_path(target.parent))
        # The mode is set from the start, since whoever opens a file can go on reading it.
        earlier = status_of(target)
        mode = access.mode_in(target.parent) & (earlier.st_mode if earlier else 0o666)
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if earlier:
            temporary.chmod(mode)  # without the umask
        rename(temporary, target)


def write_bytes(path: Path, content: bytes, access: Access = ANYONE) -> None:
    with atomic_writer(path, access) as stream:
        stream.write(content)


def write_lines(path: Path, lines: Iterable[str], access: Access = ANYONE) -> None:
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode(), access)


def write_json(path: Path, value: Any) -> None:
    write_lines(path, [json.dumps(value, indent=2, ensure_ascii=False)])


def _stream_bytes(stream: BufferedIOBase) -> Iterator[bytes]:
    while chunk := stream.read1(CHUNK_BYTES):
        yield chunk


def _unpacked(packed: BufferedIOBase, path: Path) -> Iterator[bytes]:
    size, line = 0, 1
    try:
        with UNPACKERS[path.suffix.lower()](packed) as stream:
            for chunk in _stream_bytes(stream):
                size, line = size + len(chunk), line + chunk.count(b"\n")
                if size > ANY_RATIO_BYTES and size > MAX_COMPRESSION_RATIO * packed.tell():
                    raise InputError(
                        f"{path} unpacks to over {MAX_COMPRESSION_RATIO} times its size. Real "
                        "text does not. If you trust it, unpack it yourself."
                    )
                yield chunk
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"{path}, line {line}: cut off, damaged or not a {path.suffix} file ({error}). "
            "Download it again, or correct its extension."
        ) from None


def _not_text_error(name: str, number: int, encoding: str) -> NotText:
    return NotText(
        f"{name}, line {number}: not {encoding} text. Save the file as plain, uncompressed "
        f"{encoding}, for example with `iconv -f ITS_ENCODING -t {encoding}`."
    )


def _check_only_blanks_remain(
    paths: Sequence[Path], rest: Iterable[tuple[str | None, ...]], first_number: int
) -> None:
    counts = dict.fromkeys(paths, first_number - 1)
    longest, filled = paths[0], 0
    for number, lines in enumerate(rest, first_number):
        for path, line in zip(paths, lines, strict=True):
            if line is not None:
                counts[path] = number
                if line.strip() and number > filled:
                    longest, filled = path, number
    for path, count in counts.items():
        if count < filled:
            raise misaligned(f"{longest} has {filled} lines", str(path), count)


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists and "
            "that you may write to."
        ) from None
