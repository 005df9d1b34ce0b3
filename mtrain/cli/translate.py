"""`mtrain translate`"""

import json
import os
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, TextIO, cast

from typer import Argument, Option

from mtrain.cli import options
from mtrain.config.loading import with_options
from mtrain.config.schema import Hardware
from mtrain.errors import InputError
from mtrain.files import atomic_writer, line_chunks, open_input
from mtrain.storage.model_card import MODEL_FILES, find_model, read_card

MAX_PLOTTED_LINES = 50


def translate(
    ckpt: Annotated[list[Path], Option(metavar="PATH", help="A run folder or a model folder.")],
    text: Annotated[
        list[str] | None, Argument(help="Sentences. Default: --input, or standard input.")
    ] = None,
    source: Annotated[
        Path | None, Option("--input", metavar="FILE", help="A UTF-8 file to translate.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write. Default: standard output.")
    ] = None,
    beam: options.Beam = None,
    batch_size: options.BatchSize = None,
    length_penalty: options.LengthPenalty = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    threads: options.Threads = None,
    as_json: Annotated[
        bool, Option("--json", help="Print JSON Lines with source, translation and score.")
    ] = False,
    plots: Annotated[
        Path | None,
        Option("--plot-attention", metavar="DIR", help="Draw each line's attention as PNG files."),
    ] = None,
) -> None:
    """Translate text: one line out for each line in."""
    if len(ckpt) > 1:
        raise InputError("--ckpt: give one model.")
    if text and source:
        raise InputError("Give sentences or --input, not both.")
    folder = find_model(ckpt[0])
    if output and _is_same_file(output, sys.stdout):  # as /dev/stdout is; it may be appending
        output = None
    read = [*(folder / name for name in MODEL_FILES), *([] if text else [source or sys.stdin])]
    if output and output.is_file() and any(_is_same_file(output, each) for each in read):
        raise InputError(f"--output {output} is the input or part of the model. Name another file.")
    hardware = with_options(Hardware(), device=device, threads=threads)
    decode = with_options(
        read_card(folder).decode,
        beam=beam,
        batch_size=batch_size,
        length_penalty=length_penalty,
        max_length=max_length,
    )
    with ExitStack() as files:
        chunks = _argument_chunks(text) if text else _stream_chunks(source, files)
        if plots:
            chunks = [_few_lines(chunks)]
        sink = files.enter_context(atomic_writer(output)) if output else sys.stdout.buffer

        from mtrain.translation.pipeline import Pipeline, warn_about  # late: it imports torch

        pipeline = Pipeline.load(folder, hardware)
        done = 0
        for lines in chunks:
            if plots:
                from mtrain.reports.attention_plots import translate_and_plot  # needs an extra

                translations = translate_and_plot(pipeline, lines, decode, plots)
            else:
                translations = pipeline.translate(lines, decode)
            warn_about(translations, first_line=done + 1)
            for line, each in zip(lines, translations, strict=True):
                shown = _json_line(line, each.text, each.score) if as_json else each.text
                sink.write(f"{shown}\n".encode())
            sink.flush()
            done += len(lines)


def _is_same_file(path: Path, other: Path | TextIO) -> bool:
    try:
        status = other.stat() if isinstance(other, Path) else os.fstat(other.fileno())
        return os.path.samestat(path.stat(), status)
    except OSError:  # one of them is no file
        return False


def _argument_chunks(arguments: list[str]) -> Iterable[list[str]]:
    """The arguments, as UTF-8 whatever the locale. A line break inside one is white space."""
    lines = (os.fsencode(each).replace(b"\n", b" ") + b"\n" for each in arguments)
    return list(line_chunks(BytesIO(b"".join(lines)), "The arguments"))


def _stream_chunks(path: Path | None, files: ExitStack) -> Iterable[list[str]]:
    stream = (
        files.enter_context(open_input(path)) if path else cast(BufferedIOBase, sys.stdin.buffer)
    )
    name = str(path or "Standard input")
    if path and path.is_file():  # find a bad line now, not after an hour of translating
        deque(line_chunks(stream, name), maxlen=0)
        stream.seek(0)
    return line_chunks(stream, name)


def _few_lines(chunks: Iterable[list[str]]) -> list[str]:
    lines = list(islice(chain.from_iterable(chunks), MAX_PLOTTED_LINES + 1))
    if len(lines) > MAX_PLOTTED_LINES:
        raise InputError(
            f"--plot-attention draws three pictures a line, for at most {MAX_PLOTTED_LINES} lines. "
            "Choose some, for example with `head`."
        )
    return lines


def _json_line(source: str, translation: str, score: float) -> str:
    record = {"source": source, "translation": translation, "score": score}
    # JSON allows these three in a string, but some readers end a line at them.
    escapes = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}
    return json.dumps(record, ensure_ascii=False).translate(escapes)
