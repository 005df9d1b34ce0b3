"""`mtrain train`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mtrain.config.parsing import load_config, parse_assignments
from mtrain.reports.terminal import printable


def train(
    config: Annotated[Path, Argument(help="A YAML file; `mtrain init` prints one.")],
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a key, as in train.max_minutes=2."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier run, and don't resume it.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the config and the data, and write no run.")
    ] = False,
) -> None:
    """Train a model, and print the folder that holds it.

    The same command resumes a run that was stopped, and a higher limit continues a finished one.
    """
    settings = load_config(config, parse_assignments(assignments or []))
    from mtrain.training import workflow  # late: a mistake in the config needs no SciPy
    from mtrain.training.distributed import ProcessGroup

    if dry_run:
        print(printable(workflow.dry_run(settings)))
        return
    model = workflow.train(settings, overwrite)
    if ProcessGroup.from_environment().is_rank_zero:
        print(printable(str(model)))
