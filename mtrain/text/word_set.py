"""A set of words that can be asked about a word, but that lists none.

A model is handed on, and a rare word of its corpus may be a name or a password. So a word is stored
as a short hash of its lower case, beside the places of its capitals.
"""

import struct
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import zip_longest
from typing import Annotated, Self

from pydantic import AfterValidator, RootModel
from xxhash import xxh32_intdigest

_HASH = struct.Struct("<I")  # so short that very many long words share each one
_SAME, _CAPITAL = ".", "A"


def _unpacked(text: str) -> list[int]:
    if len(content := b64decode(text, validate=True)) % _HASH.size:
        raise ValueError("it is cut off")
    return [each for (each,) in _HASH.iter_unpack(content)]


def _checked(text: str) -> str:
    _unpacked(text)
    return text


class WordSet(RootModel[dict[str, Annotated[str, AfterValidator(_checked)]]], frozen=True):
    """For each pattern of capitals, such as ".A" for iPhone, its words' hashes in base64."""

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        return cls._packed((_hash(word), _pattern(word)) for word in words)

    def changed(self, added: Iterable[str] = (), removed: Iterable[str] = ()) -> Self:
        """An added word replaces its other forms."""
        patterns = self._patterns | {_hash(word): [_pattern(word)] for word in added}
        patterns |= {_hash(word): [] for word in removed}
        return self._packed((code, each) for code in patterns for each in patterns[code])

    def __eq__(self, other: object) -> bool:
        """Caches ask this for each line, and pydantic would also compare the large `_patterns`."""
        return isinstance(other, WordSet) and self.root == other.root

    def __contains__(self, word: object) -> bool:
        """In any letter case."""
        return isinstance(word, str) and _hash(word) in self._patterns

    def forms(self, word: str) -> list[str]:
        """The ways in which the set spells it: ["iPhone"] for "IPHONE"."""
        patterns = self._patterns.get(_hash(word), ())
        return ["".join(_spelled(caseless(word), each)) for each in patterns]

    @cached_property
    def _patterns(self) -> dict[int, list[str]]:
        patterns = dict[int, list[str]]()
        for pattern, text in self.root.items():
            for code in _unpacked(text):
                patterns.setdefault(code, []).append(pattern)
        return patterns

    @classmethod
    def _packed(cls, entries: Iterable[tuple[int, str]]) -> Self:
        hashes = defaultdict[str, bytearray](bytearray)
        for code, pattern in sorted(set(entries)):  # so the order says nothing about the words
            hashes[pattern] += _HASH.pack(code)
        return cls({pattern: b64encode(hashes[pattern]).decode() for pattern in sorted(hashes)})


def lower(word: str) -> str:
    return word.replace("İ", "i").lower()  # or it would become two characters


def caseless(word: str) -> str:
    """The same for a word in any letter case, even in Turkish, which has an i without a dot."""
    return lower(word).replace("ı", "i")


def _hash(word: str) -> int:
    return xxh32_intdigest(caseless(word).encode(errors="surrogatepass"))


def _pattern(word: str) -> str:
    """A letter that is neither its `caseless` form nor that form's capital stands for itself."""
    pairs = zip(word, caseless(word), strict=True)
    marks = (_SAME if x == plain else _CAPITAL if x == plain.upper() else x for x, plain in pairs)
    return "".join(marks).rstrip(_SAME)


def _spelled(plain: str, pattern: str) -> Iterator[str]:
    for letter, mark in zip_longest(plain, pattern[: len(plain)], fillvalue=_SAME):
        yield letter if mark == _SAME else letter.upper()[0] if mark == _CAPITAL else mark
