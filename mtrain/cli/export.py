"""`mtrain export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from mtrain.errors import InputError
from mtrain.reports.terminal import printable
from mtrain.translation import exporting


def export(
    ckpt: Annotated[list[Path], Option(metavar="PATH", help="A run folder or a model folder.")],
    output: Annotated[
        Path, Option(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ],
    int8: Annotated[
        bool, Option("--int8", help="Store 8-bit weights, which are smaller and faster.")
    ] = False,
) -> None:
    """Write a CTranslate2 model with its tokenizer, which runs without mtrain or torch."""
    if len(ckpt) > 1:
        raise InputError("CTranslate2 can't run an ensemble. Give one --ckpt.")
    print(printable(str(exporting.export(ckpt[0], output, int8=int8))))
