"""What has changed in a source and in its output since the last run, and what follows from it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from mtrain.text.words import has_letters
from mtrain.updating.fingerprints import match_equal, match_paragraphs
from mtrain.updating.slots import Layout, Slot
from mtrain.updating.state import Author, Entry, Outdated, Record

CHANGED = "its source has changed"
REPLACED = "taken out, as its source has changed"
REMOVED = "taken out, as its source is gone"
DISPLACED = "taken out, as the source has changed around it"
UNRELATED = "it does not seem to translate its source. Delete it to get a new translation"


class Decision(NamedTuple):
    """What goes into a slot of the source."""

    change: Literal["kept", "new", "changed"]
    kept: Slot | None = None  # without one, the source's text is translated
    by: Author = "model"
    is_open: bool = False  # whether the entry that is kept still lacks a translation


LEFT_OUT = Decision("kept", None, "person")  # a paragraph that a person has deleted, or joined


@dataclass
class Changes:
    decisions: list[Decision] = field(default_factory=list)  # for each slot of the source
    removed: list[str] = field(default_factory=list)  # the prints of what the source has lost
    # For the slots of the output, but not those that a person has added:
    places: dict[Slot, int] = field(default_factory=dict)  # the slot of the source, if it is left
    origins: dict[Slot, int] = field(default_factory=dict)  # the record, if there is one
    stale: set[str] = field(default_factory=set)  # see `Job.stale`
    # What a person must look at:
    flagged: dict[Slot, Outdated] = field(default_factory=dict)  # it stays in the output
    gone: dict[Outdated, None] = field(default_factory=dict)  # an ordered set

    def set_aside(self, slot: Slot, why: str, source: str = "") -> None:
        """With the print of its `source`, it comes back when that does."""
        if flag := self.flagged.pop(slot, None):
            source = flag.source
        self.gone[Outdated(why, slot.raw, slot.key, source)] = None


class Comparison:
    def __init__(
        self,
        source: Layout,
        output: Layout,
        entry: Entry,
        is_copy: Callable[[Slot], bool],
        approved: Sequence[str],
        retries_held: bool,
    ) -> None:
        """`approved` has the memory's print for each slot of the source."""
        self._source, self._output, self._entry = source, output, entry
        self._is_copy, self._approved, self._retries_held = is_copy, approved, retries_held
        self._format, self._changes = source.format, Changes()
        self._flags = {(x.key, x.output): x for x in entry.outdated if x.output}
        self._gone = {(x.key, x.source): x for x in entry.outdated if not x.output}

    def changes(self) -> Changes:
        records, changes = self._entry.records, self._changes
        found = records_of_output(self._output, records)
        written = {n: slot for slot, n in found if records[n].source}
        changes.origins = {slot: n for n, slot in written.items()}
        unclaimed = defaultdict[str, deque[Slot]](deque)
        for slot in self._output.slots:
            if slot.key and slot not in changes.origins:
                unclaimed[slot.key].append(slot)
        changes.gone = dict.fromkeys(x for x in self._entry.outdated if not x.output)
        for slot in self._output.slots:  # one that a person has edited since is dealt with
            if flag := self._flags.pop((slot.key, slot.print), None):
                changes.flagged[slot] = flag
        earlier = dict(self._records_of_source())
        for index, slot in enumerate(self._source.slots):
            number, old = earlier.get(index), None
            has_own = number in written and written[number].key == slot.key
            if unclaimed.get(slot.key) and not has_own:
                decision = self._adopt(slot, old := unclaimed[slot.key].popleft())
            elif number is None:
                decision = self._restored(slot) or Decision("new")
            else:
                old = written.pop(number, None)
                decision = self._decide(slot, old, records[number], self._approved[index])
            changes.decisions.append(decision)
            if old:
                changes.places[old] = index
        staying = set(earlier.values())
        changes.removed = [x.source for n, x in enumerate(records) if x.source and n not in staying]
        for number, old in written.items():
            if is_persons(old, records[number]):
                changes.set_aside(old, REMOVED, records[number].source)
        return changes

    def _decide(self, new: Slot, old: Slot | None, record: Record, approved: str) -> Decision:
        is_same = new.source_print == record.source
        was_outdated = ("", record.output) in self._flags  # deleting that asks for a new one
        if is_same and not (old or self._format.has_keys or was_outdated):
            return LEFT_OUT
        if not old or (old.is_blank and not new.is_blank):
            return Decision("new" if is_same else "changed")
        if is_persons(old, record):
            if is_same:
                return self._keep(old, new, "person")
            if self._format.is_bilingual:  # the entry holds the old source too
                self._changes.set_aside(old, REPLACED, record.source)
                return Decision("changed")
            self._flag(old, new, record)
            return Decision("changed", old, "person")
        if not is_same or approved not in ("", record.memory):
            return Decision("changed")
        if self._format.is_bilingual and not new.questions and new.print != old.print:
            return Decision("changed")  # the source brings its own translation
        if record.by == "held":
            return Decision("new") if self._retries_held else Decision("kept", old, "held")
        return self._keep(old, new, "model")

    def _adopt(self, new: Slot, old: Slot) -> Decision:
        """A message that mtrain has no record of."""
        if self._format.is_bilingual and old.source_print != new.source_print:
            if not old.questions:
                self._changes.set_aside(old, REPLACED, old.source_print)
            return Decision("changed")
        if old.is_blank and not new.is_blank:
            return Decision("new")
        if old.print == new.print and not self._format.is_bilingual:
            return Decision("new") if self._is_copy(old) else Decision("kept", old)
        return self._keep(old, new, "model" if old.print == new.print else "person")

    def _keep(self, old: Slot, new: Slot, by: Author) -> Decision:
        if self._format.is_bilingual and any(has_letters(each.text) for each in old.questions):
            has_some_forms = len(old.questions) < len(new.questions)
            return Decision("new", old, by if has_some_forms else "model", is_open=True)
        return Decision("kept", old, by)

    def _flag(self, old: Slot, new: Slot, record: Record) -> None:
        flag = Outdated(CHANGED, old.raw, old.key, record.source, old.print)
        if self._changes.flagged.setdefault(old, flag).source == new.source_print:
            del self._changes.flagged[old]  # the change was undone

    def _restored(self, new: Slot) -> Decision | None:
        """What a person wrote comes back with its source."""
        note = self._gone.pop((new.key, new.source_print), None)
        if not note or self._format.is_binary:
            return None
        del self._changes.gone[note]
        return Decision("new", replace(new, raw=note.outdated), "person")

    def _records_of_source(self) -> Iterator[tuple[int, int]]:
        numbers = [n for n, each in enumerate(self._entry.records) if each.source]
        old = [(self._entry.records[n].key, self._entry.records[n].source) for n in numbers]
        new = [(each.key, each.source_print) for each in self._source.slots]
        keys, prints = (([x[part] for x in old], [x[part] for x in new]) for part in (0, 1))
        if not self._format.has_keys:
            matches = match_paragraphs(*prints, only_alike=True)
        else:
            matches = match_equal(old, new, {})
            if not self._format.is_bilingual:  # a key was renamed, or a list has shifted
                matches = match_equal(*prints, matches)
            matches = match_equal(*keys, matches)
        return ((now, numbers[before]) for now, before in matches.items())


class InPlace(Comparison):
    """The source is the output, so each entry has its new source and its old translation."""

    def _decide(self, new: Slot, old: Slot | None, record: Record, approved: str) -> Decision:
        if not old or old.questions:  # it has no translation
            return self._keep(old or new, new, "model")
        by: Author = "person" if is_persons(old, record) else "model"
        if new.source_print == record.source:
            return Decision("kept", old, by)
        if by == "person":
            self._flag(old, new, record)
            return Decision("changed", old, by)
        self._changes.stale.add(new.key)
        return Decision("changed")

    def _adopt(self, new: Slot, old: Slot) -> Decision:
        return self._keep(old, new, "person")


def is_persons(old: Slot, record: Record) -> bool:
    return not old.is_blank and (record.by == "person" or old.print != record.output)


def records_of_output(output: Layout, records: Sequence[Record]) -> Iterator[tuple[Slot, int]]:
    """Each slot that was there in the last run, with the number of its record."""
    slots, numbers = output.slots, [n for n, each in enumerate(records) if each.output]
    if output.format.has_keys:
        matches = match_equal([records[n].key for n in numbers], [x.key for x in slots], {})
    else:
        prints = [records[n].output for n in numbers], [x.print for x in slots]
        matches = match_paragraphs(*prints, only_alike=False)
    return ((slots[now], numbers[before]) for now, before in matches.items())
