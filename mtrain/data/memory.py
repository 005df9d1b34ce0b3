"""A translation memory: approved pairs, which are found by the same or by a similar source.

It is a few arrays, so that a large one is small in memory and loads at once from the cache.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from mtrain.data.rows import Row
from mtrain.errors import InputError
from mtrain.text.matches import MIN_SIMILARITY, MemoryMatch, put_right, template
from mtrain.text.nearest import NearestIndex, similarity
from mtrain.text.normalize import clean_source
from mtrain.text.tokenizer import compose, tidy_spaces

MAX_PAIRS = 3_000_000
MAX_TEMPLATES = 50  # sources that are tried, of those that differ only in their values

Arrays = Mapping[str, NDArray[Any]]


class Entry(NamedTuple):
    source: str
    translation: str
    context: str  # a msgctxt or a key, or nothing


def as_line(row: Row) -> bytes:
    """A memory is stored as JSON Lines."""
    entry = Entry(row.source, row.target_as_written or row.target, row.context)
    return json.dumps(entry, ensure_ascii=False).encode() + b"\n"


class Memory:
    def __init__(self, arrays: Arrays) -> None:
        """Make one with `build`."""
        self.arrays = arrays

    @classmethod
    def build(cls, lines: Iterable[bytes], name: str) -> Self:
        content, ends, owners, numbers = bytearray(), [0], [], dict[str, int]()
        for line in lines:
            content += line
            ends.append(len(content))
            owners.append(numbers.setdefault(key_of(json.loads(line)[0]), len(numbers)))
            if len(owners) > MAX_PAIRS:
                raise InputError(
                    f"{name} has more than {MAX_PAIRS:,} pairs, which is the most for a memory. "
                    "Give a part of it."
                )
        sources = list(numbers)
        index = NearestIndex.build(sources)
        return cls(
            {
                "lines": np.frombuffer(content, np.uint8),
                "ends": np.array(ends),
                "sources": np.frombuffer("\n".join(sources).encode(), np.uint8),
                "postings": index.postings,
                "starts": index.starts,
                "by_owner": _table(owners),  # the entries of each source
                "by_text": _table(map(_hash, sources)),
                "by_template": _table(_hash(template(each)) for each in sources),
            }
        )

    def __len__(self) -> int:
        return len(self.arrays["ends"]) - 1

    def reusable(self, text: str, context: str = "") -> Iterator[MemoryMatch]:
        """An exact match first, and then those that differ only in numbers or placeholders."""
        key = key_of(text)
        for number in self._same(key):
            entry = self.entry(number, context, tidy_spaces(text))
            yield MemoryMatch(entry.source, entry.translation, 1.0, entry.translation)
        if (shape := template(key)) == key:
            return
        numbers = _look_up(self.arrays["by_template"], _hash(shape))
        entries = [self.entry(number, context) for number in islice(numbers, MAX_TEMPLATES)]
        entries.sort(key=lambda x: (x.context != context, -similarity(x.source, key)))
        for source, translation, _ in entries:
            is_alike = template(old := key_of(source)) == shape
            if is_alike and (reusable := put_right(old, translation, key)):
                yield MemoryMatch(source, translation, similarity(old, key), reusable)

    def nearest(self, text: str, context: str = "") -> MemoryMatch | None:
        if not (found := self._index.nearest(key_of(text), MIN_SIMILARITY)):
            return None
        source, translation, _ = self.entry(found.index, context)
        return MemoryMatch(source, translation, found.similarity)

    def nearest_other(self, text: str) -> int:
        """For training: the number of the closest source that is not this text itself, or -1."""
        key = key_of(text)
        found = self._index.nearest(key, MIN_SIMILARITY, but=next(self._same(key), -1))
        return found.index if found else -1

    def entry(self, number: int, context: str = "", text: str = "") -> Entry:
        """The best translation of a source: by its spelling, its context, and then its count."""
        lines, ends = self.arrays["lines"], self.arrays["ends"]
        own = _look_up(self.arrays["by_owner"], number)
        entries = [Entry(*json.loads(lines[ends[n] : ends[n + 1]].tobytes())) for n in own]
        fitting = [x for x in entries if x.source == text] or entries
        fitting = [x for x in fitting if context and x.context == context] or fitting
        counts = Counter(each.translation for each in fitting)
        return max(fitting, key=lambda x: (counts[x.translation], not x.context))

    def _same(self, key: str) -> Iterator[int]:
        numbers = _look_up(self.arrays["by_text"], _hash(key))
        return (number for number in numbers if key_of(self.entry(number).source) == key)

    @cached_property
    def _index(self) -> NearestIndex:
        sources = self.arrays["sources"].tobytes().decode().split("\n")
        return NearestIndex(sources, self.arrays["postings"], self.arrays["starts"])


def find_reusable(memories: Sequence[Memory], text: str, context: str = "") -> MemoryMatch | None:
    """An exact match in any memory wins. Between equals, the first memory does."""
    found = filter(None, (next(each.reusable(text, context), None) for each in memories))
    return max(found, key=lambda match: match.is_exact, default=None)


def find_match(memories: Sequence[Memory], text: str, context: str = "") -> MemoryMatch | None:
    near = filter(None, (each.nearest(text, context) for each in memories))
    return find_reusable(memories, text, context) or max(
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
