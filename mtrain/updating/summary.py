"""What an update tells its user."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from mtrain.errors import shortened, some_of
from mtrain.updating.fingerprints import is_text
from mtrain.updating.state import Entry, State

log = logging.getLogger(__name__)

COUNTS = ("kept", "new", "changed", "removed", "outdated")
MAX_LISTED = 30  # outdated texts
SHOWN = 100  # characters of each
_NEW_LINE = "\n  "


@dataclass
class Summary:
    _counts: Counter[str] = field(default_factory=Counter)
    _outdated: list[str] = field(default_factory=list)
    _states: dict[str, None] = field(default_factory=dict)  # that list outdated texts

    @property
    def counts(self) -> dict[str, int]:
        return {name: self._counts[name] for name in COUNTS}

    def __str__(self) -> str:
        return "Texts " + "; ".join(f"{name}: {count:,}" for name, count in self.counts.items())

    def add(self, output: Path, entry: Entry, counts: Counter[str], state: State | None) -> None:
        self._counts += counts + Counter(outdated=len(entry.outdated))
        self._outdated += _described(output, entry)
        if state and entry.outdated:
            self._states[state.path.name] = None

    def add_orphans(self, state: State, source: Path, output: Path) -> None:
        """The files of a folder whose source is gone. They are never deleted."""
        orphans = []
        for name, entry in list(state.entries.items()):
            if (source / name).exists():
                continue
            removed = sum(is_text(each.source) for each in entry.records if entry.source)
            entry = replace(entry, source="")  # so they are counted once
            if (output / name).exists():
                orphans.append(output / name)
            else:
                entry.outdated = [each for each in entry.outdated if not each.output]
                entry.records = []
            state.put(entry)
            if not (entry.records or entry.outdated or (output / name).exists()):
                state.forget(name)
            self.add(output / name, entry, Counter(removed=removed), state)
        if orphans:
            log.warning(f"Left as they are, though their source is gone: {some_of(orphans)}")

    def warn(self) -> None:
        if lines := self._outdated:
            advice = (
                f"Outdated texts that a person wrote: {len(lines):,}. Correct each one, or delete "
                f"its line in {some_of(list(self._states))}, which has them all."
            )
            log.warning(advice + _NEW_LINE + some_of(lines, MAX_LISTED, _NEW_LINE))


def _described(output: Path, entry: Entry) -> Iterator[str]:
    for note in entry.outdated:
        shown = shortened(" ".join(note.outdated[: 10 * SHOWN].split()), SHOWN)
        key = note.key if note.key.isprintable() else repr(note.key)
        yield ": ".join(filter(None, [str(output), key, note.why, shown]))
