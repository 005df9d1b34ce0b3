"""The table of file formats: how to recognise each one, and which functions read and write it.

To add a format, write its `reader` or its `rewriter`, and give it a row in `FORMATS`. A row with
neither lets mtrain refuse a file by name, where reading it as lines would destroy its structure.
"""

import re
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from mtrain.files import format_suffix

CHARACTERS_LOOKED_AT = 100_000


class Format(NamedTuple):
    """Functions are given by name, so that a command loads only the parsers that it needs."""

    name: str  # for messages
    endings: str
    start: str = ""  # a pattern for a beginning that plain lines never have
    is_binary: bool = False
    # As a corpus or a memory
    reader: str = ""  # `read(corpus, languages)` gives a RowStream
    settings: str = "columns encoding"  # those of a `PathCorpus` that the reader can use
    has_columns: bool = False  # of which the reader chooses two
    # As a glossary, if it is not a table
    terms: str = ""  # `read(path, languages)` gives rows
    # As a document
    option: str = ""  # its name after `--format`
    rewriter: str = ""  # `rewrite(content, job)`: see documents/job.py
    refresher: str = ""  # `refresh(kept, new, target)` brings a kept entry's other parts up to date
    is_indented: bool = False  # whether the further lines of a value must move with its key
    near: str = ""  # without a rewriter: options that keep most of it, for a user who names one
    # Beside its translation, as a corpus
    paired_by: Literal["", "key", "alignment"] = ""

    @property
    def is_bilingual(self) -> bool:
        """Whether, as a document, it holds each source beside its translation."""
        return bool(self.rewriter) and not self.paired_by and self is not TEXT

    @property
    def has_keys(self) -> bool:
        return self.paired_by == "key" or self.is_bilingual


_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
# Not a list of strings, of which the first is a whole page.
_HTML = rf"(?i:(?![^\n]*</html>[ \r]*\n\s*(?!<!--)\S)(?:\s*<!doctype html|{_PROLOG}<html\b))"
# A key or a string comes first, and all the rest is JSON's tokens. The last one may be cut off.
_JSON = (
    r'(?=\s*[{[][\s{[]*")'
    r'(?:[][{}:,\s\d.eE+-]|"(?:\\.?|[^"\\\n])*+(?:"|\Z)|true|false|null|NaN)*+[a-zN]{0,4}\Z'
)

# The rows that other modules ask for by name
TSV = Format(
    "a TSV table",
    ".tsv",
    reader="formats.delimited:read_delimited",
    settings="columns encoding separator",
    has_columns=True,
)
CSV = TSV._replace(name="a CSV table", endings=".csv")
TEXT = TSV._replace(
    name="plain text", endings=".txt", option="lines", rewriter="documents.lines:rewrite"
)
SPREADSHEET = Format(
    "an Excel workbook or another spreadsheet",
    ".xlsx .xlsm .xls .ods",
    is_binary=True,
    reader="formats.excel:read_excel",
    settings="columns",
    has_columns=True,
)
XML = Format(
    "XML",
    ".xml",
    r"\s*<(?:\?xml\s|!DOCTYPE\s)",
    terms="formats.tbx:read_tbx",
    near="xliff android qt html",
)
SGML = Format("XML or SGML", ".sgm .sgml", near=XML.near)
CODE = Format(
    "program code",
    ".css .scss .svg .js .mjs .cjs .jsx .tsx .vue .svelte .php .py .rb .java .swift .cpp .lua .sql",
    near="html",
)
TYPESCRIPT = Format("TypeScript", "")  # it has the ending of Qt's files
QT = Format(
    "Qt Linguist's XML",
    ".ts",
    rf"{_PROLOG}<TS\b",
    reader="formats.qt:read_qt",
    option="qt",
    rewriter="documents.qt_messages:rewrite",
)
STRING_CATALOG = Format(
    "an Xcode string catalog",
    ".xcstrings",
    r'\s*\{\s*"sourceLanguage" : ',
    reader="formats.xcstrings:read_xcstrings",
    settings="",
    option="xcstrings",
    rewriter="documents.string_catalogs:rewrite",
    refresher="documents.string_catalogs:with_other_languages",
)
YAML = Format(
    "YAML",
    ".yml .yaml",
    r"%YAML \d",
    option="yaml",
    rewriter="documents.yaml_strings:rewrite",
    is_indented=True,
    paired_by="key",
)
YAML_SETTINGS = Format("YAML that looks like settings", "", near="yaml")

# The first beginning that matches counts, so JSON and XML come after their kinds.
FORMATS = [
    TEXT,
    TSV,
    CSV,
    SPREADSHEET,
    Format(
        "a Parquet table",
        ".parquet",
        is_binary=True,
        reader="formats.arrow:read_parquet",
        settings="columns",
        has_columns=True,
    ),
    Format("JSON Lines", ".jsonl .ndjson", reader="formats.json:read_json", has_columns=True),
    Format("TMX", ".tmx", rf"{_PROLOG}<tmx\b", reader="formats.tmx:read_tmx"),
    Format("a TBX glossary", ".tbx", terms="formats.tbx:read_tbx"),
    Format("a compiled gettext catalogue", ".mo", is_binary=True, reader="formats.mo:read_mo"),
    Format("a gettext template", ".pot", option="po", rewriter="documents.po_entries:rewrite"),
    Format(
        "a gettext catalogue",
        ".po",
        r'(?:#[^\n]*+|\s)*+msg(?:id|ctxt) "',
        reader="formats.po:read_po",
        option="po",
        rewriter="documents.po_entries:rewrite",
        refresher="documents.po_editor:with_references",
    ),
    Format(
        "XLIFF",
        ".xlf .xliff .sdlxliff .mqxliff .mxliff",
        rf"{_PROLOG}<xliff\b",
        reader="formats.xliff:read_xliff",
        option="xliff",
        rewriter="documents.xliff_targets:rewrite",
        refresher="documents.xliff_targets:with_id",
    ),
    Format(
        "HTML",
        ".html .htm .xhtml",
        _HTML,
        option="html",
        rewriter="documents.html:rewrite",
        paired_by="alignment",
    ),
    Format(
        "Markdown",
        ".md .markdown",
        option="markdown",
        rewriter="documents.markdown:rewrite",
        paired_by="alignment",
    ),
    Format(
        "MDX",
        ".mdx",
        option="mdx",
        rewriter="documents.markdown:rewrite_mdx",
        paired_by="alignment",
    ),
    Format(
        "a Word document",
        ".docx",
        is_binary=True,
        option="docx",
        rewriter="documents.docx:rewrite",
        paired_by="alignment",
    ),
    Format(
        "a PowerPoint presentation",
        ".pptx",
        is_binary=True,
        option="pptx",
        rewriter="documents.pptx:rewrite",
        paired_by="alignment",
    ),
    Format(
        "an OpenDocument text",
        ".odt",
        is_binary=True,
        option="odt",
        rewriter="documents.odt:rewrite",
        paired_by="alignment",
    ),
    Format(
        "an EPUB book",
        ".epub",
        is_binary=True,
        option="epub",
        rewriter="documents.epub:rewrite",
        paired_by="alignment",
    ),
    STRING_CATALOG,
    Format(
        "Flutter's JSON",
        ".arb",
        option="json",
        rewriter="documents.json_strings:rewrite",
        paired_by="key",
    ),
    Format(
        "JSON",
        ".json",
        _JSON,
        reader="formats.json:read_json",
        has_columns=True,
        option="json",
        rewriter="documents.json_strings:rewrite",
        paired_by="key",
    ),
    Format(
        "Android's XML",
        "",
        rf"{_PROLOG}<resources\b",
        option="android",
        rewriter="documents.android:rewrite",
        paired_by="key",
    ),
    Format(
        "Java properties",
        ".properties",
        option="properties",
        rewriter="documents.properties:rewrite",
        paired_by="key",
    ),
    Format(
        "SRT subtitles",
        ".srt",
        r"\s*+(?:\d+\s+)?[\d:,.]{9,} *-->",
        option="srt",
        rewriter="documents.subtitles:rewrite_srt",
        paired_by="alignment",
    ),
    Format(
        "WebVTT subtitles",
        ".vtt",
        r"\s*WEBVTT\b",
        option="vtt",
        rewriter="documents.subtitles:rewrite_vtt",
        paired_by="alignment",
    ),
    YAML,
    QT,
    Format(
        "Apple's .strings format",
        ".strings",
        option="strings",
        rewriter="documents.apple_strings:rewrite",
        paired_by="key",
    ),
    Format(
        ".NET's RESX format",
        ".resx .resw",
        option="resx",
        rewriter="documents.resx:rewrite",
        paired_by="key",
    ),
    Format("TOML", ".toml"),
    Format("INI settings", ".ini .cfg .desktop", near="properties"),
    Format("an Apple property list", ".stringsdict .plist", rf"{_PROLOG}<plist\b"),
    Format("Fluent", ".ftl"),
    Format("JSON with comments", ".json5 .jsonc", near="json"),
    Format("a Jupyter notebook", ".ipynb"),
    Format("R Markdown or Quarto", ".rmd .qmd", near="markdown", paired_by="alignment"),
    Format("reStructuredText", ".rst"),
    Format("AsciiDoc", ".adoc .asciidoc"),
    Format("LaTeX", ".tex .latex", r"(?:%[^\n]*+|\s)*+\\documentclass\b"),
    Format("RTF", ".rtf", r"\{\\rtf\d"),
    Format("USFM", ".usfm .sfm", r"\s*\\id [A-Z\d]{3}\b"),
    Format("SubStation subtitles", ".ass .ssa", r"\s*\[Script Info\]"),
    Format("XML", ".dita .ditamap .dbk .usx .usfx .osis .ttml .dfxp .xaml .storyboard"),
    Format("OpenDocument's XML", ".fodt .fods .fodp"),
    Format("OpenDocument other than .odt", ".odp .odg .ott", is_binary=True, near="odt"),
    Format(
        "a PowerPoint file other than .pptx", ".ppt .pptm .ppsx .potx", is_binary=True, near="pptx"
    ),
    Format("a Word file other than .docx", ".doc .docm .dotx", is_binary=True, near="docx"),
    Format("an InDesign document", ".idml", is_binary=True),
    Format("a PDF file", ".pdf", is_binary=True),
    CODE,
    SGML,
    XML,
]

BY_ENDING = {ending: each for each in FORMATS for ending in each.endings.split()}
BY_OPTION = {each.option: each for each in FORMATS if each.option}  # of two rows, the later
CORPUS_ENDINGS = [ending for ending, each in BY_ENDING.items() if each.reader]
DOCUMENT_ENDINGS = [ending for ending, each in BY_ENDING.items() if each.rewriter]


def by_ending(path: PurePath) -> Format | None:
    """TMX for `a.tmx`, and for `a.TMX.gz` too."""
    return BY_ENDING.get(format_suffix(path))


def by_content(start: str) -> Format | None:
    start = start[:CHARACTERS_LOOKED_AT]
    return next((x for x in FORMATS if x.start and re.match(x.start, start, re.DOTALL)), None)


def function(name: str) -> Any:
    """A format's `reader`, `terms` or `rewriter`."""
    return resolve_name(f"mtrain.{name}")
