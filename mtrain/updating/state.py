"""What mtrain remembers of the files that it has written, in a small file of JSON Lines.

    {"mtrain": 1}
    {"file": "de.json", "languages": ["en", "de"], "source": "5d41…", "output": "7c21…", …}
    ["model", "menu.save", "9a03…", "e4d9…", "b1f0…"]
    {"why": "its source has changed", "outdated": "Raum verlassen", "key": "leave", …}

It holds hashes, and a text only if a person wrote it and must look at it again.

An output and its state can't be replaced in one step. So a file's new entry goes into a journal
first, and counts from the moment in which the output is no longer the old one.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import TypeAdapter

from mtrain.errors import InputError
from mtrain.files import file_bytes, write_bytes, write_lines
from mtrain.filesystem import Access, status_of
from mtrain.updating.fingerprints import digest

VERSION = 1
NAME = ".mtrain-state"  # hidden, so that it is no input, no corpus and no resource of an app

Author = Literal["model", "person", "held"]  # "held" is left untranslated by --min-quality


class Record(NamedTuple):
    """A text of the source and its translation, by their prints."""

    by: Author
    key: str
    source: str  # nothing if a person has added the text
    output: str  # nothing if a person has left it out
    gap: str = ""  # before it, in the source
    memory: str = ""  # the approved translation that it was made from


@dataclass(frozen=True)
class Outdated:
    """What a person wrote, and must look at again."""

    why: str
    outdated: str = ""  # as the output spells it
    key: str = ""
    source: str = ""  # the print of what it translates
    output: str = ""  # its own print, as long as it stands in the output


@dataclass
class Entry:
    """One output."""

    file: str
    languages: tuple[str, str]
    source: str = ""  # the hashes of the two files
    output: str = ""
    end: str = ""  # the print of the source's last gap
    memory: str = ""  # the hash of the memories' files
    min_quality: float | None = None  # if it has held back a text
    is_edited: bool = False  # of an archive: whether a person has saved it since it was written
    records: list[Record] = field(default_factory=list)
    outdated: list[Outdated] = field(default_factory=list)

    def lines(self) -> Iterator[Any]:
        own = {x.name: value for x in fields(self)[:-2] if (value := getattr(self, x.name))}
        yield own | {"records": len(self.records)}
        for note in self.outdated:
            yield {name: value for name, value in asdict(note).items() if value}
        yield from (each if each.memory else each[:-1] for each in self.records)


_ENTRY = TypeAdapter(Entry)


class State:
    """The entries of one output file, or of all files in an output folder."""

    def __init__(self, path: Path, access: Access, *, afresh: bool = False) -> None:
        """With `afresh`, a damaged file counts as empty."""
        self.path, self._access = path, access
        self._journal = _journal_of(path)
        self._is_changed = self._has_begun = False
        self.entries: dict[str, Entry] = {}
        try:
            self.entries = {each.file: each for each in _read(path)} if path.exists() else {}
        except _Damaged:
            if not afresh:
                raise
        self._recover()

    def name_of(self, output: Path) -> str:
        return output.absolute().relative_to(self.path.parent).as_posix()

    def announce(self, entry: Entry, output: Path) -> None:
        """Before the output is replaced."""
        if not self._has_begun:
            self.save()
            write_bytes(self._journal, b"", self._access)
            self._has_begun = True
        with self._journal.open("ab") as stream:
            stream.write(json.dumps([_digest_of(output), *entry.lines()]).encode() + b"\n")
            stream.flush()
            os.fsync(stream.fileno())

    def put(self, entry: Entry) -> None:
        self._is_changed |= self.entries.get(entry.file) != entry
        self.entries[entry.file] = entry

    def follow_move(self, name: str, source: str, output: str) -> None:
        """Give a new name to the entry of a file that is gone, if one of its hashes fits."""
        for old in (self._gone.get(output, ""), self._gone.get(source, "")):
            if old in self.entries:
                self.put(replace(self.entries.pop(old), file=name))
                return

    @cached_property
    def _gone(self) -> dict[str, str]:
        """The names of the outputs that no longer exist, by their hashes."""
        gone = (x for x in self.entries.values() if not (self.path.parent / x.file).exists())
        return {each: x.file for x in gone for each in (x.source, x.output)}

    def forget(self, name: str) -> None:
        self._is_changed |= self.entries.pop(name, None) is not None

    def save(self) -> None:
        self._recover()  # a signal may have come between writing an output and `put`
        if self._is_changed:
            lines = (x for name in sorted(self.entries) for x in self.entries[name].lines())
            texts = (json.dumps(x, ensure_ascii=False) for x in [{"mtrain": VERSION}, *lines])
            write_lines(self.path, texts, self._access)
        self._journal.unlink(missing_ok=True)
        self._is_changed = self._has_begun = False

    def _recover(self) -> None:
        lines = self._journal.read_bytes().splitlines() if self._journal.exists() else []
        for line in lines:
            with suppress(ValueError):  # the kill may have cut the last line
                old_output, *values = json.loads(line)
                entry = _entry_of(values)
                if _digest_of(self.path.parent / entry.file) not in ("", old_output):
                    self.put(entry)


def _digest_of(path: Path) -> str:
    return digest(path.read_bytes()) if path.is_file() else ""


class States:
    """Finds the state of each output. A file may be updated alone, and with its folder."""

    def __init__(self, access: Access, folder: Path | None = None, *, afresh: bool) -> None:
        self._access, self._afresh, self._opened = access, afresh, dict[Path, State]()
        self.of_folder = self._open(folder.absolute() / NAME) if folder else None

    def of(self, output: Path) -> State:
        output = output.absolute()
        if self.of_folder and self.of_folder.name_of(output) in self.of_folder.entries:
            return self.of_folder
        own, *of_folders = _places(output)
        for path in [own, *of_folders]:
            if path.is_file() and (state := self._open(path)).name_of(output) in state.entries:
                return state
        return self.of_folder or self._open(own)

    def of_language(self, catalog: Path, language: str) -> State:
        """A file with many languages has a state for each that is filled in place."""
        return self._open(catalog.absolute().with_name(f".{catalog.name}.{language}{NAME}"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for state in self._opened.values():
            state.save()

    def _open(self, path: Path) -> State:
        if path not in self._opened:
            self._opened[path] = State(path, self._access, afresh=self._afresh)
        return self._opened[path]


def entry_for(output: Path) -> Entry | None:
    """What is known of a file that mtrain may have written. This changes nothing."""
    for path in _places(output := output.parent.resolve() / output.name):
        statuses = filter(None, map(status_of, (path, _journal_of(path))))
        if version := tuple((x.st_ino, x.st_mtime_ns, x.st_size) for x in statuses):
            state = _cached(path, version)
            if entry := state.entries.get(state.name_of(output)):
                return entry
    return None


@lru_cache(maxsize=4)
def _cached(path: Path, _version: object) -> State:
    """All files of a folder ask for the same state."""
    return State(path, Access.of([]))


def _places(output: Path) -> list[Path]:
    """Where its state may be: beside it, or in a folder above it."""
    return [output.with_name(f".{output.name}{NAME}"), *(each / NAME for each in output.parents)]


def _journal_of(state: Path) -> Path:
    return state.with_name(f"{state.name}-journal")


class _Damaged(InputError):
    def __init__(self, path: Path, line: int, problem: str = "it is damaged") -> None:
        super().__init__(
            f"{path}, line {line}: {problem}.",
            "Restore either version of it from version control. Or delete it: then all that is "
            "translated counts as a person's, and as up to date.",
        )


def _read(path: Path) -> Iterator[Entry]:
    files: dict[int, list[Any]] = {}  # the lines of each, by the number of its first
    head: list[Any] = []
    lines = head
    for number, text in enumerate(b"".join(file_bytes(path)).splitlines(), 1):
        if text.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
            raise _Damaged(path, number, "it has a merge conflict")
        try:
            values = [json.loads(text)] if text.strip() else []
        except (ValueError, RecursionError):
            raise _Damaged(path, number) from None
        if values and isinstance(values[0], dict) and "file" in values[0]:
            lines = files[number] = []
        lines += values
    if head != [{"mtrain": VERSION}]:
        version = head[0].get("mtrain") if head and isinstance(head[0], dict) else None
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"{path} was written by a newer mtrain.", "Upgrade mtrain.")
        raise _Damaged(path, 1)
    for number, lines in files.items():
        try:
            yield _entry_of(lines)
        except ValueError:
            raise _Damaged(path, number, "the entry that starts here is damaged") from None


def _entry_of(lines: list[Any]) -> Entry:
    own, *rest = lines
    records = [each for each in rest if isinstance(each, list)]
    if len(records) != own.get("records"):
        raise ValueError("some records are missing")
    outdated = [each for each in rest if not isinstance(each, list)]
    return _ENTRY.validate_python(own | {"records": records, "outdated": outdated})
