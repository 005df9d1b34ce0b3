"""`mtrain train`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mtrain.api import training
from mtrain.config.loading import parse_assignments
from mtrain.reports.terminal import printable


def train(
    config: Annotated[Path, Argument(help="A YAML file; `mtrain init` prints one.")],
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a key, as in train.max_minutes=2."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier run in the same folder.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the config and the data, and write nothing.")
    ] = False,
) -> None:
    """Train a model, and print the folder that holds it."""
    overrides = parse_assignments(assignments or [])
    if dry_run:
        print(printable(training.dry_run(config, overrides)))
    else:
        print(printable(str(training.train(config, overrides=overrides, overwrite=overwrite))))
