"""`mtrain train` as a function."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mtrain.config.parsing import load_config
from mtrain.files import PathLike
from mtrain.training import workflow


def train(
    config: PathLike, *, overrides: Mapping[str, Any] | None = None, overwrite: bool = False
) -> Path:
    """Train or resume as `mtrain train` does, and return the model folder.

    `overrides` maps dotted keys to values, such as {"train.max_minutes": 2}. Progress goes to
    standard error.
    """
    return workflow.train(load_config(Path(config), overrides), overwrite)
