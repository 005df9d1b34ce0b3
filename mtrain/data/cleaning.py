"""The cleaning rules: which rows each of them objects to."""

import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mtrain.config.schema import CleanConfig, DataConfig
from mtrain.data.dataset import Indices
from mtrain.data.rows import Row
from mtrain.errors import InputError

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


KEPT = "kept"
HELD_SPLITS = ("valid", "test")

# These rules drop pairs that could be trained on, so they come last and can give way. A row that
# several rules object to counts under the first.
_YIELDING_RULES = ("untranslated", "length_ratio", "overlap", "duplicate")


@dataclass
class Fates:
    """For each row the name of its fate: KEPT, a reason to drop it, or the split that holds it."""

    codes: NDArray[np.uint8]
    names: list[str] = field(default_factory=lambda: [KEPT])
    waived: list[str] = field(default_factory=list)  # rules that would have left nothing

    @property
    def kept(self) -> Mask:
        return self.codes == 0

    def assign(self, name: str, rows: Indices) -> None:
        """Give this fate to those of the rows that are still kept."""
        self.codes[rows[self.codes[rows] == 0]] = len(self.names)
        self.names.append(name)


def decide_fates(survey: Survey, data: DataConfig) -> Fates:
    fates = Fates(np.zeros(len(survey.sources), np.uint8))
    for reason, rows in survey.objections.items():
        if reason not in _YIELDING_RULES:
            fates.assign(reason, rows)

    sizes = {"valid": data.valid or 1, "test": data.test}
    needed = 1 + sum(size for size in sizes.values() if isinstance(size, int))
    for rule in filter(survey.objections.__contains__, _YIELDING_RULES):
        usable, rows = fates.kept & survey.is_whole, survey.objections[rule]
        if usable.sum() - usable[rows].sum() >= needed:
            fates.assign(rule, rows)
        elif usable[rows].any():
            fates.waived.append(rule)

    sizes["valid"] = data.valid or default_valid_size(int(fates.kept.sum()))
    for split, size in sizes.items():
        if isinstance(size, int):
            usable = fates.kept & survey.is_whole
            fates.assign(split, _hold_out(survey.sources, usable, size, split))
    return fates


def default_valid_size(pairs: int) -> int:
    return max(1, min(1000, pairs // 20))


def _hold_out(sources: Hashes, usable: Mask, count: int, split: str) -> Indices:
    """All rows with the sources of `count` usable ones, whatever the seed or the rows' order.

    Validation takes the lowest hashes and testing the highest, so the size of one does not move
    the other.
    """
    ranks = ~sources if split == "test" else sources
    candidates = ranks[usable]
    if count < len(candidates):
        candidates.partition(count - 1)
        if (last := candidates[count - 1]) < candidates.max():
            lowest = np.flatnonzero(ranks <= last)  # some may have no usable row
            return lowest[np.isin(ranks[lowest], candidates[:count])]
    raise InputError(
        f"data.{split}: holding out {count:,} of {len(candidates):,} pairs leaves none to train "
        "on. Give a smaller number, a corpus of its own, or more data."
    )
