"""The update of one output, from reading it to writing it and its state.

Its caller lets the updates of several files `align` together. Then it translates what `plan` gives,
and hands the result to `finish`.
"""

import logging
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mtrain.documents.job import Document, Job, Original
from mtrain.documents.limits import read_whole
from mtrain.documents.review import TextResult
from mtrain.errors import InputError
from mtrain.files import file_bytes, write_bytes
from mtrain.filesystem import Access
from mtrain.formats.registry import BY_OPTION
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.memory.store import TranslationMemory, find_reusable
from mtrain.updating.adopting import Pairs, adopted, copy_test
from mtrain.updating.archives import AnsweredJob, answers_of, backup_path
from mtrain.updating.changes import (
    DISPLACED,
    LEFT_OUT,
    UNRELATED,
    Changes,
    Comparison,
    Decision,
    InPlace,
)
from mtrain.updating.fingerprints import digest, is_text
from mtrain.updating.outputs import check_output, cut_output, wrong_language
from mtrain.updating.recording import as_written, outdated_of, records_of
from mtrain.updating.slots import Cell, Cutter, FillingJob, Layout, Slot
from mtrain.updating.splicing import Splicer
from mtrain.updating.state import Entry, Outdated, State

log = logging.getLogger(__name__)

Aligner = Callable[[list[tuple[Layout, Layout]]], list[Pairs | None]]


class Settings(NamedTuple):
    """Of one command."""

    languages: LanguagePair
    memories: Sequence[TranslationMemory]  # the user's
    memory: str  # the hash of their files
    min_quality: float | None
    overwrite: bool
    is_in_place: bool = False


class Update:
    def __init__(
        self, original: Original, target: Path, state: State | None, settings: Settings
    ) -> None:
        """Without a state, nothing is remembered."""
        self.original, self.target, self.counts = original, target, Counter[str]()
        self.state, self._settings, self._format = state, settings, BY_OPTION[original.format]
        name = state.name_of(target) if state else target.name
        self._old = b"" if settings.overwrite else self._read_output()
        if state and self._old and name not in state.entries:
            state.follow_move(name, digest(original.content), digest(self._old))
        self.entry = (state and state.entries.get(name)) or Entry(name, settings.languages)
        self._cutter = Cutter(self._format, settings.languages, settings.is_in_place)
        self._output: Layout | None = None
        self._pairs: Pairs | None = None
        self._cells = list[Cell]()  # of the new output
        self._lines = list[tuple[int, int]]()  # of each open slot: in the work, and in the source
        self._is_current = bool(self._old.strip()) and self._has_no_change()
        if self._is_current:
            return
        # If mtrain has emptied it, as its source was empty, what it took out can come back.
        is_emptied = self.entry.outdated and self.entry.output == digest(self._old)
        if self._old.strip() or (is_emptied and not settings.overwrite):
            self._cutter, self._output = cut_output(self._cutter, self._old, target)
        self._source = self._cutter.cut(original.content, original.name, is_output=False)
        if self._output:
            check_output(self._source, self._output, self.entry.records, settings.languages, target)
        self._approved = list(map(self._approved_print, self._source.slots))

    def _read_output(self) -> bytes:
        chunks = file_bytes(self.target) if self.target.exists() else ()
        return read_whole(chunks, str(self.target), self.original.format)

    def _has_no_change(self) -> bool:
        entry, (languages, _, memory, min_quality, *_) = self.entry, self._settings
        if fit(entry.languages[1], languages.target) > Fit.WIDER:
            raise wrong_language(self.target, entry.languages[1], languages.target)
        return (
            (entry.source, entry.output) == (digest(self.original.content), digest(self._old))
            and memory in ("", entry.memory)
            and entry.min_quality in (None, min_quality)
        )

    def _approved_print(self, slot: Slot) -> str:
        memories = self._settings.memories
        found = (find_reusable(memories, x.text.strip(), x.context) for x in slot.questions)
        texts = [each.translation for each in found if each and each.is_approved]
        return digest("\n".join(texts)) if texts else ""

    @staticmethod
    def align(updates: Sequence["Update"], aligner: Aligner) -> None:
        """Pair the paragraphs of those outputs that mtrain has no record of."""
        unknown = {
            each: (each._source, each._output)
            for each in updates
            if each._output and not (each._format.has_keys or each.entry.records)
        }
        alignments = aligner(list(unknown.values()))
        for each, pairs in zip(unknown, alignments, strict=True):
            each._pairs = pairs

    # Planning

    def plan(self) -> Original | None:
        """What must be rewritten to give the new output. None if the old one stays."""
        if self._is_current:
            self.counts["kept"] = sum(is_text(x.source) for x in self.entry.records)
            return None
        source, output, entry = self._source, self._output, self.entry
        gone = dict.fromkeys(each for each in entry.outdated if not each.output)
        self._changes = Changes([Decision("new")] * len(source.slots), gone=gone)
        if not output:
            self._cells = [Cell(slot, index) for index, slot in enumerate(source.slots)]
            return self.original
        is_copy = copy_test(source, output, self._settings.languages)
        has_changed = bool(entry.records) and entry.source != digest(self.original.content)
        retries_held = not entry.records or entry.min_quality != self._settings.min_quality
        if not (entry.records or self._format.has_keys):
            if self._pairs is None:
                note = Outdated(UNRELATED, output=digest(self._old))
                self._changes = Changes(gone=gone | {note: None})
                return None
            entry = adopted(entry, source, output, self._pairs, is_copy)
        compare = InPlace if self._settings.is_in_place else Comparison
        comparison = compare(source, output, entry, is_copy, self._approved, retries_held)
        changes = self._changes = comparison.changes()
        is_all_kept = not changes.removed and all(x.change == "kept" for x in changes.decisions)
        if is_all_kept and not has_changed:
            self._cells = [Cell(slot, changes.places.get(slot)) for slot in output.slots]
            return None
        return self._plan_archive(output) if self._format.is_binary else self._splice(output, entry)

    def _plan_archive(self, output: Layout) -> Original:
        changes, slots = self._changes, self._source.slots
        for slot in output.slots:
            if slot not in changes.places and slot not in changes.origins:
                changes.set_aside(slot, DISPLACED)
        self._cells = [
            Cell(decision.kept or slots[index], index)
            for index, decision in enumerate(changes.decisions)
            if decision != LEFT_OUT
        ]

        def job(*arguments: Any, **options: Any) -> Job:
            return AnsweredJob(*arguments, **options, answers=answers_of(slots, changes.decisions))

        return self.original._replace(job=job)

    def _splice(self, output: Layout, entry: Entry) -> Original:
        source = self._source.with_newlines_of(output)
        draft = Splicer(self._cutter, source, output, entry, self._changes).draft()
        self._cells, decisions, wanted = draft.cells, self._changes.decisions, set()
        for (_, index), slot in zip(draft.cells, draft.slots, strict=True):
            if index is not None and (decisions[index].is_open or not decisions[index].kept):
                wanted.add(slot.number)
                self._lines += [(slot.line, source.slots[index].line)] * bool(slot.questions)
                if decisions[index] == LEFT_OUT:  # the source has changed around it
                    decisions[index] = Decision("changed")

        def job(name: str, _: LanguagePair, *arguments: Any, **options: Any) -> Job:
            options |= {"wanted": wanted, "stale": self._changes.stale}
            return FillingJob(name, self._cutter.languages, *arguments, **options)

        return self.original._replace(content=draft.content, job=job)

    def source_line(self, line: int) -> int:
        if not (after := bisect_right(self._lines, line, key=lambda lines: lines[0])):
            return line
        ours, theirs = self._lines[after - 1]
        return line - ours + theirs

    # Writing

    def finish(self, document: Document | None, access: Access) -> bool:
        """Write the output, if it has changed, and return whether it has."""
        if self._is_current:
            return False
        content = document.content if document else self._old
        is_new = content != self._old or not self.target.exists() or self._settings.overwrite
        is_edited = bool(self._output) and (
            self.entry.is_edited or self.entry.output != digest(self._old)
        )
        entry = self._new_entry(content, document.results if document else [])
        entry.is_edited = self._format.is_binary and is_edited and not is_new
        if is_new:
            self._write(content, entry, self._format.is_binary and is_edited, access)
        if self.state:
            self.state.put(entry)
        self.entry = entry
        changes = zip(self._changes.decisions, self._source.slots, strict=False)
        self.counts.update(x.change for x, slot in changes if is_text(slot.source_print))
        self.counts["removed"] = sum(map(is_text, self._changes.removed))
        return is_new

    def _write(self, content: bytes, entry: Entry, needs_backup: bool, access: Access) -> None:
        if not self._settings.overwrite and self._read_output() != self._old:
            raise InputError(f"{self.target} was changed during the work.", "Run this again.")
        if needs_backup:
            backup = backup_path(self.target)
            write_bytes(backup, self._old, access & Access.of([self.target]))
            log.warning(
                f"{self.target} keeps a person's words, but gets the source's formatting, pictures "
                f"and comments. The file as it was is now {backup}."
            )
        if self.state:
            self.state.announce(entry, self.target)
        write_bytes(self.target, content, access)

    def _new_entry(self, content: bytes, results: Sequence[TextResult]) -> Entry:
        source, settings, output = self._source, self._settings, self._output
        if not output or content != self._old:
            output = self._cutter.cut(content, str(self.target))
        written = as_written(self._cells, output.slots)
        held_back = {each.source for each in results if each.is_held_back}
        records = records_of(source, written, self._changes, self._approved, held_back)
        return Entry(
            self.entry.file,
            settings.languages,
            source=digest(content if settings.is_in_place else self.original.content),
            output=digest(content),
            end=source.gap_print(source.gaps[-1]),
            memory=settings.memory,
            min_quality=settings.min_quality if any(x.by == "held" for x in records) else None,
            records=records,
            outdated=outdated_of(written, self._changes),
        )
