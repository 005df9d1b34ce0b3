"""Making flags from the declarations of options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from mtrain.config.parsing import flag
from mtrain.config.values import Section
from mtrain.translation.options import takes_options

METAVARS = {int: "N", float: "X", str: "NAME", Path: "FILE"}


def takes_flags(*sections: type[Section]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one flag for each field. A flag that is left out is None."""
    return takes_options(*sections, annotate=_as_flag)


def _as_flag(name: str, annotation: Any, field: FieldInfo) -> Any:
    kind, *_ = get_args(annotation) or [annotation]  # int for `int | None` or `tuple[int, ...]`
    kind = str if get_args(kind) else kind  # one of several forms, which the section tells apart
    spelling = f"{flag(name)}/{flag(f'no_{name}')}" if field.default is True else flag(name)
    option = Option(spelling, metavar=field.title or METAVARS.get(kind), help=field.description)
    return Annotated[(list[kind] if get_origin(annotation) is tuple else kind) | None, option]  # type: ignore[valid-type]
