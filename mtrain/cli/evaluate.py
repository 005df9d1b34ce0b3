"""`mtrain evaluate`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from mtrain.api import evaluating
from mtrain.cli import options
from mtrain.metrics.scores import TOKENISERS
from mtrain.reports.score_table import describe_evaluation
from mtrain.reports.terminal import printable, say


def evaluate(
    context: Context,
    ckpt: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A run or model folder. Alone, it uses the run's test set."),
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
    target_lang: Annotated[
        str | None, Option(metavar="LANG", help="The references' language. Default: the model's.")
    ] = None,
    tokenize: Annotated[
        str | None,
        Option(metavar="NAME", help=f"BLEU's tokeniser: {', '.join(TOKENISERS)}."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore letter case.")] = False,
    min_bleu: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if BLEU is lower.")
    ] = None,
    min_chrf: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if chrF is lower.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    beam: options.Beam = None,
    batch_size: options.BatchSize = None,
    length_penalty: options.LengthPenalty = None,
    max_length: options.MaxLength = None,
    device: options.Device = None,
    threads: options.Threads = None,
) -> None:
    """Score a model or a file of translations with BLEU and chrF.

    --ckpt, --hypothesis and --reference may be repeated.
    """
    evaluation = evaluating.evaluate(
        ckpt=ckpt or (),
        hypothesis=hypothesis or (),
        source=source,
        reference=reference or (),
        target_lang=target_lang,
        tokenize=tokenize,
        lowercase=lowercase,
        min_bleu=min_bleu,
        min_chrf=min_chrf,
        beam=beam,
        batch_size=batch_size,
        length_penalty=length_penalty,
        max_length=max_length,
        device=device,
        threads=threads,
    )
    results, models = evaluation.results, len(ckpt or ())
    queues = {"ckpt": iter(results[:models]), "hypothesis": iter(results[models:])}
    results[:] = [next(queues[name]) for name in context.meta["order"] if name in queues]
    if as_json:
        print(json.dumps(evaluation.to_dict(), indent=2), flush=True)
    else:
        print(printable(describe_evaluation(evaluation)), flush=True)
    for failure in evaluation.failures:
        say(f"Gate failed: {failure}")
    if not evaluation.passed:
        raise Exit(1)
