"""What becomes of each training row: it is kept, dropped for a reason, or held out."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mtrain.config.schema import DataConfig
from mtrain.data.encoded import Indices
from mtrain.data.rules import Hashes, Mask, Survey
from mtrain.errors import InputError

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
