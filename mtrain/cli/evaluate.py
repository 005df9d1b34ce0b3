"""`mtrain evaluate`"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Exit, Option

import mtrain
from mtrain.cli.options import with_shared_flags
from mtrain.metrics.scores import TOKENISERS
from mtrain.reports.html import visible
from mtrain.reports.scores import describe_evaluation
from mtrain.reports.terminal import say


@with_shared_flags
def evaluate(
    context: Context,
    ckpt: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A run, model or exported folder. A run has its own test set."),
    ] = None,
    hypothesis: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A file of translations to score.")
    ] = None,
    source: Annotated[
        Path | None, Option(metavar="FILE", help="The text for a model to translate.")
    ] = None,
    reference: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Correct translations, line by line.")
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
    lowercase: Annotated[bool | None, Option("--lowercase", help="Ignore letter case.")] = None,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="A score to add: chrf++ or ter.")
    ] = None,
    confidence: Annotated[
        bool | None, Option("--confidence", help="Give each score a 95% confidence interval.")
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
    **_shared: Any,
) -> None:
    """Score models or files of translations, and fail if they got worse.

    --ckpt, --hypothesis, --reference and --metric may be repeated. The exit code is 1 only if a
    gate fails.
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
