"""Protecting what a translation must keep, in the same way for training and for translating.

`mask` has put a mark for each placeholder. `protect` adds one for each literal that the finder
gives. A model can't read marks, so they then take one of three forms:

    protected = protect(mask("Send 250 MB to {name}"), finder)
    protected.with_tokens()   # "Send <number 0> MB to <value 0>": see reserved.py
    protected.with_slots()    # "Send MB to", and both are inserted later: see slots.py
    protected.as_written()    # "Send 250 MB to {name}", for a model that copies by itself

`with_slots_for_tags` mixes the first two, and is the usual form in translating.
"""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice, pairwise
from typing import NamedTuple, Self

from mtrain.copying.finder import Literal, LiteralFinder
from mtrain.copying.nesting import changed_placeholders, is_structure, may_reorder, movable_pairs
from mtrain.copying.placeholders import (
    MARK,
    Masked,
    count_empty_pairs,
    mask,
    outside_placeholders,
    unmask,
)
from mtrain.copying.placement import Layout
from mtrain.copying.reserved import ANY_TOKEN, assign_tokens, restore
from mtrain.copying.slots import Slot, extract, pairs_around_text
from mtrain.text.tokenizer import RESERVED
from mtrain.text.writing import Writing


class Protected(NamedTuple):
    """A source, and the parts that come into its translation as they are."""

    text: str
    placeholders: Sequence[str] = ()  # these and `markup` are those of the masked source
    markup: re.Pattern[str] | None = None
    copied: Sequence[str] = ()  # the placeholders and the literals, in their order
    edges: tuple[str, str] = ("", "")  # signs before and after `text`, such as "• " and " 🎉"
    has_unknown_word: bool = False
    # Until one of these is set, `text` has a mark for each part that is copied.
    tokens: Mapping[str, str] = {}
    slots: Sequence[Slot] = ()
    is_shown: bool = False
    groups: Sequence[Sequence[str]] = ()  # the parts of `copied` that each token stands for

    def with_tokens(self, first: int = 0, but: Set[int] = frozenset()) -> Self | None:
        """None if there are too few tokens. Neighbours share one, as "<b>Ada</b>" does.

        `but` has the indices in `copied` of the parts that get slots instead.
        """
        texts, groups = self.text.split(MARK), dict[int, list[str]]()  # by their first index
        for index, part in enumerate(self.copied):
            if index not in but:
                if not index or texts[index] or index - 1 in but:
                    groups[index] = group = []
                group.append(part)
        if (tokens := assign_tokens(map("".join, groups.values()), first)) is None:
            return None
        marks = dict(zip(groups, tokens, strict=True)) | dict.fromkeys(but, MARK)
        text = unmask(self.text, (marks.get(index, "") for index in range(len(self.copied))))
        protected = self._replace(text=text, tokens=tokens, groups=list(groups.values()))
        return protected._with_slots([self.copied[n] for n in sorted(but)]) if but else protected

    def with_slots_for_tags(self) -> Self | None:
        """And with tokens for the rest. A pair with no text in it is a value like any other.

        The model can't read "H<sub>2</sub>O" without its tags, so in such a text they are tokens.
        """
        around_text = pairs_around_text(self.text, self.copied)
        pairs = movable_pairs(self.copied).items() - around_text.items()
        values = {n for start, end in pairs for n in range(start, end + 1)}
        tags = {n for n, each in enumerate(self.copied) if is_structure(each)}
        found = self.with_tokens(but=tags - values)
        return self.with_tokens() if found and any(x.splits_word for x in found.slots) else found

    def with_slots(self) -> Self:
        return self._with_slots(self.copied)

    def _with_slots(self, parts: Sequence[str]) -> Self:
        text, slots = extract(self.text, parts)
        return self._replace(text=text, slots=slots)

    def as_written(self) -> Self:
        return self._replace(text=unmask(self.text, self.copied), is_shown=True)

    @property
    def marks_words(self) -> bool:
        """Whether a pair of tags stands around text, and no tag inside a word."""
        has_pair = bool(pairs_around_text(self.text, self.copied))
        return has_pair and not any(slot.splits_word for slot in self.with_slots().slots)

    def in_digits_of(self, target: Writing) -> Self:
        """With each copied number as the target writes it. A code keeps its digits."""
        if target.zero == "0" and "".join(self.copied).isascii():
            return self

        def spelled(text: str) -> str:
            return outside_placeholders(target.in_own_digits, text, self.markup)

        return self._replace(
            tokens={token: spelled(text) for token, text in self.tokens.items()},
            slots=[slot._replace(text=spelled(slot.text)) for slot in self.slots],
        )

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Of the text before, between and after the slots."""
        return list(pairwise([0, *(slot.place for slot in self.slots), len(self.text)]))

    @property
    def layout(self) -> Layout:
        return Layout([self.text[start:end] for start, end in self.spans], self.slots)

    @property
    def may_be_lost(self) -> bool:
        """Whether it is up to the model to write what is copied."""
        return self.is_shown or bool(self.tokens)

    def is_kept_in(self, translation: str) -> bool:
        """Whether the model has written each part once where it may be, and left no pair empty."""
        if self.is_shown and not self._is_copied_in(translation):
            return False
        if self.tokens and not self._has_tokens_in(translation):
            return False
        ours, theirs = (restore(each, self.tokens) for each in (self.text, translation))
        return count_empty_pairs(theirs) <= count_empty_pairs(ours)

    def _has_tokens_in(self, translation: str) -> bool:
        ours, theirs = list(self.tokens), ANY_TOKEN.findall(translation)
        if sorted(ours) != sorted(theirs):
            return False
        if ours == theirs:
            return True
        order = list(map(ours.index, theirs))
        return may_reorder(self.groups, order) and self.layout.has_room_for(theirs)

    def _is_copied_in(self, translation: str) -> bool:
        if any(translation.count(each) != self.text.count(each) for each in self.copied):
            return False
        ours, theirs = (mask(each, self.markup).placeholders for each in (self.text, translation))
        return not changed_placeholders(ours, theirs)


def protect(
    source: Masked,
    finder: LiteralFinder | None,
    *,
    recased: str | None = None,
    also: Iterable[Literal] = (),
    but: Set[int] = frozenset(),
    without_edges: bool = False,
) -> Protected:
    """With no finder, only the placeholders are copied. The other arguments are for translating:

    - `recased`: the text as the model should read it. A literal is still copied as it was written.
    - `also`: more literals, beside those that the finder gives.
    - `but`: the indices of what must be translated, such as a glossary's terms.
    - `without_edges`: set aside the signs at the two ends, which the model need not see.
    """
    written, text = source.text, recased or source.text
    literals = finder.find(text, but) if finder else []
    if more := [each for each in also if but.isdisjoint(range(each.start, each.end))]:
        literals = _without_overlaps(literals + more)
    # If none were looked for, a mark was in the text from the start, and stands for itself.
    placeholders = source.placeholders or [MARK] * text.count(MARK)
    if not literals:
        return Protected(text, source.placeholders, source.markup, placeholders)
    first, last = 0, len(text)
    if without_edges:
        first, literals, last = _without_edges(literals, text)
    # Any beyond the number of reserved tokens are left to the model and the checks.
    room = max(0, len(RESERVED) - len(placeholders))
    parts, copied, remaining, taken = [], list[str](), iter(placeholders), first
    for start, end, _ in literals[:room]:
        parts.append(text[taken:start])
        copied += [*islice(remaining, parts[-1].count(MARK)), written[start:end]]
        taken = end
    return Protected(
        MARK.join([*parts, text[taken:last]]),
        source.placeholders,
        source.markup,
        copied=[*copied, *remaining],
        edges=(written[:first], written[last:]),
        has_unknown_word=any(each.is_word for each in literals),
    )


def _without_overlaps(literals: list[Literal]) -> list[Literal]:
    """In order. Of two that overlap, the first and then the longer one stays."""
    kept: list[Literal] = []
    for literal in sorted(literals, key=lambda each: (each.start, -each.end)):
        if not kept or literal.start >= kept[-1].end:
            kept.append(literal)
    return kept


def _without_edges(literals: list[Literal], text: str) -> tuple[int, list[Literal], int]:
    """Where the text between the signs at the two ends starts, its literals, and where it ends."""
    first, last = 0, len(text)
    starts_with_sign = literals and (literals[0].start, literals[0].kind) == (0, "sign")
    if starts_with_sign and text.startswith(" ", literals[0].end):
        first = literals.pop(0).end + 1
    while literals and (literals[-1].end, literals[-1].kind) == (last, "sign"):
        start = literals[-1].start
        if not (re.fullmatch(r"\D ", text[max(0, start - 2) : start]) or text[start] in ".…?!:"):
            break  # it belongs to its word or number, as in "Zorbix™" and "5 €"
        last = len(text[: literals.pop().start].rstrip())
    return first, literals, last
