"""`mtrain evaluate`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

import mtrain
from mtrain.cli import options
from mtrain.metrics.scores import TOKENISERS
from mtrain.reports.html import visible
from mtrain.reports.scores import describe_evaluation
from mtrain.reports.terminal import say


def evaluate(
    context: Context,
    ckpt: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH", help="A run, model or exported folder. Alone, a run uses its test set."
        ),
    ] = None,
    hypothesis: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A file of translations to score.")
    ] = None,
    source: Annotated[
        Path | None, Option(metavar="FILE", help="The text for a model to translate.")
    ] = None,
    reference: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Right translations, line by line.")
    ] = None,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="A YAML file of test sets and their gates.")
    ] = None,
    target_lang: Annotated[
        str | None, Option(metavar="LANG", help="The references' language. Default: the model's.")
    ] = None,
    tokenize: Annotated[
        str | None,
        Option(metavar="NAME", help=f"BLEU's tokeniser: {', '.join(TOKENISERS)}."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore letter case.")] = False,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="A score to add: chrf++ or ter.")
    ] = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Give each score a 95% confidence interval.")
    ] = False,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="For intervals, p-values and --sample. Default: 12345."),
    ] = None,
    min_bleu: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if BLEU is lower.")
    ] = None,
    min_chrf: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if chrF is lower.")
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="PATH", help="A model or a file of translations, for deltas and p-values."),
    ] = None,
    max_drop: Annotated[
        float | None,
        Option(metavar="X", help="Exit with 1 if BLEU is more than X under the baseline's."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Write JUnit XML, with a test for each gate.")
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write Markdown for a job summary.")
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write a page that shows what changed.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Keep a model's translations. For several, put {system} or {test_set} in it.",
        ),
    ] = None,
    beam: options.Beam = None,
    batch_size: options.BatchSize = None,
    length_penalty: options.LengthPenalty = None,
    max_length: options.MaxLength = None,
    sample: options.Sample = False,
    temperature: options.Temperature = None,
    top_p: options.TopP = None,
    split_sentences: options.SplitSentences = False,
    glossary: options.Glossary = None,
    keep_placeholders: options.KeepPlaceholders = False,
    engine: options.Engine = None,
    int8: options.Int8 = False,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Score models or files of translations, and fail if they got worse.

    --ckpt, --hypothesis, --reference and --metric may be repeated. Exit code 1 means a failed gate
    and nothing else.
    """
    keywords = {name: value for name, value in context.params.items() if name != "as_json"}
    order = [name for name in context.meta["order"] if name in ("ckpt", "hypothesis")]
    evaluation = mtrain.evaluate(**keywords, _order=order)
    if as_json:
        print(json.dumps(evaluation.to_dict(), indent=2), flush=True)
    else:
        print(describe_evaluation(evaluation), flush=True)
    for failure in evaluation.failures:
        say(f"Gate failed: {visible(failure)}")
    if not evaluation.passed:
        raise Exit(1)
