"""The cleaning rules, and the choice of the validation and test pairs that are held out.

`Filter` checks each training row while the corpus is read. Then `decide_status` says for each row
whether it is kept, dropped or held out.
"""

import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtrain.config.corpora import weight_of
from mtrain.config.parts import Kind, Part
from mtrain.config.schema import DataConfig
from mtrain.copying.placeholders import IN_PROSE
from mtrain.corpus.encoded import Indices
from mtrain.errors import InputError
from mtrain.formats.rows import Row
from mtrain.text.words import has_letters, is_unspaced, words

KEPT = "kept"
HELD_SPLITS = ("valid", "test")

# One side may be 4 times as long as the other, plus 30 characters. The extra characters are for
# short texts, such as "FAQ" and "Häufig gestellte Fragen".
MAX_LENGTH_RATIO = 4
LENGTH_ALLOWANCE = 30

# A short text is often its own translation: "OK", "Floating IP", "Google Analytics ID", "{n} MB".
MAX_COPY_WORDS = 2  # besides numbers and placeholders; a name may have one more
MAX_COPY_CHARACTERS = 120

# Chinese characters and Korean syllables. Each one counts as three letters. \p{Han} is a slightly
# different set: it would change which rows are kept, so stored runs could not resume.
_CJK = re.compile("[\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff]")

# These rules drop pairs that a model could be trained on. They are applied last, in this order,
# and a rule is skipped if it would leave too few pairs.
_SKIPPABLE_RULES = ("untranslated", "length_ratio", "overlap", "duplicate")

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class FilterResults:
    """The filter results and the hashes of each row."""

    rows_to_drop: dict[str, Indices]  # by drop reason; a row can have several reasons
    source_hashes: Hashes
    target_hashes: Hashes
    is_usable: Mask  # see `Row.is_usable`
    is_main: Mask  # a real pair of the main direction, so it may be held out


class Filter:
    """Applies the cleaning rules to a stream of training rows. Stores hashes, not their text."""

    def __init__(
        self, data: DataConfig, evaluation_sources: Iterable[str], keep_short_copies: bool
    ) -> None:
        self._rules, self._keep_short_copies = data.clean, keep_short_copies
        # Only rows of one group can be duplicates of each other.
        self._group_numbers, self._groups = {(data.languages, Kind.REAL): 0}, array("H")
        self._evaluation_sources = set(filter(None, evaluation_sources))
        self._rows_to_drop: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        self._sources, self._targets = array("Q"), array("Q")  # hashes
        self._weights, self._is_usable = array("f"), bytearray()

    def add(self, rows: Iterable[Row], part: Part) -> None:
        numbers, weight = self._group_numbers, weight_of(part.corpus)
        group = numbers.setdefault((part.languages, part.kind), len(numbers))
        for index, row in enumerate(rows, len(self._weights)):
            for reason in self._drop_reasons(row, part):
                self._rows_to_drop[reason].append(index)
            self._sources.append(_hash(row.source))
            self._targets.append(_hash(row.target))
            self._weights.append(0 if row.problem else weight)
            self._is_usable.append(row.is_usable)
            self._groups.append(group)

    def results(self) -> FilterResults:
        rows_to_drop = {reason: np.asarray(rows) for reason, rows in self._rows_to_drop.items()}
        sources, targets = np.asarray(self._sources), np.asarray(self._targets)
        is_usable, groups = np.frombuffer(self._is_usable, np.bool_), np.asarray(self._groups)
        short_copies = rows_to_drop.pop("short_copy", None)
        # Where nothing at all is translated, a short copy is no translation either.
        is_kept = self._keep_short_copies and (sources != targets)[is_usable].any()
        if short_copies is not None and not is_kept:
            long_copies = rows_to_drop.get("untranslated", short_copies)
            rows_to_drop["untranslated"] = np.union1d(short_copies, long_copies)
        if self._rules.duplicate:
            rows_to_drop["duplicate"] = _duplicates(
                [groups, sources, targets], np.asarray(self._weights)
            )
        return FilterResults(rows_to_drop, sources, targets, is_usable, groups == 0)

    def _drop_reasons(self, row: Row, part: Part) -> Iterator[str]:
        source, target, rules = row.source, row.target, self._rules
        if row.problem:
            yield row.problem
        elif not (source and target):
            if (rules.empty and part.kind is Kind.REAL) or not (source or target):
                yield "empty"
        elif rules.untranslated and source == target and has_letters(source):
            yield "short_copy" if _is_short(source) else "untranslated"
        elif rules.length_ratio and _exceeds_length_ratio(source, target):
            yield "length_ratio"
        if rules.overlap and source in self._evaluation_sources:
            yield "overlap"


@dataclass
class RowStatus:
    """The status of each row: KEPT, a drop reason, or the split for which it is held out."""

    codes: NDArray[np.uint8]  # for each row, an index into `names`
    names: list[str] = field(default_factory=lambda: [KEPT])
    skipped_rules: list[str] = field(default_factory=list)

    @property
    def kept(self) -> Mask:
        return self.codes == 0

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
    return status


def drop_held_text(status: RowStatus, results: FilterResults, held: Iterable[str]) -> None:
    """Drop each row that has one of these texts on either side, in whatever corpus it is."""
    hashes = np.fromiter(map(_hash, filter(None, held)), np.uint64)
    overlaps = np.isin(results.source_hashes, hashes) | np.isin(results.target_hashes, hashes)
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


def _is_short(text: str) -> bool:
    if len(text) > MAX_COPY_CHARACTERS:
        return False
    found = list(filter(has_letters, words(IN_PROSE.sub(" ", text))))
    # In a script without spaces, a word has about two characters.
    count = sum(len(word) / 2 if is_unspaced(word[0]) else 1 for word in found)
    return count <= MAX_COPY_WORDS + all(word[0].isupper() for word in found)


def _exceeds_length_ratio(source: str, target: str) -> bool:
    shorter, longer = sorted([weighted_length(source), weighted_length(target)])
    return longer > MAX_LENGTH_RATIO * shorter + LENGTH_ALLOWANCE


def weighted_length(text: str) -> int:
    return len(text) if text.isascii() else len(text) + 2 * len(_CJK.findall(text))


def _duplicates(keys: list[NDArray[Any]], weights: NDArray[np.float32]) -> Indices:
    """The copies to drop. Of several equal pairs, the first with the highest weight stays."""
    order = np.lexsort((-weights, *reversed(keys)))
    return order[1:][np.logical_and.reduce([_equals_previous(key[order]) for key in keys])]


def _equals_previous(hashes: Hashes) -> Mask:
    return hashes[1:] == hashes[:-1]
