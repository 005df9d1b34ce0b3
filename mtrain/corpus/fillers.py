"""Finds the rows in which a filler such as "..." stands for a translation that was never made.

Punctuation can be a right translation, as "-" is of "None". It is a filler if the corpus has it
opposite a sentence, or opposite several different texts.
"""

from array import array
from collections.abc import Iterable

import numpy as np
import regex
from numpy.typing import NDArray

from mtrain.corpus.encoded import Indices
from mtrain.text.wrapping import ends_a_sentence

MAX_MEANINGS = 2  # different texts that one sign can be the translation of
MAX_NAME_BYTES = 24  # a longer text is no name of a sign

_PUNCTUATION = regex.compile(r"[\p{P}\p{Sm}\s]+")


def is_punctuation(text: str) -> bool:
    """Digits, Braille and emoji are not."""
    return not text[:1].isalnum() and bool(_PUNCTUATION.fullmatch(text))


class FillerFinder:
    """For one side of a corpus."""

    def __init__(self) -> None:
        self._rows = array("q")  # those that have only punctuation on this side
        self._faces_sentence = bytearray()
        self._other_rows = 0

    def add(self, rows: Iterable[tuple[int, str, str]]) -> None:
        """Each row is its index, its text on this side, and its text on the other."""
        for index, text, opposite in rows:
            if not is_punctuation(text):
                self._other_rows += 1
            elif not is_punctuation(opposite):
                is_long = len(opposite.encode()) > MAX_NAME_BYTES
                self._rows.append(index)
                self._faces_sentence.append(is_long or ends_a_sentence(opposite))

    def fillers(self, texts: NDArray[np.uint64], opposites: NDArray[np.uint64]) -> Indices:
        """The rows that have one. The arguments are the hashes of all rows."""
        rows = np.asarray(self._rows)
        pairs = np.unique(np.stack([texts[rows], opposites[rows]]), axis=1)
        signs, meanings = np.unique(pairs[0], return_counts=True)
        if len(signs) > self._other_rows:  # this side is written in signs, as Morse code is
            return rows[:0]
        facing = texts[rows[np.frombuffer(self._faces_sentence, np.bool_)]]
        return rows[np.isin(texts[rows], np.append(facing, signs[meanings > MAX_MEANINGS]))]
