"""Finds the place where the two sides of a corpus stop belonging together.

A translation is about as long as its source, and has the same numbers and question marks. If a
line is missing on one side, each source after it matches a neighbour's target better than its own.
We add up that evidence row by row, and report where the sum began to rise. This is the CUSUM test.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtrain.formats.rows import Row

BLOCK_ROWS = 20_000  # are searched together
NEAR_OFFSETS = (1, -1, 2, -2, 3, -3, 4, -4, 5, -5)

# Costs are negative log-probabilities, up to a constant.
LENGTH_ALLOWANCE = 10  # bytes; short texts differ more in length
LENGTH_SPREAD = 0.15  # of the log of the ratio between a source's and its translation's length
MAX_LENGTH_COST = 4
COST_OF_OTHER = {b"0123456789": 3, b"?!%{<": 2}  # if the two texts differ in these characters
COST_OF_SHIFT = 0.4  # for each row, so that rows without any evidence end a shift
CAUTION = 6  # the evidence needed, for each power of e in the number of places that are tried

_ENTITY = re.compile(r"&#\w+;")
_ASCII_MARKS = {"？": "?", "؟": "?", "！": "!"}
_ALL_BUT = {kept: bytes(set(range(256)) - set(kept + b"\n")) for kept in COST_OF_OTHER}

# One column for each text. Its length is in row 0, and below are hashes of its digits and marks.
Features = NDArray[np.int64]


class Shift(NamedTuple):
    file: str
    line: int  # about where the sides part
    offset: int  # by how many rows the targets are late; negative if they are early


class ShiftFinder:
    """Takes the rows of a corpus in chunks, and keeps only a few numbers for the latest ones."""

    def __init__(self) -> None:
        self._found: Shift | None = None
        self._chunks: list[Features] = []  # (side, feature, row)
        self._files: list[str] = []
        self._lines: list[int] = []

    def add(self, rows: Sequence[Row]) -> None:
        if self._found:
            return
        sources, targets, files, lines, *_ = zip(*rows, strict=True)
        self._chunks.append(np.stack([_features(sources), _features(targets)]))
        self._files += files
        self._lines += lines
        if len(self._lines) >= BLOCK_ROWS:
            self._search()

    def first_shift(self) -> Shift | None:
        if self._chunks:
            self._search()
        return self._found

    def _search(self) -> None:
        if found := _first_shift(*np.concatenate(self._chunks, axis=-1)):
            row, offset = found
            self._found = Shift(self._files[row], self._lines[row], offset)
        self._chunks, self._files, self._lines = [], [], []


def _features(texts: Sequence[str]) -> Features:
    text = _ENTITY.sub("'", "\n".join(texts))  # its digits are no number
    for mark, plain in _ASCII_MARKS.items():
        text = text.replace(mark, plain)
    content = text.encode()  # in bytes, a Chinese character is as long as the letters it stands for
    kept = (content.translate(None, others).split(b"\n") for others in _ALL_BUT.values())
    hashes = (np.fromiter(map(hash, each), np.int64) for each in kept)
    return np.stack([np.fromiter(map(len, content.split(b"\n")), np.int64), *hashes])


def _first_shift(sources: Features, targets: Features) -> tuple[int, int] | None:
    """The index of the row at which the sides part, and the offset of the targets."""
    size = sources.shape[1]
    is_pair = (sources[0] > 0) & (targets[0] > 0)
    if not is_pair.any():
        return None
    targets_per_source = np.median(targets[0, is_pair] / sources[0, is_pair])
    expected = np.log(sources[0] * targets_per_source + LENGTH_ALLOWANCE)
    actual = np.log(targets[0] + LENGTH_ALLOWANCE)

    def costs(these: slice, those: slice) -> NDArray[np.float64]:
        """How badly each of these sources matches one of those targets."""
        cost = np.minimum(abs(expected[these] - actual[those]) / LENGTH_SPREAD, MAX_LENGTH_COST)
        for feature, price in enumerate(COST_OF_OTHER.values(), 1):
            cost += price * (sources[feature, these] != targets[feature, those])
        return cost

    own_costs = costs(slice(None), slice(None))
    offsets = [each for each in (*NEAR_OFFSETS, _far_offset(expected, actual)) if abs(each) < size]
    needed = CAUTION * math.log(size * len(NEAR_OFFSETS))
    alarms = []
    for offset in offsets:
        early, late = slice(size - abs(offset)), slice(abs(offset), size)
        these, those = (early, late) if offset > 0 else (late, early)
        gains = (own_costs[these] + own_costs[those]) / 2 - costs(these, those)
        evidence = np.r_[0, np.cumsum(gains * (is_pair[these] & is_pair[those]) - COST_OF_SHIFT)]
        is_enough = evidence - np.minimum.accumulate(evidence) > needed
        if end := int(is_enough.argmax()):
            alarms.append((end, int(evidence[:end].argmin()), offset))
    return min(alarms)[1:] if alarms else None


def _far_offset(expected: NDArray[np.float64], actual: NDArray[np.float64]) -> int:
    """Of all offsets but the near ones, the one at which the lengths are correlated most."""
    size = 2 * len(actual)  # padded, so that the end does not wrap round to the start
    # Differences remove a trend, as in a corpus that is sorted by length.
    one, other = (np.fft.rfft(np.diff(each), size) for each in (expected, actual))
    correlations = np.fft.irfft(one.conj() * other, size)
    correlations.put([0, *NEAR_OFFSETS], -np.inf, mode="wrap")
    best = int(correlations.argmax())
    return (best if best < len(actual) else best - size) or 1
