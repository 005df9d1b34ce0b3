"""Where `mtrain translate` gets its lines: arguments, a file, a pipe or a prompt."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, cast

from mtrain.files import line_chunks, misaligned, open_input
from mtrain.reports.terminal import say


class Lines(NamedTuple):
    name: str
    chunks: Iterable[list[str]]  # bounded, and each as soon as it has arrived
    total: int | None = None  # if it can be known beforehand
    filled: int | None = None  # the lines up to the last that has text


def argument_lines(arguments: list[str]) -> Lines:
    """The arguments, as UTF-8 whatever the locale. A line break inside one is white space."""
    lines = (os.fsencode(each).replace(b"\n", b" ") + b"\n" for each in arguments)
    chunks = list(line_chunks(BytesIO(b"".join(lines)), "The arguments"))
    return Lines("The command line", chunks, *_measure(chunks))


def file_lines(path: Path, files: ExitStack) -> Lines:
    stream, name = files.enter_context(open_input(path)), str(path)
    if not path.is_file():
        return Lines(name, line_chunks(stream, name))
    sizes = _measure(line_chunks(stream, name))  # finds a bad line now, not after an hour
    stream.seek(0)
    return Lines(name, line_chunks(stream, name), *sizes)


def standard_input_lines(greeting: str) -> Lines:
    chunks = line_chunks(cast(BufferedIOBase, sys.stdin.buffer), "Standard input")
    return Lines("Standard input", _prompted(chunks, greeting) if sys.stdin.isatty() else chunks)


def _prompted(chunks: Iterator[list[str]], greeting: str) -> Iterator[list[str]]:
    say(f"{greeting} Type a line; {'Ctrl-Z' if os.name == 'nt' else 'Ctrl-D'} ends.")
    while True:
        print("> ", end="", file=sys.stderr, flush=True)
        if not (lines := next(chunks, None)):
            return say("")
        yield lines


def _measure(chunks: Iterable[list[str]]) -> tuple[int, int]:
    count = filled = 0
    for count, line in enumerate(chain.from_iterable(chunks), 1):
        filled = count if line.strip() else filled
    return count, filled


def in_slices(lines: Lines, size: int) -> Iterator[list[str]]:
    for chunk in lines.chunks:
        yield from (chunk[start : start + size] for start in range(0, len(chunk), size))


def check_aligned(first: Lines, second: Lines) -> None:
    """Before any work, where both can be counted. Blank lines at an end are no mismatch."""
    for short, long in [(first, second), (second, first)]:
        if short.total is not None and short.total < (long.filled or 0):
            raise misaligned(f"{long.name} has {long.filled} lines", short.name, short.total)


def paired(sources: Lines, targets: Lines, size: int) -> Iterator[list[tuple[str, str]]]:
    others, done = chain.from_iterable(targets.chunks), 0
    for lines in in_slices(sources, size):
        beside = list(islice(others, len(lines)))
        done += len(beside)
        if any(map(str.strip, lines[len(beside) :])):
            raise misaligned(f"{sources.name} has more lines", targets.name, done)
        yield list(zip(lines, chain(beside, [""] * len(lines)), strict=False))
    if any(map(str.strip, others)):
        raise misaligned(f"{targets.name} has more lines", sources.name, done)
