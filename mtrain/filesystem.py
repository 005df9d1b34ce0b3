"""Walking folders, permissions, and temporary paths and renames that survive a kill or Windows."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from mtrain.errors import InputError, RunError

RENAME_WAITS = (0.01, 0.05, 0.2, 0.5, 1, 2, 4, 0)  # seconds after each try
TEMPORARY = ".mtrain-"  # how a temporary folder's name starts
MAX_REPEATED_NAMES = 100_000  # a few links between folders can give millions of paths

File = Path | IO[Any]


@dataclass(frozen=True)
class Access:
    """Who may read some inputs, and so what is made from them. By default, there is no limit."""

    limits: frozenset[tuple[int, int]] = frozenset()  # the group and the mode of each input

    @staticmethod
    def of(files: Iterable[File | None]) -> "Access":
        """A pipe, a terminal or a shell's nameless file says nothing about its text's readers."""
        found = (each for each in map(status_of, files) if each and each.st_nlink)
        stored = (x for x in found if stat.S_ISREG(x.st_mode) or stat.S_ISDIR(x.st_mode))
        return Access(frozenset((each.st_gid, each.st_mode) for each in stored))

    def __and__(self, other: "Access") -> "Access":
        return Access(self.limits | other.limits)

    def inside(self) -> "Access":
        """For what these folders hold: whoever may not enter them can read none of it."""
        return Access(frozenset((group, (mode & 0o111) * 0o7) for group, mode in self.limits))

    def mode_in(self, folder: Path) -> int:
        """The widest mode for a new entry of a folder. Its owner has read the inputs already."""
        status = folder.stat()
        is_inherited = sys.platform != "linux" or status.st_mode & stat.S_ISGID
        new_group, widest = status.st_gid if is_inherited else os.getegid(), 0o777
        for group, mode in self.limits:
            for_all = mode & mode >> 3 & 0o7  # another group has other members
            widest &= 0o700 | (mode if group == new_group else for_all * 0o11)
        return widest


ANYONE = Access()


def status_of(file: File | None) -> os.stat_result | None:
    if file is None:
        return None
    try:
        return file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except OSError:  # it is missing, or a stream without a file
        return None


def walk(root: Path, is_ignored: Callable[[Path], bool]) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its files, in order of their names. Links are followed, but no loop.

    A link to a folder that holds the root is listed like a file, so that the caller can name it.
    """
    waiting, seen, repeated = [(root, [real_path(root)])], set[Path](), 0
    while waiting:
        folder, route = waiting.pop()
        names = sorted(each.name for each in folder.iterdir())
        repeated += len(names) * (route[-1] in seen)
        if repeated > MAX_REPEATED_NAMES:
            raise InputError(
                f"Links in {root} lead to the same folders again, which gives over "
                f"{MAX_REPEATED_NAMES:,} more paths. Remove some of the links."
            )
        seen.add(route[-1])
        files, folders = [], []
        for path in (folder / name for name in names):
            if is_ignored(path):
                continue
            if not path.is_dir() or (real := real_path(path)) in route[0].parents:
                files.append(path)
            elif real not in route:
                folders.append((path, [*route, real]))
        yield folder, files
        waiting += reversed(folders)


@contextmanager
def temporary_path(parent: Path) -> Iterator[Path]:
    """A new name, from which a rename leads into `parent`. What still has it is then removed."""
    with TemporaryDirectory(prefix=TEMPORARY, dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder, "new")


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix=TEMPORARY, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def remove_leftovers(folder: Path) -> None:
    """The temporary paths of a process that was killed. No other process may be writing there."""
    for path in folder.glob(f"{TEMPORARY}*/"):
        shutil.rmtree(path, ignore_errors=True)


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, which before Python 3.13 fails on a link that leads to itself."""
    return Path(os.path.realpath(path))


def is_read_only(path: Path) -> bool:
    """Root may write to anything, but a file that nobody else may write to is meant to stay."""
    return not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222


def rename(path: Path, target: Path) -> None:
    """Windows refuses this while a reader or a virus scanner has a file open, so try again."""
    for wait in RENAME_WAITS:
        try:
            path.replace(target)
            return
        except PermissionError as error:
            cause = error.strerror
            time.sleep(wait)
    raise RunError(
        f"Cannot write {target}: {cause}. If another program has it open, close that and try again."
    )


def replace_folder(folder: Path, target: Path) -> None:
    """Give a folder the target's name. An earlier target gets the folder's name."""
    for path in [*folder.iterdir(), folder]:
        sync(path)
    if not target.exists():
        rename(folder, target)
    else:
        rename(target, backup_of(target))
        try:
            rename(folder, target)
        finally:
            rename(backup_of(target), folder if target.exists() else target)
    sync(target.parent)


def backup_of(target: Path) -> Path:
    """Where a folder is left if `replace_folder` is killed between two renames."""
    return target.parent / f"{target.name}.mtrain-backup"


def recover_folder(target: Path) -> None:
    """Undo or finish a `replace_folder` that was killed."""
    if backup_of(target).is_dir() and not target.exists():
        rename(backup_of(target), target)
    shutil.rmtree(backup_of(target), ignore_errors=True)


def sync(path: Path) -> None:
    """Write a file, or a folder's list of files, to the disk, so that it survives a power cut."""
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
