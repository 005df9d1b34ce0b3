"""Opening a memory without indexing it again: the last few stay in this process and on the disk."""

import logging
import os
from collections import OrderedDict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock

from mtrain.errors import InputError
from mtrain.languages import LanguagePair
from mtrain.memory.store import TranslationMemory
from mtrain.storage.cards import MEMORY, read_memory
from mtrain.storage.disk_cache import DiskCache, cache_key

log = logging.getLogger(__name__)

VERSION = 3  # raise it when the same pairs would give other arrays
CACHED_PAIRS = 10_000  # a smaller memory is indexed in each process
CACHED_IF_ALIGNED = 100  # pairs
KEPT = 8  # memories, both on the disk and in this process

Lines = Callable[[], Iterable[bytes | str]]  # reads what `TranslationMemory.build` takes

_opened = OrderedDict[str, TranslationMemory]()
_lock = Lock()


def open_own_memory(folder: Path, sha256: str, languages: LanguagePair) -> TranslationMemory:
    """The training pairs that a model's folder holds."""

    def lines() -> list[bytes]:
        return read_memory(folder, sha256).splitlines(keepends=True)

    return open_memory(sha256, lines, folder / MEMORY, languages, is_own=True)


def open_memory(
    digest: str,
    lines: Lines,
    path: Path,
    languages: LanguagePair,
    is_own: bool = False,
    is_aligned: bool = False,
) -> TranslationMemory:
    """`digest` stands for the content of `lines`, which is read only if it is new.

    Reading takes long if the memory `is_aligned` from documents.
    """
    key = cache_key(VERSION, digest, languages)
    worth_storing = CACHED_IF_ALIGNED if is_aligned else CACHED_PAIRS
    with _lock:
        if key not in _opened:
            memory = _load_or_build(key, lines, path, worth_storing)
            _opened[key] = memory.used_for(languages, is_own)
        _opened.move_to_end(key)
        if len(_opened) > KEPT:
            _opened.popitem(last=False)
        return _opened[key]


def _load_or_build(key: str, lines: Lines, path: Path, worth_storing: int) -> TranslationMemory:
    with suppress(RuntimeError):  # the user has no home folder
        if (cached := _disk_cache().get(key)) is not None:
            return cached
    memory = TranslationMemory.build(lines(), str(path))
    if len(memory) >= worth_storing:
        _store(memory, key)
    return memory


def _store(memory: TranslationMemory, key: str) -> None:
    try:
        cache = _disk_cache()
        cache.put(key, memory.save)
        cache.keep_only(cache.list_keys()[-KEPT:])
    except (OSError, RuntimeError, InputError) as error:
        reason = error.problem.rstrip(".") if isinstance(error, InputError) else error
        log.warning(f"The memory's index is not cached ({reason}). Set XDG_CACHE_HOME to a folder.")


def _disk_cache() -> DiskCache[TranslationMemory]:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return DiskCache(home / "mtrain/memories", TranslationMemory.load, suffix=".npz", mode=0o700)
