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
        self._header_read = str(self.header)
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

    def content(self) -> bytes:
        """The file in UTF-8, which can hold any translation."""
        if not re.search(r"charset=utf-?8\b", self.header.get("Content-Type"), re.IGNORECASE):
            self.header.set("Content-Type", "text/plain; charset=UTF-8")
        header, start = {"msgstr": str(self.header)}, ""
        if not self._first:
            start = self._spelt({"msgid": ""} | header) + self._newline
        elif str(self.header) != self._header_read:
            self._answer(self._first, header)
        return b"".join(line.encode() for line in [start, *self._lines])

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
