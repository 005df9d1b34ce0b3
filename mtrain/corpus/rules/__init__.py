"""Cleaning rules that judge a pair by its texts. A module has the name of its key in `data.clean`.

Its function `drops(rows)` gets many rows, each with two texts, and says for each whether it goes.
"""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module

from mtrain.config.schema import CleanConfig
from mtrain.formats.rows import Row

Rule = Callable[[Sequence[Row]], Iterable[bool]]


def chosen_rules(clean: CleanConfig) -> dict[str, Rule]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {x: import_module(f"{__name__}.{x}").drops for x in names if getattr(clean, x)}
