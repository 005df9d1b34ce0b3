"""Texts as arrays of stems, which is how the word table sees them.

A stem is the start of a word, in lower case and without accents. So is a number, a sign or a
Chinese character. Where a script has no blanks, a stem starts at each letter. A stem is known only
by its hash, so a table holds no text.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np
import regex
from numpy.typing import NDArray

from mtrain.text.characters import codes_of
from mtrain.text.words import is_unspaced

Keys = NDArray[np.uint32]
Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

TEXTS_AT_ONCE = 2000

# The kinds of characters. For each: how many of them make a stem, and for how many letters one
# counts in a text's length.
_NEW, _BLANK, _ACCENT, _LETTER, _DIGIT, _SYLLABLE, _UNSPACED, _IDEOGRAPH, _SIGN = range(9)
_STEM_SIZES = np.array([0, 0, 0, 5, 8, 2, 3, 1, 1], np.uint8)
_WIDTHS = np.array([0, 0, 0, 1, 1, 2, 1, 3, 1], np.uint8)

# By code point. A character is looked up in Unicode's tables when it is first seen.
_KINDS, _FOLDED = np.zeros(0x110000, np.uint8), np.zeros(0x110000, np.uint32)
_PADDING = " " * _STEM_SIZES.max()  # after a text, to end any stem
_STEPS = np.arange(_STEM_SIZES.max())[:, None]
# Multiply-shift hashing. The word tables of stored models depend on these numbers.
_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, len(_STEPS) + 1, dtype=np.uint64)
_QUOTE = regex.compile(r"\p{Quotation_Mark}")


@dataclass(frozen=True)
class Stems:
    """The stems of many texts, end to end."""

    keys: Keys
    starts: Integers  # [texts + 1]: where each text's stems start in `keys`
    lengths: Integers  # [texts], in letters

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        codes = codes_of(" ".join(texts) + _PADDING)
        kinds = _kinds_of(codes)
        firsts = starts_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
        if len(accents := np.flatnonzero(kinds == _ACCENT)):
            codes, kinds = np.delete(codes, accents), np.delete(kinds, accents)
            firsts -= np.searchsorted(accents, firsts)
        places = _stem_starts(kinds)
        lengths = np.add.reduceat(_WIDTHS.take(kinds), firsts[:-1], dtype=np.int64)
        return cls(_hashes(codes, kinds, places), np.searchsorted(places, firsts), lengths)

    @classmethod
    def distinct_of(cls, texts: Sequence[str]) -> Self:
        """Like `of` and `distinct`, in little memory however many the texts are."""
        parts = (texts[n : n + TEXTS_AT_ONCE] for n in range(0, len(texts) + 1, TEXTS_AT_ONCE))
        return cls.concatenated([cls.of(part).distinct() for part in parts])

    @classmethod
    def of_keys(cls, texts: Sequence[Sequence[int]]) -> Self:
        """For a caller that has its own words, and a number for each. A word counts as a letter."""
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        return cls(np.fromiter(chain.from_iterable(texts), np.uint32), starts_of(sizes), sizes)

    @classmethod
    def concatenated(cls, parts: Sequence["Stems"]) -> Self:
        keys, sizes, lengths = zip(*((x.keys, x.sizes, x.lengths) for x in parts), strict=True)
        return cls(np.concatenate(keys), starts_of(np.concatenate(sizes)), np.concatenate(lengths))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def sizes(self) -> Integers:
        """How many stems each text has."""
        return np.diff(self.starts)

    @cached_property
    def places(self) -> Floats:
        """Where each stem stands in its text, from 0 to 1."""
        indices = np.arange(len(self.keys)) - self.starts[:-1].repeat(self.sizes)
        return ((indices + 0.5) / self.sizes.repeat(self.sizes)).astype(np.float32)

    def joined(self, firsts: Integers, ends: Integers) -> "Stems":
        """One text for each of these ranges of texts."""
        sizes = self.starts[ends] - self.starts[firsts]
        keys = self.keys[ranges(self.starts[firsts], sizes)]
        return Stems(keys, starts_of(sizes), self.lengths_of(firsts, ends))

    def part(self, firsts: Integers, ends: Integers) -> "Stems":
        """Of each text, the stems from its `first` to before its `end`."""
        sizes = (ends - firsts).clip(0)
        keys = self.keys[ranges(self.starts[:-1] + firsts, sizes)]
        return Stems(keys, starts_of(sizes), self.lengths * sizes // self.sizes.clip(1))

    def followed_by(self, others: "Stems") -> "Stems":
        """Each text with one of the others after it."""
        order = np.arange(2 * len(self)).reshape(2, -1).T.ravel()
        firsts = 2 * np.arange(len(self))
        return Stems.concatenated([self, others])[order].joined(firsts, firsts + 2)

    def lengths_of(self, firsts: Integers, ends: Integers) -> Integers:
        return self._letters_before[ends] - self._letters_before[firsts]

    def __getitem__(self, texts: slice | Integers) -> "Stems":
        if not isinstance(texts, slice):
            return self.joined(texts, texts + 1)
        first, end, _ = texts.indices(len(self))
        starts = self.starts[first : max(first, end) + 1]
        return Stems(self.keys[starts[0] : starts[-1]], starts - starts[0], self.lengths[texts])

    def distinct(self) -> "Stems":
        """Each text with only the first of its equal stems."""
        codes = np.arange(len(self)).repeat(self.sizes) << 32 | self.keys
        chosen = np.sort(np.unique(codes, return_index=True)[1])
        return Stems(self.keys[chosen], np.searchsorted(chosen, self.starts), self.lengths)

    def sums(self, values: Floats | Mask) -> Floats:
        """Add up values, [..., stems], by text."""
        sums, filled = np.zeros((*values.shape[:-1], len(self)), np.float32), self.sizes > 0
        sums[..., filled] = np.add.reduceat(values, self.starts[:-1][filled], -1, np.float32)
        return sums

    @cached_property
    def _letters_before(self) -> Integers:
        return starts_of(self.lengths)


class KeyIndex:
    """Finds keys among sorted ones. Most are found at once by their last bits, which is faster."""

    def __init__(self, keys: Keys | Integers) -> None:
        self._keys = np.append(keys, np.uint32(0))
        self._slots = np.full(1 << (16 * len(keys)).bit_length(), len(keys), np.int32)
        self._slots[keys & len(self._slots) - 1] = np.arange(len(keys))

    def places(self, keys: Keys | Integers) -> Integers:
        """An unknown key gets the place after the last."""
        places = self._slots.take(keys & len(self._slots) - 1)
        unknown = len(self._keys) - 1
        rest = np.flatnonzero((places != unknown) & (self._keys.take(places) != keys))
        found = np.searchsorted(self._keys[:-1], keys[rest])
        places[rest] = np.where(self._keys[found] == keys[rest], found, unknown)
        return places


def stem_letters(text: str) -> Integers:
    """[stems, 3]: where each stem is in a text.

    Without blanks, stems overlap, so these are the indices of its letters. Else all are the first.
    """
    kinds = _kinds_of(codes_of(text + _PADDING))
    kept = np.flatnonzero(kinds != _ACCENT)
    starts = _stem_starts(kinds[kept])[:, None]
    letters = starts + np.arange(_STEM_SIZES[_UNSPACED])
    goes_on = np.logical_and.accumulate(kinds[kept[letters]] == _UNSPACED, axis=1)
    return kept[np.where(goes_on, letters, starts)]


def last_sign(text: str) -> str:
    """The sign that ends a text, if any. All forms of a sign are the same."""
    kind, sign = _classify(text.rstrip()[-1:] or " ")
    return sign if kind == _SIGN else ""


def starts_of(sizes: NDArray[Any]) -> NDArray[Any]:
    """[2, 3] gives [0, 2, 5]."""
    return np.concatenate([[0], np.cumsum(sizes)])


def ranges(firsts: Integers, sizes: Integers) -> Integers:
    """Ranges of numbers, end to end: [10, 20] and [2, 3] give [10, 11, 20, 21, 22]."""
    starts = starts_of(sizes)
    return np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(sizes)


def _stem_starts(kinds: NDArray[np.uint8]) -> Integers:
    is_start = (kinds != np.roll(kinds, 1)) | (kinds >= _UNSPACED)
    return np.flatnonzero(is_start & (kinds != _BLANK))


def _hashes(codes: Keys, kinds: NDArray[np.uint8], places: Integers) -> Keys:
    """The keys of the stems that start at these places."""
    ends = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1  # of the runs of one kind
    left = ends.take(ends.searchsorted(places, "right")) - places
    is_own = np.minimum(left, _STEM_SIZES.take(kinds.take(places))) > _STEPS  # [letters, stems]
    letters = _FOLDED.take(codes).take(_STEPS + places) * is_own
    return (_MULTIPLIERS @ letters >> 32).astype(np.uint32)


def _kinds_of(codes: Keys) -> NDArray[np.uint8]:
    kinds = _KINDS.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == _NEW].tolist()):  # np.unique would import numpy.ma
        kind, folded = _classify(chr(code))
        _FOLDED[code], _KINDS[code] = ord(folded), kind
    return _KINDS.take(codes)


@lru_cache(maxsize=1024)
def _classify(character: str) -> tuple[int, str]:
    """Its kind, and the character that stands for all its forms."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    plain = unicodedata.normalize("NFKD", character).upper().casefold()[0]
    if category == "Nd":
        return _DIGIT, str(unicodedata.digit(character))
    if category[0] == "Z" or category == "Cc":
        return _BLANK, " "
    if category == "Cf" or unicodedata.combining(character):
        return _ACCENT, " "
    if category[0] not in "LM":
        return _SIGN, '"' if _QUOTE.match(character) else plain
    if "IDEOGRAPH" in name:
        return _IDEOGRAPH, plain
    if is_unspaced(plain):
        return _UNSPACED, plain
    return (_SYLLABLE, character) if "SYLLAB" in name else (_LETTER, plain)
