"""The flags that `translate` and `evaluate` share."""

from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option
from typer.core import TyperCommand

from mtrain.config.loading import flag
from mtrain.engines.loading import EngineOptions
from mtrain.translation.options import TranslateOptions, takes_options

METAVARS = {int: "N", float: "X", str: "NAME", Path: "FILE"}


class OrderedCommand(TyperCommand):
    """Notes in `context.meta["order"]` the order of the options, which Typer groups by name."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["order"] = [parameter.name for parameter in given]
        return super().parse_args(ctx, args)


def _as_flag(name: str, annotation: Any, description: str) -> Any:
    kind, *_ = get_args(annotation) or [annotation]  # int for `int | None`
    return Annotated[kind | None, Option(flag(name), metavar=METAVARS.get(kind), help=description)]


with_shared_flags = takes_options(TranslateOptions, EngineOptions, annotate=_as_flag)
