"""A translation memory: approved pairs, which are found by the same or by a similar source.

It is a few arrays, so that a large one is small in memory and loads at once from the cache.
"""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from mtrain.config.schema import MIN_SIMILARITY
from mtrain.errors import InputError
from mtrain.formats.rows import has_layout
from mtrain.languages import LanguagePair
from mtrain.memory.index import NearestIndex, similarity
from mtrain.memory.markup import Adapted, adapt, has_markup, has_stand_in, shapes
from mtrain.memory.matches import DIGITS, MemoryMatch, key_of, plain_key_of
from mtrain.memory.reuse import reuse
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.words import has_letters

MAX_PAIRS = 3_000_000
MAX_SIBLINGS = 50  # sources that are tried, of those that differ only in their values

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_UNKNOWN = LanguagePair("und", "und")

Arrays = Mapping[str, NDArray[Any]]


class MemoryEntry(NamedTuple):
    source: str
    translation: str
    context: str  # a msgctxt or a key, or nothing
    is_specific: bool = False  # its context is there because the source has several meanings

    def as_line(self) -> bytes:
        """A memory is stored as JSON Lines."""
        fields = self if self.is_specific else self[:3]
        return _as_json(fields).encode() + b"\n"


class _Stored(NamedTuple):
    entry: MemoryEntry
    file: int  # a later one has a higher number
    copies: int
    line: int


class TranslationMemory:
    def __init__(
        self, arrays: Arrays, languages: LanguagePair = _UNKNOWN, is_own: bool = False
    ) -> None:
        """`build` makes the arrays. A model's own memory is its training pairs."""
        self.arrays, self.languages, self.is_own = arrays, languages, is_own

    @classmethod
    def build(cls, lines: Iterable[bytes | str], name: str) -> Self:
        """A `str` among the lines names the file that the next ones come from."""
        content, ends, owners, hashes = bytearray(), array("q", [0]), array("q"), array("Q")
        numbers, names, file, files = dict[str, int](), {"": 0}, 0, array("i")
        for line in lines:
            if isinstance(line, str):
                file = names.setdefault(line, len(names))
                continue
            content += line
            ends.append(len(content))
            owners.append(numbers.setdefault(key_of(json.loads(line)[0]), len(numbers)))
            hashes.append(xxhash.xxh3_64_intdigest(line, seed=file))
            files.append(file)
            if len(owners) > MAX_PAIRS:
                raise InputError(
                    f"{name} has more than {MAX_PAIRS:,} pairs, which is the most for a memory.",
                    "Give a part of it.",
                )
        in_order = {each: rank for rank, each in enumerate(sorted(names, key=_natural_order))}
        sources = list(numbers)
        index = NearestIndex.build(sources)
        # Of equal lines only the first is looked at: a memory may have "OK" 100,000 times.
        _, firsts, copies = np.unique(hashes, return_index=True, return_counts=True)
        counts = np.bincount(firsts, copies, len(owners)).astype(np.int32)
        shape_hashes, shape_owners = array("q"), array("q")
        for number, source in enumerate(sources):
            for shape in shapes(source):
                shape_hashes.append(_hash(shape))
                shape_owners.append(number)
        return cls(
            {
                "lines": np.frombuffer(content, np.uint8),
                "ends": np.array(ends),
                "sources": np.frombuffer("\n".join(sources).encode(), np.uint8),
                "counts": counts,
                "files": np.array([in_order[each] for each in names], np.int32)[files],
                "names": np.frombuffer(json.dumps(list(in_order)).encode(), np.uint8),
                "postings": index.postings,
                "starts": index.starts,
                "by_owner": _table(np.where(counts, owners, -1)),  # the lines of each source
                "by_text": _table(map(_hash, sources)),
                "by_shape": _table(shape_hashes, shape_owners),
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
        return find_reusable([self], text, context)

    def matches(self, text: str, context: str = "") -> list[MemoryMatch]:
        """All exact matches, best first. Or else one with other numbers or placeholders."""
        number, adapted = self._number_of(key := key_of(text)), cache(adapt)  # keys repeat a pair
        exact = self._stored(number) if number >= 0 else []
        others: list[tuple[_Stored, Adapted]] = []
        for each in self._of_same_shape(text, number) if has_markup(text) or not exact else ():
            old = each.entry
            if exact and not has_stand_in(old.source + text):
                continue
            if not (new := adapted(old.source, old.translation, text)):
                continue
            if new.is_same and plain_key_of(new.old_source) == plain_key_of(new.source):
                entry = old._replace(source=text, translation=_laid_out(new.translation, old, text))
                exact.append(each._replace(entry=entry))
            else:
                others.append((each, new))
        if exact:
            return self._exact_matches(_best_first(exact, context, text), context, text)

        def closeness(each: _Stored) -> tuple[object, ...]:
            old = each.entry
            return old.context == context, each.file, similarity(old.source, key), each.copies

        for each, new in sorted(others, key=lambda x: closeness(x[0]), reverse=True):
            if found := reuse(new.old_source, new.translation, new.source, self.languages):
                match = self._match(each, context, similarity(key_of(each.entry.source), key))
                return [match._replace(reusable=_laid_out(found, each.entry, text))]
        return []

    def nearest(self, text: str, context: str = "", but_itself: bool = False) -> MemoryMatch | None:
        key = key_of(text)
        but = self._number_of(key) if but_itself else -1
        if not (found := self._index.nearest(key, MIN_SIMILARITY, but)):
            return None
        ranked = _best_first(self._stored(found.index), context)
        best = max(ranked, key=lambda each: each.entry.context in ("", context))
        return self._match(best, context, found.similarity)

    def has(self, text: str) -> bool:
        return self._number_of(key_of(text)) >= 0

    def nearest_other(self, text: str, at_least: float) -> int:
        """For training: the number of the closest source that is not this text itself, or -1."""
        key = key_of(text)
        found = self._index.nearest(key, at_least, but=self._number_of(key))
        return found.index if found else -1

    def entry(self, number: int) -> MemoryEntry:
        """The best translation of a source, for any context."""
        return _best_first(self._stored(number))[0].entry

    def _stored(self, number: int) -> list[_Stored]:
        """The entries of one source."""
        files, counts = self.arrays["files"], self.arrays["counts"]
        lines = _look_up(self.arrays["by_owner"], number)
        return [_Stored(self._line(n), int(files[n]), int(counts[n]), n) for n in lines]

    def _line(self, line: int) -> MemoryEntry:
        start, end = self.arrays["ends"][line : line + 2]
        return MemoryEntry(*json.loads(self.arrays["lines"][start:end].tobytes()))

    def _of_same_shape(self, text: str, but: int) -> list[_Stored]:
        hashes = (_hash(x) for x in shapes(text) if has_letters(x))  # "42" is no match of "7"
        found = (islice(_look_up(self.arrays["by_shape"], each), MAX_SIBLINGS) for each in hashes)
        return [each for n in dict.fromkeys(chain(*found)) if n != but for each in self._stored(n)]

    def _exact_matches(self, ranked: list[_Stored], context: str, text: str) -> list[MemoryMatch]:
        """Keys are specific if they have different translations."""
        keyed = (x.entry for x in reversed(ranked) if x.entry.context and not x.entry.is_specific)
        by_key = {each.context: each.translation for each in keyed}
        do_keys_differ, found = len(set(by_key.values())) > 1, []
        for each in ranked:
            entry = each.entry._replace(
                translation=_laid_out(each.entry.translation, each.entry, text),
                is_specific=each.entry.is_specific or (do_keys_differ and bool(each.entry.context)),
            )
            match = self._match(each._replace(entry=entry), context, 1.0)
            found.append(match._replace(reusable=entry.translation))
        return found

    def _match(self, stored: _Stored, context: str, similarity: float) -> MemoryMatch:
        """For a text without a key, the entry's key counts only if it is specific."""
        source, translation, own, is_specific = stored.entry
        own = own if context or is_specific else ""
        return MemoryMatch(
            source,
            translation,
            similarity,
            context=own,
            is_elsewhere=own not in ("", context),
            is_own=self.is_own,
            file=self._names[stored.file],
            is_specific=is_specific,
        )

    def _number_of(self, key: str) -> int:
        for number in _look_up(self.arrays["by_text"], _hash(key)):
            if key_of(self._line(next(_look_up(self.arrays["by_owner"], number))).source) == key:
                return number
        return -1

    @cached_property
    def _names(self) -> list[str]:
        return list(json.loads(self.arrays["names"].tobytes()))

    @cached_property
    def _index(self) -> NearestIndex:
        sources = self.arrays["sources"].tobytes().decode().split("\n")
        return NearestIndex(sources, self.arrays["postings"], self.arrays["starts"])


def find_reusable(
    memories: Sequence[TranslationMemory], text: str, context: str = ""
) -> MemoryMatch | None:
    """The best exact match, or else one with other values. Between equals the first memory wins."""

    def fitness(match: MemoryMatch) -> tuple[bool, ...]:
        fits = not match.is_elsewhere
        return match.is_exact, not match.is_own, fits, fits and match.is_specific

    found = [match for each in memories for match in each.matches(text, context)]
    if not (best := max(found, key=fitness, default=None)) or best.is_own:
        return best
    overruled = {each.translation: each for each in found if best.conflicts_with(each)}
    return best._replace(overruled=tuple(overruled.values()))


def find_match(
    memories: Sequence[TranslationMemory], text: str, context: str = "", is_test: bool = False
) -> MemoryMatch | None:
    """In a test, a model's own memory gives only what it gives in training: another source."""
    reusing = [each for each in memories if not (is_test and each.is_own)]
    near = filter(None, (x.nearest(text, context, is_test and x.is_own) for x in memories))
    return find_reusable(reusing, text, context) or max(
        near, key=lambda match: match.similarity, default=None
    )


def _best_first(found: list[_Stored], context: str | None = None, text: str = "") -> list[_Stored]:
    """The later file wins. In one file the context does, then the spelling, and then the count."""
    if len(found) == 1:
        return found

    def group(each: _Stored) -> tuple[object, ...]:
        own = each.entry.context
        return each.file, own == context, not own, each.entry.source == text.strip()

    totals = Counter[object]()
    for each in found:
        totals[group(each), each.entry.translation] += each.copies

    def rank(each: _Stored) -> tuple[object, ...]:
        return group(each), totals[group(each), each.entry.translation], each.line

    return sorted(found, key=rank, reverse=True)


def _laid_out(translation: str, entry: MemoryEntry, text: str) -> str:
    """Without its line breaks, if those of the old source are gone."""
    is_gone = has_layout(entry.source) and not has_layout(text)
    return tidy_spaces(translation) if is_gone else translation


def _natural_order(path: str) -> tuple[str, ...]:
    """So that release-10 comes after release-9."""
    return Path(DIGITS.sub(lambda found: found[0].zfill(20), path)).parts


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode()) >> 1  # it fits a signed integer


def _table(keys: Iterable[int], values: Iterable[int] | None = None) -> NDArray[np.int64]:
    """A hash table in two rows: the keys in order, and the value of each, or else its place."""
    unsorted = np.fromiter(keys, np.int64)
    order = unsorted.argsort(kind="stable")
    found = order if values is None else np.fromiter(values, np.int64)[order]
    return np.stack([unsorted[order], found])


def _look_up(table: NDArray[np.int64], key: int) -> Iterator[int]:
    keys, places = table
    return map(int, places[keys.searchsorted(key) : keys.searchsorted(key, "right")])
