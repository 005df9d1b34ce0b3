"""Which placeholders may change places, as in French "la <i>voiture</i> <b>rouge</b>".

- One with a name, such as {name} or %1$s, may go anywhere.
- A whole pair of tags, and a document's value such as {#1}, stays inside the pair that it is in.
- So do the others, such as %s, {} and <img/>. They also keep their order among themselves.
- Only the first kind may pass a fixed tag: one of a block, such as <li>, or one without a partner.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from mtrain.copying.placeholders import is_bound_to_order, is_placeholder
from mtrain.text.html_elements import BLOCKS, ENDS_PARAGRAPH

_TAG = re.compile(r"<(?P<end>/)?(?P<name>[\w:.-]++).*?(?P<empty>/)?>", re.DOTALL)
_VALUE = re.compile(r"\{#\d+\}")


class Bracket(NamedTuple):
    name: str
    step: int  # 1 opens a pair, -1 closes one, and 0 does neither


class Place(NamedTuple):
    """What must stay the same for a placeholder, wherever it goes."""

    placeholder: str
    parent: str = ""  # the tag that opens the pair that it is in, or that it closes
    fixed_before: int = 0
    rank: int = 0  # among those that keep their order


def pair_up(brackets: Iterable[Bracket]) -> dict[int, int]:
    """The index of each pair's end, by that of its start. Of two that overlap, one is no pair."""
    ends, opened, waiting = {}, list[tuple[int, str]](), Counter[str]()
    for index, (name, step) in enumerate(brackets):
        if step > 0:
            opened.append((index, name))
            waiting[name] += 1
        while step < 0 and waiting[name]:
            start, inner = opened.pop()
            waiting[inner] -= 1
            if inner == name:
                ends[start] = index
                break
    return ends


def movable_pairs(placeholders: Iterable[str]) -> dict[int, int]:
    """Like `pair_up`, for the tags that are no blocks."""
    return pair_up(bracket_of(x) if is_inline_tag(x) else Bracket("", 0) for x in placeholders)


def is_inline_tag(placeholder: str) -> bool:
    """Whether it opens or closes something within a sentence, as <b> and </a> do."""
    name, step = bracket_of(placeholder)
    return bool(step) and name not in BLOCKS


def is_structure(placeholder: str) -> bool:
    """Whether it is a tag that marks or divides text, as <b> and <li> do, but not <img/>."""
    name, step = bracket_of(placeholder)
    return bool(step) or name in BLOCKS


def starts_paragraph(placeholder: str) -> bool:
    """Whether it opens a block that no sentence reaches into, as <li> does, but not <button>."""
    name, step = bracket_of(placeholder)
    return step > 0 and (name in ENDS_PARAGRAPH or name in ("td", "th"))


def places(placeholders: Sequence[str]) -> list[Place]:
    """A number or a name that is copied may be among them, and may go anywhere."""
    pairs, found = movable_pairs(placeholders), []
    ends, opened, fixed, rank = set(pairs.values()), [""], 0, 0
    for index, text in enumerate(placeholders):
        place = Place(text, opened[-1], fixed)
        if index in pairs:
            opened.append(text)
        elif index in ends:
            opened.pop()
        elif is_structure(text):
            fixed += 1
        elif not (is_placeholder(text) and is_bound_to_order(text)):
            place = Place(text)
        elif not _VALUE.fullmatch(text):
            place = place._replace(rank=(rank := rank + 1))
        found.append(place)
    return found


def may_reorder(groups: Sequence[Sequence[str]], order: Sequence[int]) -> bool:
    """Whether a source's groups of neighbouring placeholders may come in this order.

    Unlike `changed_placeholders`, this also notices that two equal ones have changed places.
    """
    starts = list(accumulate(map(len, groups), initial=0))
    ours = places([each for group in groups for each in group])
    moved = [place for n in order for place in ours[starts[n] : starts[n + 1]]]
    return places([each.placeholder for each in moved]) == moved


def changed_placeholders(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Those that a translation has lost, or else added, or else the first that is out of place."""
    if ours == theirs:
        return []
    if changed := Counter(ours) - Counter(theirs) or Counter(theirs) - Counter(ours):
        return list(changed)
    return [each.placeholder for each in Counter(places(ours)) - Counter(places(theirs))][:1]


@lru_cache(maxsize=4096)
def bracket_of(placeholder: str) -> Bracket:
    if not (tag := _TAG.fullmatch(placeholder)):
        return Bracket("", 0)
    return Bracket(tag["name"].lower(), -1 if tag["end"] else 0 if tag["empty"] else 1)
