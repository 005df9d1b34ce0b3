"""`mtrain translate`"""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated, Any

from typer import Argument, Context, Option

from mtrain.cli import options, streams
from mtrain.cli.streams import (
    argument_lines,
    check_aligned,
    file_lines,
    standard_input_lines,
)
from mtrain.config.loading import flag, with_options
from mtrain.config.schema import Hardware
from mtrain.engines.loading import ModelChoice, choose_models
from mtrain.errors import InputError
from mtrain.files import atomic_writer, check_destination, is_same_file
from mtrain.reports.terminal import StageDisplay, say
from mtrain.translation.options import TranslateOptions, choose_options
from mtrain.translation.pipeline import Pipeline

CATALOGUE_ENDINGS = (".po", ".pot")
SCORING_OPTIONS = ("batch_size", "length_penalty")


def translate(
    context: Context,
    ckpt: Annotated[
        list[Path],
        Option(metavar="PATH", help="A run, model or exported folder. Repeat it for an ensemble."),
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
    split_sentences: options.SplitSentences = False,
    glossary: options.Glossary = None,
    keep_placeholders: options.KeepPlaceholders = False,
    beam: options.Beam = None,
    batch_size: options.BatchSize = None,
    length_penalty: options.LengthPenalty = None,
    max_length: options.MaxLength = None,
    sample: options.Sample = False,
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    seed: Annotated[int | None, Option(metavar="N", help="For --sample. Default: 12345.")] = None,
    n_best: Annotated[
        int | None, Option(metavar="N", help="With --json: list so many alternatives.")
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
    engine: options.Engine = None,
    int8: options.Int8 = False,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Translate text, one line out for each line in, or fill a gettext file."""
    if text and source:
        raise InputError("Give sentences or --input, not both.")
    choice = choose_models(ckpt, engine, int8)
    hardware = with_options(Hardware(), device=device, threads=threads)
    given = {name: context.params[name] for name in TranslateOptions.model_fields}
    _check_combination(given, choice, source, score, as_json, plots)
    chosen = choose_options(choice, **given)
    if output and is_same_file(output, sys.stdout):  # as /dev/stdout is; it may be appending
        output = None
    if output:
        read = [None if text else source or sys.stdin, score, glossary, *choice.files]
        check_destination(output, read)

    with ExitStack() as files:
        if source and _is_catalogue(source):
            return _fill_catalogue(source, _open(output, files), choice, hardware, chosen)
        if text:
            lines = argument_lines(text)
        elif source:
            lines = file_lines(source, files)
        else:
            card = choice.card
            lines = standard_input_lines(f"From {card.source_lang} to {card.target_lang}.")
        if targets := file_lines(score, files) if score else None:
            check_aligned(lines, targets)
        few = streams.few_lines(lines) if plots else []
        sink, pipeline = _open(output, files), Pipeline.load(choice, hardware)
        slices: Iterable[list[streams.Record]]
        if targets:
            slices = streams.scored(pipeline, lines, targets, chosen)
        elif plots:
            slices = [streams.plotted(pipeline, few, chosen, bool(n_best), plots)]
        else:
            slices = streams.translated(pipeline, lines, chosen, bool(n_best))
        key = None if as_json else "score" if score else "translation"
        streams.write_answers(slices, sink, key, lines.total)


def _check_combination(
    given: dict[str, Any],
    choice: ModelChoice,
    source: Path | None,
    score: Path | None,
    as_json: bool,
    plots: Path | None,
) -> None:
    used = [name for name, value in given.items() if value is not None and value is not False]
    reports = {"score": score, "n_best": given["n_best"], "json": as_json, "plot_attention": plots}
    if source and _is_catalogue(source) and (idle := [key for key in reports if reports[key]]):
        raise InputError(f"{source} is a gettext file, and gives one. Leave out {flag(idle[0])}.")
    searching = [name for name in used if name not in SCORING_OPTIONS]
    if score and (idle := searching + ["plot_attention"] * bool(plots)):
        raise InputError(f"--score translates nothing, so it has no use for {flag(idle[0])}.")
    if "n_best" in used and not as_json:
        raise InputError("--n-best needs --json, as plain output has one line for each line in.")
    if plots and (choice.engine != "torch" or len(choice.folders) > 1):
        raise InputError("--plot-attention draws one model on the torch engine. Give one --ckpt.")


def _is_catalogue(path: Path) -> bool:
    return path.suffix.lower() in CATALOGUE_ENDINGS


def _open(output: Path | None, files: ExitStack) -> IO[bytes]:
    return files.enter_context(atomic_writer(output)) if output else sys.stdout.buffer


def _fill_catalogue(
    source: Path, sink: IO[bytes], choice: ModelChoice, hardware: Hardware, chosen: TranslateOptions
) -> None:
    from mtrain.documents.po import Catalogue  # late, for the sake of --help

    catalogue = Catalogue(source, choice.card)
    pipeline = Pipeline.load(choice, hardware)
    with StageDisplay() as display:
        sink.write(catalogue.fill(pipeline, chosen, display.show))
    say(f"Entries filled and marked fuzzy for review: {len(catalogue):,}")
