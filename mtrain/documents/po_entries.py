"""Filling the untranslated entries of a gettext catalogue."""

import re
from collections import Counter
from typing import NamedTuple

import langcodes
from babel.messages.plurals import PLURALS

from mtrain.copying.placeholders import IN_OTHER_FORMAT, IN_PERCENT_FORMAT, IN_PROSE
from mtrain.documents.accelerators import Accelerators
from mtrain.documents.job import Job
from mtrain.documents.messages import translate_message
from mtrain.documents.po_editor import PoEditor
from mtrain.documents.review import notes_on
from mtrain.documents.singulars import to_singular
from mtrain.errors import InputError
from mtrain.formats.po_header import PoHeader
from mtrain.formats.po_syntax import PoEntry, syntax_error
from mtrain.formats.rows import is_text
from mtrain.languages import Fit, base_language, fit

# The msgid in GNOME, and the msgctxt in KDE, of an entry in which translators write their names
CREDITS = (
    "translator-credits",
    "translator_credits",
    "NAME OF TRANSLATORS",
    "EMAIL OF TRANSLATORS",
)
MAX_FORMS = 10
_SCRIPT_NAMES = {"Arab": "arabic", "Cyrl": "cyrillic", "Deva": "devanagari", "Latn": "latin"}
PERCENT_FORMATS = (
    "awk boost c elisp gcc-internal go java-printf javascript lua objc object-pascal perl php "
    "python ruby tcl"
)


class Plurals(NamedTuple):
    forms: int
    singular: int  # the form for one thing
    is_only_for_one: bool  # in French it is for 0 too, and in Russian for 21


def rewrite(content: bytes, job: Job) -> bytes:
    editor = PoEditor(content, job)
    _set_language(editor, job)
    sign = editor.header.get("X-Accelerator-Marker")  # as KDE and the Translate Toolkit write it
    job.accelerators = Accelerators(sign, sign == "_") if sign else Accelerators.of(content)
    plurals, approved = _set_plurals(editor, job), 0
    editor.write_header(job)
    for entry in editor.entries:
        job.checkpoint()
        old = editor.spelling(entry)
        approved += _fill(entry, plurals, editor, job)
        editor.slot(entry, old, job)
    job.remark = f"Entries filled and marked fuzzy for review: {job.filled - approved:,}"
    if approved:
        job.remark += f"; filled with an approved translation: {approved:,}"
    return editor.content()


def _fill(entry: PoEntry, plurals: Plurals, editor: PoEditor, job: Job) -> bool:
    """Return whether it got an approved translation."""
    first, context = len(job.results), entry.texts.get("msgctxt", "")
    if not entry.msgid or entry.msgid in CREDITS or context in CREDITS:
        return False
    for text in (entry.msgid, entry.msgid_plural):
        job.check_length(text, entry.line)
    if not (sources := _missing_forms(entry, plurals)):
        return False
    if not all(map(is_text, sources.values())):
        raise syntax_error(job.name, entry.first + 1, "its escapes do not give valid text")
    job.unit_id = entry.msgid
    forms = {form: text for form, text in entry.plural_forms.items() if text}
    for form, source in sources.items():
        forms[form] = translate_message(source, entry.line, job, _placeholders_of(entry), context)
    if job.collect or job.hold_back_together(first):
        return False
    results = job.results[first:]
    # A memory does not know which of the language's plural forms it holds.
    is_approved = not entry.msgid_plural and [each.is_approved for each in results] == [True]
    # A msgctxt says that the text has several meanings, so a match without one may be wrong.
    is_approved = is_approved and all(x.context == context for x in results[0].matches)
    texts = [forms.get(form, "") for form in range(max(forms) + 1)]
    editor.fill(entry, texts, not is_approved, notes_on(results))
    job.filled += 1
    return is_approved


def _set_language(editor: PoEditor, job: Job) -> None:
    declared, (source, target) = editor.header.language, job.languages
    if declared and fit(declared, target) < Fit.NONE:
        return
    is_untouched = not any(map(_is_translated, editor.entries))
    if declared and is_untouched and fit(declared, source) < Fit.NONE:
        editor.header.set("Plural-Forms", "")  # a template, with the source's plurals
    elif declared:
        raise InputError(
            f"{job.name} has `Language: {declared}` in its header, and the model translates "
            f"into {target}. Give the template, or correct that line."
        )
    editor.header.set("Language", _locale_name(target))


def _locale_name(tag: str) -> str:
    """A language as gettext writes it: `pt_BR`, `zh_CN` for `zh-Hans`, or `sr@latin`."""
    if not langcodes.tag_is_valid(tag):
        return tag.replace("-", "_")
    language = langcodes.get(tag, normalize=False)
    script, territory = language.script, language.territory
    if language.language == "zh" and script:  # the country stands for the script
        script, territory = None, territory or language.maximize().territory
    name = f"{language.language}_{territory}" if territory else str(language.language)
    modifiers = [_SCRIPT_NAMES.get(script, script.lower())] if script else language.variants
    return f"{name}@{modifiers[0]}" if modifiers else name


def _set_plurals(editor: PoEditor, job: Job) -> Plurals:
    declared, language = editor.header.get("Plural-Forms"), job.languages.target
    if not declared or "EXPRESSION" in declared:  # as a template has it
        declared = _usual_plural_forms(language)
        if declared:
            editor.header.set("Plural-Forms", declared)
    plurals = _read_plurals(editor.header)
    if not (plurals or job.collect) and any(x.msgid_plural for x in editor.entries):
        raise InputError(
            f"{job.name} has plurals, but no usable Plural-Forms for {language} in its "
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


def _read_plurals(header: PoHeader) -> Plurals | None:
    count, forms = header.plural_count, header.plural_forms_of(range(200))
    if not (count and forms and max(forms) < count <= MAX_FORMS):
        return None
    return Plurals(count, forms[1], forms.count(forms[1]) == 1)


def _is_translated(entry: PoEntry) -> bool:
    return "fuzzy" not in entry.flags and all(entry.plural_forms.values() or [entry.msgstr])


def _missing_forms(entry: PoEntry, plurals: Plurals) -> dict[int, str]:
    """The text to translate for each msgstr that is empty."""
    if not entry.msgid_plural:
        return {} if entry.msgstr else {0: entry.msgid}
    sources = dict.fromkeys(range(plurals.forms), entry.msgid_plural)
    if plurals.forms > 1:
        sources[plurals.singular] = entry.msgid
        if not _singular_serves(entry, plurals):
            reword = to_singular(entry.msgid, entry.msgid_plural, _placeholders_of(entry))
            sources[plurals.singular] = reword(entry.msgid_plural)
    return {form: text for form, text in sources.items() if not entry.plural_forms.get(form)}


def _singular_serves(entry: PoEntry, plurals: Plurals) -> bool:
    """Whether msgid, such as "One file", can be the source of the singular form.

    A program passes the plural's arguments to every form. So msgid may leave out only named
    arguments or the last ones, and only if the language doesn't use the singular for 0 or 21.
    """
    one, many = map(_placeholders_of(entry).findall, (entry.msgid, entry.msgid_plural))
    if one == many or not plurals.is_only_for_one:
        return one == many
    by_place = [[each for each in side if re.match(r"%[^(%]", each)] for side in (one, many)]
    taken = len(by_place[1] if "python-format" in entry.flags else by_place[0])  # Python: all
    return Counter(one) <= Counter(many) and by_place[0] == by_place[1][:taken]


def _placeholders_of(entry: PoEntry) -> re.Pattern[str]:
    formats = {
        flag.removeprefix("possible-").removesuffix("-format")
        for flag in entry.flags
        if flag.endswith("-format") and not flag.startswith("no-")
    }
    if formats.intersection(PERCENT_FORMATS.split()):
        return IN_PERCENT_FORMAT
    return IN_OTHER_FORMAT if formats else IN_PROSE
