"""Taking placeholders out of a source, and inserting them into its translation.

Insertion is the fallback for a model that has not learned reserved tokens, or has just lost one.
It needs only the model's scores. Each slot goes between the words that its neighbours became.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtrain.copying.placeholders import ADDRESS, MARK, unmask
from mtrain.text.words import find_whole, is_boundary, is_in_word, is_unspaced, word_spans

MIN_SHARE = 0.3  # of an even share of a span's saliency; a word with less counts against the span
EMPTY_RUN = 100  # the cost, in evidence, of giving a span no word

# Placeholders with no word between them stay together, with the signs and quotes that they have.
_ONE = rf"[$#@€£]?{MARK}(?:[%°]|\.[a-z][a-z0-9]{{1,3}}\b)?"  # $5, 5% and a file's ending
_BETWEEN = rf"[^\w{MARK}]{{0,8}}?"
_RUN = rf"{_ONE}(?:{_BETWEEN}{_ONE}){{0,8}}+"
_PAIRS = ['""', "''", "“”", "„“", "‘’", "«»", "`'", "``", "()", "[]", "<>", "（）", "「」"]
_ENCLOSED = "|".join(_RUN.join(map(re.escape, pair)) for pair in _PAIRS)
_ITEM = rf"(?:{_ENCLOSED}|{_ONE})"
_GROUP = re.compile(rf"{_ITEM}(?:{_BETWEEN}{_ITEM})*+")

_OPENERS, _CLOSERS = "([„‚¿¡", ".,;:!?)]"
_ENDS_IN_OPENING_TAG = re.compile(r"<[^/<][^<]*>$")
# What holds "well-known", "3.5", "%50" and "50 %" together.
_JOINT = re.compile(r"(?<=\w)[-'’](?=\w)|(?<=\d)[.,:](?=\d)|(?<=%)(?=\d)|(?<=\d)\s?(?=%)")


class Slot(NamedTuple):
    """Neighbouring placeholders that were taken out of a text, and where they were."""

    text: str
    place: int  # in the text without them
    before: str  # the character on each side, or nothing at an end of the text
    after: str


def extract(masked: str, placeholders: Iterable[str]) -> tuple[str, list[Slot]]:
    """The text as a model should see it, and what was taken out of it."""
    plain, slots, taken, remaining = "", [], 0, iter(placeholders)
    for group in _GROUP.finditer(masked):
        start, end = group.span()
        plain = _joined(plain, masked[taken:start])
        own = list(islice(remaining, group[0].count(MARK)))
        sides = masked[start - 1 : start], masked[end : end + 1]
        slots.append(Slot(unmask(group[0], own), len(plain.rstrip()), *sides))
        taken = end
    return _joined(plain, masked[taken:]).rstrip(), slots


def _joined(left: str, right: str) -> str:
    """The text on both sides of a gap, with a blank only if it divides words."""
    if not left or not right:
        return left + right.lstrip()
    if right[0] in " .,;:!?":
        return left.rstrip() + right
    return f"{left} {right}" if is_in_word(left[-1]) and is_in_word(right[0]) else left + right


def cut_at_slots(
    output: list[bytes], spans: list[str], saliency: NDArray[np.float64], terms: Iterable[str]
) -> list[str]:
    """Cut a translation into one piece for each span of its source, but through none of `terms`.

    `output` is the text of its tokens, and `saliency` says how much each depends on each span.
    """
    firsts, words = _words(output, terms)
    evidence = np.add.reduceat(saliency.clip(min=0), firsts, axis=1) + 1e-6
    # All spans weigh the same, so one tagged word outweighs a clause that has moved past it.
    evidence /= evidence.sum(axis=1, keepdims=True)
    for row, span in zip(evidence, spans, strict=True):
        if count := sum(_has_word(span[start:end]) for start, end in word_spans(span)):
            row -= MIN_SHARE * min(1 / count, row.max())
        else:  # an empty span gets no words, and a span of punctuation gets only punctuation
            row[:] = [1 if span and not _has_word(each) else -2 * EMPTY_RUN for each in words]
    cuts = [0, *divide(evidence), len(words)]
    return ["".join(words[start:end]) for start, end in pairwise(cuts)]


def divide(evidence: NDArray[np.float64]) -> list[int]:
    """Cut words into one run for each span, in order, so that the runs hold the most evidence.

    `evidence` is [spans, words]. The result has the first word of each run but the first.
    """
    count = evidence.shape[1]
    before = np.pad(evidence.cumsum(axis=1), [(0, 0), (1, 0)])  # in the first so many words
    costs = EMPTY_RUN * (evidence.max(axis=1) > 0)
    best = [np.array([0, *[-np.inf] * count])]  # for so many spans, by the words that they take
    for sums, cost in zip(before, costs, strict=True):
        filled = np.maximum.accumulate(best[-1] - sums)[:-1] + sums[1:]
        best.append(np.maximum(best[-1] - cost, [-np.inf, *filled]))
    cuts = [count]
    for span in range(len(evidence) - 1, 0, -1):
        totals = (best[span] - before[span])[: cuts[-1] + 1]
        totals[-1] -= costs[span]
        cuts.append(int(totals.argmax()))
    return cuts[:0:-1]


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _words(output: list[bytes], terms: Iterable[str]) -> tuple[list[int], list[str]]:
    """The words, which no placeholder may divide: the first token and the text of each."""
    decoder = codecs.getincrementaldecoder("UTF-8")("ignore")
    pieces = list(map(decoder.decode, output))
    text, starts = "".join(pieces), list(accumulate(map(len, pieces), initial=0))
    closed = {
        inside
        for form in terms
        for start in find_whole(form, text)
        for inside in range(start + 1, start + len(form))
    }
    for joint in _JOINT.finditer(text):
        closed.update(joint.span())
    firsts = [0] + [
        token
        for token, start in enumerate(starts[1:-1], 1)
        if pieces[token - 1].strip() and is_boundary(text, start) and start not in closed
    ]
    return firsts, ["".join(pieces[start:end]) for start, end in pairwise([*firsts, len(pieces)])]


def reinsert(pieces: list[str], slots: Sequence[Slot]) -> str:
    """Join the pieces of a translation, with a slot between each two and the right blanks."""
    text = pieces[0]
    for slot, piece in zip(slots, pieces[1:], strict=True):
        left, right = text.rstrip(), piece.lstrip()
        had_blank = (left, right) != (text, piece)
        closes, opens = slot.text.startswith("</"), bool(_ENDS_IN_OPENING_TAG.search(slot.text))
        before = left[-1:] not in _OPENERS and _needs_blank(slot, slot.before, left[-1], closes)
        after = right[:1] not in _CLOSERS and _needs_blank(slot, slot.after, right[0], opens)
        if had_blank and left and right and not before and not after:
            before, after = not closes, closes
        text = left + " " * before + slot.text + " " * after + right
    return text.strip()


def _needs_blank(slot: Slot, in_source: str, in_target: str, is_inside_tags: bool) -> bool:
    """`in_source` and `in_target` are the characters on the same side of the slot."""
    if is_unspaced(in_target):
        return bool(ADDRESS.search(slot.text)) and in_target.isalnum()  # to show where it ends
    if is_inside_tags or in_source == " ":
        return in_source == " "
    was_glued = bool(in_source) and is_in_word(in_source) and is_in_word(in_target)
    return not was_glued and in_source != in_target
