"""The lines that `mtrain translate` reads and the records that it writes, a slice at a time."""

import json
import logging
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from io import BufferedIOBase, BytesIO
from itertools import chain, islice, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, cast

from mtrain.documents.review import TextResult
from mtrain.errors import InputError
from mtrain.events import StageEvent
from mtrain.files import (
    atomic_writer,
    content_of,
    decoded,
    is_stream,
    line_chunks,
    misaligned,
    open_input,
    split_lines,
)
from mtrain.filesystem import Access
from mtrain.formats.structures import looks_like, refuse_binary
from mtrain.reports.terminal import StageDisplay, say
from mtrain.translation.options import PipelineOptions
from mtrain.translation.outlook import Outlook
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import Unit, as_units
from mtrain.translation.translations import Record, Translation, record_of, results_of, warn_about

log = logging.getLogger(__name__)

MAX_PLOTTED_LINES = 50
BATCHES_AT_ONCE = 16  # enough to find lines of similar length, and few enough to show progress
QUIET_LINES = 256  # fewer lines show no progress, even if they arrive slowly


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

    def chunks() -> Iterator[list[str]]:
        return split_lines(decoded(content_of(stream, path), name), name)

    if not path.is_file():
        return Lines(name, chunks())
    refuse_binary(path)
    sizes = _measure(chunks())  # finds a bad line now, not after an hour
    stream.seek(0)
    return Lines(name, chunks(), *sizes)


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


def warning_of_documents(lines: Lines) -> Lines:
    def chunks() -> Iterator[list[str]]:
        for number, chunk in enumerate(lines.chunks):
            if not number and (format := looks_like(chunk, lines.name)):
                log.warning(
                    f"{lines.name} looks like a document, but is read as plain lines. To keep its "
                    f"structure, add --format {format}. To hide this warning, add --format lines."
                )
            yield chunk

    return lines._replace(chunks=chunks())


def _measure(chunks: Iterable[list[str]]) -> tuple[int, int]:
    count = filled = 0
    for count, line in enumerate(chain.from_iterable(chunks), 1):
        filled = count if line.strip() else filled
    return count, filled


def in_slices(lines: Lines, size: int) -> Iterator[list[str]]:
    for chunk in lines.chunks:
        yield from (chunk[start : start + size] for start in range(0, len(chunk), size))


def check_aligned(first: Lines, second: Lines) -> None:
    """Compare the line counts early, if both are known. Blank lines at the end don't count."""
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


@dataclass
class Recorder:
    """Makes the records of translations, and keeps what the end of the job needs."""

    name: str
    with_alternatives: bool
    results: list[TextResult] | None  # for a report
    outlook: Outlook = field(default_factory=Outlook)

    def records(self, units: list[Unit], translations: list[Translation]) -> list[Record]:
        warn_about(translations, units)
        self.outlook.add(translations)
        results = results_of(units, translations, self.name)
        if self.results is not None:
            self.results += (each for each in results if each.text)
        return list(map(record_of, results, translations, repeat(self.with_alternatives)))


def translated(
    pipeline: Pipeline, lines: Lines, options: PipelineOptions, recorder: Recorder
) -> Iterator[list[Record]]:
    first = 1
    for some in in_slices(lines, BATCHES_AT_ONCE * options.batch_size):
        units = as_units(some, first)
        yield recorder.records(units, pipeline.translate(units, options))
        first += len(some)


def few_lines(lines: Lines) -> list[str]:
    few = list(islice(chain.from_iterable(lines.chunks), MAX_PLOTTED_LINES + 1))
    if len(few) > MAX_PLOTTED_LINES:
        raise InputError(
            f"--plot-attention draws three pictures per line, for at most {MAX_PLOTTED_LINES} "
            "lines. Choose some, for example with `head`."
        )
    return few


def plotted(
    pipeline: Pipeline,
    lines: list[str],
    options: PipelineOptions,
    recorder: Recorder,
    folder: Path,
    access: Access,
) -> list[Record]:
    from mtrain.reports.heat_maps import translate_and_plot  # needs an extra

    units = as_units(lines)
    translations = translate_and_plot(pipeline, units, options, folder, access)
    return recorder.records(units, translations)


def scored(
    pipeline: Pipeline, sources: Lines, targets: Lines, options: PipelineOptions
) -> Iterator[list[Record]]:
    first = 1
    for pairs in paired(sources, targets, BATCHES_AT_ONCE * options.batch_size):
        scores = pipeline.score(pairs, options, first)
        yield [
            {"source": source, "translation": translation, "score": score}
            for (source, translation), score in zip(pairs, scores, strict=True)
        ]
        first += len(pairs)


@contextmanager
def output_file(path: Path, access: Access) -> Iterator[IO[bytes]]:
    """Collect the output in a file without a name, so that a killed command leaves nothing."""
    if is_stream(path):  # a pipe gets each line at once
        with atomic_writer(path) as pipe:
            yield pipe
        return
    with TemporaryFile(dir=path.resolve().parent) as collected:
        yield collected
        collected.seek(0)
        with atomic_writer(path, access) as stream:
            shutil.copyfileobj(collected, stream)


def write_records(
    slices: Iterable[list[Record]], sink: IO[bytes], key: str | None, total: int | None
) -> None:
    """Write one key of each record or, without a key, the whole record as JSON."""
    # A progress bar would be in the way at a prompt, or between the printed translations.
    is_watched = sink.isatty() or (total is None and sys.stdin.isatty())
    stage, done = "Scoring" if key == "score" else "Translating", 0
    with StageDisplay() as display:
        for records in slices:
            texts = (_plain(each[key]) if key else _json_line(each) for each in records)
            sink.write("".join(f"{text}\n" for text in texts).encode())
            sink.flush()
            done += len(records)
            if not is_watched and QUIET_LINES <= done != total:
                display.show(StageEvent(stage, done, total, "lines"))


def _plain(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.6f}"  # which `sort -n` can read


def _json_line(record: Record) -> str:
    # JSON allows these three in a string, but some readers end a line at them.
    escapes = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}
    return json.dumps(record, ensure_ascii=False).translate(escapes)
