"""Which files a command may write: none that it reads, that is read-only, or that mtrain keeps."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from mtrain.errors import InputError
from mtrain.files import is_same_file
from mtrain.filesystem import is_read_only, real_path, temporary_path
from mtrain.storage import cards
from mtrain.storage.checkpoints import CHECKPOINT_FILES
from mtrain.storage.runs import RunFolder

RUN_DEPTH = 3  # as in checkpoints/step-1/state.json


def check_output(
    path: Path, read: Iterable[Path | TextIO | None] = (), flag: str = "--output"
) -> None:
    """Call this before the work starts. `read` is what the command reads."""
    if any(is_same_file(path, each) for each in read if each) and path.is_file():
        raise InputError(f"{flag} {path} is the input or part of the model. Name another file.")
    if problem := why_not_writable(path):
        raise InputError(f"Cannot write {path}: {problem}. Name another file.")


def why_not_writable(path: Path) -> str | None:
    target = real_path(path)
    try:
        if path.is_dir():
            return "it is a folder"
        if path.exists() and is_read_only(path):
            return "it is read-only"
        if path.exists() and not path.is_file():  # writing to a pipe or a device replaces nothing
            return None
        # Both the link and the file that it points to may be part of a model.
        if owner := _owner(target) or _owner(real_path(path.parent) / path.name):
            return f"that would replace a file of the {owner}"
        with temporary_path(target.parent):  # as writing will need
            return None
    except FileNotFoundError:
        return f"there is no folder {target.parent}"
    except OSError as error:
        return str(error.strerror)


def _owner(path: Path) -> str | None:
    for folder in path.parents[:RUN_DEPTH]:
        with suppress(InputError):  # its run.json is another program's
            if RunFolder(folder).owns(path):
                return f"run in {folder}"
    names = cards.EXPORT_FILES if cards.is_export(path.parent) else CHECKPOINT_FILES
    if path.name in (*names, cards.EXPORT_CARD):
        with suppress(InputError):  # there is no card, or another program's
            cards.read_card(path.parent)
            return f"model in {path.parent}"
    return None
