"""A folder of entries that appear whole or not at all, and that processes may share.

The entry NAME is built in NAME.partial by whoever holds NAME.lock, and then renamed. Reading it
takes no lock.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel

from mtrain.data.dataset import EncodedPairs, MappedIds, Sentences
from mtrain.data.rows import Pair, Row
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.files import file_hash
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

_CHECKSUMS = "checksums.json"
_OUR_NAME = re.compile(r"corpus-[0-9a-f]{24}-[0-9a-f]{8}")


def entry_name(corpus_key: str, tokenizer_key: str | None) -> str:
    """Without a tokenizer, a pattern for all the entries of the corpus."""
    tokenizer = "?" * 8 if tokenizer_key is None else _short_hash(tokenizer_key, 8)
    return f"corpus-{_short_hash(corpus_key, 24)}-{tokenizer}"


def _short_hash(key: str, digits: int) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:digits]


def is_whole(entry: Path) -> bool:
    """Whether the entry is there, with every file as it was written."""
    try:
        written = json.loads((entry / _CHECKSUMS).read_bytes())
        return bool(written) and written == {name: file_hash(entry / name) for name in written}
    except (OSError, ValueError, TypeError):
        return False


@contextmanager
def claimed(entry: Path, on_event: ProgressListener) -> Iterator[None]:
    """Be the only process that works on an entry. A failure leaves no new folder behind."""
    new_folders = [folder for folder in entry.parents if not os.path.lexists(folder)]
    lock = FileLock(entry.with_suffix(".lock"))
    try:
        with ticking("Waiting for another process to prepare this corpus", on_event):
            _acquire(lock, entry.parent)
        yield
    finally:
        if lock.is_locked:
            _tidy_and_release(lock)
        with suppress(OSError):  # not empty
            for folder in new_folders:
                folder.rmdir()


def _acquire(lock: FileLock, cache: Path) -> None:
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except (FileExistsError, NotADirectoryError, PermissionError):
        raise InputError(
            f"data.cache_dir: {cache} is not a folder that you may write to. Choose another."
        ) from None


def _tidy_and_release(lock: FileLock) -> None:
    path = Path(lock.lock_file)
    shutil.rmtree(path.with_suffix(".partial"), ignore_errors=True)
    with suppress(OSError):  # Windows removes it on release instead
        path.unlink()  # whoever waits for it notices, and makes a new one
    lock.release()


@contextmanager
def building(entry: Path) -> Iterator[Path]:
    """An empty folder, which replaces the claimed entry if the block ends well."""
    folder = entry.with_suffix(".partial")
    for leftover in (folder, entry):
        shutil.rmtree(leftover, ignore_errors=True)
    folder.mkdir()
    yield folder
    # No fsync: what a power cut tears fails these checksums, and is built again.
    checksums = {path.name: file_hash(path) for path in sorted(folder.iterdir())}
    (folder / _CHECKSUMS).write_text(json.dumps(checksums, indent=2))
    folder.rename(entry)


def remove_debris(cache: Path) -> None:
    """Remove what killed processes have left half built."""
    for name in _our_names(cache, ".lock") | _our_names(cache, ".partial"):
        with suppress(Timeout, OSError):  # still at work, or a cache that is only for reading
            lock = FileLock(cache / f"{name}.lock", blocking=False)
            lock.acquire()
            _tidy_and_release(lock)


def remove_other_entries(cache: Path, keep: Path) -> None:
    for name in _our_names(cache, "") - {keep.name}:
        shutil.rmtree(cache / name, ignore_errors=True)
    remove_debris(cache)


def _our_names(cache: Path, suffix: str) -> set[str]:
    paths = (path for path in cache.glob("corpus-*") if path.suffix == suffix)
    return {path.stem for path in paths if _OUR_NAME.fullmatch(path.stem)}


# Raise it when the files change, or when the same corpus would be read or cleaned differently.
FORMAT_VERSION = 2

TOKENIZER = "tokenizer.model"
DROPPED = "dropped.jsonl"
FINDINGS = "findings.json"
SIDES = ("source", "target")


@dataclass
class Counts:
    """What became of a split's rows: read = kept + all that were dropped."""

    read: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)

    @property
    def lost(self) -> dict[str, int]:
        return {reason: count for reason, count in self.dropped.items() if reason != "held_out"}


class CorpusStats(BaseModel):
    """All that preparing found out, apart from the tokenizer and the ids."""

    held: dict[str, list[Pair]] = {}  # `valid`, and `test` if there is one
    counts: dict[str, Counts] = {}
    digests: dict[str, str] = {}  # of each split's pairs, wherever they were read from
    weights: list[tuple[int, float]] = []  # each training corpus's kept pairs and weight
    first_rows: list[Row] = []  # of each training corpus
    dropped_examples: dict[str, list[Row]] = {}  # by reason
    waived_rules: list[str] = []


@dataclass(frozen=True)
class PreparedData:
    tokenizer: Tokenizer
    train: EncodedPairs
    dropped: Path  # JSON Lines: every row that is not kept, with its file, line and reason
    findings: CorpusStats

    @property
    def held(self) -> dict[str, list[Pair]]:
        return self.findings.held

    @property
    def counts(self) -> dict[str, Counts]:
        return self.findings.counts

    @property
    def digests(self) -> dict[str, str]:
        return self.findings.digests


def side_files(folder: Path, side: str) -> tuple[Path, Path, Path]:
    """The ids of every row, end to end, and the starts and the lengths of the kept ones."""
    return folder / f"{side}.ids", folder / f"{side}.starts.npy", folder / f"{side}.lengths.npy"


def open_entry(folder: Path, normalize: bool) -> PreparedData:
    tokenizer = SentencePieceTokenizer.load(folder / TOKENIZER, normalize)
    findings = CorpusStats.model_validate_json((folder / FINDINGS).read_bytes())
    source, target = (_open_side(folder, side, tokenizer.size) for side in SIDES)
    train = EncodedPairs(source, target, findings.weights)
    return PreparedData(tokenizer, train, folder / DROPPED, findings)


def _open_side(folder: Path, side: str, vocab_size: int) -> Sentences:
    ids, *index = side_files(folder, side)
    starts, lengths = (np.asarray(np.load(path, mmap_mode="r")) for path in index)
    return Sentences(MappedIds(ids, vocab_size), starts, lengths)
