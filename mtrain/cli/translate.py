"""`mtrain translate`"""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated, Any

from typer import Argument, Option

from mtrain.cli import streams
from mtrain.cli.options import takes_flags
from mtrain.config.loading import flag
from mtrain.documents.document import format_of, open_document, translate_document
from mtrain.engines.loading import DirectionOptions, EngineOptions, ModelSpec, find_models
from mtrain.errors import InputError
from mtrain.files import is_same_file
from mtrain.reports.terminal import StageDisplay, say
from mtrain.storage.outputs import check_output
from mtrain.translation.options import PipelineOptions, TranslateOptions, check_options
from mtrain.translation.pipeline import Pipeline

SCORING_OPTIONS = ("batch_size", "length_penalty")


@takes_flags(DirectionOptions, TranslateOptions, EngineOptions)
def translate(
    ckpt: Annotated[
        list[Path],
        Option(
            metavar="PATH",
            help="A run, model or exported folder, or hf:ORG/NAME. Repeat it for an ensemble.",
        ),
    ],
    text: Annotated[
        list[str] | None, Argument(help="Sentences. Default: --input, or standard input.")
    ] = None,
    source: Annotated[
        Path | None,
        Option("--input", metavar="FILE", help="A UTF-8 file to translate, or a .po or .pot file."),
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write. Default: standard output.")
    ] = None,
    n_best: Annotated[
        int | None, Option(metavar="N", help="With --json: list this many alternatives.")
    ] = None,
    score: Annotated[
        Path | None,
        Option(metavar="FILE", help="Don't translate, but score this file's translations."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print JSON Lines with source, translation and score.")
    ] = False,
    plots: Annotated[
        Path | None,
        Option("--plot-attention", metavar="DIR", help="Draw each line's attention as PNG files."),
    ] = None,
    **given: Any,
) -> None:
    """Translate text, one line out for each line in, or fill a gettext file."""
    if text and source:
        raise InputError("Give sentences or --input, not both.")
    spec = find_models(ckpt, **{name: given.pop(name) for name in EngineOptions.model_fields})
    spec = spec.towards(given.pop("source_lang"), given.pop("target_lang"))
    given["n_best"] = n_best
    _check_combination(given, spec, source, score, as_json, plots)
    options = check_options(spec, **given)
    if output and is_same_file(output, sys.stdout):  # as /dev/stdout is; it may be appending
        output = None
    if output:
        read = [None if text else source or sys.stdin, score, *spec.files]
        check_output(output, [*read, *options.files(spec.card.languages)])

    with ExitStack() as files:
        if source and format_of(source):
            return _translate_document(source, _open(output, files), spec, options)
        if text:
            lines = streams.argument_lines(text)
        elif source:
            lines = streams.file_lines(source, files)
        else:
            greeting = f"From {spec.card.source_lang} to {spec.card.target_lang}."
            lines = streams.standard_input_lines(greeting)
        if targets := streams.file_lines(score, files) if score else None:
            streams.check_aligned(lines, targets)
        few = streams.few_lines(lines) if plots else []
        sink, pipeline = _open(output, files), Pipeline.load(spec)
        slices: Iterable[list[streams.Record]]
        if targets:
            slices = streams.scored(pipeline, lines, targets, options)
        elif plots:
            slices = [streams.plotted(pipeline, few, options, bool(n_best), plots)]
        else:
            slices = streams.translated(pipeline, lines, options, bool(n_best))
        key = None if as_json else "score" if score else "translation"
        streams.write_records(slices, sink, key, lines.total)


def _check_combination(
    given: dict[str, Any],
    spec: ModelSpec,
    source: Path | None,
    score: Path | None,
    as_json: bool,
    plots: Path | None,
) -> None:
    used = [name for name, value in given.items() if value is not None]
    reports = {"score": score, "n_best": given["n_best"], "json": as_json, "plot_attention": plots}
    if source and (kind := format_of(source)) and (idle := [k for k in reports if reports[k]]):
        raise InputError(
            f"{source} is a {kind} file, and so is the output. Leave out {flag(idle[0])}."
        )
    searching = [name for name in used if name not in SCORING_OPTIONS]
    if score and (idle := searching + ["plot_attention"] * bool(plots)):
        raise InputError(f"--score translates nothing, so it has no use for {flag(idle[0])}.")
    if "n_best" in used and not as_json:
        raise InputError("--n-best needs --json, as plain output has one line for each line in.")
    if plots and (spec.engine != "torch" or len(spec.models) > 1):
        raise InputError("--plot-attention draws one model on the torch engine. Give one --ckpt.")


def _open(output: Path | None, files: ExitStack) -> IO[bytes]:
    return files.enter_context(streams.output_file(output)) if output else sys.stdout.buffer


def _translate_document(
    source: Path, sink: IO[bytes], spec: ModelSpec, options: PipelineOptions
) -> None:
    document = open_document(source, spec.card)
    pipeline = Pipeline.load(spec)
    with StageDisplay() as display:
        sink.write(translate_document(document, pipeline, options, display.show))
    say(document.summary())
