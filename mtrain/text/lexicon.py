"""The source words that a model has learned, and what follows from them.

A model can't translate a name that it has never seen, nor a word in capitals that it knows only in
lower case. The lexicon finds the first, so that it can be copied, and recases the second.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import regex
from pydantic import BaseModel

from mtrain.text.literals import CODE, JOINED_NUMBERS
from mtrain.text.normalize import PLAIN_QUOTES
from mtrain.text.placeholders import MARK
from mtrain.text.pretrained import PretrainedTokenizer
from mtrain.text.stutter import usual_doubles
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import UNSPACED, is_in_word, script_of

MAX_WORDS = 50_000
DOUBLES_SAMPLE = 20_000  # pairs; searching them takes about a second
FREQUENT = 20  # from this count on, the model has learned a sign, or how to write a name
SMALL_NUMBER = 12  # up to here, a number is often written as a word, and decides the grammar
WORDS_OF_A_SCRIPT = 30  # with fewer words, a script is foreign to the source language
# A kind of literal is copied if the corpus nearly always copies it, or if it is rare anyway.
MOSTLY_COPIED, RARELY_WRONG = 0.8, 0.02

KINDS = ("number", "code", "name", "first_name", "foreign")  # signs are always copied

_WORD = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])++"
_WORDS = regex.compile(_WORD)
_TOKENS = regex.compile(rf"{_WORD}|[^\s\d]")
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
    rf"|(?P<word>{_WORD}|\p{{L}})|(?P<sign>\.\.\.|\p{{GCB=Prepend}}|(?![\s\d{MARK}])\X)"
)
_LONG_LOWER_WORD = regex.compile(r"(?<!\S)\p{Ll}{5}")  # Title Case leaves only short words so
_PICTURE = regex.compile(r"(?![°\x00-\x7f])[\p{So}\p{Sm}]")  # emoji, arrows, ™ and the like


class Literal(NamedTuple):
    """A part of a text that is copied and not translated."""

    start: int
    end: int
    kind: str  # one of KINDS, or "sign"


class Lexicon(BaseModel, frozen=True):
    words: str  # words and signs in their usual letter case, with blanks between them
    copied: tuple[str, ...] = ("foreign",)  # of KINDS
    doubles: tuple[str, ...] | None = None  # target words that may come twice; None for any

    @classmethod
    def learn(cls, pairs: Sequence[tuple[str, str]], known: str = "") -> Self:
        """From a sample of the corpus. `known` are the words of a model that is fine-tuned."""
        counts, usual = _count_words(source for source, _ in pairs)
        usual = {_key(word): word for word in known.split()} | usual
        # Words that occur once are left out, so they show what the corpus does with unknown ones.
        trial = cls(words=" ".join(usual.values()), copied=KINDS)
        right, wrong = Counter[str](), Counter[str]()
        rare_names = {x for word, x in usual.items() if x.istitle() and 0 < counts[word] < FREQUENT}
        for source, target in pairs:
            for start, end, kind in trial._candidates(source):
                (right if source[start:end] in target else wrong)[kind] += 1
            rare_names -= {
                x for x in re.findall(r"\w+", source) if x in rare_names and x not in target
            }
        copied = tuple(
            kind
            for kind in KINDS
            if wrong[kind] <= RARELY_WRONG * len(pairs)
            or right[kind] >= MOSTLY_COPIED * (right[kind] + wrong[kind])
        )
        # A rare name that the corpus always copies is safer as an unknown one.
        forms = (x for x in usual.values() if x not in rare_names or "name" not in copied)
        return cls(
            words=" ".join(forms),
            copied=copied,
            doubles=usual_doubles([target for _, target in pairs[:DOUBLES_SAMPLE]]),
        )

    def find_literals(self, text: str, but: Set[int] = frozenset()) -> list[Literal]:
        """The numbers, codes, unknown names, foreign words and signs that should be copied.

        Neighbours that belong together count as one, as in "Ada Lovelace" and "Zorbix™". One that
        lies wholly at the indices in `but` is left out.
        """
        literals: list[Literal] = []
        for found in self._candidates(text):
            if set(range(found.start, found.end)) <= but:
                continue
            if literals and _belong_together(last := literals[-1], found, text):
                kind = found.kind if last.kind == "sign" else last.kind
                literals[-1] = Literal(last.start, found.end, kind)
            else:
                literals.append(found)
        return literals

    def is_plain(self, text: str) -> bool:
        """Most texts have no literal, which their words quickly show."""
        return all(map(self._is_plain_word, text.split()))

    def recase(self, text: str) -> str:
        """Give a text in CAPITALS or in Title Case its usual letter case. Its length stays."""
        words, is_in_capitals = list(_WORDS.finditer(text)), text.isupper()
        odd = [
            x
            for x in words
            if x[0][0].isupper() and x[0] not in self._forms and _key(x[0]) in self._usual
        ]
        if is_in_capitals:
            is_needed = any(len(each[0]) > 1 for each in odd)
        else:
            after_the_first = sum(each is not words[0] for each in odd)
            is_needed = after_the_first >= 2 and not _LONG_LOWER_WORD.search(text)
        if not is_needed:
            return text
        first = len(text) - len(text.lstrip(" \"'(¿¡"))

        def usual_form(found: regex.Match[str]) -> str:
            word, around = found[0], text[max(0, found.start() - 1) : found.end() + 1]
            if regex.search(r"[\d_]", around) or not (is_in_capitals or word.istitle()):
                return word  # a code, or in Title Case an acronym
            form = self._usual.get(_key(word), _lower(word))
            is_name = _key(word) not in self._usual and "name" in self.copied
            return word[0] + form[1:] if is_name or found.start() == first else form

        return _WORDS.sub(usual_form, text)

    @cached_property
    def quotes(self) -> dict[int, int]:
        """For `clean_source`: a curly quote that the model has not learned becomes a plain one."""
        return {old: new for old, new in PLAIN_QUOTES.items() if chr(old) not in self._usual}

    def _candidates(self, text: str) -> Iterable[Literal]:
        """The literals that are copied."""
        if self.is_plain(text):
            return ()
        return (each for each in self._scan(text) if each.kind in (*self.copied, "sign"))

    @cached_property
    def _is_plain_word(self) -> Callable[[str], bool]:
        kinds = {*self.copied, "sign"}
        if "name" in kinds:  # alone, every name is the first word
            kinds.add("first_name")
        return lru_cache(maxsize=2**16)(
            lambda word: kinds.isdisjoint(each.kind for each in self._scan(word))
        )

    def _scan(self, text: str) -> Iterator[Literal]:
        first = next((n for n, each in enumerate(text) if each.isalnum() or each == MARK), 0)
        for found in _CANDIDATES.finditer(text):
            kind, token = found.lastgroup, found[0]
            if kind == "number":
                # Endings and separators, as in 21st, 1,250.5 and 17:45, need the model's judgement.
                has_ending = is_in_word(text[found.end() : found.end() + 1] or " ")
                is_small = len(token) <= 2 and token.isdecimal() and int(token) <= SMALL_NUMBER
                kind = None if has_ending or is_small or regex.search("[.,:]", token) else kind
            elif kind == "sign":
                kind = kind if token not in self._usual or _PICTURE.match(token) else None
            elif kind == "word":
                kind = self._kind_of_word(token, is_first=found.start() == first)
            if kind:
                yield Literal(found.start(), found.end(), kind)

    def _kind_of_word(self, word: str, is_first: bool) -> str | None:
        if _key(word) in self._usual:
            return None
        if script_of(word[0]) not in self._scripts:
            return "foreign"
        return None if not word[0].isupper() else "first_name" if is_first else "name"

    @cached_property
    def _usual(self) -> dict[str, str]:
        return {_key(word): word for word in self.words.split()}

    @cached_property
    def _forms(self) -> set[str]:
        return set(self.words.split())

    @cached_property
    def _scripts(self) -> set[str]:
        counts = Counter(script_of(word[0]) for word in self._usual if word[0].isalpha())
        enough = min(WORDS_OF_A_SCRIPT, counts.total() / 10)
        return {script for script, count in counts.items() if count >= enough}


@lru_cache(maxsize=4)
def guess_lexicon(tokenizer: Tokenizer) -> Lexicon:
    """For a model that has none: the words that are one subword, in lower case if possible."""
    subwords = [each.decode() for each in tokenizer.token_bytes if len(each) > 1]
    singles = [piece for piece in tokenizer.vocabulary() if len(piece) == 1]
    if isinstance(tokenizer, PretrainedTokenizer):  # it may read "，" as ","
        singles += filter(tokenizer.can_copy, map(chr, range(0xFF01, 0xFFA0)))
    whole = [each[1:] for each in subwords if each[0] == " " and _WORDS.fullmatch(each[1:])]
    return Lexicon(words=" ".join(sorted([*singles, *whole])))


@lru_cache(maxsize=4)
def quotes_for(tokenizer: Tokenizer) -> dict[int, int]:
    """For a model without a lexicon: its more frequent apostrophe replaces the other one."""
    ranked = [piece for piece in tokenizer.vocabulary() if piece in ("'", "’")]
    return str.maketrans("'’", 2 * ranked[0]) if ranked else PLAIN_QUOTES


def _lower(word: str) -> str:
    return word.replace("İ", "i").lower()  # or it would become two characters


def _key(word: str) -> str:
    """The same for a word in any letter case, even in Turkish, which has an i without a dot."""
    return _lower(word).replace("ı", "i")


def _count_words(sources: Iterable[str]) -> tuple[Counter[str], dict[str, str]]:
    """By the key of a word or sign: its count and, if that is high enough, its usual form."""
    chunks, after_a_word, lines = Counter[str](), Counter[str](), 0
    for source in sources:
        parts, lines = source.split(), lines + 1
        chunks.update(parts)
        # Elsewhere, a capital may only start a sentence.
        after_a_word.update(part for before, part in pairwise(parts) if before[-1].isalpha())
    counts, forms = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for chunk, count in chunks.items():
        for token in _TOKENS.findall(chunk):
            counts[_key(token)] += count
            forms[_key(token)][token] += after_a_word[chunk]
    usual = {}
    for word, count in counts.most_common(MAX_WORDS):
        if count >= (2 if word[0].isalpha() else min(FREQUENT, lines / 50)):
            ((form, evidence),) = forms[word].most_common(1)
            usual[word] = form if evidence or not form.istitle() else _lower(form)
    return counts, usual


def _belong_together(first: Literal, second: Literal, text: str) -> bool:
    gap, kinds = text[first.end : second.start], {first.kind, second.kind}
    are_words = kinds.isdisjoint(["sign", "number"])
    return (
        not gap or (are_words and gap == "-") or (are_words and gap == " " and "code" not in kinds)
    )
