"""Where the new version of a source has room for what stands between the texts of an output.

That is mostly a copy of a gap of the source. But a person may have changed it, or put a comment, a
paragraph or a key into it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from mtrain.documents.job import newline_of
from mtrain.updating.changes import LEFT_OUT, Changes
from mtrain.updating.slots import Cell, Layout, Slot
from mtrain.updating.state import Entry

MAX_DISTANCE = 100  # pieces that a stretch may move past

_WORD = re.compile(r"\w+")

Part = str | Cell


class Patch(NamedTuple):
    start: int  # it replaces these pieces of the source
    stop: int
    parts: Sequence[Part]


class Stretch(NamedTuple):
    """What stands between two slots of the output that come from the source."""

    before: Slot | None
    parts: list[Part]  # gaps, and between them the slots that a person has added
    after: Slot | None
    # The source's gaps, as pieces, beside the nearest neighbours that it still has
    first: int = 0
    last: int = 0


class Stretches:
    def __init__(self, source: Layout, output: Layout, entry: Entry, changes: Changes) -> None:
        self._source, self._output, self._entry, self._changes = source, output, entry, changes
        self._has_keys, self._taken = source.format.has_keys, set[int]()
        self._prints = list(map(source.gap_print, source.pieces))
        self._prints[1::2] = [each.source_print for each in source.slots]
        self._written = set(changes.origins.values())
        keys = (each.key for each in [*source.slots, *output.slots])
        self._usual = self._contents([*source.gaps, *keys])

    def __iter__(self) -> Iterator[Stretch]:
        places, stretches = self._changes.places, list(self._cut())
        firsts, lasts = [0], [len(self._prints) - 1]
        for each, other in zip(stretches[1:], reversed(stretches[:-1]), strict=True):
            firsts.append(2 * places[each.before] + 2 if each.before in places else firsts[-1])
            lasts.append(2 * places[other.after] if other.after in places else lasts[-1])
        for stretch, first, last in zip(stretches, firsts, reversed(lasts), strict=True):
            yield stretch._replace(first=first, last=last)

    def _cut(self) -> Iterator[Stretch]:
        before, parts = None, list[Part]()
        for gap, slot in zip(self._output.gaps, [*self._output.slots, None], strict=True):
            parts.append(gap)
            if slot and slot not in self._changes.places and slot not in self._changes.origins:
                parts.append(Cell(slot))
            else:
                yield Stretch(before, parts, slot)
                before, parts = slot, []

    def is_own(self, gap: str, stretch: Stretch) -> bool:
        """Whether a person has written something in a gap, and not just laid it out."""
        is_unchanged = self._source.gap_print(gap) in self._old_prints(stretch)
        return not (is_unchanged or self._contents([gap]) <= self._usual)

    def _contents(self, gaps: Iterable[str]) -> set[str]:
        """Between messages their words, and between paragraphs the lines that have one."""
        if self._has_keys:
            return {word for gap in gaps for word in _WORD.findall(gap)}
        return {line.strip() for gap in gaps for line in gap.splitlines() if _WORD.search(line)}

    def _old_prints(self, stretch: Stretch) -> list[str]:
        """Of the pieces that the source had here: a gap, and paragraphs that were left out.

        Nothing if a person has changed the order, so that the stretch joins other neighbours.
        """
        records, origins = self._entry.records, self._changes.origins
        number = origins.get(stretch.after, -1) if stretch.after else len(records)
        if number < 0 or not records:  # it has no past
            return [self._prints[stretch.last]]
        prints = [records[number].gap if stretch.after else self._entry.end]
        while not self._has_keys and (number := number - 1) >= 0 and number not in self._written:
            if records[number].source:
                prints += [records[number].source, records[number].gap]
        is_next = number == (origins.get(stretch.before) if stretch.before else -1)
        return prints[::-1] if is_next or self._has_keys else []

    def whole(self, stretch: Stretch) -> Patch | None:
        """The stretch in place of a gap. No two get the same one."""
        before, parts, after, first, last = stretch
        old, places = self._old_prints(stretch), self._changes.places
        has_neighbours = all(each in places for each in (before, after) if each)
        if has_neighbours and last - first + 1 == len(old) and self._fits(first, old):
            patch: Patch | None = Patch(first, last + 1, parts)
        elif len(parts) == 1 and len(old) <= 1 and not self.is_own(raw(parts[0]), stretch):
            return None
        elif self._has_keys:
            patch = self._before_message(stretch) if before else self._at_top(stretch)
        else:
            # A person's note follows its paragraph, and other markup leads to the next one.
            ends = [first, last + 1 - len(old)][:: 1 if len(parts) > 1 else -1]
            starts = [*ends, *range(first, min(last, first + MAX_DISTANCE), 2)]
            patch = next(
                (Patch(n, n + len(old), parts) for n in starts if self._fits(n, old)), None
            )
        self._taken.update(range(patch.start, patch.stop) if patch else ())
        return patch

    def _fits(self, start: int, old: list[str]) -> bool:
        pieces = range(start, start + len(old))
        if not old or start < 0 or self._prints[start : pieces.stop] != old:
            return False
        are_left_out = all(self._changes.decisions[n // 2] == LEFT_OUT for n in pieces[1::2])
        return are_left_out and self._taken.isdisjoint(pieces)

    def _before_message(self, stretch: Stretch) -> Patch | None:
        """If it is the gap before its message, with something put in, such as a comment."""
        last, text = stretch.last, "".join(map(raw, stretch.parts))
        ours, theirs = ("".join(each.split()) for each in (self._source.gaps[last // 2], text))
        shared = Prefix.similarity(ours, theirs) + Postfix.similarity(ours, theirs)
        fits = last > 0 and last not in self._taken and min(shared, len(theirs)) >= len(ours)
        return Patch(last, last + 1, stretch.parts) if fits else None

    def _at_top(self, stretch: Stretch) -> Patch:
        """The lines above all messages stay there, whichever message is now the first."""
        *parts, gap = stretch.parts
        above = "".join(raw(gap).rpartition("\n")[:2])
        return Patch(0, 1, [*parts, above + self._source.gaps[0].rpartition("\n")[2]])

    def addition(self, stretch: Stretch) -> tuple[Patch | None, str]:
        """What a person has added follows its neighbour. The end of the last gap is left."""
        before, (*parts, end), _, first, last = stretch
        gap, old = raw(end), self._old_prints(stretch)
        space = gap[: len(gap) - len(gap.lstrip())]
        if not before:
            is_plain = parts and space and not _WORD.search(self._source.gaps[0] + raw(parts[0]))
            return Patch(0, 0, [*parts, space]) if is_plain else None, gap
        first = first or min(last + 2, len(self._prints) - 1)  # if all before it is gone
        if self._has_keys or "\n" not in space:
            # Markup such as </p><p> fits only between blocks of the kinds that it had.
            added = (each.slot for each in parts[-1:] if isinstance(each, Cell))
            slots = [before, self._source.slots[first // 2 - 1], *added] if first else []
            fits = parts and len({each.block.kind for each in slots}) == 1
            return Patch(first, first, parts) if fits else None, gap
        for number, each in enumerate(map(raw, parts)):  # the source has its own copy of its code
            if each.endswith(("\n\n", "\n\r\n")) and self._source.gap_print(each) in old:
                parts[number] = 2 * newline_of(each)
        if self.is_own(gap, stretch) and not _WORD.search("".join(old[::2])):
            size = len(gap.rstrip()) if not stretch.after else _last_empty_line(gap)
            parts, gap = [*parts, gap[:size]], gap[size:]  # such as a comment, or code
        return Patch(first, first, parts) if any(parts) else None, gap


def _last_empty_line(gap: str) -> int:
    return max((each.start() for each in re.finditer(r"\r?\n\r?\n", gap)), default=0)


def raw(part: Part) -> str:
    return part if isinstance(part, str) else part.slot.raw
