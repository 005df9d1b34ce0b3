"""Tells a file with a structure, such as keys or markup, from plain lines of text.

Read as lines, such a file would have its syntax translated, learned or scored as if it were text.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.files import format_suffix

LINES_LOOKED_AT = 100
CHARACTERS_LOOKED_AT = 100_000


class Structure(NamedTuple):
    name: str
    endings: str
    start: str = ""  # a pattern for a beginning that plain lines never have
    format: str = ""  # the `--format` that translates it, if there is one
    near: str = ""  # formats that keep most of it, for a user who names one
    is_binary: bool = False


_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
# Not a list of strings, of which the first is a whole page.
_HTML = rf"(?i:(?![^\n]*</html>[ \r]*\n\s*(?!<!--)\S)(?:\s*<!doctype html|{_PROLOG}<html\b))"
# A key or a string comes first, and all the rest is JSON's tokens. The last one may be cut off.
_JSON = (
    r'(?=\s*[{[][\s{[]*")'
    r'(?:[][{}:,\s\d.eE+-]|"(?:\\.?|[^"\\\n])*+(?:"|\Z)|true|false|null|NaN)*+[a-zN]{0,4}\Z'
)

XML = Structure("XML", ".xml .sgm .sgml", r"\s*<(?:\?xml\s|!DOCTYPE\s)", near="xliff android html")
TABLE = Structure("a CSV or TSV table", ".csv .tsv")
CODE = Structure(
    "program code",
    ".css .scss .svg .js .mjs .cjs .jsx .tsx .vue .svelte .php .py .rb .java .swift .cpp .lua .sql",
    near="html",
)
# The first beginning that matches counts, so XML comes after its kinds.
STRUCTURES = [
    Structure("a gettext catalogue", ".po .pot", r'(?:#[^\n]*+|\s)*+msg(?:id|ctxt) "', "po"),
    Structure("XLIFF", ".xlf .xliff .sdlxliff .mqxliff .mxliff", rf"{_PROLOG}<xliff\b", "xliff"),
    Structure("HTML", ".html .htm .xhtml", _HTML, "html"),
    Structure("Markdown", ".md .markdown", format="markdown"),
    Structure("a Word document", ".docx", format="docx", is_binary=True),
    Structure("an Xcode string catalog", ".xcstrings", r'\s*\{\s*"sourceLanguage" : '),
    Structure("JSON", ".json .arb", _JSON, "json"),
    Structure("Android's XML", "", rf"{_PROLOG}<resources\b", "android"),
    Structure("Java properties", ".properties", format="properties"),
    Structure("WebVTT subtitles", ".vtt", r"\s*WEBVTT\b", "vtt"),
    Structure("SRT subtitles", ".srt", r"\s*+(?:\d+\s+)?[\d:,.]{9,} *-->", "srt"),
    Structure("YAML", ".yml .yaml", r"%YAML \d"),
    Structure("TOML", ".toml"),
    Structure("INI settings", ".ini .cfg .desktop", near="properties"),
    Structure("Apple's .strings format", ".strings"),
    Structure("an Apple property list", ".stringsdict .plist", rf"{_PROLOG}<plist\b"),
    Structure("Fluent", ".ftl"),
    Structure("Qt Linguist's XML", ".ts", rf"{_PROLOG}<TS\b"),
    Structure(".NET's RESX format", ".resx .resw"),
    Structure("JSON Lines", ".jsonl .ndjson"),
    Structure("JSON with comments", ".json5 .jsonc", near="json"),
    Structure("a Jupyter notebook", ".ipynb"),
    Structure("MDX", ".mdx", near="markdown"),
    Structure("R Markdown or Quarto", ".rmd .qmd", near="markdown"),
    Structure("reStructuredText", ".rst"),
    Structure("AsciiDoc", ".adoc .asciidoc"),
    Structure("LaTeX", ".tex .latex", r"(?:%[^\n]*+|\s)*+\\documentclass\b"),
    Structure("RTF", ".rtf", r"\{\\rtf\d"),
    Structure("USFM", ".usfm .sfm", r"\s*\\id [A-Z\d]{3}\b"),
    Structure("SubStation subtitles", ".ass .ssa", r"\s*\[Script Info\]"),
    Structure("TMX", ".tmx", rf"{_PROLOG}<tmx\b"),
    Structure("XML", ".tbx .dita .ditamap .dbk .usx .usfx .osis .ttml .dfxp .xaml .storyboard"),
    Structure("OpenDocument's XML", ".fodt .fods .fodp"),
    Structure("OpenDocument", ".odt .ods .odp .odg .ott", is_binary=True),
    Structure("an EPUB book", ".epub", is_binary=True),
    Structure("a PowerPoint presentation", ".pptx .pptm .ppt", is_binary=True),
    Structure("an Excel workbook", ".xlsx .xlsm .xls", is_binary=True),
    Structure("a Word file other than .docx", ".doc .docm .dotx", near="docx", is_binary=True),
    Structure("an InDesign document", ".idml", is_binary=True),
    Structure("a PDF file", ".pdf", is_binary=True),
    TABLE,
    CODE,
    XML,
]
BY_ENDING = {ending: each for each in STRUCTURES for ending in each.endings.split()}
# Corpora are named after languages, such as Tsonga, Arabic, and Polish as some shorten it.
_ALSO_LANGUAGES = {".ts", ".arb", ".po"}

# For each ending: a separator, and the share of the lines that have it in a table. Many sentences
# have a comma too, but with a space after it.
SEPARATORS = {
    ".txt": [(r"\t|\|\|\|", 0.5)],
    ".tsv": [(r"\t|[,;|](?! )", 0.5)],
    ".csv": [(r"\t|[,;|](?! )", 0.5), (r"[,;|]", 0.9)],
}


def by_name(path: Path, languages: Iterable[str | None]) -> Structure | None:
    """None if the ending may stand for a language, so that only the content can tell."""
    codes = {"." + re.split("[-_]", each.lower())[0] for each in languages if each}
    ending = format_suffix(path)
    return None if ending in codes | _ALSO_LANGUAGES else BY_ENDING.get(ending)


def by_content(start: str) -> Structure | None:
    start = start[:CHARACTERS_LOOKED_AT]
    return next((x for x in STRUCTURES if x.start and re.match(x.start, start, re.DOTALL)), None)


def is_table(lines: Sequence[str], ending: str) -> bool:
    return any(
        sum(bool(re.search(separator, line)) for line in lines) > share * len(lines)
        for separator, share in SEPARATORS[ending]
    )


def check_plain_lines(path: Path, first: Sequence[str], languages: Iterable[str | None]) -> None:
    """For a file whose lines will be paired with another's. `first` are its first lines, if any."""
    named, filled = by_name(path, languages), list(filter(str.strip, first[:LINES_LOOKED_AT]))
    # Programs also give these endings to a plain list of sentences.
    if named is TABLE and not is_table(filled, format_suffix(path)):
        named = None
    if named is XML and not (filled and filled[0].lstrip().startswith("<")):
        named = None
    if found := named or by_content("\n".join(filled)):
        raise not_plain_lines(path, found.name)


def not_plain_lines(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path} holds {kind}, so its lines can't be paired with those of another file. Give a "
        ".txt file with one segment on each line, or a corpus with both languages, such as TSV, "
        "TMX, XLIFF or PO."
    )
