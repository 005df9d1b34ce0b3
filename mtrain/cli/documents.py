"""`mtrain translate` for a whole document, or for a folder of them."""

import sys
from functools import partial
from pathlib import Path
from typing import IO

from mtrain.documents.formats import read_whole
from mtrain.documents.review import summary_of
from mtrain.documents.translating import DocumentTranslator
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES
from mtrain.reports.review import write_review
from mtrain.reports.terminal import StageDisplay, say
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline


def translate_one(
    source: Path | None,
    sink: IO[bytes],
    format: str,
    report: Path | None,
    spec: ModelSpec,
    options: PipelineOptions,
) -> None:
    with StageDisplay() as display:
        translator = DocumentTranslator(spec, partial(Pipeline.load, spec), options, display.show)
        if source:
            document = translator.translate_file(source, format)
        else:
            chunks, name = iter(partial(sys.stdin.buffer.read, CHUNK_BYTES), b""), "Standard input"
            document = translator.translate(read_whole(chunks, name, format), name, format)
    sink.write(document.content)
    write_review(report, document.results, spec.card.languages)
    say("\n".join(filter(None, [summary_of(document.results), document.remark])))


def translate_folder(
    source: Path,
    output: Path | None,
    format: str | None,
    report: Path | None,
    spec: ModelSpec,
    options: PipelineOptions,
) -> None:
    if not output:
        raise InputError(f"--input {source} is a folder. Name another folder with --output.")
    with StageDisplay() as display:
        translator = DocumentTranslator(spec, partial(Pipeline.load, spec), options, display.show)
        folder = translator.translate_folder(source, output, format, report)
    write_review(report, folder.results, spec.card.languages)
    say(f"{summary_of(folder.results)}\nFiles written to {output}: {len(folder.written):,}")
    if left_out := folder.left_out:
        say(f"Files of no known format, left out: {len(left_out):,}, such as {left_out[0]}")
    folder.raise_failures()
