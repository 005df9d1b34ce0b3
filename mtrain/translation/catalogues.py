"""Filling the untranslated entries of a gettext catalogue."""

import gettext
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import polib
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from mtrain.errors import InputError
from mtrain.events import Advanced, ProgressListener
from mtrain.languages import Fit, base_language, fit
from mtrain.storage.model_card import ModelCard
from mtrain.text.placeholders import IN_OTHER_FORMAT, IN_PERCENT_FORMAT, IN_PROSE
from mtrain.translation.engine import Model
from mtrain.translation.options import Options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.po_editor import PoEditor
from mtrain.translation.results import Translation, warn_about

TEXTS_AT_ONCE = 512  # between two signs of progress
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


class Text(NamedTuple):
    """A line of a message, and how its placeholders are written."""

    line: str
    placeholders: re.Pattern[str]


class Catalogue:
    """A PO file that has been read and found to suit a model."""

    def __init__(self, path: Path, card: ModelCard) -> None:
        self._path, self._editor = path, PoEditor(path)
        self._settle_language(card)
        has_plurals = any(entry.msgid_plural for entry in self._editor.entries)
        plurals = self._settle_plurals(card.target_lang, has_plurals)
        self._open = [
            (entry, sources)
            for entry in self._editor.entries
            if entry.msgid and (sources := _missing_forms(entry, plurals))
        ]

    def __len__(self) -> int:
        """The entries that are to be filled."""
        return len(self._open)

    def fill(self, pipeline: Pipeline[Model], options: Options, tell: ProgressListener) -> bytes:
        translations = self._translate(pipeline, options, tell)
        for entry, sources in self._open:
            forms = {form: text for form, text in entry.msgstr_plural.items() if text}
            for form, source in sources.items():
                parts, pattern = _LAYOUT.split(source), _placeholders_of(entry)
                parts[::2] = [
                    line and translations[Text(line, pattern)].text for line in parts[::2]
                ]
                forms[form] = "".join(parts)
            self._editor.fill(entry, [forms.get(form, "") for form in range(max(forms) + 1)])
        return self._editor.content()

    def _translate(
        self, pipeline: Pipeline[Model], options: Options, tell: ProgressListener
    ) -> dict[Text, Translation]:
        """Each line of a message is translated alone, so that breaks and tabs stay in place."""
        numbers = {
            Text(line, _placeholders_of(entry)): entry.linenum or 1
            for entry, sources in self._open
            for source in sources.values()
            for line in _LAYOUT.split(source)[::2]
        }
        options = options.model_copy(update={"keep_placeholders": True, "split_sentences": True})
        found: dict[Text, Translation] = {}
        for pattern in (IN_PROSE, IN_PERCENT_FORMAT, IN_OTHER_FORMAT):
            texts = [text for text in numbers if text.placeholders is pattern]
            for start in range(0, len(texts), TEXTS_AT_ONCE):
                if len(found) >= TEXTS_AT_ONCE:
                    tell(Advanced("Translating", len(found), len(numbers), "messages"))
                some = texts[start : start + TEXTS_AT_ONCE]
                lines = [text.line for text in some]
                translations = pipeline.translate(lines, options, len(found) + 1, pattern)
                found |= zip(some, translations, strict=True)
        warn_about([found[text] for text in numbers], list(numbers.values()))
        return found

    def _settle_language(self, card: ModelCard) -> None:
        declared = self._editor.field("Language")
        if declared and fit(declared, card.target_lang) < Fit.NONE:
            return
        is_untouched = not any(entry.translated() for entry in self._editor.entries)
        if declared and is_untouched and fit(declared, card.source_lang) < Fit.NONE:
            self._editor.set_field("Plural-Forms", "")  # a template, with the source's plurals
        elif declared not in ("", "LANGUAGE"):
            raise InputError(
                f"{self._path} has `Language: {declared}` in its header, and the model translates "
                f"into {card.target_lang}. Give the template, or correct that line."
            )
        self._editor.set_field("Language", card.target_lang.replace("-", "_"))

    def _settle_plurals(self, language: str, are_needed: bool) -> Plurals:
        declared = self._editor.field("Plural-Forms")
        if not declared or "EXPRESSION" in declared:  # as a template has it
            try:
                declared = get_plural(base_language(language)).plural_forms
                self._editor.set_field("Plural-Forms", declared)
            except (UnknownLocaleError, ValueError):
                declared = ""
        if not (plurals := _read_plurals(declared)) and are_needed:
            raise InputError(
                f"{self._path} has plurals, but no usable Plural-Forms for {language} in its "
                "header. Write one like `Plural-Forms: nplurals=2; plural=(n != 1);`."
            )
        return plurals or Plurals(1, 0, False)


def _read_plurals(declared: str) -> Plurals | None:
    if not (found := re.search(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)", declared)):
        return None
    try:
        count, forms = int(found[1]), list(map(gettext.c2py(found[2].strip()), range(200)))
    except (ValueError, ArithmeticError):
        return None
    fits = max(forms) < count <= MAX_FORMS
    return Plurals(count, forms[1], forms[1] not in forms[2:]) if fits else None


def _missing_forms(entry: polib.POEntry, plurals: Plurals) -> dict[int, str]:
    """The text to translate for each msgstr that is empty."""
    if not entry.msgid_plural:
        return {} if entry.msgstr else {0: entry.msgid}
    sources = dict.fromkeys(range(plurals.forms), entry.msgid_plural)
    if plurals.forms > 1 and _singular_serves(entry, plurals):
        sources[plurals.singular] = entry.msgid
    return {form: text for form, text in sources.items() if not entry.msgstr_plural.get(form)}


def _singular_serves(entry: polib.POEntry, plurals: Plurals) -> bool:
    """A program gives every form the plural's arguments. "One file" may only ignore the last or
    named ones, and only where it is never said of 21 files."""
    one, many = map(_placeholders_of(entry).findall, (entry.msgid, entry.msgid_plural))
    if one == many or not plurals.is_only_for_one:
        return one == many
    by_place = [[each for each in side if re.match(r"%[^(%]", each)] for side in (one, many)]
    taken = len(by_place[1] if "python-format" in entry.flags else by_place[0])  # a tuple's all
    return Counter(one) <= Counter(many) and by_place[0] == by_place[1][:taken]


def _placeholders_of(entry: polib.POEntry) -> re.Pattern[str]:
    formats = {
        flag.removeprefix("possible-").removesuffix("-format")
        for flag in entry.flags
        if flag.endswith("-format") and not flag.startswith("no-")
    }
    if formats.intersection(PERCENT_FORMATS.split()):
        return IN_PERCENT_FORMAT
    return IN_OTHER_FORMAT if formats else IN_PROSE
