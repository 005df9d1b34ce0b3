"""The edits that TER counts: shifts of phrases, and then inserted, deleted and replaced words.

The counts equal sacreBLEU's, which follows the program Tercom (Snover and others, 2006). sacreBLEU
fills one table of edit distances for each shift that it tries. Here NumPy fills the tables of all
the shifts together, which is about 10 times as fast for Chinese sentences, and more for long lines.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# These limits are part of the score's definition in sacreBLEU.
MAX_SHIFT_WORDS = 10
MAX_SHIFT_DISTANCE = 50
MAX_SHIFTS_TRIED = 1000
BAND = 25  # the cells on each side of a table's diagonal; the others are not filled


class _Shift(NamedTuple):
    start: int
    length: int
    destination: int

    def apply(self, words: list[int]) -> list[int]:
        end = self.start + self.length
        rest = words[: self.start] + words[end:]
        at = self.destination - self.length if self.destination > end else self.destination
        return rest[:at] + words[self.start : end] + rest[at:]


class _Alignment(NamedTuple):
    distance: int
    is_wrong: list[bool]  # for each word of the hypothesis
    is_missing: list[bool]  # for each word of the reference
    places: list[int]  # for each length of the reference's start, that of the hypothesis's start


def count_edits(hypothesis: Sequence[str], reference: Sequence[str]) -> int:
    """Make the best shift for as long as one saves edits. Then add the edit distance."""
    if not hypothesis or not reference:
        return len(hypothesis) + len(reference)
    ids = {word: number for number, word in enumerate(reference)}
    words, wanted = [ids.get(word, -1) for word in hypothesis], [ids[word] for word in reference]
    made, may_try = 0, MAX_SHIFTS_TRIED
    while True:
        alignment = _align(words, wanted)
        shifts = list(islice(_possible_shifts(words, wanted, alignment), may_try))
        may_try -= len(shifts)
        if not shifts or not may_try:
            return made + alignment.distance
        shifts.sort(key=lambda shift: (-shift.length, shift.start, shift.destination))  # for ties
        shifted = [shift.apply(words) for shift in shifts]
        *_, last_row = _table_rows(shifted, wanted)
        distances = last_row[-1] + len(wanted)
        if distances.min() >= alignment.distance:
            return made + alignment.distance
        words, made = shifted[distances.argmin()], made + 1


def _table_rows(hypotheses: list[list[int]], reference: list[int]) -> Iterator[NDArray[np.float32]]:
    """Row i of every hypothesis's table, of shape (reference words + 1, hypotheses).

    Cell j holds the distance between the first i and the first j words, minus j. A step to the
    right is then free, so a running minimum takes all such steps at once. The array is reused.
    """
    by_position, wanted = np.array(hypotheses).T, np.array([-2, *reference])[:, None]
    slope = len(reference) / len(by_position)
    band = math.ceil(slope / 2 + BAND) if slope / 2 > BAND else BAND
    padded = np.zeros((len(wanted) + 1, len(hypotheses)), np.float32)
    padded[0] = np.inf
    row, left_of, filled = padded[1:], padded[:-1], slice(None)
    yield row
    for i, words in enumerate(by_position, 1):
        diagonal = math.floor(i * slope)
        cells = slice(max(0, diagonal - band), diagonal + band)
        best = np.minimum(left_of[cells] - (wanted[cells] == words), row[cells] + 1)
        row[filled] = np.inf
        np.minimum.accumulate(best, out=row[cells])
        filled = cells
        yield row


def _align(words: list[int], reference: list[int]) -> _Alignment:
    """Follow a cheapest path back through the table. Ties are broken as in Tercom."""
    table = np.array([row[:, 0].copy() for row in _table_rows([words], reference)])
    i, j = len(words), len(reference)
    found = _Alignment(int(table[i, j]) + j, [True] * i, [True] * j, [0] * (j + 1))
    while i and j:
        is_same = words[i - 1] == reference[j - 1]
        found.places[j] = i
        if table[i, j] == table[i - 1, j - 1] - is_same:
            i, j = i - 1, j - 1
            found.is_wrong[i] = found.is_missing[j] = not is_same
        elif table[i, j] == table[i - 1, j] + 1:
            i -= 1
        else:
            j -= 1
    return found


def _possible_shifts(words: list[int], reference: list[int], now: _Alignment) -> Iterator[_Shift]:
    """Move a phrase that has a wrong word to where the reference has it and we lack it."""
    positions = defaultdict(list)
    for position, word in enumerate(reference):
        positions[word].append(position)
    for start, word in enumerate(words):
        if not any(now.is_wrong[start : start + MAX_SHIFT_WORDS]):
            continue
        for there in (x for x in positions[word] if abs(x - start) <= MAX_SHIFT_DISTANCE):
            for length in range(1, min(MAX_SHIFT_WORDS, len(words) - start) + 1):
                end = start + length
                if words[start:end] != reference[there : there + length]:
                    break
                helps = any(now.is_wrong[start:end]) and any(now.is_missing[there : there + length])
                if helps and not start < now.places[there + 1] <= end:
                    for place, _ in groupby(now.places[there : there + length + 1]):
                        yield _Shift(start, length, place)
