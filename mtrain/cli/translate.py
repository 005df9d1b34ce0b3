"""`mtrain translate`"""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Any

from typer import Argument, Option

from mtrain.cli import streams
from mtrain.cli.documents import DocumentJob
from mtrain.cli.flags import takes_flags
from mtrain.config.parsing import flag
from mtrain.engines.loading import DirectionOptions, EngineOptions, ModelSpec, find_models
from mtrain.errors import InputError
from mtrain.files import is_same_file, stream_lines
from mtrain.formats.registry import BY_OPTION
from mtrain.formats.structures import LINES_LOOKED_AT, check_format, check_plain_lines
from mtrain.reports.review_page import write_review
from mtrain.reports.terminal import say
from mtrain.translation.options import TranslateOptions, check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.plan import Planner
from mtrain.translation.translations import Record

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
        Option("--input", metavar="PATH", help="A text file, a document, or a folder of them."),
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="PATH", help="Where to write. Default: standard output.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an existing translation, and don't update it.")
    ] = False,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{', '.join(BY_OPTION)}. Default: by the file's ending."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write an HTML page for reviewers.")
    ] = None,
    min_quality: Annotated[
        float | None,
        Option(metavar="N", help="Leave a text untranslated if its expected chrF is lower."),
    ] = None,
    n_best: Annotated[
        int | None, Option(metavar="N", help="With --json: list this many alternatives.")
    ] = None,
    score: Annotated[
        Path | None,
        Option(metavar="FILE", help="Don't translate, but score this file's translations."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON for each text, with its quality.")
    ] = False,
    plots: Annotated[
        Path | None,
        Option("--plot-attention", metavar="DIR", help="Draw each line's attention as PNG files."),
    ] = None,
    **given: Any,
) -> None:
    """Translate text, one line out for each line in, or translate whole documents."""
    if text and source:
        raise InputError("Give sentences or --input, not both.")
    spec = find_models(ckpt, **{name: given.pop(name) for name in EngineOptions.model_fields})
    spec = spec.towards(given.pop("source_lang"), given.pop("target_lang"))
    given |= {"n_best": n_best, "min_quality": min_quality}
    _check_combination(given, spec, score, as_json, plots, report)
    for_lines = {"score": score, "n_best": n_best, "plot_attention": plots}
    flags = [name for name, value in for_lines.items() if value]
    format = format and check_format(format)
    if text and format not in (None, "lines"):
        raise InputError(f"--format {format} needs a file. Give it with --input.")
    options = check_options(spec, **given, marks_unsure=bool(report))
    if output and is_same_file(output, sys.stdout):  # as /dev/stdout is; it may be appending
        output = None
    planner = Planner(spec, options, format, report, overwrite)
    job = DocumentJob(spec, options, report, as_json)
    if source and source.is_dir():
        if flags or not output:
            advice = f"Leave out {flag(flags[0])}" if flags else "Name another folder with --output"
            raise InputError(f"--input {source} is a folder. {advice}.")
        return job.translate_folder(planner.folder(source, output))
    plan = planner.file(None if text else source or sys.stdin, output, score)
    if plan.format != "lines":
        if flags:
            raise InputError(
                f"{source or 'The input'} is {BY_OPTION[plan.format].name}, and "
                f"{flag(flags[0])} is for plain lines.",
                f"Leave out {flag(flags[0])}, or read each line whole with --format lines.",
            )
        return job.translate_one(source, output, plan)
    for path in filter(None, [source, score] if score and not format else []):
        first = list(islice(stream_lines(path), LINES_LOOKED_AT)) if path.is_file() else []
        check_plain_lines(path, first, spec.card.languages)

    with ExitStack() as files:
        if text:
            lines = streams.argument_lines(text)
        elif source:
            lines = streams.file_lines(source, files)
        else:
            greeting = f"From {spec.card.source_lang} to {spec.card.target_lang}."
            lines = streams.standard_input_lines(greeting)
        if not (format or text):
            lines = streams.warning_of_documents(lines)
        if targets := streams.file_lines(score, files) if score else None:
            streams.check_aligned(lines, targets)
        few = streams.few_lines(lines) if plots else []
        sink: IO[bytes] = sys.stdout.buffer
        if output:
            sink = files.enter_context(streams.output_file(output, plan.access))
        pipeline = Pipeline.load(replace(spec, engine="torch") if plots else spec)
        recorder = streams.Recorder(lines.name, bool(n_best), [] if report else None)
        slices: Iterable[list[Record]]
        if targets:
            slices = streams.scored(pipeline, lines, targets, options)
        elif plots:
            slices = [streams.plotted(pipeline, few, options, recorder, plots, plan.access)]
        else:
            slices = streams.translated(pipeline, lines, options, recorder)
        key = None if as_json else "score" if score else "translation"
        streams.write_records(slices, sink, key, lines.total)
        write_review(report, recorder.results or [], spec, options, plan.access)
    if held_back := recorder.outlook.held_back:
        say(f"Lines left untranslated by --min-quality: {held_back:,}")
    if sentence := recorder.outlook.sentence(spec.card):
        say(sentence)


def _check_combination(
    given: dict[str, Any],
    spec: ModelSpec,
    score: Path | None,
    as_json: bool,
    plots: Path | None,
    report: Path | None,
) -> None:
    used = [name for name, value in given.items() if value is not None]
    searching = [name for name in used if name not in SCORING_OPTIONS]
    if score and (idle := searching + ["plot_attention"] * bool(plots) + ["report"] * bool(report)):
        raise InputError(f"--score translates nothing, so it has no use for {flag(idle[0])}.")
    if plots and report:
        raise InputError("--plot-attention writes no report. Leave out --report.")
    if "n_best" in used and not as_json:
        raise InputError("--n-best needs --json, as plain output has one line for each line in.")
    if plots and (spec.engine == "ctranslate2" or len(spec.models) > 1):
        raise InputError("--plot-attention draws one model on the torch engine. Give one --ckpt.")
