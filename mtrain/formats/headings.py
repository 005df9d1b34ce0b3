"""What the heading of a column says: a language, a side, or only that it is a heading.

`Target text (German)` is made of a language and of words from one short list. A cell with any other
word is not known as a heading.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Flag, auto
from functools import lru_cache
from typing import NamedTuple

from mtrain.config.corpora import Columns
from mtrain.formats.rows import SettingNeeded, listed
from mtrain.languages import Fit, best_tags, english_name, fit, mentions, tag_for

MAX_HEADING_CHARACTERS = 100
NESTED = "translation."  # Hugging Face's datasets keep both languages under this key


class Says(Flag):
    """What a word of a heading says of its column."""

    SOURCE = auto()
    TARGET = auto()
    INPUT = auto()  # perhaps the source
    OUTPUT = auto()  # perhaps the target
    FIRST = auto()  # the first of two similar columns
    SECOND = auto()
    TEXT = auto()
    LANGUAGE = auto()
    ID = auto()
    OTHER = auto()


_VOCABULARY = {
    Says.SOURCE: "source src msgid",
    Says.TARGET: "target tgt trg msgstr",
    Says.INPUT: "input original",
    Says.OUTPUT: "output translation translated reference ref",
    Says.FIRST: "1 a from",
    Says.SECOND: "2 b to",
    Says.TEXT: "text sentence segment term word satz phrase frase texte texto",
    Says.LANGUAGE: "language lang locale pair direction lp",
    Says.LANGUAGE | Says.FIRST: "sl",
    Says.LANGUAGE | Says.SECOND: "tl",
    Says.ID: "id key",
    Says.OTHER: "category column col spalte comment context definition note "
    "instruction prompt completion response question answer",
}
_SAYS = {word: says for says, words in _VOCABULARY.items() for word in words.split()}
_SAYS |= {f"{word}s": says for word, says in _SAYS.items() if len(word) > 3}

_WORD = re.compile(r"[^\W_]+")
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z\d]|lang|locale)|(?<=[a-z])(?<![Cc]on)(?=text)")  # srcLang
_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2,4})?", re.IGNORECASE)


class Heading(NamedTuple):
    says: Says
    rest: tuple[str, ...]  # the words that are not in the vocabulary
    tag: str  # `de` for `DE`, `German` or `text_de`; it may be no valid tag
    language: str | None  # the tag, if it is surely a language

    @property
    def role(self) -> Says | None:
        """SOURCE for `src`, `Source term` or `input_text`; TARGET likewise."""
        for role, hint in [(Says.SOURCE, Says.INPUT), (Says.TARGET, Says.OUTPUT)]:
            if not self.rest and self.says in (role, role | Says.TEXT, hint | Says.TEXT):
                return role
        return None

    @property
    def side(self) -> int:
        """-1 if a word points to the source, 1 if to the target, and otherwise 0."""
        is_source = bool(self.says & (Says.SOURCE | Says.INPUT))
        return bool(self.says & (Says.TARGET | Says.OUTPUT)) - is_source

    @property
    def order(self) -> int:
        """Like `side`, but `lang1` also comes before `lang2`, and `from` before `to`."""
        return self.side or (Says.SECOND in self.says) - (Says.FIRST in self.says)

    @property
    def meaning(self) -> object:
        """It is equal for `German` and `Deutsch`, or for `Sentence` and `Satz`. None for text."""
        if self.language:
            return self.language, self.says
        return self.says if self.says & ~(Says.FIRST | Says.SECOND) and not self.rest else None


def heading_of(cell: str, languages: tuple[str, str]) -> Heading:
    return _heading_of(cell.removeprefix(NESTED).strip()[:MAX_HEADING_CHARACTERS], languages)


def find_sides(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """The columns named after the two languages, or else named like `source` and `target`."""
    by_role = [
        [name for name in names if _folded(name) == word]
        or [name for name in names if heading_of(name, languages).role == role]
        for word, role in [("source", Says.SOURCE), ("target", Says.TARGET)]
    ]
    return _one_each(named_languages(names, languages)) or _one_each(by_role)


def find_sides_loosely(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """Like `find_sides`, for headings with other words too: `Source copy`, `Terme anglais`."""
    short = [name for name in names if len(name) <= 40 and len(name.split()) <= 3]
    by_language = [[x for x in short if mentions(x, each, languages)] for each in languages]
    by_role = [
        [name for name in short if role in heading_of(name, languages).says]
        for role in (Says.SOURCE, Says.TARGET)
    ]
    return _one_each(by_language) or _one_each(by_role)


def named_languages(names: Sequence[str], languages: tuple[str, str]) -> list[list[str]]:
    """For each of the two languages, the names that fit it best."""
    tags = [heading_of(name, languages).tag for name in names]
    return [
        [name for name in names if _folded(name) == language.lower()]
        or [name for name, tag in zip(names, tags, strict=True) if tag in best]
        for language, best in zip(languages, best_tags(tags, languages, Fit.SIBLING), strict=True)
    ]


def find_column(names: Sequence[str], spelling: str | int) -> str | None:
    """Find a column by its exact name, its name in any letter case, or its number."""
    known = {str(number): name for number, name in enumerate(names)}
    known |= {_folded(name): name for name in names} | {name: name for name in names}
    return known.get(str(spelling)) or known.get(_folded(str(spelling)))


def named_columns(names: Sequence[str], columns: Columns, table: str) -> tuple[str, str]:
    """The two names that the setting `columns` stands for."""
    source, target = (find_column(names, each) for each in columns)
    if not source or not target or source == target:
        raise SettingNeeded(
            f"{table} has no columns for {columns[0]} and {columns[1]}; it has {listed(names)}.",
            "Name two of them, as in",
            columns=["SOURCE", "TARGET"],
        )
    return source, target


@lru_cache(maxsize=4096)
def _heading_of(name: str, languages: tuple[str, str]) -> Heading:
    text = _JOINT.sub(" ", name).lower()
    words = _WORD.findall(text)
    says = Says(0)
    for word in words:
        says |= _SAYS.get(word, Says(0))
    rest = tuple(word for word in words if word not in _SAYS)
    label = _WORD.sub(lambda word: "" if _goes_with_a_language(word[0]) else word[0], text)
    label = label.strip(" _-:/.")
    tag = _tag(label, languages)
    if any(fit(each, language) < Fit.NONE for each in (tag, text) for language in languages):
        return Heading(says, rest, tag, tag or text)
    # Words such as `src`, `id`, `No` and `Hi` are the codes of other languages too.
    is_word = tag == text and (not rest or re.fullmatch(r"[A-Z][a-z]", name))
    is_language = _CODE.fullmatch(tag) and english_name(tag) and not is_word
    return Heading(says, rest, tag, tag if is_language else None)


def _goes_with_a_language(word: str) -> bool:
    """`text_de` is German text, but `comment_de` is not. Two letters may be a language's code."""
    return len(word) > 2 and _SAYS.get(word, Says.OTHER) not in Says.ID | Says.OTHER


def _tag(label: str, languages: tuple[str, str]) -> str:
    """`de` for `de`, `(german)`, `german [de]` or `german - germany`."""
    qualified = re.fullmatch(r"(\w+) (?:\[[\w-]+\]|- [\w ]+)", label)
    if qualified and (tag := tag_for(qualified[1], languages)) != qualified[1]:
        return tag
    return tag_for(label[1:-1] if label[:1] + label[-1:] in ("()", "[]") else label, languages)


def _one_each(candidates: Iterable[list[str]]) -> tuple[str, str] | None:
    sources, targets = candidates
    is_clear = len(sources) == len(targets) == 1 and sources != targets
    return (sources[0], targets[0]) if is_clear else None


def _folded(name: str) -> str:
    return name.removeprefix(NESTED).strip().lower()
