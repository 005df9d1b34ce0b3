"""The cleaning rules: which rows each of them objects to."""

import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mtrain.config.schema import CleanConfig
from mtrain.data.encoded import Indices
from mtrain.data.rows import Row

# One side may be this many times as long as the other, plus an allowance for short texts, such as
# an abbreviation that is spelt out.
MAX_LENGTH_RATIO = 4
LENGTH_ALLOWANCE = 30

# Chinese characters and Korean syllables, which each say about as much as three letters.
_DENSE = re.compile("[\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff]")

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Survey:
    """All that choosing among the rows needs to know of them, in a few bytes a row."""

    objections: dict[str, Indices]  # by reason; several may name one row
    sources: Hashes
    is_whole: Mask  # a readable pair with text on both sides


class Surveyor:
    """Looks at the training rows as they stream past."""

    def __init__(self, rules: CleanConfig, unseen_sources: Iterable[str]) -> None:
        self._rules = rules
        self._unseen = set(filter(None, unseen_sources))
        self._objections: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._sources, self._targets = array("Q"), array("Q")
        self._weights, self._is_whole = array("f"), bytearray()

    def add(self, rows: Iterable[Row], weight: float) -> None:
        for number, row in enumerate(rows, len(self._weights)):
            for reason in self._objections_to(row):
                self._objections[reason].append(number)
            self._sources.append(_hash(row.source))
            self._targets.append(_hash(row.target))
            self._weights.append(0 if row.problem else weight)
            self._is_whole.append(is_whole_pair(row))

    def finish(self) -> Survey:
        objections = {reason: np.asarray(rows) for reason, rows in self._objections.items()}
        sources = np.asarray(self._sources)
        if self._rules.duplicate:
            targets = np.asarray(self._targets)
            objections["duplicate"] = _duplicates(sources, targets, np.asarray(self._weights))
        return Survey(objections, sources, np.frombuffer(self._is_whole, np.bool_))

    def _objections_to(self, row: Row) -> Iterator[str]:
        source, target, rules = row.source, row.target, self._rules
        if row.problem:
            yield row.problem
        elif not (source and target):
            if rules.empty or not (source or target):
                yield "empty"
        elif rules.untranslated and source == target and any(map(str.isalpha, source)):
            yield "untranslated"
        elif rules.length_ratio and _is_lopsided(source, target):
            yield "length_ratio"
        if rules.overlap and source in self._unseen:
            yield "overlap"


def is_whole_pair(row: Row) -> bool:
    return bool(row.source and row.target and not row.problem)


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _is_lopsided(source: str, target: str) -> bool:
    shorter, longer = sorted([_letters(source), _letters(target)])
    return longer > MAX_LENGTH_RATIO * shorter + LENGTH_ALLOWANCE


def _letters(text: str) -> int:
    return len(text) if text.isascii() else len(text) + 2 * len(_DENSE.findall(text))


def _duplicates(sources: Hashes, targets: Hashes, weights: NDArray[np.float32]) -> Indices:
    """Of equal pairs, all but the first of the highest weight."""
    order = np.lexsort((-weights, targets, sources))
    return order[1:][_repeats(sources[order]) & _repeats(targets[order])]


def _repeats(hashes: Hashes) -> Mask:
    return hashes[1:] == hashes[:-1]
