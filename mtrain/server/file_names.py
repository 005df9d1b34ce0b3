"""The name of a translated file, as programs expect it and as `mtrain align` pairs it."""

from pathlib import PurePath

from mtrain.corpus.partners import PathTag, tags_in
from mtrain.languages import Fit, LanguagePair, fit

MAX_STEM = 100  # characters
NAMED_BY_FOLDER = (".xml", ".strings", ".xcstrings", ".resw")  # a program asks for the same name
WITH_UNDERSCORES = (".properties", ".arb", ".ts")  # as in app_pt_BR.arb


def name_of_translation(name: PurePath, languages: LanguagePair) -> str:
    """`de.json` for `en.json`, `de.po` for `de.po`, and `letter.de.docx` for `letter.docx`."""
    stem, kind = name.stem[:MAX_STEM], name.suffix.lower()
    ending = ".po" if kind == ".pot" else name.suffix
    has_underscores = kind in WITH_UNDERSCORES
    code = languages.target.replace("-", "_") if has_underscores else languages.target
    for tag in filter(_is_set_off, reversed(list(tags_in(stem, languages)))):
        to_source, to_target = (fit(tag.text, each) for each in languages)
        if min(to_source, to_target) <= Fit.WIDER:
            return (stem if to_target < to_source else tag.before + code + tag.after) + ending
    if kind in NAMED_BY_FOLDER:
        return stem + ending
    return f"{stem}{'_' if has_underscores else '.'}{code}{ending}"


def _is_set_off(tag: PathTag) -> bool:
    """A language ends a name, or a part of it before a dot. In `Hotel de Ville`, `de` is a word."""
    return tag.after[:1] in ("", ".", ")")
