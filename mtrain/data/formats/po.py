"""Reads gettext PO catalogues. polib loads the whole file into memory, so its size is limited."""

import gettext
import re
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polib

from mtrain.config.corpora import PathCorpus
from mtrain.data.formats import columns
from mtrain.data.rows import Row, RowStream
from mtrain.errors import InputError
from mtrain.files import decoded, file_bytes, split_lines
from mtrain.languages import Fit, fit

MAX_CATALOGUE_BYTES = 50_000_000
MAX_ENTRY_LINES = 10_000
SIDES = ("msgid", "msgstr")

_STRING_LINE = re.compile(
    r'(?:#~\s+)?(?:(msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?)\s+)?"(?:[^"\\]|\\.)*+"'
)


def read_catalogue(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name = str(corpus.path)
    catalogue = load_catalogue(corpus.path, corpus.encoding)
    declared = _languages_of(catalogue)
    if corpus.columns:  # this setting overrides the header
        order = columns.choose_columns(SIDES, corpus.columns, languages, name)
    elif matching := columns.declared_order(declared, SIDES, languages):
        order = matching
    else:
        raise columns.language_mismatch_error(name, declared, SIDES, languages)
    return RowStream(order, _rows(catalogue, name, is_swapped=order != SIDES))


def load_catalogue(path: Path, encoding: str | None = None) -> polib.POFile:
    """Parse a PO file. Without `encoding`, use the encoding that its header declares."""
    chunks, size = [], 0
    for chunk in file_bytes(path):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_CATALOGUE_BYTES:
            raise InputError(
                f"{path}: a PO file may have {MAX_CATALOGUE_BYTES:,} bytes. Split it, or convert "
                "it to TMX."
            )
    encoding = encoding or _declared_encoding(b"".join(chunks[:32]))
    lines = chain.from_iterable(split_lines(decoded(chunks, str(path), encoding), str(path)))
    text = "\n".join(_check_lines(list(lines), path))
    # polib needs a file. In a string, it would also end lines at characters such as U+2028.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.po")
        copy.write_bytes(text.encode())
        try:
            catalogue = polib.pofile(str(copy), encoding="UTF-8")
        except OSError as error:
            if not (place := re.search(r"\(line (\d+)\)", str(error))):
                raise
            raise _syntax_error(path, int(place[1]), "this line is out of place") from None
    catalogue.fpath, catalogue.encoding = str(path), encoding
    return catalogue


def _declared_encoding(start: bytes) -> str:
    header = re.search(rb'"Content-Type:[^"\n]{0,80}charset=([\w.:-]+)', start, re.IGNORECASE)
    try:
        encoding = header[1].decode() if header else "UTF-8"
        "a".encode(encoding)
    except (LookupError, UnicodeError):  # a template says CHARSET
        return "UTF-8"
    return encoding


def _check_lines(lines: list[str], path: Path) -> list[str]:
    """Check the lines and remove comments at the end, to avoid three mistakes of polib.

    It cuts a string that has no closing quote. It loses an entry that has no msgstr. And it loses
    the last entry if a comment follows it.
    """
    last_string = opened = 0
    needs_msgstr = False
    for number, line in enumerate(map(str.strip, lines), 1):
        if string := _STRING_LINE.fullmatch(line):
            keyword, last_string = string[1] or "", number
            if keyword == "msgid" and needs_msgstr:
                raise _syntax_error(path, number, "the entry before this one has no msgstr")
            if keyword:
                opened, needs_msgstr = number, keyword.startswith("msgid")
            elif number - opened > MAX_ENTRY_LINES:
                raise _syntax_error(path, opened, f"a text of more than {MAX_ENTRY_LINES:,} lines")
        elif line and not line.startswith("#"):
            raise _syntax_error(path, number, "expected a comment, or text between two quotes")
        elif re.match(r"#[^\s#.:,|~]|#[.:,]\S", line):  # polib needs a space here; gettext does not
            lines[number - 1] = re.sub(r"^#[.:,]?", r"\g<0> ", line)
    return lines[:last_string]


def _syntax_error(path: Path, line: int, reason: str) -> InputError:
    return InputError(f"{path}, line {line}: not valid PO ({reason}). `msgfmt -c` helps to fix it.")


def _languages_of(catalogue: polib.POFile) -> columns.Declared:
    """By convention a msgid is English, unless the catalogue's target language is English."""
    header = {key.lower(): value for key, value in catalogue.metadata.items()}
    source, target = header.get("x-source-language"), header.get("language") or None
    if source in (None, "", "C"):
        source = None if target and fit(target, "en") < Fit.NONE else "en"
    return source, target


def _rows(catalogue: polib.POFile, name: str, is_swapped: bool) -> Iterator[Row]:
    one, several = _plural_indices(catalogue)
    for entry in catalogue:
        problem = "obsolete" if entry.obsolete else "fuzzy" if entry.fuzzy else None
        pairs = [(entry.msgid, entry.msgstr)]
        if forms := entry.msgstr_plural:
            plural = forms.get(several if len(forms) > 1 else 0, "")
            pairs = [(entry.msgid, forms.get(one, "")), (entry.msgid_plural, plural)]
        for pair in pairs:
            source, target = pair[::-1] if is_swapped else pair
            yield Row.tidy(source, target, name, entry.linenum or 1, problem)


def _plural_indices(catalogue: polib.POFile) -> tuple[int, int]:
    """The plural forms for 1 and for 3. Arabic's first form is for 0, and Slovene has one for 2."""
    formula = re.search(r"\bplural\s*=([^;]+)", catalogue.metadata.get("Plural-Forms", ""))
    try:
        form_for = gettext.c2py(formula[1].strip() if formula else "n != 1")
        return form_for(1), form_for(3)
    except (ValueError, ArithmeticError):  # a template says EXPRESSION
        return 0, 1
