"""Taking placeholders out of a source, and inserting them into its translation.

That is the way for tags, since a model translates a word best with nothing around it. For all else
it is the fallback, if a model has not learned reserved tokens or has just lost one. placement.py
finds the places.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from mtrain.copying.nesting import is_inline_tag, movable_pairs
from mtrain.copying.placeholders import ADDRESS, MARK, unmask
from mtrain.text.patterns import compile_lazily
from mtrain.text.tokenizer import RESERVED
from mtrain.text.words import is_in_word, is_unspaced

# Placeholders with no word between them stay together, with the signs and quotes that they have.
_ONE = rf"[$#@€£]?{MARK}(?:[%°]|\.[a-z][a-z0-9]{{1,3}}\b)?"  # $5, 5% and a file's ending
_BETWEEN = rf"[^\w{MARK}{RESERVED[0]}-{RESERVED[-1]}]{{0,8}}?"
_RUN = rf"{_ONE}(?:{_BETWEEN}{_ONE}){{0,8}}+"
_PAIRS = ['""', "''", "“”", "„“", "‘’", "«»", "`'", "``", "()", "[]", "<>", "（）", "「」"]
_ENCLOSED = "|".join(_RUN.join(map(re.escape, pair)) for pair in _PAIRS)
_ITEM = rf"(?:{_ENCLOSED}|{_ONE})"
_GROUP = compile_lazily(rf"{_ITEM}(?:{_BETWEEN}{_ITEM})*+")

_OPENERS, _CLOSERS = "([„‚¿¡", ".,;:!?)]"
# A document has moved its short tags to the edges of words, unless they must stay inside.
_STAYS_IN_WORD = re.compile(r"</?(?:su[bp]\b|g\d)", re.IGNORECASE)
_ENDS_IN_OPENING_TAG = re.compile(r"<[^/<][^<]*>$")


class Slot(NamedTuple):
    """Neighbouring placeholders that were taken out of a text, and where they were."""

    text: str
    place: int  # in the text without them
    before: str  # the character on each side, or nothing at an end of the text
    after: str
    parts: Sequence[str]  # the placeholders in `text`

    @property
    def is_invisible(self) -> bool:
        """Whether a reader sees the same text without it, as with <b>, but not <li> or {name}."""
        return self.text == "".join(self.parts) and all(map(is_inline_tag, self.parts))

    @property
    def splits_word(self) -> bool:
        """Whether the model reads a blank in its place, although a reader sees none."""
        sides = self.before or " ", self.after or " "
        is_inside = self.is_invisible and all(map(is_in_word, sides))
        return is_inside and not _is_one_word(*sides, self.parts)


def extract(masked: str, placeholders: Sequence[str]) -> tuple[str, list[Slot]]:
    """The text as a model should see it, and what was taken out of it."""
    plain, slots, taken, remaining = "", list[Slot](), 0, iter(placeholders)
    for start, end in _groups(masked, placeholders):
        plain = _joined(plain, slots, masked[taken:start])
        own = list(islice(remaining, masked.count(MARK, start, end)))
        sides = masked[start - 1 : start], masked[end : end + 1]
        slots.append(Slot(unmask(masked[start:end], own), len(plain.rstrip()), *sides, own))
        taken = end
    return _joined(plain, slots, masked[taken:]).rstrip(), slots


def pairs_around_text(masked: str, placeholders: Sequence[str]) -> dict[int, int]:
    """Those of the `movable_pairs` that hold more than other placeholders."""
    texts, pairs = masked.split(MARK), movable_pairs(placeholders)
    return {start: end for start, end in pairs.items() if any(texts[start + 1 : end + 1])}


def _groups(masked: str, placeholders: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The start and the end of each slot. A tag of a pair around text is one by itself."""
    marks, done = [each.span() for each in re.finditer(MARK, masked)], 0
    for index in sorted(chain(*pairs_around_text(masked, placeholders).items())):
        yield from (each.span() for each in _GROUP.finditer(masked, done, marks[index][0]))
        yield marks[index]
        done = marks[index][1]
    yield from (each.span() for each in _GROUP.finditer(masked, done))


def _joined(left: str, slots: list[Slot], right: str) -> str:
    """The text on both sides of the last slots, with a blank only if they divide words."""
    if not left or not right:
        return left + right.lstrip()
    if right[0] in " .,;:!?":
        return left.rstrip() + right
    in_gap = list(takewhile(lambda slot: slot.place == len(left), reversed(slots)))
    tags = [tag for slot in in_gap for tag in slot.parts]
    if all(slot.is_invisible for slot in in_gap) and _is_one_word(left[-1], right[0], tags):
        return left + right
    return f"{left} {right}" if is_in_word(left[-1]) and is_in_word(right[0]) else left + right


def _is_one_word(before: str, after: str, tags: Sequence[str]) -> bool:
    """So in "<b>dog</b>s", but not in "x<sub>i</sub>", "<b>A</b>4" or "<a>cats</a><a>dogs</a>"."""
    if len({tag.startswith("</") for tag in tags}) > 1 or any(map(_STAYS_IN_WORD.match, tags)):
        return False
    return all(is_in_word(x) and not x.isdigit() for x in (before, after)) and not after.isupper()


def reinsert(pieces: list[str], slots: Sequence[Slot]) -> str:
    """Join the pieces of a translation, with a slot between each two and the right blanks."""
    text = pieces[0]
    for slot, piece in _merged(slots, pieces[1:]):
        left, right = text.rstrip(), piece.lstrip()
        blank = text[len(left) :] + piece[: len(piece) - len(right)]
        if slot.is_invisible:
            text = left + _with_blank(slot, blank) + right
            continue
        closes, opens = slot.text.startswith("</"), bool(_ENDS_IN_OPENING_TAG.search(slot.text))
        before = left[-1:] not in _OPENERS and _needs_blank(slot, slot.before, left[-1], closes)
        after = right[:1] not in _CLOSERS and _needs_blank(slot, slot.after, right[0], opens)
        if blank and left and right and not (before or after or (closes and opens)):
            before, after = not closes, closes
        text = left + " " * before + slot.text + " " * after + right
    return text.strip()


def _merged(slots: Sequence[Slot], pieces: list[str]) -> list[tuple[Slot, str]]:
    """Each slot with the piece after it. Slots that nothing has come between become one."""
    merged = [(slots[0], pieces[0])]
    for slot, piece in zip(slots[1:], pieces[1:], strict=True):
        last, between = merged[-1]
        are_invisible = last.is_invisible and slot.is_invisible
        have_met = are_invisible and last.place != slot.place  # their pairs have changed places
        was_glued = MARK in (last.after, slot.before) and not have_met
        if between or not (was_glued or are_invisible):
            merged.append((slot, piece))
            continue
        after, parts = slot.after if was_glued else " ", [*last.parts, *slot.parts]
        merged[-1] = last._replace(text=last.text + slot.text, after=after, parts=parts), piece
    return merged


def _with_blank(slot: Slot, blank: str) -> str:
    """The tags with the translation's blank outside their pairs, unless `_joined` has added it."""
    closing = "".join(takewhile(lambda tag: tag.startswith("</"), slot.parts))
    return closing + blank * (not slot.splits_word) + slot.text.removeprefix(closing)


def _needs_blank(slot: Slot, in_source: str, in_target: str, is_inside_tags: bool) -> bool:
    """`in_source` and `in_target` are the characters on the same side of the slot."""
    if is_unspaced(in_target):
        return bool(ADDRESS.search(slot.text)) and in_target.isalnum()  # to show where it ends
    if is_inside_tags or in_source == " ":
        return in_source == " "
    was_glued = bool(in_source) and is_in_word(in_source) and is_in_word(in_target)
    return not was_glued and in_source != in_target
