"""Making sure that a translation is not written over what it is made from."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from mtrain.errors import InputError
from mtrain.files import is_same_file


def check_destination(output: Path, read: Iterable[Path | TextIO | None]) -> None:
    if output.is_file() and any(is_same_file(output, each) for each in read if each):
        raise InputError(f"--output {output} is the input or part of the model. Name another file.")
