"""Putting what people wrote into the new version of a source, byte for byte.

The source gives the structure and the order. Each of its pieces can be replaced by a patch from the
old output: a slot by the translation that is kept, and a gap by the stretch that stands there in
the output, with all that a person has added or changed. The format must then read the very slots
that were put in. A patch that spoils this is set aside, and listed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.formats.registry import function
from mtrain.updating.changes import DISPLACED, Changes, Decision
from mtrain.updating.slots import Cell, Cutter, Layout, Slot
from mtrain.updating.state import Entry, Outdated
from mtrain.updating.stretches import Part, Patch, Stretch, Stretches, raw

MAX_TRIALS = 100  # readings of a file, to find the patches that don't fit

_INDENT = re.compile(r"(?<=\n)[ \t]*+(?![\r\n])")


class Draft(NamedTuple):
    """The new output, in which some slots still hold the source."""

    content: bytes
    cells: list[Cell]
    slots: list[Slot]  # as the format reads the cells


class Splicer:
    def __init__(
        self, cutter: Cutter, source: Layout, output: Layout, entry: Entry, changes: Changes
    ) -> None:
        self._cutter, self._source, self._output = cutter, source, output
        self._name, self._changes = entry.file, changes
        self._accepted: dict[int, Patch] = {}  # by their `id`
        self._draft: Draft | None = None  # with these
        self._indent_as_output()
        self._stretches = Stretches(self._source, output, entry, changes)

    def draft(self) -> Draft:
        kept, pieces = list(self._kept()), self._source.pieces
        wholes = [(each, self._stretches.whole(each)) for each in self._stretches]
        # Most stretches are just the gap that they would replace.
        wholes = [(x, y) for x, y in wholes if not y or y.parts != pieces[y.start : y.stop]]
        patches = [patch for _, patch in wholes if patch]
        if not self._accept_all(kept + patches):
            if not self._accept(kept):
                raise self._failure()
            self._accept(patches)
        rest = [(x, *self._stretches.addition(x)) for x, y in wholes if id(y) not in self._accepted]
        self._accept([patch for _, patch, _ in rest if patch])
        for stretch, patch, left in rest:
            self._set_aside([left] if id(patch) in self._accepted else stretch.parts, stretch)
        for patch in kept:
            if id(patch) not in self._accepted:
                self._give_up(patch.start // 2)
        if not (draft := self._draft or self._tried([])):
            raise self._failure()
        return draft

    def _failure(self) -> InputError:
        return InputError(
            f"{self._name}: its texts don't fit into the structure of its source, so it is "
            "left as it is.",
            "Format both files in the same way, or add --overwrite to replace it.",
        )

    def _accept(self, patches: list[Patch]) -> bool:
        """As many as fit, which are found by halving. False if that takes too many trials."""
        waiting = [patches]
        for _ in range(MAX_TRIALS):
            if not self._accept_all(some := waiting.pop()) and (half := len(some) // 2):
                waiting += [some[half:], some[:half]]
            if not waiting:
                return True
        return False

    def _accept_all(self, patches: list[Patch]) -> bool:
        if patches and (draft := self._tried([*self._accepted.values(), *patches])):
            self._draft = draft
            self._accepted |= {id(each): each for each in patches}
            return True
        return False

    def _tried(self, patches: list[Patch]) -> Draft | None:
        parts = self._patched(patches)
        cells = [each for each in parts if isinstance(each, Cell)]
        text = "".join(map(raw, parts))
        # A file that names its encoding may now start as the source does.
        is_other = self._source.encoding.lower() != self._output.encoding.lower()
        for spelling in [self._output, self._source][: 1 + is_other]:
            with suppress(InputError):
                found = self._cutter.cut(content := spelling.encode(text), self._name)
                if (
                    len(found.slots) == len(cells)
                    and all(map(self._is_read_as, cells, found.slots))
                    and found.repeats <= max(self._source.repeats, self._output.repeats)
                ):
                    return Draft(content, cells, found.slots)
        return None

    def _patched(self, patches: list[Patch]) -> list[Part]:
        pieces: list[Part] = list(self._source.pieces)
        pieces[1::2] = [Cell(slot, index) for index, slot in enumerate(self._source.slots)]
        parts, done = list[Part](), 0
        for start, stop, new in sorted(patches, key=lambda patch: patch[:2]):
            parts += [*pieces[done:start], *new]
            done = max(done, stop)
        return parts + pieces[done:]

    def _is_read_as(self, cell: Cell, found: Slot) -> bool:
        model = cell.slot if cell.place is None else self._source.slots[cell.place]
        if (found.raw, found.key) != (cell.slot.raw, model.key):
            return False
        return cell.slot is not model or found.block.kind == model.block.kind

    def _indent_as_output(self) -> None:
        """New messages get the indent that their neighbours have in the output."""
        if not self._source.format.has_keys:
            return
        pairs, places = Counter[tuple[str, str]](), self._changes.places
        for gap, slot in zip(self._output.gaps, self._output.slots, strict=False):
            ours = _INDENT.findall(self._source.gaps[places[slot]]) if slot in places else []
            pairs.update(zip(ours[-1:], _INDENT.findall(gap)[-1:], strict=False))
        indents = dict(pair for pair, _ in reversed(pairs.most_common()))
        if any(ours != theirs for ours, theirs in indents.items()):
            source = self._source
            gaps = [_INDENT.sub(lambda x: indents.get(x[0], x[0]), gap) for gap in source.gaps]
            moved = list(map(_moved, source.slots, source.gaps, gaps))
            slots = moved if source.format.is_indented else source.slots
            self._source = replace(source, gaps=gaps, slots=slots)
            if not self._tried([]):
                self._source = source

    def _kept(self) -> Iterator[Patch]:
        refresher = self._source.format.refresher
        gaps = dict(zip(self._output.slots, self._output.gaps, strict=False))
        for index, (_, slot, _, _) in enumerate(self._changes.decisions):
            if slot:
                if refresher:
                    new, target = self._source.slots[index].raw, self._cutter.languages.target
                    slot.raw = function(refresher)(slot.raw, new, target)
                if self._source.format.is_indented and slot in gaps:
                    slot.raw = _moved(slot, gaps[slot], self._source.gaps[index]).raw
                yield Patch(2 * index + 1, 2 * index + 2, [Cell(slot, index)])

    def _give_up(self, index: int) -> None:
        _, slot, by, _ = self._changes.decisions[index]
        if slot and by == "person":
            self._changes.set_aside(slot, DISPLACED)
        self._changes.decisions[index] = Decision("changed")

    def _set_aside(self, parts: Sequence[Part], stretch: Stretch) -> None:
        for part in parts:
            if isinstance(part, Cell):
                self._changes.set_aside(part.slot, DISPLACED)
            elif self._stretches.is_own(part, stretch):
                self._changes.gone[Outdated(DISPLACED, part.strip())] = None


def _moved(slot: Slot, gap: str, new_gap: str) -> Slot:
    """With its further lines indented as the gap before it now is."""
    old, new = ("\n" + "".join(_INDENT.findall(each)[-1:]) for each in (gap, new_gap))
    return replace(slot, raw=slot.raw.replace(old, new))
