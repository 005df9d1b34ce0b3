"""Finding the places of slots in a translation, from what each word of it comes from.

The slots cut the source into spans. The translation is cut into as many runs of words, so that
they hold the most evidence. A value thus goes between the words that its neighbours became.

The spans before and after a pair of tags are one zone, and share their evidence. So a pair goes to
its own words wherever they are, and two pairs change places if their words have.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from mtrain.copying.nesting import is_structure, may_reorder, movable_pairs
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.copying.slots import Slot
from mtrain.text.words import find_whole, group_tokens, word_spans

MIN_SHARE = 0.3  # of an even share of a zone's saliency; a word with less counts against the zone
# Costs, in evidence:
SWAP = 0.1  # of two pairs
EMPTY_RUN = 100  # no word for a zone that has some
WRONG_ZONE = 1e6  # for a reserved token

# What holds "well-known", "3.5", "%50" and "50 %" together.
_JOINT = re.compile(r"(?<=\w)[-'’](?=\w)|(?<=\d)[.,:](?=\d)|(?<=%)(?=\d)|(?<=\d)\s?(?=%)")
_SIGN = regex.compile(r"[\p{P}\p{S}]")

Floats = NDArray[np.float64]


class Division(NamedTuple):
    total: float  # the evidence that the runs hold, less their costs
    cuts: list[int]  # the first word of each run but the first


class Layout:
    """A source's slots, and the spans of text before, between and after them."""

    def __init__(self, spans: Sequence[str], slots: Sequence[Slot]) -> None:
        self._spans, self._slots, self._zones = spans, slots, _zones(slots)
        zoned = zip(self._zones, spans, strict=True)
        self._homes = {token: zone for zone, span in zoned for token in ANY_TOKEN.findall(span)}

    def has_room_for(self, tokens: Iterable[str]) -> bool:
        """Whether reserved tokens in this order can all stay in their zones."""
        span = 0
        for home in map(self._homes.__getitem__, tokens):
            if home not in self._zones[span:]:
                return False
            span = self._zones.index(home, span)
        return True

    def cut(
        self, output: list[str], saliency: Floats, terms: Iterable[str]
    ) -> tuple[list[str], list[Slot]]:
        """A translation's pieces, and the slots in the order in which they go between these.

        `output` is the text of its tokens, and `saliency` says how much each depends on each span.
        No cut goes through one of `terms`.
        """
        firsts, words = _words(output, terms)
        evidence = self._evidence(np.add.reduceat(saliency.clip(min=0), firsts, axis=1), words)
        is_needed = [self._zones.count(zone) == 1 for zone in self._zones]
        costs = EMPTY_RUN * (is_needed & (evidence.max(axis=1) > 0))
        best, chosen = Division(-np.inf, []), list(self._slots)
        for swaps, (spans, slots) in enumerate(_orders(evidence, chosen)):
            total, cuts = divide(evidence[spans], costs[spans])
            if total - swaps * SWAP > best.total:
                best, chosen = Division(total - swaps * SWAP, cuts), slots
        return ["".join(words[a:b]) for a, b in pairwise([0, *best.cuts, len(words)])], chosen

    def _evidence(self, saliency: Floats, words: list[str]) -> Floats:
        """[spans, words]: above 0 if the word seems to come from the span's zone."""
        # All spans weigh the same, so one tagged word outweighs the clause beside it.
        shares = (saliency + 1e-6) / (saliency + 1e-6).sum(axis=1, keepdims=True)
        sizes = np.array([sum(_has_word(x[a:b]) for a, b in word_spans(x)) for x in self._spans])
        has_signs = np.array([bool(_SIGN.search(span)) for span in self._spans])
        is_sign = np.array([not _has_word(word) for word in words])
        evidence, zones = np.zeros(saliency.shape), np.array(self._zones)
        for zone in set(self._zones):
            if size := sizes[own := zones == zone].sum():
                row = shares[own & (sizes > 0)].sum(axis=0)
                evidence[own] = row - MIN_SHARE * min(1 / size, row.max())
            else:  # an empty zone gets no words, and one of punctuation gets only punctuation
                evidence[own] = np.where(is_sign & has_signs[own].any(), 1, -2 * EMPTY_RUN)
        # A sign never counts against a span that has signs.
        evidence[np.outer(has_signs, is_sign) & (evidence < 0)] = 0
        for index, word in enumerate(words):
            for token in filter(self._homes.__contains__, word):
                evidence[zones != self._homes[token], index] = -WRONG_ZONE
        return evidence


def _zones(slots: Sequence[Slot]) -> list[int]:
    """For each span, a number. It is the same on both sides of a pair with text inside."""
    parts = [each for slot in slots for each in slot.parts]
    pairs, indices, numbers = movable_pairs(parts), count(), count(1)
    zones, opened, ends = [0], [0], set(pairs.values())
    for slot in slots:
        for part, index in zip(slot.parts, indices, strict=False):
            if index in pairs:
                opened.append(next(numbers))
            elif index in ends:
                opened.pop()
            elif is_structure(part):  # nothing passes it, not even outside the pairs that it is in
                opened = [next(numbers) for _ in opened]
        if opened[-1] == zones[-1]:  # a value is placed by what stands on each side of it
            opened[-1] = next(numbers)
        zones.append(opened[-1])
    return zones


def _orders(evidence: Floats, slots: list[Slot]) -> Iterator[tuple[list[int], list[Slot]]]:
    """The spans and the slots as they are, and after each swap that sorts pairs by their words."""
    weights, spans = evidence.clip(min=1e-9), list(range(len(evidence)))

    def centre(start: int, end: int) -> float:
        inside = weights[spans[start + 1 : end]].sum(axis=0)
        return inside @ np.arange(len(inside)) / inside.sum()

    while True:
        yield spans, slots
        for start, middle, end in _neighbouring_pairs(slots):
            order = list(range(len(slots)))
            order[start:end] = order[middle:end] + order[start:middle]
            is_reversed = centre(start, middle) > centre(middle, end) + 1e-6  # not by rounding
            if is_reversed and may_reorder([slot.parts for slot in slots], order):
                break
        else:
            return
        swapped = [*spans[middle + 1 : end], spans[middle], *spans[start + 1 : middle]]
        spans, slots = spans[: start + 1] + swapped + spans[end:], [slots[n] for n in order]


def _neighbouring_pairs(slots: list[Slot]) -> list[tuple[int, int, int]]:
    """For each two pairs in a row, the indices of their first slots and of the slot after them."""
    lone = (slot.text if len(slot.parts) == 1 else "" for slot in slots)
    ends = {start: end + 1 for start, end in movable_pairs(lone).items()}
    return [(start, middle, ends[middle]) for start, middle in ends.items() if middle in ends]


def divide(evidence: Floats, costs: Floats) -> Division:
    """Cut words into one run for each span, in order, so that the runs hold the most evidence.

    `evidence` is [spans, words], and `costs` has what it costs to give a span no word.
    """
    size = evidence.shape[1]
    before = np.pad(evidence.cumsum(axis=1), [(0, 0), (1, 0)])  # in the first so many words
    best = [np.array([0, *[-np.inf] * size])]  # for so many spans, by the words that they take
    for sums, cost in zip(before, costs, strict=True):
        filled = np.maximum.accumulate(best[-1] - sums)[:-1] + sums[1:]
        best.append(np.maximum(best[-1] - cost, [-np.inf, *filled]))
    cuts = [size]
    for span in range(len(evidence) - 1, 0, -1):
        totals = (best[span] - before[span])[: cuts[-1] + 1]
        totals[-1] -= costs[span]
        cuts.append(int(totals.argmax()))
    return Division(best[-1][-1], cuts[:0:-1])


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text)) or bool(ANY_TOKEN.search(text))


def _words(pieces: list[str], terms: Iterable[str]) -> tuple[list[int], list[str]]:
    """The words, which no placeholder may divide: the first token and the text of each."""
    text = "".join(pieces)
    closed = {
        inside
        for form in terms
        for start in find_whole(form, text)
        for inside in range(start + 1, start + len(form))
    }
    for joint in _JOINT.finditer(text):
        closed.update(joint.span())
    words = group_tokens(pieces, closed)
    return [first for first, _ in words], ["".join(pieces[first:end]) for first, end in words]
