"""Recognises a sentence in another letter case, tokenisation or punctuation."""

import html
from collections.abc import Sequence

import numpy as np
import xxhash
from numpy.typing import NDArray

from mtrain.text.characters import as_lines, codes_of, is_in_class, text_of
from mtrain.text.words import has_letters

# Punctuation, blanks, invisible marks, what people type for an apostrophe, and subword marks.
_IGNORED = r"[\p{P}\p{Z}\p{Cf}´`ʼʻ▁￭]"


def sentence_keys(texts: Sequence[str]) -> NDArray[np.uint64]:
    """A hash of each text's letters, marks, digits and symbols. "1.5" and "15" stay apart.

    In a text without letters, such as "-5", every character counts.
    """
    lines = as_lines([html.unescape(text) if "&" in text else text for text in texts])
    codes = codes_of(lines.casefold().replace("i\u0307", "i"))  # İ is folded to these two
    places = np.flatnonzero(~is_in_class(codes, _IGNORED))
    kept = codes.take(places)
    digits = np.flatnonzero(is_in_class(kept, r"\d"))
    parted = digits[1:][(np.diff(digits) == 1) & (np.diff(places[digits]) > 1)]
    keys = text_of(np.insert(kept, parted, ord(" "))).split("\n")
    chosen = (key if has_letters(key) else text for key, text in zip(keys, texts, strict=False))
    return np.fromiter((xxhash.xxh3_64_intdigest(x.encode()) for x in chosen), np.uint64)


def is_among(keys: NDArray[np.uint64], others: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Like `np.isin`, which sorts a copy of all the keys."""
    if not len(others):
        return np.zeros(len(keys), np.bool_)
    others = np.sort(others)
    return np.equal(others.take(np.searchsorted(others, keys), mode="clip"), keys)
