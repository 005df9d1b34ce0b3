"""Which files a command may write: none that it reads, that is read-only, or that mtrain keeps."""

import os
import stat
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from mtrain.errors import InputError
from mtrain.files import is_stream
from mtrain.filesystem import File, is_read_only, real_path, status_of, temporary_path
from mtrain.storage import cards
from mtrain.storage.checkpoints import CHECKPOINT_FILES
from mtrain.storage.runs import RunFolder

RUN_DEPTH = 3  # as in checkpoints/step-1/state.json


class Outputs:
    """Checks the files that a command will write, before its work starts."""

    def __init__(self, read: Iterable[File | None] = ()) -> None:
        self._read = {identity(each) for each in read if each}
        self._written: dict[Hashable, str] = {}
        self._folders: set[Path] = set()  # in which writing has been tried

    def add(self, path: Path, flag: str, source: Path | None = None) -> None:
        """A `source` is a file of a folder. The folders of its translation need not exist yet."""
        if (place := identity(path)) in self._read and path.is_file():
            raise InputError(
                f"{flag} would replace {path}, which is the input, a file of the input folder or "
                "part of the model.",
                "Write to a place outside the input.",
            )
        problem = _why_kept(path)
        if not (problem or is_stream(path)):
            name = f"the translation of {source}" if source else flag
            if (other := self._written.setdefault(place, name)) != name:
                raise InputError(f"{path}: {other} and {name} would be the same file. Use two.")
            folder = real_path(path).parent
            while source and not os.path.lexists(folder):
                self._written.setdefault(folder, f"a folder of {flag}")
                folder = folder.parent
            problem = None if folder in self._folders else _why_closed(folder)
            self._folders.add(folder)
        if problem:
            raise InputError(f"cannot write {path}: {problem}.", "Name another file.", flag)


def check_output(path: Path) -> None:
    Outputs().add(path, "--output")


def identity(file: File) -> Hashable:
    """A value that is equal for all names of one file, such as a link and its target."""
    if status := status_of(file):
        return status.st_dev, status.st_ino
    return real_path(file) if isinstance(file, Path) else file


def _why_kept(path: Path) -> str | None:
    try:
        with suppress(FileNotFoundError):  # but not a link that leads to itself
            if stat.S_ISDIR(path.stat().st_mode):
                return "it is a folder"
            if is_read_only(path):
                return "it is read-only"
        # Both the link and the file that it points to may be part of a model.
        for each in {real_path(path), real_path(path.parent) / path.name}:
            if owner := _owner(each):
                return f"that would replace a file of the {owner}"
    except OSError as error:
        return str(error.strerror)
    return None


def _why_closed(folder: Path) -> str | None:
    try:
        with temporary_path(folder):  # as writing will need
            return None
    except FileNotFoundError:
        return f"there is no folder {folder}"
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
