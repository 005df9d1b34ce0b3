"""Filling the untranslated entries of a gettext catalogue."""

import codecs
import gettext
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from babel.messages.plurals import PLURALS

from mtrain.data.formats.columns import is_text
from mtrain.data.formats.po import load_po
from mtrain.data.formats.po_syntax import Entry, spell, syntax_error
from mtrain.errors import InputError
from mtrain.files import decoded, file_bytes
from mtrain.languages import Fit, base_language, fit
from mtrain.storage.cards import ModelCard
from mtrain.text.placeholders import IN_OTHER_FORMAT, IN_PERCENT_FORMAT, IN_PROSE
from mtrain.translation.results import Translation
from mtrain.translation.segments import Unit

MAX_FORMS = 10
PERCENT_FORMATS = (
    "awk boost c elisp gcc-internal go java-printf javascript lua objc object-pascal perl php "
    "python ruby tcl"
)

_LAYOUT = re.compile(r"(^\s+|(?<!\s)\s+$|(?<! ) *[\t\n\r\f\v]\s*)")  # between a message's lines


class Plurals(NamedTuple):
    forms: int
    singular: int  # the form for one thing
    is_only_for_one: bool  # and perhaps for none; in Russian it is for 21 too


class Catalogue:
    """A PO or POT file as a `Document`. Its header is checked against a model's languages."""

    def __init__(self, path: Path, card: ModelCard) -> None:
        self._path, self._editor = path, PoEditor(path)
        self._set_language(card)
        has_plurals = any(entry.msgid_plural for entry in self._editor.entries)
        plurals = self._set_plurals(card.target_lang, has_plurals)
        self._open = [
            (entry, sources, _placeholders_of(entry))
            for entry in self._editor.entries
            if entry.msgid and (sources := _missing_forms(entry, plurals))
        ]
        for entry, sources, _ in self._open:
            if not all(map(is_text, sources.values())):
                raise syntax_error(path, entry.first + 1, "its escapes do not give valid text")
        # Each line of a message is translated alone, so that breaks and tabs stay in place.
        self._line_numbers = {
            (text, markup): entry.line
            for entry, sources, markup in self._open
            for source in sources.values()
            for text in _LAYOUT.split(source)[::2]
        }

    def __len__(self) -> int:
        """The number of entries that will be filled."""
        return len(self._open)

    def units(self) -> list[Unit]:
        return [Unit(text, line, markup) for (text, markup), line in self._line_numbers.items()]

    def render(self, translations: Sequence[Translation]) -> bytes:
        found = dict(zip(self._line_numbers, translations, strict=True))
        for entry, sources, markup in self._open:
            forms = {form: text for form, text in entry.plural_forms.items() if text}
            for form, source in sources.items():
                parts = _LAYOUT.split(source)
                parts[::2] = [text and found[text, markup].text for text in parts[::2]]
                forms[form] = "".join(parts)
            self._editor.fill(entry, [forms.get(form, "") for form in range(max(forms) + 1)])
        return self._editor.content()

    def summary(self) -> str:
        return f"Entries filled and marked fuzzy for review: {len(self):,}"

    def _set_language(self, card: ModelCard) -> None:
        declared = self._editor.field("Language")
        if declared and fit(declared, card.target_lang) < Fit.NONE:
            return
        is_untouched = not any(map(_is_translated, self._editor.entries))
        if declared and is_untouched and fit(declared, card.source_lang) < Fit.NONE:
            self._editor.set_field("Plural-Forms", "")  # a template, with the source's plurals
        elif declared not in ("", "LANGUAGE"):
            raise InputError(
                f"{self._path} has `Language: {declared}` in its header, and the model translates "
                f"into {card.target_lang}. Give the template, or correct that line."
            )
        self._editor.set_field("Language", card.target_lang.replace("-", "_"))

    def _set_plurals(self, language: str, are_needed: bool) -> Plurals:
        declared = self._editor.field("Plural-Forms")
        if not declared or "EXPRESSION" in declared:  # as a template has it
            declared = _usual_plural_forms(language)
            if declared:
                self._editor.set_field("Plural-Forms", declared)
        if not (plurals := _read_plurals(declared)) and are_needed:
            raise InputError(
                f"{self._path} has plurals, but no usable Plural-Forms for {language} in its "
                "header. Write one like `Plural-Forms: nplurals=2; plural=(n != 1);`."
            )
        return plurals or Plurals(1, 0, False)


def _usual_plural_forms(language: str) -> str:
    """CLDR's rule for the language in its region, or "" if there is none.

    Babel's own `get_plural` would give the English rule to a language that it doesn't know.
    """
    base, (_, *subtags) = base_language(language), re.split("[-_]", language.upper())
    for key in [*(f"{base}_{subtag}" for subtag in subtags), base]:
        if key in PLURALS:
            return "nplurals={}; plural={};".format(*PLURALS[key])
    return ""


def _read_plurals(declared: str) -> Plurals | None:
    if not (found := re.search(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)", declared)):
        return None
    try:
        count, forms = int(found[1]), list(map(gettext.c2py(found[2].strip()), range(200)))
    except (ValueError, ArithmeticError):
        return None
    fits = max(forms) < count <= MAX_FORMS
    return Plurals(count, forms[1], forms[1] not in forms[2:]) if fits else None


def _is_translated(entry: Entry) -> bool:
    return "fuzzy" not in entry.flags and all(entry.plural_forms.values() or [entry.msgstr])


def _missing_forms(entry: Entry, plurals: Plurals) -> dict[int, str]:
    """The text to translate for each msgstr that is empty."""
    if not entry.msgid_plural:
        return {} if entry.msgstr else {0: entry.msgid}
    sources = dict.fromkeys(range(plurals.forms), entry.msgid_plural)
    if plurals.forms > 1 and _singular_serves(entry, plurals):
        sources[plurals.singular] = entry.msgid
    return {form: text for form, text in sources.items() if not entry.plural_forms.get(form)}


def _singular_serves(entry: Entry, plurals: Plurals) -> bool:
    """Whether msgid, such as "One file", can be the source of the singular form.

    A program passes the plural's arguments to every form. So msgid may leave out only named
    arguments or the last ones, and only if the language doesn't use the singular for 21 too.
    """
    one, many = map(_placeholders_of(entry).findall, (entry.msgid, entry.msgid_plural))
    if one == many or not plurals.is_only_for_one:
        return one == many
    by_place = [[each for each in side if re.match(r"%[^(%]", each)] for side in (one, many)]
    taken = len(by_place[1] if "python-format" in entry.flags else by_place[0])  # Python: all
    return Counter(one) <= Counter(many) and by_place[0] == by_place[1][:taken]


def _placeholders_of(entry: Entry) -> re.Pattern[str]:
    formats = {
        flag.removeprefix("possible-").removesuffix("-format")
        for flag in entry.flags
        if flag.endswith("-format") and not flag.startswith("no-")
    }
    if formats.intersection(PERCENT_FORMATS.split()):
        return IN_PERCENT_FORMAT
    return IN_OTHER_FORMAT if formats else IN_PROSE


class PoEditor:
    """Changes some entries of a PO file and no other line."""

    def __init__(self, path: Path) -> None:
        messages = load_po(path)
        text = "".join(decoded(file_bytes(path), str(path), messages.encoding)).lstrip("\ufeff")
        self._header = messages.header
        self.entries = [e for e in messages.entries if not e.is_obsolete and e is not self._header]
        self._newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
        self._lines = re.findall(r"[^\n]*\n|[^\n]+", text)  # edits keep every line's index
        header = self._header.msgstr if self._header else ""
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

    def fill(self, entry: Entry, forms: list[str]) -> None:
        """Give an entry its msgstr, or its plural forms, and mark it as fuzzy."""
        keywords = [f"msgstr[{n}]" if entry.msgid_plural else "msgstr" for n in range(len(forms))]
        self._answer(entry, dict(zip(keywords, forms, strict=True)))
        if "fuzzy" not in entry.flags:
            self._mark_fuzzy(entry)

    def content(self) -> bytes:
        """The file in UTF-8, which can hold any translation."""
        if not re.search(r"charset=utf-?8\b", self.field("Content-Type"), re.IGNORECASE):
            self.set_field("Content-Type", "text/plain; charset=UTF-8")
        header, start = {"msgstr": "".join(f"{each}\n" for each in self._fields)}, ""
        if not self._header:
            start = self._spelt({"msgid": ""} | header) + self._newline
        elif self._fields != self._fields_read:
            self._answer(self._header, header)
        return (start + "".join(self._lines)).encode()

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
