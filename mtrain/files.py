"""Reading lines so that line N stays line N, and writing files whole or not at all."""

import codecs
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

from mtrain.errors import InputError

MAX_LINE_CHARACTERS = 1_000_000
CHUNK_BYTES = 256 * 1024

PathLike = str | os.PathLike[str]


def open_input(path: Path) -> BufferedIOBase:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check the path; a relative one starts at "
            f"{Path.cwd()}."
        ) from None


def line_chunks(stream: BufferedIOBase, name: str, encoding: str = "UTF-8") -> Iterator[list[str]]:
    """Yield the lines of a stream in bounded chunks, as soon as they arrive.

    Only LF ends a line. A CR before it and a BOM at its start are dropped.
    """
    decoder = codecs.getincrementaldecoder(encoding)()
    done, unfinished, at_end = 0, "", False
    while not at_end:
        chunk = stream.read1(CHUNK_BYTES)
        at_end = not chunk
        try:
            text = unfinished + decoder.decode(chunk, final=at_end)
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            number = done + good.decode(encoding, "replace").count("\n") + 1
            raise _not_text(name, number, encoding) from None
        if "\0" in text:
            raise _not_text(name, done + text.count("\n", 0, text.index("\0")) + 1, encoding)
        *lines, unfinished = text.split("\n")
        first = lines[0] if lines else unfinished  # no other line can be longer than a chunk
        too_long = len(first) > MAX_LINE_CHARACTERS
        if not done:  # a single CR inside a line that ends in LF is a stray one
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


def _not_text(name: str, number: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {number}: not {encoding} text. Save the file as plain, uncompressed "
        f"{encoding}, for example with `iconv -f ITS_ENCODING -t {encoding}`."
    )


def read_lines(path: Path, encoding: str = "UTF-8") -> list[str]:
    with open_input(path) as stream:
        return [line for chunk in line_chunks(stream, str(path), encoding) for line in chunk]


def read_aligned(paths: Sequence[Path], encoding: str = "UTF-8") -> list[list[str]]:
    """Read files whose lines belong together. Surplus blank lines at an end are no mismatch."""
    read = {path: read_lines(path, encoding) for path in dict.fromkeys(paths)}
    filled = {path: _count_to_last_text(lines) for path, lines in read.items()}
    longest = max(filled, key=filled.__getitem__)
    for path, lines in read.items():
        if len(lines) < filled[longest]:
            raise InputError(
                f"{longest} has {filled[longest]} lines but {path} has {len(lines)}. Line N of "
                "one must belong to line N of the other: find the missing or surplus line."
            )
    return [read[path][: filled[longest]] for path in paths]


def _count_to_last_text(lines: list[str]) -> int:
    return next((count for count in range(len(lines), 0, -1) if lines[count - 1].strip()), 0)


@contextmanager
def atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """Write under a temporary name that becomes `path` only once all of it is on the disk."""
    if path.exists() and not path.is_file():  # a pipe or a device, which a rename would destroy
        with _open_output(path, shown_as=path) as stream:
            yield stream
        return
    target = path.resolve()  # through a symbolic link, not over it
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    stream = _open_output(temporary, shown_as=path)
    try:
        with stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _open_output(path: Path, shown_as: Path) -> IO[bytes]:
    try:
        return path.open("wb")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            f"Cannot write {shown_as}: {error.strerror}. Name a file in a folder that exists and "
            "that you may write to."
        ) from None


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_writer(path) as stream:
        stream.write(content)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode())


def write_json(path: Path, value: Any) -> None:
    write_lines(path, [json.dumps(value, indent=2, ensure_ascii=False)])
