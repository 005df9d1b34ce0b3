"""A translation memory: approved pairs, which are found by the same or by a similar source.

It is a few arrays, so that a large one is small in memory and loads at once from the cache.
"""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from mtrain.config.schema import MIN_SIMILARITY
from mtrain.errors import InputError
from mtrain.formats.rows import Row
from mtrain.languages import LanguagePair
from mtrain.memory.index import NearestIndex, similarity
from mtrain.memory.matches import MemoryMatch, template
from mtrain.memory.reuse import reuse
from mtrain.text.normalize import clean_source
from mtrain.text.tokenizer import compose, tidy_spaces
from mtrain.text.words import has_letters

MAX_PAIRS = 3_000_000
MAX_TEMPLATES = 50  # sources that are tried, of those that differ only in their values

_UNKNOWN = LanguagePair("und", "und")

Arrays = Mapping[str, NDArray[Any]]


class MemoryEntry(NamedTuple):
    source: str
    translation: str
    context: str  # a msgctxt or a key, or nothing


def as_line(row: Row) -> bytes:
    """A memory is stored as JSON Lines."""
    entry = MemoryEntry(row.source, row.target_as_written or row.target, row.context)
    return json.dumps(entry, ensure_ascii=False).encode() + b"\n"


class TranslationMemory:
    def __init__(
        self, arrays: Arrays, languages: LanguagePair = _UNKNOWN, is_own: bool = False
    ) -> None:
        """`build` makes the arrays. A model's own memory is its training pairs."""
        self.arrays, self.languages, self.is_own = arrays, languages, is_own

    @classmethod
    def build(cls, lines: Iterable[bytes], name: str) -> Self:
        content, ends, owners, hashes = bytearray(), array("q", [0]), array("q"), array("Q")
        numbers = dict[str, int]()
        for line in lines:
            content += line
            ends.append(len(content))
            owners.append(numbers.setdefault(key_of(json.loads(line)[0]), len(numbers)))
            hashes.append(xxhash.xxh3_64_intdigest(line))
            if len(owners) > MAX_PAIRS:
                raise InputError(
                    f"{name} has more than {MAX_PAIRS:,} pairs, which is the most for a memory.",
                    "Give a part of it.",
                )
        sources = list(numbers)
        index = NearestIndex.build(sources)
        # Of equal lines only the first is looked at: a memory may have "OK" 100,000 times.
        _, firsts, copies = np.unique(hashes, return_index=True, return_counts=True)
        counts = np.bincount(firsts, copies, len(owners)).astype(np.int32)
        return cls(
            {
                "lines": np.frombuffer(content, np.uint8),
                "ends": np.array(ends),
                "sources": np.frombuffer("\n".join(sources).encode(), np.uint8),
                "counts": counts,
                "postings": index.postings,
                "starts": index.starts,
                "by_owner": _table(np.where(counts, owners, -1)),  # the lines of each source
                "by_text": _table(map(_hash, sources)),
                "by_template": _table(_hash(template(each)) for each in sources),
            }
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        """A damaged file raises an error, since a ZIP file has a checksum for each array."""
        with np.load(path, allow_pickle=False) as stored:
            return cls(dict(stored))

    def save(self, path: Path) -> None:
        with path.open("wb") as stream:  # given a path, NumPy would add an ending
            np.savez(stream, allow_pickle=False, **self.arrays)

    def used_for(self, languages: LanguagePair, is_own: bool = False) -> Self:
        return type(self)(self.arrays, languages, is_own)

    def __len__(self) -> int:
        return len(self.arrays["ends"]) - 1

    def reusable(self, text: str, context: str = "") -> MemoryMatch | None:
        """An exact match, or else one that differs only in its numbers or placeholders."""
        key = key_of(text)
        if (number := self._number_of(key)) >= 0:
            entry = self.entry(number, context, tidy_spaces(text))
            return self._match(entry, context, 1.0, entry.translation)
        if not has_letters(shape := template(key)):  # "42" is no match of "7"
            return None
        numbers = _look_up(self.arrays["by_template"], _hash(shape))
        entries = [self.entry(number, context) for number in islice(numbers, MAX_TEMPLATES)]
        entries.sort(key=lambda x: (x.context != context, -similarity(x.source, key)))
        for entry in entries:
            old = key_of(entry.source)
            if reusable := reuse(old, entry.translation, key, self.languages):
                return self._match(entry, context, similarity(old, key), reusable)
        return None

    def nearest(self, text: str, context: str = "", but_itself: bool = False) -> MemoryMatch | None:
        key = key_of(text)
        but = self._number_of(key) if but_itself else -1
        if not (found := self._index.nearest(key, MIN_SIMILARITY, but)):
            return None
        return self._match(self.entry(found.index, context), context, found.similarity)

    def has(self, text: str) -> bool:
        return self._number_of(key_of(text)) >= 0

    def nearest_other(self, text: str, at_least: float) -> int:
        """For training: the number of the closest source that is not this text itself, or -1."""
        key = key_of(text)
        found = self._index.nearest(key, at_least, but=self._number_of(key))
        return found.index if found else -1

    def entry(self, number: int, context: str | None = None, text: str = "") -> MemoryEntry:
        """The best translation of a source: by its context, its spelling, and then its count."""
        lines, ends, counts = (self.arrays[name] for name in ("lines", "ends", "counts"))
        own = {
            MemoryEntry(*json.loads(lines[ends[n] : ends[n + 1]].tobytes())): int(counts[n])
            for n in _look_up(self.arrays["by_owner"], number)
        }
        fitting = [x for x in own if x.context == context] or list(own)
        fitting = [x for x in fitting if x.source == text] or fitting
        totals = Counter[str]()
        for each in fitting:
            totals[each.translation] += own[each]
        return max(fitting, key=lambda x: (totals[x.translation], not x.context))

    def _match(
        self, entry: MemoryEntry, context: str, similarity: float, reusable: str | None = None
    ) -> MemoryMatch:
        is_elsewhere = entry.context not in ("", context)
        return MemoryMatch(
            *entry[:2], similarity, reusable, entry.context, is_elsewhere, self.is_own
        )

    def _number_of(self, key: str) -> int:
        numbers = _look_up(self.arrays["by_text"], _hash(key))
        return next((each for each in numbers if key_of(self.entry(each).source) == key), -1)

    @cached_property
    def _index(self) -> NearestIndex:
        sources = self.arrays["sources"].tobytes().decode().split("\n")
        return NearestIndex(sources, self.arrays["postings"], self.arrays["starts"])


def find_reusable(
    memories: Sequence[TranslationMemory], text: str, context: str = ""
) -> MemoryMatch | None:
    """An exact match wins, at best an approved one. Between equals, the first memory does."""
    found = filter(None, (each.reusable(text, context) for each in memories))
    return max(found, key=lambda match: (match.is_exact, match.is_approved), default=None)


def find_match(
    memories: Sequence[TranslationMemory], text: str, context: str = "", is_test: bool = False
) -> MemoryMatch | None:
    """In a test, a model's own memory gives only what it gives in training: another source."""
    reusing = [each for each in memories if not (is_test and each.is_own)]
    near = filter(None, (x.nearest(text, context, is_test and x.is_own) for x in memories))
    return find_reusable(reusing, text, context) or max(
        near, key=lambda match: match.similarity, default=None
    )


def key_of(source: str) -> str:
    """Sources with the same key are an exact match."""
    return tidy_spaces(clean_source(compose(source)))


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode()) >> 1  # it fits a signed integer


def _table(keys: Iterable[int]) -> NDArray[np.int64]:
    """A hash table in two rows: the keys in order, and the place that each had."""
    unsorted = np.fromiter(keys, np.int64)
    order = unsorted.argsort(kind="stable")
    return np.stack([unsorted[order], order])


def _look_up(table: NDArray[np.int64], key: int) -> Iterator[int]:
    keys, places = table
    return map(int, places[keys.searchsorted(key) : keys.searchsorted(key, "right")])
