"""Finding the literals of a source: the numbers, codes, names and signs that are copied."""

import re
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from typing import NamedTuple

import regex

from mtrain.copying.lexicon import SHORTEST_STEM, Lexicon
from mtrain.copying.literals import CODE, JOINED_NUMBERS
from mtrain.copying.placeholders import MARK
from mtrain.text.words import JOINERS, SPACED_WORD, is_in_word, script_of
from mtrain.text.writing import STAND_IN, Writing

SMALL_NUMBER = 12  # up to here, a number is often written as a word, and decides the grammar
SHORTEST_PART, LONGEST_COMPOUND = 3, 60  # letters

NAMES = ("name", "first_name", "common_name")

_IDENTIFIER_FORMS = (
    r"[A-Za-z]\w*_\w*[^\W_]",  # server_id
    r"(?!\d\d\.)\w{2,}(?:\.[a-z]\w+)+",  # setup.py, but not the date 31.maja
    r"(?:/[\w-]+(?:\.\w+)*){2,}/?",  # /etc/hosts
    r"--[a-z][\w-]+",  # --force
)
_IDENTIFIER = rf"(?a:(?<![\w./-])(?:{'|'.join(_IDENTIFIER_FORMS)}))(?![\p{{L}}\p{{M}}])"
_CANDIDATES = regex.compile(
    rf"(?P<code>{_IDENTIFIER}|{CODE.pattern})"
    rf"|(?P<number>{JOINED_NUMBERS})"
    rf"|[a-z]++(?![\p{{L}}\p{{M}}])(*SKIP)(*FAIL)"  # most words end here, which saves time
    rf"|(?P<word>(?:\p{{Lu}}['’](?=\p{{Lu}}\p{{Ll}}))?"  # O'Brien
    # A letter's marks are a part of its word, and so is a joiner that shapes the last of them.
    rf"(?P<stem>{SPACED_WORD.pattern}|\p{{L}})\p{{M}}*+(?:(?<=\p{{M}})\u200d)?)"
    rf"|(?P<sign>\.\.\.|\p{{GCB=Prepend}}|\p{{RI}}{{2}}|(?![\s\d{MARK}{JOINERS}])\X)"
)
_NUMBER_OR_CODE = re.compile(f"{CODE.pattern}|{JOINED_NUMBERS}")
_PICTURE = regex.compile(r"(?![°\x00-\x7f])[\p{So}\p{Sm}]")  # emoji, arrows, ™ and the like
_PREFIX = regex.compile(r"\p{L}\p{Ll}++(?=\p{Lu})|\p{Ll}(?=\p{Lu})|\p{Lu}(?=\p{Lu}\p{Ll})")
_AFTER_A_CAPITAL = "a Aa "  # the place in which a word is most likely taken for a name
_CAPITALISED = r"\p{Lu}\p{Ll}++"
# Two such words in a row, which no stop can explain
_IN_A_RUN = regex.compile(
    rf"(?<=\p{{L}} {_CAPITALISED} )|(?<=\p{{L}} ){_CAPITALISED} {_CAPITALISED}"
)


class Literal(NamedTuple):
    """A part of a text that is copied and not translated."""

    start: int
    end: int
    kind: str  # one of the lexicon's KINDS, "sign", "common_name" or "unknown"

    @property
    def is_word(self) -> bool:
        return self.kind in (*NAMES, "foreign", "unknown")


class LiteralFinder:
    def __init__(self, lexicon: Lexicon, writing: Writing) -> None:
        self._lexicon, self._writing, self._words = lexicon, writing, lexicon.words
        self._copied = {*lexicon.copied, "sign"}
        self._carried = {"name", "first_name"} - self._copied if lexicon.carries_names else set()
        if lexicon.has_common_names:
            self._carried.add("common_name")
        self._may_be_found = self._copied | self._carried - {"first_name"}
        self._is_plain_word = lru_cache(maxsize=2**16)(self._has_no_candidate)

    def find(self, text: str, but: Set[int] = frozenset()) -> list[Literal]:
        """The literals of the kinds that are copied.

        Neighbours that belong together count as one, as in "Ada Lovelace" and "Zorbix™". One that
        lies wholly at the indices in `but` is left out.
        """
        return joined((x for x in self.candidates(text) if x.kind in self._copied), text, but)

    def possible_names(self, text: str, but: Set[int] = frozenset()) -> list[Literal]:
        """Those that the model must carry itself, since they may be nouns or need an ending."""
        if not self._carried:
            return []
        found = (x for x in self.candidates(text) if x.kind in self._carried)
        whole = joined((x for x in found if self.is_novel(x, text)), text, but)
        return [x for x in whole if x.kind == "name" or " " in text[x.start : x.end]]

    def is_novel(self, name: Literal, text: str) -> bool:
        """Whether it is neither a known word with an ending, nor a compound of one."""
        word, known = self._writing.as_letters(text[name.start : name.end]), self._words
        if name.kind == "common_name":
            return True
        if len(word) > LONGEST_COMPOUND or self._is_form_of_known_word(word):
            return False
        # A short part is a word by chance, unless the other one is known too.
        for cut in range(SHORTEST_PART, len(word) - SHORTEST_STEM + 1):
            parts = [part for part in (word[:cut], word[cut:]) if part in known]
            if len(parts) == 2 or any(len(part) > SHORTEST_STEM for part in parts):
                return False
        return True

    def is_plain(self, text: str) -> bool:
        """Most texts have no literal, which their words quickly show."""
        first, *others = text.split() or [""]
        return self._is_plain_word(first, True) and all(map(self._is_plain_word, others))

    def candidates(self, text: str) -> Iterable[Literal]:
        """All that could be a literal, whether its kind is copied or not."""
        return () if self.is_plain(text) else self._scan(text)

    def _has_no_candidate(self, word: str, is_first: bool = False) -> bool:
        if word.islower() and word.isalpha() and (word.isascii() or word in self._words):
            return True
        kinds = {each.kind for each in self._scan(word)}
        if not is_first and kinds.isdisjoint(self._may_be_found):
            later = self._scan(_AFTER_A_CAPITAL + word)
            kinds.update(each.kind for each in later if each.start >= len(_AFTER_A_CAPITAL))
        return kinds.isdisjoint(self._may_be_found)

    def _scan(self, text: str) -> Iterator[Literal]:
        text = self._writing.as_letters(text)
        first = next((n for n, each in enumerate(text) if each.isalnum() or each == MARK), 0)
        has_prefixes = self._writing.capitals == "inside"
        for found in _CANDIDATES.finditer(text):
            kind, token, start = found.lastgroup, found[0], found.start()
            if kind == "sign":
                token = token.rstrip(JOINERS)
                kind = kind if token not in self._words or _PICTURE.match(token) else None
            elif token in self._words:
                is_common = token.istitle() and _IN_A_RUN.match(text, start)
                kind = "common_name" if is_common and self._is_small(token) else None
            elif kind == "number":
                kind = _kind_of_number(token, after=text[found.end() : found.end() + 1])
            elif has_prefixes and token.isalpha() and (prefix := _PREFIX.match(token)):
                token, start = token[prefix.end() :], start + prefix.end()
                kind = self._kind_of_word(token, is_first=False)
            elif kind == "word":
                kind = self._kind_of_word(found["stem"], is_first=start == first)
            if kind:
                yield Literal(start, start + len(token), kind)

    def _is_form_of_known_word(self, word: str) -> bool:
        stems = (word[: -len(x)] for x in self._lexicon.endings if word.endswith(x))
        return any(len(stem) >= SHORTEST_STEM and stem in self._words for stem in stems)

    def _is_small(self, word: str) -> bool:
        return self._writing.capitals != "nouns" and all(map(str.islower, self._words.forms(word)))

    def _kind_of_word(self, word: str, is_first: bool) -> str | None:
        if word in self._words:
            return None
        letter = word.lstrip(STAND_IN)[:1] or word[0]
        if script_of(letter) not in self._lexicon.own_scripts:
            return "foreign"
        if not letter.isupper() or self._writing.capitals == "always":
            return None
        if not is_first:
            return "name"
        return None if self._is_form_of_known_word(word) else "first_name"


finder_for = lru_cache(maxsize=16)(LiteralFinder)  # so that it remembers the plain words


def numbers_and_codes(text: str, writing: Writing) -> list[Literal]:
    """All of them, even those that are left to the model's judgement at first."""
    return [Literal(*x.span(), "code") for x in _NUMBER_OR_CODE.finditer(writing.as_letters(text))]


def _kind_of_number(number: str, after: str) -> str | None:
    """None if it needs judgement: a small one, or one like 21st, 1,250.5 and 17:45."""
    if is_in_word(after or " ") or regex.search("[.,:٫٬]", number):
        return None
    if len(number) > 2:
        return "number"
    return "short_number" if int(number) > SMALL_NUMBER else None


def joined(found: Iterable[Literal], text: str, but: Set[int]) -> list[Literal]:
    literals: list[Literal] = []
    for each in found:
        if set(range(each.start, each.end)) <= but:
            continue
        if literals and _belong_together(last := literals[-1], each, text):
            literals[-1] = Literal(
                last.start, each.end, each.kind if last.kind == "sign" else last.kind
            )
        else:
            literals.append(each)
    return literals


def _belong_together(first: Literal, second: Literal, text: str) -> bool:
    gap, kinds = text[first.end : second.start].strip(JOINERS), {first.kind, second.kind}
    are_words = kinds.isdisjoint(["sign", "number", "short_number"])
    return (
        not gap or (are_words and gap == "-") or (are_words and gap == " " and "code" not in kinds)
    )
