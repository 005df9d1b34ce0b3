"""Making the records of an output that is about to be written."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mtrain.updating.changes import Changes
from mtrain.updating.fingerprints import match_in_order
from mtrain.updating.slots import Cell, Layout, Slot
from mtrain.updating.state import Outdated, Record

Written = list[tuple[Cell, Slot]]  # what was planned, and what the file has there


def as_written(cells: Sequence[Cell], slots: Sequence[Slot]) -> Written:
    """A translation is seldom read as more or fewer texts than it was written."""
    if len(cells) == len(slots):
        return list(zip(cells, slots, strict=True))
    planned, found = ([(x.key, x.block) for x in each] for each in ([x.slot for x in cells], slots))
    return [(cells[i], slots[j]) for j, i in match_in_order(planned, found).items()]


def records_of(
    source: Layout,
    written: Written,
    changes: Changes,
    approved: Sequence[str],
    held_back: Collection[str],
) -> list[Record]:
    """In the source's order. What a person has added follows its neighbour."""
    prints, added, index = dict[int, str](), dict[int, list[Record]](), -1
    for cell, slot in written:
        if cell.place is None:
            added.setdefault(index, []).append(Record("person", slot.key, "", slot.print))
        else:
            prints[index := cell.place] = slot.print
    records = added.get(-1, [])
    for index, (_, kept, by, is_open) in enumerate(changes.decisions):
        slot, gap = source.slots[index], source.gap_print(source.gaps[index])
        if (is_open or not kept) and any(x.text.strip() in held_back for x in slot.questions):
            by = "held" if by == "model" else by
        memory = approved[index] if by != "person" else ""
        records.append(Record(by, slot.key, slot.source_print, prints.get(index, ""), gap, memory))
        records += added.get(index, [])
    return records


def outdated_of(written: Written, changes: Changes) -> list[Outdated]:
    """A text that stays may have got another key, or other markup."""
    flagged = [
        replace(note, key=slot.key, output=slot.print)
        for cell, slot in written
        if (note := changes.flagged.get(cell.slot))
    ]
    return [*flagged, *changes.gone]
