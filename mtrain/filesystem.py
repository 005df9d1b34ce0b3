"""Temporary paths and renames that stay safe when a process is killed, and on Windows."""

import ctypes
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from mtrain.errors import RunError

RENAME_WAITS = (0.01, 0.05, 0.2, 0.5, 1, 2, 4, 0)  # seconds after each try
AT_FDCWD, RENAME_EXCHANGE = -100, 2  # from Linux's fcntl.h and fs.h


@contextmanager
def temporary_path(parent: Path) -> Iterator[Path]:
    """A new name in a folder. The file or folder that gets this name is removed afterwards.

    A killed process can't remove it, but loses its lock. So the next call here does that.
    """
    for leftover in parent.glob(f".mtrain-{'[0-9a-f]' * 16}.lock"):
        lock = FileLock(leftover)
        with suppress(OSError):  # it is in use, or another user's
            lock.acquire(blocking=False)
            _remove(lock, leftover.with_suffix(".tmp"))
    path = parent / f".mtrain-{secrets.token_hex(8)}.tmp"
    lock_file = path.with_suffix(".lock")
    lock_file.touch()  # fail if the folder is read-only or missing; the lock would create it
    lock_file.unlink(missing_ok=True)
    lock = FileLock(lock_file)
    try:
        with suppress(OSError):  # some network file systems have no locks
            lock.acquire(timeout=1)
        yield path
    finally:
        _remove(lock, path)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with temporary_path(Path(tempfile.gettempdir())) as folder:
        folder.mkdir(mode=0o700)
        yield folder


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
    elif not _exchange(folder, target):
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


def _exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step. Only Linux can, and not on every file system."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return bool(swap and swap(AT_FDCWD, bytes(one), AT_FDCWD, bytes(other), RENAME_EXCHANGE) == 0)


def _remove(lock: BaseFileLock, path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
    lock.release()
    with suppress(OSError):
        path.with_suffix(".lock").unlink()
