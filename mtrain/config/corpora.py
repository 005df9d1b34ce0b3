"""The forms in which a config can name a corpus: a path, two files, a dataset, the demo or text."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from mtrain.config.values import AnyCase, Count, Language, Location, Positive, Section

DEMO_NOTICE = "The demo corpus is made up, so a score on it says nothing about real text."

TRANSLATIONS = "translations"  # the folder in a cache for what `translate_with` has written


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"unknown encoding {name!r}; write one like latin-1 or gbk") from None
    return name


def _check_separator(text: str) -> str:
    if len(text) != 1 or text in '"\r\n\0':
        raise ValueError(f'give one character, such as ";" or "\\t", not {text!r}')
    return text


Encoding = Annotated[str, AfterValidator(_check_encoding)]
Columns = tuple[str | int, str | int]
Weight = Annotated[Positive, Field(le=1000)]


class InBraces(Section):
    """What any corpus in braces may have. A language that it leaves out is the main direction's."""

    source_lang: Language | None = None
    target_lang: Language | None = None
    weight: Weight = 1.0


class PathCorpus(InBraces):
    """One file, the prefix of two line-aligned files, a folder or a pattern."""

    path: Location
    columns: Columns | None = None
    separator: Annotated[str, AfterValidator(_check_separator)] | None = None
    encoding: Encoding | None = None  # UTF-8, or what an XML or PO file declares
    align: bool | None = None  # see `FilePair`


class FilePair(InBraces):
    """Two line-aligned files, a document and its translation, or two folders of these."""

    source: Location
    target: Location
    encoding: Encoding = "UTF-8"
    align: bool = False  # whether plain text is aligned, as other documents always are


class StoredPair(FilePair):
    """A run's own copy of a validation or test set, to which `data.replace` has been applied."""


class HubCorpus(InBraces):
    """A Hugging Face dataset, on the hub or in a local folder."""

    dataset: Annotated[str, Field(min_length=1)]
    name: str | None = None
    split: str | None = None
    revision: str | None = None
    columns: Columns | None = None


class BuiltinCorpus(InBraces):
    builtin: Annotated[Literal["demo"], AnyCase]
    split: str | None = None


class TextCorpus(InBraces):
    """Text in one language, which a model makes into pairs."""

    text: Location
    lang: Language
    translate_with: Location
    encoding: Encoding = "UTF-8"

    @property
    def by_self(self) -> bool:
        return str(self.translate_with).lower() == "self"


def weight_of(corpus: "Corpus | TextCorpus") -> float:
    return 1.0 if isinstance(corpus, Path) else corpus.weight


def _form(value: object) -> str | None:
    """The tag that tells pydantic in which form a corpus is written."""
    if isinstance(value, Section):
        value = dict(value)
    if not isinstance(value, dict):
        return "<prefix>"
    forms = {"dataset": "<hub>", "builtin": "<builtin>", "path": "<path>"}
    forms |= {"source": "<files>", "target": "<files>"}
    return next((form for key, form in forms.items() if key in value), None)


def _text_or_pairs(value: object) -> str:
    keys = dict(value) if isinstance(value, dict | Section) else {}
    return "<text>" if "text" in keys or "translate_with" in keys else "<pairs>"


def _refuse_text(value: object) -> object:
    if _text_or_pairs(value) == "<text>":
        raise ValueError("text in one language is for data.train; this needs pairs")
    return value


def _count_or_corpora(value: object) -> str:
    is_count = isinstance(value, str) and re.fullmatch(r"-?[\d_]+([eE]\d+)?", value)
    return "<count>" if is_count or isinstance(value, int | float) else "<corpora>"


def _refuse_fraction_or_boolean(value: object) -> object:
    if re.fullmatch(r"\d*\.\d+|[\d.]+ ?%|true|false|yes|no|none", str(value).lower()):
        raise ValueError(f"give a corpus, a whole number of pairs or null, not {value}")
    return value


Corpus = Annotated[
    Annotated[Location, Tag("<prefix>")]
    | Annotated[PathCorpus, Tag("<path>")]
    | Annotated[FilePair, Tag("<files>")]
    | Annotated[HubCorpus, Tag("<hub>")]
    | Annotated[BuiltinCorpus, Tag("<builtin>")],
    Discriminator(
        _form,
        custom_error_type="corpus",
        custom_error_message=(
            "write a corpus as a path, as {path: FILE, columns: [SOURCE, TARGET]}, as "
            "{source: FILE, target: FILE} or as {dataset: NAME, split: NAME}"
        ),
    ),
    BeforeValidator(_refuse_text),
]
CorpusOrText = Annotated[
    Annotated[Corpus, Tag("<pairs>")] | Annotated[TextCorpus, Tag("<text>")],
    Discriminator(_text_or_pairs),
]
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Corpora = Annotated[list[Corpus], Field(min_length=1, fail_fast=True), _ONE_OR_MORE]
CorporaOrTexts = Annotated[list[CorpusOrText], Field(min_length=1, fail_fast=True), _ONE_OR_MORE]
HeldOutOrCorpora = Annotated[
    Annotated[Count, Tag("<count>")] | Annotated[Corpora, Tag("<corpora>")],
    Discriminator(_count_or_corpora),
    BeforeValidator(_refuse_fraction_or_boolean),
]
