"""Changing some entries of a PO file and no other line."""

import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtrain.documents.job import Job, newline_of
from mtrain.files import CHUNK_BYTES, decoded, split_lines
from mtrain.formats.po import Messages, declared_encoding
from mtrain.formats.po_syntax import Entry, parse_entries, spell, syntax_error

NOTE = "# mtrain: "  # starts a comment for reviewers


class PoEditor:
    def __init__(self, content: bytes, job: Job) -> None:
        chunks = [content[n : n + CHUNK_BYTES] for n in range(0, len(content), CHUNK_BYTES)]
        path, encoding = Path(job.name), declared_encoding(b"".join(chunks[:32]))
        text = "".join(decoded(chunks, job.name, encoding)).lstrip("\ufeff")
        job.check_lines(text)
        self._newline = newline_of(text)
        self._lines = re.findall(r"[^\n]*\n|[^\n]+", text)  # edits keep every line's index
        del text  # it may take 200 MB
        lines = _lines_to_parse(chunks, encoding, job)
        messages = Messages(list(parse_entries(lines, path, encoding)), encoding)
        self._header = messages.header
        self.entries = [e for e in messages.entries if not e.is_obsolete and e is not self._header]
        header = self._header.msgstr if self._header else ""
        job.check_length(header, 1)
        self._fields = [field for field in header.split("\n") if field]
        self._fields_read = list(self._fields)
        is_utf8 = codecs.lookup(messages.encoding).name == "utf-8"
        for entry in messages.entries:
            if not entry.answer:
                raise syntax_error(path, entry.end, "this entry has no msgstr")
            if entry.has_escaped_bytes and not is_utf8:  # they would be wrong in the output's UTF-8
                self._spell_again(entry)

    def field(self, name: str) -> str:
        """A header's value, or nothing."""
        pairs = (each.partition(":") for each in self._fields)
        return next((value.strip() for key, _, value in pairs if key.lower() == name.lower()), "")

    def set_field(self, name: str, value: str) -> None:
        names = [each.partition(":")[0].lower() for each in self._fields] + [name.lower()]
        place = names.index(name.lower())
        self._fields[place : place + 1] = [f"{name}: {value}"]

    def fill(self, entry: Entry, forms: list[str], is_fuzzy: bool, notes: Sequence[str]) -> None:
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
        if not re.search(r"charset=utf-?8\b", self.field("Content-Type"), re.IGNORECASE):
            self.set_field("Content-Type", "text/plain; charset=UTF-8")
        header, start = {"msgstr": "".join(f"{each}\n" for each in self._fields)}, ""
        if not self._header:
            start = self._spelt({"msgid": ""} | header) + self._newline
        elif self._fields != self._fields_read:
            self._answer(self._header, header)
        return b"".join(line.encode() for line in [start, *self._lines])

    def _answer(self, entry: Entry, texts: dict[str, str]) -> None:
        self._replace(entry.answer, entry.end, self._spelt(texts))

    def _spell_again(self, entry: Entry) -> None:
        """Write an entry's texts as characters, and not as escaped bytes."""
        answer = {key: text for key, text in entry.texts.items() if key.startswith("msgstr")}
        question = {key: text for key, text in entry.texts.items() if key not in answer}
        mark = "#~ " * entry.is_obsolete
        self._replace(entry.first, entry.answer, self._spelt(question, mark))
        self._replace(entry.answer, entry.end, self._spelt(answer, mark))

    def _replace(self, start: int, end: int, text: str) -> None:
        self._lines[start:end] = [text] + [""] * (end - start - 1)

    def _mark_fuzzy(self, entry: Entry) -> None:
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


def _lines_to_parse(chunks: list[bytes], encoding: str, job: Job) -> Iterator[str]:
    for lines in split_lines(decoded(chunks, job.name, encoding), job.name):
        job.checkpoint()
        yield from lines
