"""A prepared corpus on the disk: the files of its cache entry, and what training gets from them."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from mtrain.config.parts import CorpusPart, PartKind, parts_of
from mtrain.config.schema import DataConfig
from mtrain.corpus.encoded import EncodedPairs, Indices, MappedIds, Sentences, Subset
from mtrain.corpus.ranges import JOINED
from mtrain.corpus.spelling.survey import Spelling
from mtrain.files import file_hash
from mtrain.formats.rows import Pair, Row
from mtrain.languages import LanguagePair
from mtrain.memory.hints import NearMatches
from mtrain.storage.disk_cache import DiskCache
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tokenizer import TOKENIZER, SentencePieceTokenizer, Tokenizer

# Increase it when the files change, or when the same corpus would be read or cleaned differently.
FORMAT_VERSION = 14

DROPPED = "dropped.jsonl"
STATS = "findings.json"
# The weight of the reversed pairs of other directions. They do the least for the main one.
OTHERS_REVERSED = 0.25
SIDES = ("source", "target")
_CHECKSUMS = "checksums.json"


@dataclass
class Counts:
    """The number of rows in one split: read = kept + the sum of dropped."""

    read: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # by reason

    @property
    def lost(self) -> dict[str, int]:
        """The rows whose text is not used elsewhere."""
        return {
            key: count for key, count in self.dropped.items() if key not in ("held_out", JOINED)
        }


class Example(NamedTuple):
    """A row to show, and the languages of its corpus."""

    row: Row
    languages: LanguagePair


class CorpusStats(BaseModel):
    """The results of preparing a corpus, except the tokenizer and the token ids."""

    held: dict[str, list[Pair]] = {}  # the pairs of each validation and test set; see `held_sets`
    counts: dict[str, Counts] = {}
    digests: dict[str, str] = {}  # a hash of each split's pairs; file names have no effect on it
    weights: list[tuple[int, float]] = []  # for each training corpus: (kept pairs, weight)
    first_rows: list[Example] = []  # of each training corpus
    dropped_examples: dict[str, list[Example]] = {}  # by reason
    waived_rules: list[str] = []  # cleaning rules that were skipped, to leave enough pairs
    warnings: list[str] = []  # about the text, so that a run from the cache gets them too
    spelling: Spelling = Spelling()


@dataclass(frozen=True)
class PreparedData:
    """An open cache entry, with all the data that training needs."""

    tokenizer: Tokenizer
    pairs: EncodedPairs  # of all corpora, each in its own direction
    subsets: list[Subset]  # the same by direction, with the main one and real pairs first
    texts: list[tuple[CorpusPart, EncodedPairs]]  # for the model in training; one side is empty
    dropped: Path  # JSON Lines: every row that is not kept, with its file, line and reason
    stats: CorpusStats
    matches: NearMatches | None = None  # with data.fuzzy_matches
    warnings: tuple[str, ...] = ()  # all that were given while it was prepared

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


def open_entry(entry: Path, data: DataConfig, given: Tokenizer | None) -> PreparedData:
    """The entry's tokenizer is of the same kind as the one that was `given` to build it."""
    tokenizer: Tokenizer
    if isinstance(given, PretrainedTokenizer):
        files = {name: (entry / name).read_bytes() for name in given.files}
        tokenizer = PretrainedTokenizer(files).with_prompts(given.prompts)
    else:
        tokenizer = SentencePieceTokenizer.load(entry / TOKENIZER)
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
        if part.kind is not PartKind.TEXT:
            groups[part.languages, part.kind is PartKind.SYNTHETIC].append(number)
    subsets = [Subset(key[0], rows_of(numbers), key[1]) for key, numbers in groups.items()]
    subsets += [
        x.reversed(1 if x.languages == data.languages else OTHERS_REVERSED)
        for x in subsets
        if data.both_directions and not x.is_synthetic
    ]
    subsets.sort(key=lambda each: (each.languages != data.languages, each.is_synthetic))
    texts = [(part, rows_of([n])) for n, part in enumerate(parts) if part.kind is PartKind.TEXT]
    return PreparedData(
        tokenizer,
        rows_of(list(range(len(parts) - len(texts)))),
        [each for each in subsets if len(each.pairs)],
        [(part, text) for part, text in texts if len(text)],
        entry / DROPPED,
        stats,
        NearMatches.open(entry) if data.fuzzy_matches else None,
    )


def side_files(entry: Path, side: str) -> tuple[Path, Path, Path]:
    """Three files: the token ids of all rows, and the starts and the lengths of the kept rows."""
    return entry / f"{side}.ids", entry / f"{side}.starts.npy", entry / f"{side}.lengths.npy"


def corpus_cache(folder: Path) -> DiskCache[Path]:
    return DiskCache(folder, _checked, prefix="corpus-")


def write_checksums(entry: Path) -> None:
    checksums = {path.name: file_hash(path) for path in sorted(entry.iterdir())}
    (entry / _CHECKSUMS).write_text(json.dumps(checksums, indent=2))


def remove_stale_entries(folder: Path, keep: PreparedData) -> None:
    """Remove all other entries. Use it only on a cache that no other run uses."""
    cache = corpus_cache(folder)
    cache.keep_only([key for key in cache.list_keys() if cache.path(key) == keep.dropped.parent])


def _checked(entry: Path) -> Path:
    written = json.loads((entry / _CHECKSUMS).read_bytes())
    if not written or written != {name: file_hash(entry / name) for name in written}:
        raise ValueError(f"{entry} is damaged")
    return entry


def _open_side(entry: Path, side: str, vocab_size: int) -> Sentences:
    ids, *index = side_files(entry, side)
    starts, lengths = (np.asarray(np.load(path, mmap_mode="r")) for path in index)
    with ids.open("rb") as file:
        return Sentences(MappedIds(file, vocab_size), starts, lengths)
