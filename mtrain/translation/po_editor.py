"""Changing some entries of a PO file and no other line. polib would lay all of it out anew."""

import re
from bisect import bisect_left
from pathlib import Path
from typing import NamedTuple

import polib

from mtrain.data.formats.gettext import load_catalogue
from mtrain.files import decoded, file_bytes

_KEYWORD = re.compile(r"\s*(msgctxt|msgid_plural|msgid|msgstr)")


class Block(NamedTuple):
    """An entry's lines, counted from 0."""

    first: int  # its msgctxt or msgid
    answer: int  # its first msgstr
    end: int


class PoEditor:
    def __init__(self, path: Path) -> None:
        catalogue = load_catalogue(path)
        text = "".join(decoded(file_bytes(path), str(path), catalogue.encoding)).lstrip("\ufeff")
        self.entries = [entry for entry in catalogue if not entry.obsolete]
        self._newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
        self._lines = re.findall(r"[^\n]*\n|[^\n]+", text)  # edits keep every line's index
        self._blocks = _find_blocks(self._lines)
        others = set(self._blocks) - set(map(self._block_of, self.entries))
        self._header = min(others, default=None)
        quoted = self._lines[self._header.answer : self._header.end] if self._header else []
        header = "".join(line[line.find('"') + 1 : line.rfind('"')] for line in quoted)
        self._fields = [field for field in polib.unescape(header).split("\n") if field]
        self._fields_read = list(self._fields)

    def field(self, name: str) -> str:
        """A header's value, or nothing."""
        pairs = (each.partition(":") for each in self._fields)
        return next((value.strip() for key, _, value in pairs if key.lower() == name.lower()), "")

    def set_field(self, name: str, value: str) -> None:
        names = [each.partition(":")[0].lower() for each in self._fields] + [name.lower()]
        place = names.index(name.lower())
        self._fields[place : place + 1] = [f"{name}: {value}"]

    def fill(self, entry: polib.POEntry, forms: list[str]) -> None:
        """Give an entry its msgstr, or its plural forms, and mark it as fuzzy."""
        block = self._block_of(entry)
        keywords = [f"msgstr[{n}]" if entry.msgid_plural else "msgstr" for n in range(len(forms))]
        self._answer(block, "".join(map(self._spelt, keywords, forms)))
        if not entry.fuzzy:
            self._mark_fuzzy(block)

    def content(self) -> bytes:
        """The file in UTF-8, which can hold any translation."""
        if not re.search(r"charset=utf-?8\b", self.field("Content-Type"), re.IGNORECASE):
            self.set_field("Content-Type", "text/plain; charset=UTF-8")
        header, start = self._spelt("msgstr", "".join(f"{each}\n" for each in self._fields)), ""
        if not self._header:
            start = self._spelt("msgid", "") + header + self._newline
        elif self._fields != self._fields_read:
            self._answer(self._header, header)
        return (start + "".join(self._lines)).encode()

    def _block_of(self, entry: polib.POEntry) -> Block:
        start = (entry.linenum or 1) - 1
        return self._blocks[bisect_left(self._blocks, start, key=lambda block: block.first)]

    def _answer(self, block: Block, text: str) -> None:
        self._lines[block.answer : block.end] = [text] + [""] * (block.end - block.answer - 1)

    def _mark_fuzzy(self, block: Block) -> None:
        place = block.first  # flags stand above the `#|` lines of an earlier msgid
        for number in range(block.first - 1, -1, -1):
            line = self._lines[number].strip()
            if line.startswith("#,"):
                self._lines[number] = self._lines[number].replace("#,", "#, fuzzy,", 1)
                return
            if line.startswith("#|"):
                place = number
            elif line.startswith("#~") or (line and not line.startswith("#")):
                break
        self._lines[place] = f"#, fuzzy{self._newline}{self._lines[place]}"

    def _spelt(self, keyword: str, text: str) -> str:
        lines = [f'"{polib.escape(line)}"' for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
        lines = lines if len(lines) == 1 else ['""', *lines]
        return f"{keyword} {self._newline.join(lines)}{self._newline}"


def _find_blocks(lines: list[str]) -> list[Block]:
    blocks: list[Block] = []
    first = None  # of an entry whose msgstr is still to come
    for number, line in enumerate(lines):
        keyword = _KEYWORD.match(line)
        if keyword and keyword[1] != "msgstr":
            first = number if first is None else first
        elif keyword and first is not None:
            blocks.append(Block(first, number, number + 1))
            first = None
        elif blocks and first is None and (keyword or line.lstrip().startswith('"')):
            blocks[-1] = blocks[-1]._replace(end=number + 1)
    return blocks
