"""A cache on the disk, which several processes can share.

An entry is a file or a folder, and is named after a hash of all that decides its content. A process
locks NAME.lock, writes NAME.partial, and renames that. So reading an entry needs no lock.
"""

import hashlib
import json
import os
import re
import shutil
import zipfile
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock

from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.filesystem import rename

Value = TypeVar("Value")

_UNREADABLE = (OSError, ValueError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile)


def cache_key(*parts: object) -> str:
    """A key for some JSON values. Include a version if the code that makes the entry may change."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class DiskCache(Generic[Value]):
    """Nothing is synced, so `read` must notice a damaged entry and raise. It is then made again."""

    folder: Path
    read: Callable[[Path], Value]
    prefix: str = ""  # of the names of its entries; other files in the folder are left alone
    suffix: str = ""
    setting: str = "data.cache_dir"  # with which the user chooses the folder
    mode: int = 0o777  # of a new folder

    def path(self, key: str) -> Path:
        return self.folder / f"{self.prefix}{key}{self.suffix}"

    def get(self, key: str) -> Value | None:
        """None if the entry is missing or damaged."""
        try:
            value = self.read(self.path(key))
        except _UNREADABLE:
            return None
        with suppress(OSError):  # the cache is read-only
            os.utime(self.path(key))
        return value

    def put(
        self, key: str, write: Callable[[Path], object], on_event: ProgressListener = lambda _: None
    ) -> None:
        """Let `write` make the entry at the path that it gets, unless another process is faster."""
        entry = self.path(key)
        with self._locked(entry, on_event):
            if self.get(key) is None:
                partial = entry.with_suffix(".partial")
                for leftover in (partial, entry):
                    _remove(leftover)
                write(partial)
                rename(partial, entry)

    def list_keys(self) -> list[str]:
        """The most recently used entry comes last."""
        entries = sorted(self._paths(self.suffix), key=_last_used)
        return [each.stem.removeprefix(self.prefix) for each in entries]

    def keep_only(self, keys: Container[str]) -> None:
        for key in self.list_keys():
            if key not in keys:
                _remove(self.path(key))
        self.remove_unfinished()

    def remove_unfinished(self) -> None:
        """Remove the locks and the partial entries of processes that were killed."""
        for path in [*self._paths(".lock"), *self._paths(".partial")]:
            with suppress(OSError):  # the process is still running, or the cache is read-only
                lock = FileLock(path.with_suffix(".lock"), blocking=False)
                lock.acquire()
                _clean_up_and_release(lock)

    def _paths(self, suffix: str) -> list[Path]:
        name = re.compile(f"{re.escape(self.prefix)}[0-9a-f-]{{32,}}{re.escape(suffix)}")
        return [path for path in self.folder.glob("*") if name.fullmatch(path.name)]

    @contextmanager
    def _locked(self, entry: Path, on_event: ProgressListener) -> Iterator[None]:
        """Wait until no other process writes this entry. A failure leaves no new folders."""
        new_folders = [folder for folder in entry.parents if not os.path.lexists(folder)]
        lock = FileLock(entry.with_suffix(".lock"))
        try:
            with ticking("Waiting for another process that does the same work", on_event):
                self._acquire(lock)
            yield
        finally:
            if lock.is_locked:
                _clean_up_and_release(lock)
            with suppress(OSError):  # the folder is not empty
                for folder in new_folders:
                    folder.rmdir()

    def _acquire(self, lock: FileLock) -> None:
        try:
            self.folder.mkdir(self.mode, parents=True, exist_ok=True)
            lock.acquire()
        except (FileExistsError, NotADirectoryError, PermissionError):
            problem = f"{self.folder} is not a folder that you may write to."
            raise InputError(problem, "Choose another.", self.setting) from None


def _last_used(entry: Path) -> float:
    try:
        return entry.stat().st_mtime
    except FileNotFoundError:  # another process has just removed it
        return 0


def _clean_up_and_release(lock: FileLock) -> None:
    path = Path(lock.lock_file)
    _remove(path.with_suffix(".partial"))
    with suppress(OSError):  # on Windows, `release` removes the file
        path.unlink()  # a waiting process notices this, and creates a new lock file
    lock.release()


def _remove(path: Path) -> None:
    """A file or a folder, as far as that is allowed."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
