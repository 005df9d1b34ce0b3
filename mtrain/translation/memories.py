"""Opening translation memories: the user's corpora, and the one that a model brings with it."""

import hashlib
import logging
import os
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

import numpy as np

from mtrain.batches import corpus_cache
from mtrain.corpus.reading import corpus_digest, read_rows
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.files import atomic_writer
from mtrain.languages import LanguagePair
from mtrain.memory.store import TranslationMemory, as_line
from mtrain.storage.cards import MEMORY, read_memory

log = logging.getLogger(__name__)

VERSION = 1  # raise it when the same pairs would give other arrays
CACHED_PAIRS = 10_000  # a smaller memory is indexed each time
KEPT = 8  # memories, both on the disk and in this process

_opened = OrderedDict[str, TranslationMemory]()
_lock = Lock()


def open_memories(
    corpora: Sequence[Path], spec: ModelSpec, with_own: bool
) -> tuple[TranslationMemory, ...]:
    """The user's memories come first, so they win over the model's own."""
    found = [open_corpus(each, spec.card.languages) for each in corpora]
    if with_own and (digest := spec.card.memory_sha256):
        folder = spec.models[0].folder

        def lines() -> list[bytes]:
            return read_memory(folder, digest).splitlines(True)

        found.append(_open(digest, folder / MEMORY, lines, spec.card.languages, is_own=True))
    return tuple(found)


def open_corpus(path: Path, languages: LanguagePair) -> TranslationMemory:
    def lines() -> Iterator[bytes]:
        problems = Counter[str | None]()
        for row in read_rows(path, "memory", languages):
            problems[row.problem or (None if row.is_usable else "empty")] += 1
            if row.is_usable:
                yield as_line(row)
        if not problems[None]:
            left_out = ", ".join(f"{count:,} {reason}" for reason, count in problems.items())
            log.warning(f"--memory: {path} has no approved pair ({left_out or 'it is empty'}).")
        elif count := problems["malformed"]:
            log.warning(f"--memory: {count:,} malformed rows of {path} are left out.")

    with _as_flag():
        return _open(
            corpus_digest(path, "memory", languages), path, lines, LanguagePair(*languages)
        )


@contextmanager
def _as_flag() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        advice = "--memory takes only a path, so save the file in a form that needs no setting."
        raise InputError(error.problem, advice * ("{path:" in error.problem), "--memory") from None


def _open(
    digest: str,
    name: Path,
    lines: Callable[[], Iterable[bytes]],
    languages: LanguagePair,
    is_own: bool = False,
) -> TranslationMemory:
    key = hashlib.sha256(
        f"{VERSION} {corpus_cache.FORMAT_VERSION} {digest} {languages}".encode()
    ).hexdigest()
    with _lock:
        if key not in _opened:
            if (memory := _load(key)) is None:
                memory = TranslationMemory.build(lines(), str(name))
                if len(memory) >= CACHED_PAIRS:
                    _store(memory, key)
            _opened[key] = TranslationMemory(memory.arrays, languages, is_own)
        _opened.move_to_end(key)
        if len(_opened) > KEPT:
            _opened.popitem(last=False)
        return _opened[key]


def _cached(key: str) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "mtrain" / "memories" / f"{key}.npz"


def _load(key: str) -> TranslationMemory | None:
    """None if it is absent or damaged. A ZIP file has a checksum for each array."""
    with suppress(OSError, RuntimeError, ValueError, EOFError, zipfile.BadZipFile):
        with np.load(_cached(key), allow_pickle=False) as stored:
            memory = TranslationMemory(dict(stored))
        with suppress(OSError):
            _cached(key).touch()
        return memory
    return None


def _store(memory: TranslationMemory, key: str) -> None:
    try:
        folder = _cached(key).parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_writer(_cached(key)) as stream:
            np.savez(stream, allow_pickle=False, **memory.arrays)
        for old in sorted(folder.glob("*.npz"), key=os.path.getmtime)[:-KEPT]:
            old.unlink()
    except (OSError, RuntimeError, InputError) as error:
        log.warning(f"The memory's index is not cached ({error}). Set XDG_CACHE_HOME to a folder.")
