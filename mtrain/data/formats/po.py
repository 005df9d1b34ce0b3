"""PO catalogues. polib holds a whole file in memory, so their size is limited."""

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
    if corpus.columns:
        order = columns.chosen_order(corpus.columns, SIDES, languages, name)
    elif fitting := columns.declared_order(declared, SIDES, languages):
        order = fitting
    else:
        raise columns.other_languages(name, declared, SIDES, languages)
    return RowStream(order, _rows(catalogue, name, is_turned=order != SIDES))


def load_catalogue(path: Path, encoding: str | None = None) -> polib.POFile:
    """A PO file, in the encoding that is given or else in the one that its header names."""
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
    text = "\n".join(_checked(list(lines), path))
    # Given text and not a file, polib would end lines at U+2028 and its like.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.po")
        copy.write_bytes(text.encode())
        try:
            catalogue = polib.pofile(str(copy), encoding="UTF-8")
        except OSError as error:
            if not (place := re.search(r"\(line (\d+)\)", str(error))):
                raise
            raise _broken(path, int(place[1]), "this line is out of place") from None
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


def _checked(lines: list[str], path: Path) -> list[str]:
    """The lines, less what polib gets wrong: it cuts a string that lacks its closing quote, and
    loses an entry without a msgstr, and the last one if a comment follows it."""
    last_string = opened = 0
    awaits_msgstr = False
    for number, line in enumerate(map(str.strip, lines), 1):
        if string := _STRING_LINE.fullmatch(line):
            keyword, last_string = string[1] or "", number
            if keyword == "msgid" and awaits_msgstr:
                raise _broken(path, number, "the entry before this one has no msgstr")
            if keyword:
                opened, awaits_msgstr = number, keyword.startswith("msgid")
            elif number - opened > MAX_ENTRY_LINES:
                raise _broken(path, opened, f"a text of more than {MAX_ENTRY_LINES:,} lines")
        elif line and not line.startswith("#"):
            raise _broken(path, number, "expected a comment, or text between two quotes")
        elif re.match(r"#[^\s#.:,|~]|#[.:,]\S", line):  # gettext needs no blank here; polib does
            lines[number - 1] = re.sub(r"^#[.:,]?", r"\g<0> ", line)
    return lines[:last_string]


def _broken(path: Path, line: int, reason: str) -> InputError:
    return InputError(
        f"{path}, line {line}: not valid PO ({reason}). `msgfmt -c` helps to mend it."
    )


def _languages_of(catalogue: polib.POFile) -> columns.Declared:
    """By gettext's convention a msgid is English, unless English is what it was translated into."""
    header = {key.lower(): value for key, value in catalogue.metadata.items()}
    source, target = header.get("x-source-language"), header.get("language") or None
    if source in (None, "", "C"):
        source = None if target and fit(target, "en") < Fit.NONE else "en"
    return source, target


def _rows(catalogue: polib.POFile, name: str, is_turned: bool) -> Iterator[Row]:
    one, several = _plural_places(catalogue)
    for entry in catalogue:
        problem = "obsolete" if entry.obsolete else "fuzzy" if entry.fuzzy else None
        pairs = [(entry.msgid, entry.msgstr)]
        if forms := entry.msgstr_plural:
            plural = forms.get(several if len(forms) > 1 else 0, "")
            pairs = [(entry.msgid, forms.get(one, "")), (entry.msgid_plural, plural)]
        for pair in pairs:
            source, target = pair[::-1] if is_turned else pair
            yield Row.tidy(source, target, name, entry.linenum or 1, problem)


def _plural_places(catalogue: polib.POFile) -> tuple[int, int]:
    """The forms for one thing and for three. Arabic starts with zero, and Slovene has a dual."""
    formula = re.search(r"\bplural\s*=([^;]+)", catalogue.metadata.get("Plural-Forms", ""))
    try:
        form_for = gettext.c2py(formula[1].strip() if formula else "n != 1")
        return form_for(1), form_for(3)
    except (ValueError, ArithmeticError):  # a template says EXPRESSION
        return 0, 1
