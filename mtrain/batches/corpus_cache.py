"""The cache of prepared corpora. Each entry is a folder, and several processes can share it.

A process locks NAME.lock, builds the entry in NAME.partial, and then renames that folder to NAME.
So an entry is either complete or absent, and reading it needs no lock.
"""

import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel

from mtrain.batches.near_matches import Matches
from mtrain.config.parts import Kind, Part, parts_of
from mtrain.config.schema import DataConfig
from mtrain.corpus.encoded import EncodedPairs, Indices, MappedIds, Sentences, Subset
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.files import file_hash
from mtrain.filesystem import rename
from mtrain.formats.rows import Pair, Row
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tokenizer import TOKENIZER, SentencePieceTokenizer, Tokenizer

# Increase it when the files change, or when the same corpus would be read or cleaned differently.
# A run records the version that it began with.
FORMAT_VERSION = 5

DROPPED = "dropped.jsonl"
STATS = "findings.json"
# The weight of the reversed pairs of other directions. They do the least for the main one.
OTHERS_REVERSED = 0.25
SIDES = ("source", "target")
_CHECKSUMS = "checksums.json"
_ENTRY_NAME = re.compile(r"corpus-[0-9a-f]{24}-[0-9a-f]{8}")


@dataclass
class Counts:
    """The number of rows in one split: read = kept + the sum of dropped."""

    read: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # by reason

    @property
    def lost(self) -> dict[str, int]:
        return {reason: count for reason, count in self.dropped.items() if reason != "held_out"}


class CorpusStats(BaseModel):
    """The results of preparing a corpus, except the tokenizer and the token ids."""

    held: dict[str, list[Pair]] = {}  # the pairs of each validation and test set; see `held_sets`
    counts: dict[str, Counts] = {}
    digests: dict[str, str] = {}  # a hash of each split's pairs; file names have no effect on it
    weights: list[tuple[int, float]] = []  # for each training corpus: (kept pairs, weight)
    first_rows: list[Row] = []  # of each training corpus
    dropped_examples: dict[str, list[Row]] = {}  # by reason
    waived_rules: list[str] = []  # cleaning rules that were skipped, to leave enough pairs
    warnings: list[str] = []  # about the text, so that a run from the cache gets them too


@dataclass(frozen=True)
class PreparedData:
    """An open cache entry, with all the data that training needs."""

    tokenizer: Tokenizer
    pairs: EncodedPairs  # of all corpora, each in its own direction
    subsets: list[Subset]  # the same by direction, with the main one and real pairs first
    texts: list[tuple[Part, EncodedPairs]]  # for the model in training; one side is empty
    dropped: Path  # JSON Lines: every row that is not kept, with its file, line and reason
    stats: CorpusStats
    matches: Matches | None = None  # with data.fuzzy_matches

    @property
    def train(self) -> EncodedPairs:
        """The main direction's pairs."""
        return self.subsets[0].pairs

    @property
    def held(self) -> dict[str, list[Pair]]:
        return self.stats.held

    @property
    def counts(self) -> dict[str, Counts]:
        return self.stats.counts

    @property
    def digests(self) -> dict[str, str]:
        return self.stats.digests


def open_entry(
    entry: Path, data: DataConfig, normalize: bool, given: Tokenizer | None
) -> PreparedData:
    """The entry's tokenizer is of the same kind as the one that was `given` to build it."""
    tokenizer: Tokenizer
    if isinstance(given, PretrainedTokenizer):
        files = {name: (entry / name).read_bytes() for name in given.files}
        tokenizer = PretrainedTokenizer(files).with_prompts(given.prompts)
    else:
        tokenizer = SentencePieceTokenizer.load(entry / TOKENIZER, normalize)
    stats = CorpusStats.model_validate_json((entry / STATS).read_bytes())
    source, target = (_open_side(entry, side, tokenizer.size) for side in SIDES)
    rows, parts = EncodedPairs(source, target), parts_of(data)
    firsts = np.cumsum([0, *(size for size, _ in stats.weights)])

    def rows_of(numbers: list[int]) -> EncodedPairs:
        """The kept rows of some parts. Neighbouring parts need no copy of the index."""
        span: slice | Indices = slice(firsts[numbers[0]], firsts[numbers[-1] + 1])
        if numbers[-1] - numbers[0] >= len(numbers):
            span = np.concatenate([np.arange(firsts[n], firsts[n + 1]) for n in numbers])
        return rows.view(span, [stats.weights[n] for n in numbers])

    groups = defaultdict(list)
    for number, part in enumerate(parts):
        if part.kind is not Kind.TEXT:
            groups[part.languages, part.kind is Kind.SYNTHETIC].append(number)
    subsets = [Subset(key[0], rows_of(numbers), key[1]) for key, numbers in groups.items()]
    subsets += [
        x.reversed(1 if x.languages == data.languages else OTHERS_REVERSED)
        for x in subsets
        if data.both_directions and not x.is_synthetic
    ]
    subsets.sort(key=lambda each: (each.languages != data.languages, each.is_synthetic))
    texts = [(part, rows_of([n])) for n, part in enumerate(parts) if part.kind is Kind.TEXT]
    return PreparedData(
        tokenizer,
        rows_of(list(range(len(parts) - len(texts)))),
        [each for each in subsets if len(each.pairs)],
        [(part, text) for part, text in texts if len(text)],
        entry / DROPPED,
        stats,
        Matches.open(entry) if data.fuzzy_matches else None,
    )


def side_files(entry: Path, side: str) -> tuple[Path, Path, Path]:
    """Three files: the token ids of all rows, and the starts and the lengths of the kept rows."""
    return entry / f"{side}.ids", entry / f"{side}.starts.npy", entry / f"{side}.lengths.npy"


def entry_name(corpus_key: str, tokenizer_key: str | None) -> str:
    """The folder name of an entry. Without a tokenizer, a glob pattern for any tokenizer."""
    tokenizer = "?" * 8 if tokenizer_key is None else _short_hash(tokenizer_key, 8)
    return f"corpus-{_short_hash(corpus_key, 24)}-{tokenizer}"


def is_complete(entry: Path) -> bool:
    """Whether the entry exists and each of its files has the right checksum."""
    try:
        written = json.loads((entry / _CHECKSUMS).read_bytes())
        return bool(written) and written == {name: file_hash(entry / name) for name in written}
    except (OSError, ValueError, TypeError):
        return False


@contextmanager
def locked(entry: Path, on_event: ProgressListener) -> Iterator[None]:
    """Wait until no other process builds this entry. After a failure, remove the new folders."""
    new_folders = [folder for folder in entry.parents if not os.path.lexists(folder)]
    lock = FileLock(entry.with_suffix(".lock"))
    try:
        with ticking("Waiting for another process to prepare this corpus", on_event):
            _acquire(lock, entry.parent)
        yield
    finally:
        if lock.is_locked:
            _clean_up_and_release(lock)
        with suppress(OSError):  # the folder is not empty
            for folder in new_folders:
                folder.rmdir()


@contextmanager
def building(entry: Path) -> Iterator[Path]:
    """Yield an empty folder. If there is no error, it becomes the entry, which must be locked."""
    folder = entry.with_suffix(".partial")
    for leftover in (folder, entry):
        shutil.rmtree(leftover, ignore_errors=True)
    folder.mkdir()
    yield folder
    # No fsync is needed. After a power failure the checksums are wrong, so we build it again.
    checksums = {path.name: file_hash(path) for path in sorted(folder.iterdir())}
    (folder / _CHECKSUMS).write_text(json.dumps(checksums, indent=2))
    rename(folder, entry)


def remove_unfinished_entries(cache: Path) -> None:
    """Remove the locks and the partial folders of processes that were killed."""
    for name in _entry_names(cache, ".lock") | _entry_names(cache, ".partial"):
        with suppress(Timeout, OSError):  # the process is still running, or the cache is read-only
            lock = FileLock(cache / f"{name}.lock", blocking=False)
            lock.acquire()
            _clean_up_and_release(lock)


def remove_stale_entries(cache: Path, keep: PreparedData) -> None:
    """Remove all other entries. Use it only on a cache that no other run uses."""
    for name in _entry_names(cache, "") - {keep.dropped.parent.name}:
        shutil.rmtree(cache / name, ignore_errors=True)
    remove_unfinished_entries(cache)


def _open_side(entry: Path, side: str, vocab_size: int) -> Sentences:
    ids, *index = side_files(entry, side)
    starts, lengths = (np.asarray(np.load(path, mmap_mode="r")) for path in index)
    with ids.open("rb") as file:
        return Sentences(MappedIds(file, vocab_size), starts, lengths)


def _short_hash(key: str, digits: int) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:digits]


def _acquire(lock: FileLock, cache: Path) -> None:
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except (FileExistsError, NotADirectoryError, PermissionError):
        raise InputError(
            f"data.cache_dir: {cache} is not a folder that you may write to. Choose another."
        ) from None


def _clean_up_and_release(lock: FileLock) -> None:
    path = Path(lock.lock_file)
    shutil.rmtree(path.with_suffix(".partial"), ignore_errors=True)
    with suppress(OSError):  # on Windows, `release` removes the file
        path.unlink()  # a waiting process notices this, and creates a new lock file
    lock.release()


def _entry_names(cache: Path, suffix: str) -> set[str]:
    paths = (path for path in cache.glob("corpus-*") if path.suffix == suffix)
    return {path.stem for path in paths if _ENTRY_NAME.fullmatch(path.stem)}
