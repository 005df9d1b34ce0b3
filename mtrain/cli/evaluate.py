"""`mtrain evaluate`"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Exit, Option

import mtrain
from mtrain.cli.flags import takes_flags
from mtrain.evaluation.suites import Settings
from mtrain.reports.score_tables import describe_evaluation
from mtrain.reports.terminal import say, visible


@takes_flags(Settings)
def evaluate(
    context: Context,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="A YAML file of test sets and their gates.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    **given: Any,
) -> None:
    """Score models or files of translations, and fail if they got worse.

    A model and a --source need no reference. --ckpt, --hypothesis, --reference, --metric, --scorer,
    --min-score and --max-drop may be repeated. The exit code is 1 only if a gate fails.
    """
    order = [name for name in context.meta["order"] if name in ("ckpt", "hypothesis")]
    evaluation = mtrain.evaluate(suite=suite, **given, _order=order)
    if as_json:
        print(json.dumps(evaluation.to_dict(), indent=2), flush=True)
    else:
        print(describe_evaluation(evaluation), flush=True)
    for failure in evaluation.failures:
        say(f"Gate failed: {visible(failure)}")
    if not evaluation.passed:
        raise Exit(1)
