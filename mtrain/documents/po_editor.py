"""Changing some entries of a PO file and no other line."""

import codecs
import re
from collections.abc import Sequence

from mtrain.documents.job import Job, newline_of
from mtrain.formats.po_header import PoHeader
from mtrain.formats.po_syntax import (
    PoEntry,
    header_among,
    parse_entries,
    po_encoding,
    spell,
    syntax_error,
)

NOTE = "# mtrain: "  # starts a comment for reviewers
HEADER = "(header)"  # its key in an update

_REFERENCE = re.compile(r"^#[.:].*\n", re.MULTILINE)  # a comment that comes from the program


def with_references(kept: str, new: str, _target: str) -> str:
    """As msgmerge does, give an entry the programmer's comments and the places in the code."""
    references = _REFERENCE.findall(new)
    if references == _REFERENCE.findall(kept):
        return kept
    rest = _REFERENCE.sub("", kept)
    end = found.start() if (found := re.search(r"(?m)^(?:#[,|]|[^#])", rest)) else 0
    return rest[:end] + "".join(references) + rest[end:]


class PoEditor:
    def __init__(self, content: bytes, job: Job) -> None:
        encoding = po_encoding(content, job.name)
        _, text = job.decode(content, encoding)
        job.check_lines(text := text.lstrip("\ufeff"))
        self._newline = newline_of(text)
        self._lines = re.findall(r"[^\n]*\n|[^\n]+", text)  # edits keep every line's index
        del text  # it may take 200 MB
        entries = list(parse_entries(content, job.name, encoding, job.checkpoint))
        self._first = header_among(entries)
        self.entries = [x for x in entries if not x.is_obsolete and x is not self._first]
        job.check_length(fields := self._first.msgstr if self._first else "", 1)
        self.header = PoHeader(fields)  # the caller may change it
        self._header_read, self._start = str(self.header), ""
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        for entry in entries:
            if not entry.answer:
                raise syntax_error(job.name, entry.end, "this entry has no msgstr")
            if entry.has_escaped_bytes and not is_utf8:  # they would be wrong in the output's UTF-8
                self._spell_again(entry)

    def fill(self, entry: PoEntry, forms: list[str], is_fuzzy: bool, notes: Sequence[str]) -> None:
        """Give an entry its msgstr, or its plural forms. The notes replace our earlier ones."""
        keywords = [f"msgstr[{n}]" if entry.msgid_plural else "msgstr" for n in range(len(forms))]
        self._answer(entry, dict(zip(keywords, forms, strict=True)))
        if is_fuzzy and "fuzzy" not in entry.flags:
            self._mark_fuzzy(entry)
        start = entry.line - 1
        for number in range(start, entry.first):
            if self._lines[number].startswith(NOTE):
                self._lines[number] = ""
        self._lines[start] = "".join(NOTE + x + self._newline for x in notes) + self._lines[start]

    def slot(self, entry: PoEntry, old: str, job: Job) -> None:
        """Pass an entry through `job.slot`. `old` is what `spelling` gave before it was filled."""
        context = entry.texts.get("msgctxt")
        key = entry.msgid if context is None else f"{context}\x04{entry.msgid}"  # as in gettext
        source = f"{entry.msgid} {entry.msgid_plural}".strip()
        self._pass(entry, job.slot(old, self.spelling(entry), key=key, source=source))

    def spelling(self, entry: PoEntry) -> str:
        """With its comments, and without its last line ending."""
        return "".join(self._lines[entry.line - 1 : entry.end]).rstrip("\r\n")

    def _pass(self, entry: PoEntry, text: str) -> None:
        whole = "".join(self._lines[entry.line - 1 : entry.end])
        self._replace(entry.line - 1, entry.end, text + whole[len(whole.rstrip("\r\n")) :])

    def write_header(self, job: Job) -> None:
        """The file will be in UTF-8, which can hold any translation."""
        job.encoding = "UTF-8"
        if not re.search(r"charset=utf-?8\b", self.header.get("Content-Type"), re.IGNORECASE):
            self.header.set("Content-Type", "text/plain; charset=UTF-8")
        header = {"msgstr": str(self.header)}
        if not self._first:
            text = self._spelt({"msgid": ""} | header).rstrip()
            self._start = job.slot(text, text, key=HEADER) + 2 * self._newline
            return
        if str(self.header) != self._header_read:
            self._answer(self._first, header)
        text = self.spelling(self._first)
        self._pass(self._first, job.slot(text, text, key=HEADER))

    def content(self) -> bytes:
        return b"".join(line.encode() for line in [self._start, *self._lines])

    def _answer(self, entry: PoEntry, texts: dict[str, str]) -> None:
        self._replace(entry.answer, entry.end, self._spelt(texts))

    def _spell_again(self, entry: PoEntry) -> None:
        """Write an entry's texts as characters, and not as escaped bytes."""
        answer = {key: text for key, text in entry.texts.items() if key.startswith("msgstr")}
        question = {key: text for key, text in entry.texts.items() if key not in answer}
        mark = "#~ " * entry.is_obsolete
        self._replace(entry.first, entry.answer, self._spelt(question, mark))
        self._replace(entry.answer, entry.end, self._spelt(answer, mark))

    def _replace(self, start: int, end: int, text: str) -> None:
        self._lines[start:end] = [text] + [""] * (end - start - 1)

    def _mark_fuzzy(self, entry: PoEntry) -> None:
        place = entry.first  # flags stand above the `#|` lines of an earlier msgid
        for number in reversed(range(entry.line - 1, entry.first)):
            line = self._lines[number].strip()
            if line.startswith("#,"):
                self._lines[number] = self._lines[number].replace("#,", "#, fuzzy,", 1)
                return
            if line.startswith("#|"):
                place = number
        self._lines[place] = f"#, fuzzy{self._newline}{self._lines[place]}"

    def _spelt(self, texts: dict[str, str], mark: str = "") -> str:
        lines = (line for keyword, text in texts.items() for line in spell(keyword, text))
        return "".join(f"{mark}{line}{self._newline}" for line in lines)
