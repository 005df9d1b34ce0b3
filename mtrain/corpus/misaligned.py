"""Finds the rows of a corpus whose sides don't translate each other, in two passes over it.

The first pass takes a sample to learn from, and the second scores every row.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice

import numpy as np

from mtrain.alignment.clues import Examiner, Pairs
from mtrain.alignment.noise import MIN_PAIRS, NoiseModel
from mtrain.alignment.shifts import best_stretch, find_shifts
from mtrain.alignment.stems import Floats, Mask, Stems
from mtrain.errors import InputError
from mtrain.formats.rows import Row
from mtrain.languages import LanguagePair

SAMPLED_ROWS = 80_000
MAX_WRONG, MAX_SHIFTED = 1 / 2, 1 / 3  # of a corpus that is trained on
MIN_SHIFTED = 100  # rows; fewer are only warned of
MIN_JUDGED = 0.2  # of a corpus's rows, to say anything about all of it
MIN_SPREAD = 0.2  # of the lengths, for the same
LOW = 0.75  # so many mismatched pairs have a low fit, and few right ones do
SHIFTED = "the sides seem to be SHIFTED"

Chunks = Callable[[], Iterable[list[Row]]]  # each call reads the corpus again


@dataclass
class Findings:
    """About one corpus. Each array has an item for each row."""

    scores: Floats  # the probability that it is right; NaN if the corpus is too small to tell
    is_wrong: Mask
    is_shifted: Mask
    first_shift: str = ""  # where it is, in words
    mostly_wrong: str = ""  # the same

    def check(self) -> None:
        """Refuse a corpus of which too little is right."""
        shifted = self.is_shifted.sum()
        is_much_shifted = shifted >= max(MIN_SHIFTED, MAX_SHIFTED * len(self.is_shifted))
        if is_much_shifted or self.mostly_wrong:
            raise InputError(
                f"data.train: {self.first_shift if is_much_shifted else self.mostly_wrong} "
                "To train on it as it is, set `clean: {misaligned: false}` under `data`."
            )


def find_misaligned(
    chunks: Chunks, candidates: Mask, languages: LanguagePair, only_shifts: bool = False
) -> Findings:
    """`candidates` are the rows that no other rule drops."""
    examine = Examiner(_sample(chunks(), candidates))
    noise = None if only_shifts else NoiseModel.of(examine)
    scores, fits = np.full((2, len(candidates)), np.nan, np.float32)
    found = Findings(scores, *np.zeros((2, len(candidates)), np.bool_))
    for rows, span in _with_spans(chunks()):
        pairs = _pairs_of(rows)
        clues = examine(pairs)
        if noise:
            scores[span] = noise.scores(clues)
            found.is_wrong[span] = noise.is_wrong(clues, scores[span])
            fits[span] = np.where(clues.can_be_judged & candidates[span], clues.fits, np.nan)
        for shifted, offset in find_shifts(examine, pairs, clues.fits):
            found.is_shifted[span][shifted] = True
            found.first_shift = found.first_shift or _shift(rows[shifted[0]], offset, languages)
    if noise:
        is_judged = np.isfinite(fits)
        found.is_wrong = is_judged & found.is_wrong | found.is_shifted
        share = max(_mismatched_share(fits[is_judged], noise), found.is_wrong[is_judged].mean())
        is_enough = is_judged.sum() >= max(MIN_PAIRS, MIN_JUDGED * candidates.sum())
        if share > MAX_WRONG and is_enough and _lengths_vary(examine.sample):
            row = next(islice(chain.from_iterable(chunks()), _start_of_noise(fits, noise), None))
            found.mostly_wrong = (
                f"{row.file}: about {min(1, share):.0%} of the pairs don't translate each other, "
                f"from about line {row.line} on. Check that both sides have the same texts in the "
                "same order."
            )
    return found


def first_shift(chunks: list[list[Row]], languages: LanguagePair) -> str:
    """For a corpus that is never cleaned: where it is shifted, in words, or an empty text."""
    is_usable = np.array([row.is_usable for row in chain(*chunks)], np.bool_)
    return find_misaligned(lambda: chunks, is_usable, languages, only_shifts=True).first_shift


def _with_spans(chunks: Iterable[list[Row]]) -> Iterator[tuple[list[Row], slice]]:
    end = 0
    for rows in chunks:
        yield rows, slice(end, end := end + len(rows))


def _sample(chunks: Iterable[list[Row]], candidates: Mask) -> Pairs:
    """Chosen by hash, so that the order of the rows has no effect."""
    limit, parts = 2**32 * SAMPLED_ROWS / max(1, candidates.sum()), [_pairs_of([])]
    for rows, span in _with_spans(chunks):
        usable = compress(rows, candidates[span].tobytes())
        parts.append(_pairs_of([row for row in usable if _hash(row) < limit]))
    sources, targets, hashes = zip(*parts, strict=True)
    return Pairs(Stems.concatenated(sources), Stems.concatenated(targets), np.concatenate(hashes))


def _pairs_of(rows: Sequence[Row]) -> Pairs:
    source = Stems.distinct_of([row.source for row in rows])
    target = Stems.distinct_of([row.target for row in rows])
    return Pairs(source, target, np.fromiter(map(_hash, rows), np.int64, len(rows)))


def _hash(row: Row) -> int:
    return zlib.crc32(row.source.encode())


def _mismatched_share(fits: Floats, noise: NoiseModel) -> float:
    """Half of them fit worse than their median, and hardly any right pair does (Storey, 2002)."""
    return 2 * float((fits < np.median(noise.mismatched_fits)).mean())


def _lengths_vary(pairs: Pairs) -> bool:
    """If not, right pairs that the table can't learn, such as sums, look like mismatched ones."""
    return all(
        x.lengths.std() > MIN_SPREAD * x.lengths.mean() for x in (pairs.source, pairs.target)
    )


def _start_of_noise(fits: Floats, noise: NoiseModel) -> int:
    """The row after which low fits get common."""
    is_low = fits < np.quantile(noise.mismatched_fits, LOW)
    return best_stretch(np.isfinite(fits) * (is_low - np.float32(LOW * MAX_WRONG)))[0]


def _shift(row: Row, offset: int, languages: LanguagePair) -> str:
    rows = f"{abs(offset):,} row{'s' * (abs(offset) > 1)} {'below' if offset > 0 else 'above'}"
    return (
        f"{row.file}: {SHIFTED} from about line {row.line} on. There, the "
        f"{languages.target} text is {rows} its {languages.source} text. Look near that line for "
        "a missing, split or extra line."
    )
