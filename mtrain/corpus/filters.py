"""Applying the cleaning rules, and choosing the validation and test pairs that are held out.

`Filter` checks each training row while the corpus is read. Then `decide_status` says for each row
whether it is kept, dropped or held out.
"""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtrain.config.corpora import weight_of
from mtrain.config.parts import CorpusPart, PartKind, is_mixed
from mtrain.config.schema import CleanConfig, DataConfig
from mtrain.corpus.encoded import Indices
from mtrain.corpus.fillers import FillerFinder
from mtrain.corpus.overlap import is_among, sentence_keys
from mtrain.corpus.rules import chosen_rules
from mtrain.errors import InputError
from mtrain.formats.rows import Row

KEPT = "kept"
HELD_SPLITS = ("valid", "test")

# These rules drop pairs that a model could be trained on. They are applied last, in this order,
# and a rule is skipped if it would leave too few pairs.
_SKIPPABLE_RULES = [name for name in CleanConfig.model_fields if name not in ("empty", "too_long")]

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class FilterResults:
    """The filter results and the hashes of each row."""

    rows_to_drop: dict[str, Indices]  # by drop reason; a row can have several reasons
    source_hashes: Hashes
    source_keys: Hashes  # see `sentence_keys`
    target_keys: Hashes  # empty unless the run is mixed; see `drop_held_text`
    is_usable: Mask  # see `Row.is_usable`; a row with a filler is not
    is_main: Mask  # a real pair of the main direction, so it may be held out


class Filter:
    """Applies the cleaning rules to a stream of training rows. Stores hashes, not their text."""

    def __init__(self, data: DataConfig, evaluation_sources: Iterable[str]) -> None:
        self._clean, self._rules = data.clean, chosen_rules(data.clean)
        # Only rows of one group can be duplicates of each other.
        self._group_numbers, self._groups = {(data.languages, PartKind.REAL): 0}, array("H")
        self._evaluation_keys = _keys_of_texts(evaluation_sources)
        self._rows_to_drop: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._sources, self._targets = array("Q"), array("Q")  # hashes
        self._source_keys, self._target_keys = array("Q"), array("Q")
        self._is_mixed = is_mixed(data)
        self._fillers: defaultdict[tuple[int, int], FillerFinder] = defaultdict(FillerFinder)
        self._weights, self._is_usable = array("f"), bytearray()

    def add(self, rows: Sequence[Row], part: CorpusPart) -> None:
        numbers, weight = self._group_numbers, weight_of(part.corpus)
        group = numbers.setdefault((part.languages, part.kind), len(numbers))
        usable = {}
        for index, row in enumerate(rows, len(self._weights)):
            if is_usable := row.is_usable:
                usable[index] = row
            elif reason := self._why_unusable(row, part):
                self._rows_to_drop[reason].append(index)
            self._sources.append(_hash(row.source))
            self._targets.append(_hash(row.target))
            self._weights.append(0 if row.problem else weight)
            self._is_usable.append(is_usable)
            self._groups.append(group)
        self._source_keys.frombytes(sentence_keys([row.source for row in rows]).tobytes())
        if self._is_mixed:
            self._target_keys.frombytes(sentence_keys([row.target for row in rows]).tobytes())
        if self._clean.empty:
            self._fillers[group, 0].add((n, row.source, row.target) for n, row in usable.items())
            self._fillers[group, 1].add((n, row.target, row.source) for n, row in usable.items())
        for name, drops in self._rules.items():
            if dropped := list(compress(usable, drops(list(usable.values())))):
                self._rows_to_drop[name].extend(dropped)

    def results(self) -> FilterResults:
        rows_to_drop = {reason: np.asarray(rows) for reason, rows in self._rows_to_drop.items()}
        sources, targets = np.asarray(self._sources), np.asarray(self._targets)
        is_usable, groups = np.frombuffer(self._is_usable, np.bool_), np.asarray(self._groups)
        keys = np.asarray(self._source_keys), np.asarray(self._target_keys)
        for (_, side), finder in self._fillers.items():
            if len(rows := finder.fillers(*((targets, sources) if side else (sources, targets)))):
                rows_to_drop["empty"] = np.append(rows_to_drop.get("empty", rows[:0]), rows)
                is_usable[rows] = False
        if self._clean.overlap:
            rows_to_drop["overlap"] = np.flatnonzero(is_among(keys[0], self._evaluation_keys))
        if self._clean.untranslated and (sources == targets)[is_usable].all():
            rows_to_drop["untranslated"] = np.flatnonzero(is_usable)  # even the short ones
        if self._clean.duplicate:
            rows_to_drop["duplicate"] = _duplicates(
                [groups, sources, targets], np.asarray(self._weights)
            )
        return FilterResults(rows_to_drop, sources, *keys, is_usable, groups == 0)

    def _why_unusable(self, row: Row, part: CorpusPart) -> str | None:
        may_have_one_side = not self._clean.empty or part.kind is not PartKind.REAL
        return row.problem or (None if may_have_one_side and any(row[:2]) else "empty")


@dataclass
class RowStatus:
    """The status of each row: KEPT, a drop reason, or the split for which it is held out."""

    codes: NDArray[np.uint8]  # for each row, an index into `names`
    names: list[str] = field(default_factory=lambda: [KEPT])
    skipped_rules: list[str] = field(default_factory=list)

    @property
    def kept(self) -> Mask:
        return self.codes == 0

    @property
    def held(self) -> Mask:
        return np.isin(self.names, HELD_SPLITS)[self.codes]

    def assign(self, name: str, rows: Indices) -> None:
        """Give this status to the rows. A row that is already dropped keeps its first reason."""
        self.codes[rows[self.codes[rows] == 0]] = len(self.names)
        self.names.append(name)


def decide_status(results: FilterResults, data: DataConfig) -> RowStatus:
    """Drop the rows that the filter found, then hold out validation and test pairs."""
    status = RowStatus(np.zeros(len(results.source_hashes), np.uint8))
    for reason, rows in results.rows_to_drop.items():
        if reason not in _SKIPPABLE_RULES:
            status.assign(reason, rows)

    may_be_held = results.is_usable & results.is_main
    sizes = {"valid": data.valid or 1, "test": data.test}
    needed = 1 + sum(size for size in sizes.values() if isinstance(size, int))
    for rule in (rule for rule in _SKIPPABLE_RULES if rule in results.rows_to_drop):
        usable, rows = status.kept & may_be_held, results.rows_to_drop[rule]
        if usable.sum() - usable[rows].sum() >= needed or not usable[rows].any():
            status.assign(rule, rows)
        else:
            status.skipped_rules.append(rule)

    five_percent = int((status.kept & results.is_main).sum()) // 20
    sizes["valid"] = data.valid or max(1, min(1000, five_percent))
    for split, size in sizes.items():
        if isinstance(size, int):
            rows = _hold_out(results.source_hashes, status.kept & may_be_held, size, split)
            status.assign(split, rows[results.is_main[rows]])
    if data.clean.overlap and (held := status.held).any():  # their sources in other forms
        _drop_overlaps(status, results, is_among(results.source_keys, results.source_keys[held]))
    return status


def drop_held_text(status: RowStatus, results: FilterResults, held: Iterable[str]) -> None:
    """Drop each row that has one of these texts on either side, in whatever corpus it is."""
    keys = _keys_of_texts(held)
    overlaps = is_among(results.source_keys, keys) | is_among(results.target_keys, keys)
    _drop_overlaps(status, results, overlaps)


def has_source_among(results: FilterResults, texts: Iterable[str]) -> Mask:
    return is_among(results.source_keys, _keys_of_texts(texts))


def _keys_of_texts(texts: Iterable[str]) -> Hashes:
    return sentence_keys(list(filter(None, texts)))


def _drop_overlaps(status: RowStatus, results: FilterResults, overlaps: Mask) -> None:
    main = status.kept & results.is_main
    if main.any() and overlaps[main].all():  # as for the other rules, something must be left
        status.skipped_rules = list(dict.fromkeys([*status.skipped_rules, "overlap"]))
    else:
        status.assign("overlap", np.flatnonzero(overlaps))


def _hold_out(sources: Hashes, usable: Mask, count: int, split: str) -> Indices:
    """Choose `count` usable rows by their source hash, and add all rows with the same sources.

    The seed and the order of the rows have no effect. Validation takes the lowest hashes and the
    test set takes the highest, so changing the size of one set does not change the other.
    """
    ranks = ~sources if split == "test" else sources
    candidates = ranks[usable]
    if count < len(candidates):
        candidates.partition(count - 1)
        if (last := candidates[count - 1]) < candidates.max():
            lowest = np.flatnonzero(ranks <= last)  # includes sources without a usable row
            return lowest[np.isin(ranks[lowest], candidates[:count])]
    raise InputError(
        f"data.{split}: holding out {count:,} of {len(candidates):,} pairs leaves none to train "
        "on. Give a smaller number, a separate corpus, or more data."
    )


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def _duplicates(keys: list[NDArray[Any]], weights: NDArray[np.float32]) -> Indices:
    """The copies to drop. Of several equal pairs, the first with the highest weight stays."""
    order = np.lexsort((-weights, *reversed(keys)))
    return order[1:][np.logical_and.reduce([_equals_previous(key[order]) for key in keys])]


def _equals_previous(hashes: Hashes) -> Mask:
    return hashes[1:] == hashes[:-1]
