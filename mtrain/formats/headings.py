"""What the heading of a column says: a language, a side, or only that it is a heading.

`Target text (German)` is made of a language and of words from one short list. A cell with any other
word is not known as a heading.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Flag, auto
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from mtrain.config.corpora import Columns
from mtrain.formats.rows import SettingNeeded, listed
from mtrain.languages import Fit, best_tags, english_name, fit, mentions, tag_for

MAX_HEADING_CHARACTERS = 100
MAX_HEADING_WORDS = 8
MAX_SHORT_CHARACTERS = 40  # for a heading with words that mtrain does not know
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
    PAIR = auto()  # of languages
    ID = auto()
    OTHER = auto()


_VOCABULARY = {
    Says.SOURCE: "source src msgid",
    Says.TARGET: "target tgt trg msgstr",
    Says.INPUT: "input original sources",
    Says.OUTPUT: "output translation translated reference ref targets",
    Says.FIRST: "1 a from",
    Says.SECOND: "2 b to",
    Says.TEXT: "text sentence segment term word",
    Says.LANGUAGE: "language lang locale",
    Says.PAIR: "pair direction lp",
    Says.LANGUAGE | Says.FIRST: "sl",
    Says.LANGUAGE | Says.SECOND: "tl",
    Says.ID: "id key",
    Says.OTHER: "category comment context definition note "
    "instruction prompt completion response question answer",
}
_SAYS = {word: says for says, words in _VOCABULARY.items() for word in words.split()}
# Other spellings of these words. Two cells that differ only so may translate each other.
_SPELLINGS = {f"{word}s": word for word in _SAYS if len(word) > 3 and f"{word}s" not in _SAYS}
_SPELLINGS |= dict.fromkeys(["satz", "phrase", "phrases", "frase", "frases"], "sentence")
_SPELLINGS |= dict.fromkeys(["texte", "textes", "texto", "textos"], "text")
_SAYS |= {spelling: _SAYS[word] for spelling, word in _SPELLINGS.items()}

_WORD = re.compile(r"[^\W_]+")
_JOINT = re.compile(  # where two words may meet
    r"(?<=[a-z])(?=[A-Z])"  # srcText
    r"|(?<=\D)(?=\d)"  # text1
    r"|(?i:\B(?=lang|locale|code|pair|(?<!con)text))"  # TOLANG
    r"|(?i:(?<=source|target)|(?<=src|tgt|trg)|(?<=lang)(?!uage))(?=\w\w)"  # srcsent
)
# With a blank, only after a word for a column: "Player 1" and "Plan A" are texts.
_FIRST_OF_TWO = re.compile(r"(\D*[^\W\d][_#]?(?=1)|\D+_|(?:col|columna?|colonne|spalte) )([1a])")
_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2,4})?", re.IGNORECASE)


class Heading(NamedTuple):
    says: Says
    known: frozenset[str]  # the words that are in the vocabulary, in their usual spelling
    rest: tuple[str, ...]  # the other words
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
    def is_second_choice(self) -> bool:
        """Beside `German`, a column such as `German output` or `German term` only adds to it."""
        return bool(self.says & (Says.INPUT | Says.OUTPUT)) or "term" in self.known

    @property
    def meaning(self) -> object:
        """It is equal for `German` and `Deutsch`, or for `Sentence` and `Satz`. None for text."""
        if self.language:
            return self.language, self.says
        return self.known if self.says & ~(Says.FIRST | Says.SECOND) and not self.rest else None


def heading_of(cell: str, languages: tuple[str, str]) -> Heading:
    return _heading_of(cell.removeprefix(NESTED).strip()[:MAX_HEADING_CHARACTERS], languages)


def find_sides(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """The columns named after the two languages, or else named like `source` and `target`."""
    plain = [name for name in names if not heading_of(name, languages).is_second_choice]
    # Beside `text` and `translated_text`, `source` says where the text comes from.
    others = [name for name in names if _folded(name) != "source"]
    return (
        _one_each(named_languages(plain, languages))
        or _one_each(_named_sides(plain, languages))
        or _one_each(named_languages(names, languages))
        or _one_each(_named_sides(others, languages))
    )


def find_sides_loosely(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """Like `find_sides`, for headings with other words too: `Source copy`, `Terme anglais`."""
    short = [x for x in names if len(x) <= MAX_SHORT_CHARACTERS and len(x.split()) <= 3]
    by_language = [[x for x in short if mentions(x, each, languages)] for each in languages]
    says = {name: heading_of(name, languages).says for name in short}

    def by_role(unless: Says) -> tuple[str, str] | None:
        left = [name for name in short if not says[name] & unless]
        return _one_each(
            [x for x in left if role in says[x]] for role in (Says.SOURCE, Says.TARGET)
        )

    # `Source language` may head the text itself, unless another heading does.
    return _one_each(by_language) or by_role(Says.ID | Says.LANGUAGE) or by_role(Says.ID)


def named_languages(names: Sequence[str], languages: tuple[str, str]) -> list[list[str]]:
    """For each of the two languages, the names that fit it best."""
    tags = [heading_of(name, languages).tag for name in names]
    return [
        [name for name in names if _folded(name) == language.lower()]
        or [name for name, tag in zip(names, tags, strict=True) if tag in best]
        for language, best in zip(languages, best_tags(tags, languages, Fit.SIBLING), strict=True)
    ]


def are_numbered(cells: Sequence[str]) -> bool:
    """Whether two cells differ only in a last 1 and 2, or A and B, in whatever language."""
    names = [_folded(cell) for cell in cells if len(cell) <= MAX_SHORT_CHARACTERS]
    firsts = filter(None, map(_FIRST_OF_TWO.fullmatch, names))
    return any(each[1] + {"1": "2", "a": "b"}[each[2]] in names for each in firsts)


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


def _named_sides(names: Sequence[str], languages: tuple[str, str]) -> list[list[str]]:
    return [
        [name for name in names if _folded(name) == word]
        or [name for name in names if heading_of(name, languages).role == role]
        for word, role in [("source", Says.SOURCE), ("target", Says.TARGET)]
    ]


@lru_cache(maxsize=4096)
def _heading_of(name: str, languages: tuple[str, str]) -> Heading:
    if len(name.split()) > MAX_HEADING_WORDS:  # most cells are sentences, and need no closer look
        return Heading(Says(0), frozenset(), (name,), "", None)
    text = _WORD.sub(lambda word: _taken_apart(word[0]), name).lower()
    words = _WORD.findall(text)
    # Alone, `sl` and `tl` are the source and the target language. But `title_sl` is Slovenian.
    rest = tuple(x for x in words if x not in _SAYS or (x in ("sl", "tl") and len(words) > 1))
    known = frozenset(_SPELLINGS.get(word, word) for word in words if word not in rest)
    says = reduce(or_, map(_SAYS.__getitem__, known), Says(0))
    label = _WORD.sub(lambda word: "" if _goes_with_a_language(word[0]) else word[0], text)
    tag = _tag(label.strip(" _-:/." if known else " _-:/"), languages)  # `Nr.` is no language
    if any(fit(each, language) < Fit.NONE for each in (tag, text) for language in languages):
        return Heading(says, known, rest, tag, tag or text)
    # Words such as `src`, `id`, `No` and `Hi` are the codes of other languages too.
    is_word = tag == text and (not rest or re.fullmatch(r"[A-Z][a-z]", name))
    is_language = _CODE.fullmatch(tag) and english_name(tag) and not is_word
    return Heading(says, known, rest, tag, tag if is_language else None)


def _taken_apart(word: str) -> str:
    """`srcLang` is two words, but `isiZulu` is one."""
    parts = _JOINT.split(word)
    return " ".join(parts) if any(part.lower() in _SAYS for part in parts) else word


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
