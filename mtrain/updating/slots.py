"""A file as an update sees it: slots, which hold its texts, and the gaps between them.

    {"save": "Speichern", "quit": "Beenden"}
    ---------===========----------=========-      === slots, --- gaps

A format shows its slots by calling `Job.slot`. An archive, such as a Word file, has a slot for each
text and no gaps, since its XML can't be moved to another archive.
"""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from mtrain.documents.inline import Code, TaggedText
from mtrain.documents.job import Block, Job, newline_of
from mtrain.documents.limits import MAX_TEXTS
from mtrain.documents.passages import Fragment, fragments_of
from mtrain.documents.retagging import as_read
from mtrain.formats.registry import Format
from mtrain.languages import LanguagePair
from mtrain.updating.fingerprints import digest, paragraph_print, value_print

MAX_SLOTS = 2 * MAX_TEXTS
MAX_KEY = 100  # characters


class Question(NamedTuple):
    """A text that a format asks to have translated."""

    text: str
    context: str
    fragments: list[Fragment]


@dataclass(eq=False, slots=True)
class Slot:
    raw: str  # as the file spells it
    key: str
    text: str  # as a reader sees it; in a file with both languages, the source
    print: str  # of what it holds
    source_print: str  # the same, but in a file with both languages only that of the source
    questions: list[Question]
    block: Block
    line: int
    last_line: int
    number: int  # among all calls of `Job.slot`, of which some have no text

    @property
    def is_blank(self) -> bool:
        return not (self.text if self.questions else self.raw).strip()


class Cell(NamedTuple):
    """A slot of the new output."""

    slot: Slot  # that it is taken from
    place: int | None = None  # in the source; None if a person has added it


@dataclass
class Layout:
    format: Format
    slots: list[Slot]
    gaps: list[str]  # before each slot, and after the last
    bom: str = ""
    encoding: str = "UTF-8"
    repeats: int = 0  # keys that it has more than once

    @property
    def pieces(self) -> list[str]:
        """Gap n is piece 2n, and slot n is piece 2n + 1."""
        raws = [*(each.raw for each in self.slots), ""]
        return list(chain.from_iterable(zip(self.gaps, raws, strict=True)))[:-1]

    def encode(self, text: str) -> bytes:
        return (self.bom + text).encode(self.encoding, "xmlcharrefreplace")

    def with_newlines_of(self, other: "Layout") -> "Layout":
        ours, theirs = (newline_of("".join(each.pieces)) for each in (self, other))
        if ours == theirs:
            return self
        slots = [replace(each, raw=each.raw.replace(ours, theirs)) for each in self.slots]
        return replace(self, slots=slots, gaps=[each.replace(ours, theirs) for each in self.gaps])

    def gap_print(self, gap: str) -> str:
        """A short one of signs stands for itself. Between messages, no indent counts."""
        gap = gap.replace(" ", "").replace("\t", "") if self.format.has_keys else gap
        gap = gap.replace("\r\n", "\n")
        return gap if re.fullmatch(r"\W{,12}", gap) else digest(gap)[:6]


class Cutter(NamedTuple):
    """Cuts the versions of one file."""

    format: Format
    languages: LanguagePair
    is_in_place: bool = False  # then only the translation in an entry shows who wrote it

    def cut(self, content: bytes, name: str, *, is_output: bool = True) -> Layout:
        """The gaps are as the format writes them, as with the target's language tag."""
        slots = _Slots(self.format, self.is_in_place, marker=f"slot{digest(content)}")
        job = _CuttingJob(name, self.languages, (), {}, collect=slots.ask, slots=slots)
        slots.job, job.reads_output = job, is_output
        marked = job.run(content, self.format.option).content
        if self.format.is_binary:
            for slot in slots.found:
                slot.raw = slot.text
            return Layout(self.format, slots.found, [""] * (len(slots.found) + 1))
        text = marked.decode(job.encoding)
        pieces = text.removeprefix("\ufeff").split(slots.marker)
        for slot, raw in zip(slots.found, pieces[1::2], strict=True):
            slot.raw = raw
        bom = "\ufeff" * text.startswith("\ufeff")
        repeats = len(job.keys) - len(set(job.keys))
        return Layout(self.format, slots.found, pieces[::2], bom, job.encoding, repeats)


@dataclass
class _Slots:
    format: Format
    is_in_place: bool
    marker: str  # which the file does not hold
    job: Job = field(init=False)
    found: list[Slot] = field(default_factory=list)
    calls: int = 0
    _asked: list[Question] = field(default_factory=list)
    _line: int = 1

    def ask(self, text: str, line: int, context: str) -> None:
        if text.strip() or self.format.has_keys:
            self._line = self._line if self._asked else line
            self._asked.append(Question(text, context, fragments_of(text, line)))
            if self.format.is_binary:
                self.close(text + as_read(self._asked[0].fragments))

    def close(self, raw: str, key: str = "", source: str = "", target: str = "") -> bool:
        """Make a slot of the texts that were asked for, if there are any."""
        asked, self._asked, self.calls = self._asked, [], self.calls + 1
        if not (asked or key):
            return False
        if len(self.found) == MAX_SLOTS:
            raise self.job.too_large(self._line, MAX_SLOTS, "texts, with those that have no letter")
        text = source or " ".join(as_read(each.fragments) for each in asked)
        if not self.format.has_keys:
            key, own = "", paragraph_print(raw, text)
        elif self.format.is_bilingual:
            own = paragraph_print(target if self.is_in_place and target else raw, "")
        elif not asked:
            own = value_print(raw)
        else:  # other quotes or escapes are no change
            key, own = key or asked[0].context, digest("\n".join(_spelt(x.text) for x in asked))
        if len(key) > MAX_KEY:  # it may be a whole source
            key = f"{key[: MAX_KEY // 2]}…{digest(key)}"
        source_print = digest(source) if self.format.is_bilingual else own
        last_line = max((x.line for each in asked for x in each.fragments), default=self._line)
        # A plain string lets go of the paragraph's pieces, and only an archive needs its markup.
        is_archive = self.format.is_binary
        asked = [Question(str(x.text), x.context, x.fragments * is_archive) for x in asked]
        place = self.job.block, self._line, last_line, self.calls
        self.found.append(Slot(raw, key, text, own, source_print, asked, *place))
        return True


def _spelt(text: str) -> str:
    if not isinstance(text, TaggedText):
        return text
    return "".join(each.raw if isinstance(each, Code) else each.text for each in text.pieces)


@dataclass
class _CuttingJob(Job):
    slots: _Slots = field(kw_only=True)
    keys: list[int] = field(default_factory=list, init=False)

    def note_key(self, path: str) -> None:
        self.keys.append(hash(path))

    def slot(self, old: str, new: str, *, key: str = "", source: str = "", target: str = "") -> str:
        if self.slots.format.is_binary or not self.slots.close(old, key, source, target):
            return old if self.reads_output and not self.slots.format.has_keys else new
        return self.slots.marker + old + self.slots.marker


@dataclass
class FillingJob(Job):
    """Translates some slots of a file that is text, and leaves the others as they are."""

    wanted: Container[int] = field(kw_only=True)  # their numbers
    _number: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.reads_output = True
        self._go_on()

    def slot(self, old: str, new: str, *, key: str = "", source: str = "", target: str = "") -> str:
        written = old if self.collect else new
        self._go_on()
        return written

    def _go_on(self) -> None:
        self._number += 1
        self.collect = None if self._number in self.wanted else lambda *_: None
