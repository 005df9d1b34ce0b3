"""A corpus as token ids, in memory or in a file that may be larger than memory."""

import mmap
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from mtrain.formats.rows import Pair
from mtrain.languages import LanguagePair
from mtrain.text.tokenizer import Ids, Tokenizer

MAX_RESIDENT_BYTES = 32 * 2**20
BYTES_MAPPED_BY_A_READ = 2 * 2**20  # at most; the system also maps the neighbouring pages
SPOOLED_AT_ONCE = 2000  # pairs

Indices = NDArray[np.int64]
Lengths = NDArray[np.int32]  # NumPy computes their sums and cumulative sums in 64 bits
Weights = Sequence[tuple[int, float]]  # for each corpus: its number of pairs, and their weight


class MappedIds:
    """A memory-mapped file of ids. It returns copies, and often releases the mapped pages."""

    keeps_pages = False  # true in a process that loads for a GPU, where releasing is too slow

    def __init__(self, file: IO[bytes], vocab_size: int) -> None:
        self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._ids = np.frombuffer(self._map, id_type(vocab_size))
        self._advise("MADV_RANDOM")  # we read in random order, so reading ahead does not help

    def read(self, starts: Indices, lengths: Lengths) -> NDArray[np.int32]:
        """These sentences, end to end."""
        if self.keeps_pages or len(self._map) <= MAX_RESIDENT_BYTES:
            return _gather(self._ids, starts, lengths)
        parts, size = [np.zeros(0, np.int32)], max(1, MAX_RESIDENT_BYTES // BYTES_MAPPED_BY_A_READ)
        for first in range(0, len(starts), size):
            some = slice(first, first + size)
            parts.append(_gather(self._ids, starts[some], lengths[some]))
            self._advise("MADV_DONTNEED")
        return np.concatenate(parts)

    def _advise(self, advice: str) -> None:
        if hasattr(mmap, advice):  # not on Windows
            self._map.madvise(getattr(mmap, advice))


@dataclass(frozen=True)
class Sentences:
    """Many sentences in one array. Each ends with the end token, which counts in its length."""

    ids: NDArray[np.int32] | MappedIds
    starts: Indices
    lengths: Lengths

    @classmethod
    def of(cls, encoded: Sequence[Ids]) -> "Sentences":
        ids = np.fromiter(chain.from_iterable(encoded), np.int32)
        lengths = np.fromiter(map(len, encoded), np.int32)
        return cls(ids, starts_of(lengths), lengths)

    def select(self, indices: Indices) -> "Sentences":
        """The sentences at these indices. Sentences on disk are copied into memory."""
        chosen = Sentences(self.ids, self.starts[indices], self.lengths[indices])
        if isinstance(self.ids, MappedIds):
            return Sentences(chosen.joined(), starts_of(chosen.lengths), chosen.lengths)
        return chosen

    def joined(self) -> NDArray[np.int32]:
        """The ids of all sentences, end to end."""
        if isinstance(self.ids, MappedIds):
            return self.ids.read(self.starts, self.lengths)
        return _gather(self.ids, self.starts, self.lengths)

    def arrays(self) -> list[NDArray[np.int32]]:
        ids = self.joined()
        return [ids[start:end] for start, end in self._spans()]

    def lists(self) -> list[Ids]:
        ids = self.joined().tolist()
        return [ids[start:end] for start, end in self._spans()]

    def _spans(self) -> Iterator[tuple[int, int]]:
        return pairwise([0, *self.lengths.cumsum().tolist()])


@dataclass(frozen=True)
class EncodedPairs:
    """Sentence pairs as token ids: a whole training corpus, or one batch."""

    source: Sentences
    target: Sentences
    weights: Weights = ()  # a batch has none

    @classmethod
    def encode(cls, pairs: Sequence[Pair], tokenizer: Tokenizer) -> "EncodedPairs":
        sources, targets = zip(*pairs, strict=True)
        return cls(
            Sentences.of(tokenizer.encode_source(sources)),
            Sentences.of(tokenizer.encode_target(targets)),
        )

    @classmethod
    def of(cls, pairs: Sequence[tuple[Ids, Ids]]) -> "EncodedPairs":
        sources, targets = zip(*pairs, strict=True)
        return cls(Sentences.of(sources), Sentences.of(targets))

    def sample(self, tokens: int, seed: int) -> "EncodedPairs":
        """Random pairs with about so many tokens on the longer side, or all if they have fewer."""
        total = max(int(self.source.lengths.sum()), self.target_tokens)
        count = min(len(self), max(1, tokens * len(self) // total))
        return self.select(np.sort(np.random.default_rng(seed).choice(len(self), count, False)))

    def lists(self) -> list[tuple[Ids, Ids]]:
        return list(zip(self.source.lists(), self.target.lists(), strict=True))

    def decode(self, tokenizer: Tokenizer) -> list[Pair]:
        return [Pair(*map(tokenizer.decode, subwords(x, tokenizer))) for x in self.lists()]

    def __len__(self) -> int:
        return len(self.source.lengths)

    @property
    def target_tokens(self) -> int:
        return int(self.target.lengths.sum())

    @property
    def widths(self) -> Lengths:
        """The length of each pair's longer side."""
        return np.maximum(self.source.lengths, self.target.lengths)

    def select(self, indices: Indices) -> "EncodedPairs":
        return EncodedPairs(self.source.select(indices), self.target.select(indices))

    def view(self, rows: slice | Indices, weights: Weights) -> "EncodedPairs":
        """Like `select`, but ids on the disk stay there."""
        source, target = (
            Sentences(side.ids, side.starts[rows], side.lengths[rows])
            for side in (self.source, self.target)
        )
        return EncodedPairs(source, target, weights)


@dataclass(frozen=True)
class Subset:
    """Training pairs of one direction, which are all real or all synthetic."""

    languages: LanguagePair
    pairs: EncodedPairs
    is_synthetic: bool = False

    def reversed(self, factor: float) -> "Subset":
        """The opposite direction, with each weight multiplied."""
        weights = [(size, factor * weight) for size, weight in self.pairs.weights]
        pairs = EncodedPairs(self.pairs.target, self.pairs.source, weights)
        return Subset(self.languages.reversed, pairs, self.is_synthetic)


class SentenceWriter:
    """Writes one side's ids to a file, and keeps only their lengths in memory."""

    def __init__(self, file: IO[bytes], vocab_size: int) -> None:
        self._file, self._vocab_size, self._lengths = file, vocab_size, array("i")

    def add(self, encoded: Sequence[Ids]) -> None:
        sentences = Sentences.of(encoded)
        self._file.write(sentences.joined().astype(id_type(self._vocab_size)).tobytes())
        self._lengths.frombytes(sentences.lengths.tobytes())

    @property
    def lengths(self) -> Lengths:
        return np.asarray(self._lengths)

    def sentences(self) -> Sentences:
        """They can still be read when the file is closed."""
        self._file.flush()
        ids = MappedIds(self._file, self._vocab_size)
        return Sentences(ids, starts_of(self.lengths), self.lengths)


def spool(
    pairs: Iterator[Pair], tokenizer: Tokenizer, folder: Path, weight: float
) -> EncodedPairs | None:
    """Encode any number of pairs into temporary files. None if there is no pair."""
    with TemporaryFile(dir=folder) as one, TemporaryFile(dir=folder) as other:
        source, target = (SentenceWriter(file, tokenizer.size) for file in (one, other))
        while chunk := list(islice(pairs, SPOOLED_AT_ONCE)):
            source.add(tokenizer.encode_source(pair.source for pair in chunk))
            target.add(tokenizer.encode_target(pair.target for pair in chunk))
        if not (size := len(source.lengths)):
            return None
        return EncodedPairs(source.sentences(), target.sentences(), [(size, weight)])


def subwords(pair: tuple[Ids, Ids], tokenizer: Tokenizer) -> tuple[Ids, Ids]:
    """An encoded pair without its prompts and its end tokens."""
    source, target = pair
    return source[len(tokenizer.source_prefix) : -1], target[len(tokenizer.target_prefix) : -1]


def starts_of(lengths: Lengths) -> Indices:
    """Where each sentence starts in one array: lengths [3, 2, 4] give [0, 3, 5]."""
    starts = lengths.cumsum(dtype=np.int64)
    starts -= lengths
    return starts


def _gather(ids: NDArray[np.integer], starts: Indices, lengths: Lengths) -> NDArray[np.int32]:
    places = (starts - starts_of(lengths)).repeat(lengths)
    places += np.arange(len(places))
    return ids[places].astype(np.int32, copy=False)


def id_type(vocab_size: int) -> np.dtype[np.integer]:
    """The type of a token id on disk: two bytes if they are enough, otherwise four."""
    return np.dtype("<u2" if vocab_size <= 2**16 else "<i4")
