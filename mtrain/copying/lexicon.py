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

from mtrain.copying.literals import CODE, JOINED_NUMBERS
from mtrain.copying.placeholders import MARK
from mtrain.text.normalize import PLAIN_QUOTES
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.word_set import WordSet, caseless, lower
from mtrain.text.words import JOINERS, UNSPACED, is_in_word, script_of

MAX_WORDS = 50_000
FREQUENT = 20  # from this count on, the model has learned a sign, or how to write a name
SMALL_NUMBER = 12  # up to here, a number is often written as a word, and decides the grammar
WORDS_OF_A_SCRIPT = 30  # with fewer words, a script is foreign to the source language
# A kind of literal is copied if the corpus nearly always copies it, or if it is rare anyway.
MOSTLY_COPIED, RARELY_WRONG = 0.8, 0.02
OFTEN_STOPPED = 0.2  # of all pairs; in fewer, a stop that the source lacks is a slip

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
    # A letter's marks are a part of its word, and so is a joiner that shapes the last of them.
    rf"|(?P<word>(?P<stem>{_WORD}|\p{{L}})\p{{M}}*+(?:(?<=\p{{M}})\u200d)?)"
    rf"|(?P<sign>\.\.\.|\p{{GCB=Prepend}}|(?![\s\d{MARK}{JOINERS}])\X)"
)
_NUMBER_OR_CODE = re.compile(f"{CODE.pattern}|{JOINED_NUMBERS}")
_UNFINISHED = regex.compile(r"[\p{L}\p{M}\p{N}]")
_LONG_LOWER_WORD = regex.compile(r"(?<!\S)\p{Ll}{5}")  # Title Case leaves only short words so
_PICTURE = regex.compile(r"(?![°\x00-\x7f])[\p{So}\p{Sm}]")  # emoji, arrows, ™ and the like


class Literal(NamedTuple):
    """A part of a text that is copied and not translated."""

    start: int
    end: int
    kind: str  # one of KINDS, or "sign"

    @property
    def is_word(self) -> bool:
        return self.kind in ("name", "first_name", "foreign")


class Lexicon(BaseModel, frozen=True):
    words: WordSet  # and signs, in their usual letter case
    scripts: dict[str, int]  # how many of the words each has
    copied: tuple[str, ...] = ("foreign",)  # of KINDS
    adds_stops: bool = False  # whether its sources usually lack the stop that their targets have

    def __hash__(self) -> int:  # a card is a key, and pydantic can't hash a dict
        return hash(tuple(self.words.root.values()))

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        return cls(words=WordSet.of(words), scripts=_count_scripts(words))

    @classmethod
    def learn(cls, pairs: Sequence[tuple[str, str]], known: "Lexicon | None" = None) -> Self:
        """From a sample of the corpus. `known` is that of a model that is fine-tuned."""
        (counts, usual), known = _count_words(source for source, _ in pairs), known or cls.of([])
        new = _count_scripts(word for word in usual.values() if word not in known.words)
        scripts, words = new + Counter(known.scripts), known.words.changed(added=usual.values())
        # Words that occur once are left out, so they show what the corpus does with unknown ones.
        trial = cls(words=words, scripts=scripts, copied=KINDS)
        right, wrong = Counter[str](), Counter[str]()
        rare = (form for word in counts if counts[word] < FREQUENT for form in words.forms(word))
        rare_names = set(filter(str.istitle, rare))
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
        stops = [y.endswith((".", "。")) for x, y in pairs if _UNFINISHED.match(x[-1:])]
        return cls(
            # A rare name that the corpus always copies is safer as an unknown one.
            words=words.changed(removed=rare_names if "name" in copied else ()),
            scripts=scripts,
            copied=copied,
            adds_stops=sum(stops) > max(len(stops) / 2, OFTEN_STOPPED * len(pairs)),
        )

    def words_in(self, sources: Iterable[str]) -> list[str]:
        """Its words that these texts repeat, the most frequent first."""
        return [word for word in _count_words(sources)[1].values() if word in self.words]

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
        capitalised = ((x, self.words.forms(x[0])) for x in words if x[0][0].isupper())
        odd = [x for x, forms in capitalised if forms and x[0] not in forms]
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
            form = max(self.words.forms(word), default=lower(word))  # small letters sort last
            is_name = word not in self.words and "name" in self.copied
            return word[0] + form[1:] if is_name or found.start() == first else form

        return _WORDS.sub(usual_form, text)

    @cached_property
    def quotes(self) -> dict[int, int]:
        """For `clean_source`: a curly quote that the model has not learned becomes a plain one."""
        return {old: new for old, new in PLAIN_QUOTES.items() if chr(old) not in self.words}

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
                token = token.rstrip(JOINERS)
                kind = kind if token not in self.words or _PICTURE.match(token) else None
            elif kind == "word":
                kind = self._kind_of_word(found["stem"], is_first=found.start() == first)
            if kind:
                yield Literal(found.start(), found.start() + len(token), kind)

    def _kind_of_word(self, word: str, is_first: bool) -> str | None:
        if word in self.words:
            return None
        if script_of(word[0]) not in self._scripts:
            return "foreign"
        return None if not word[0].isupper() else "first_name" if is_first else "name"

    @cached_property
    def _scripts(self) -> set[str]:
        enough = min(WORDS_OF_A_SCRIPT, sum(self.scripts.values()) / 10)
        return {script for script, count in self.scripts.items() if count >= enough}


def numbers_and_codes(text: str) -> list[Literal]:
    """All of them, even those that a lexicon leaves to the model's judgement."""
    return [Literal(*each.span(), "code") for each in _NUMBER_OR_CODE.finditer(text)]


@lru_cache(maxsize=4)
def guess_lexicon(tokenizer: Tokenizer) -> Lexicon:
    """For a model that has none: its characters, and the words that are one subword."""
    singles = [piece for piece in tokenizer.vocabulary() if len(piece) == 1]
    if isinstance(tokenizer, PretrainedTokenizer):  # it may read "，" as ","
        singles += filter(tokenizer.can_copy, map(chr, range(0xFF01, 0xFFA0)))
    return Lexicon.of([*singles, *whole_subwords(tokenizer)])


def whole_subwords(tokenizer: Tokenizer) -> list[str]:
    """The words that are one subword, in the vocabulary's order."""
    subwords = [each.decode() for each in tokenizer.token_bytes if len(each) > 1]
    return [each[1:] for each in subwords if each[0] == " " and _WORDS.fullmatch(each[1:])]


@lru_cache(maxsize=4)
def quotes_for(tokenizer: Tokenizer) -> dict[int, int]:
    """For a model without a lexicon: its more frequent apostrophe replaces the other one."""
    ranked = [piece for piece in tokenizer.vocabulary() if piece in ("'", "’")]
    return str.maketrans("'’", 2 * ranked[0]) if ranked else PLAIN_QUOTES


def _count_scripts(words: Iterable[str]) -> Counter[str]:
    return Counter(script_of(word[0]) for word in set(map(caseless, words)) if word[0].isalpha())


def _count_words(sources: Iterable[str]) -> tuple[Counter[str], dict[str, str]]:
    """By a caseless word or sign: its count and, if that is high enough, its usual form."""
    chunks, after_a_word, lines = Counter[str](), Counter[str](), 0
    for source in sources:
        parts, lines = source.split(), lines + 1
        chunks.update(parts)
        # Elsewhere, a capital may only start a sentence.
        after_a_word.update(part for before, part in pairwise(parts) if before[-1].isalpha())
    counts, forms = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for chunk, count in chunks.items():
        for token in _TOKENS.findall(chunk):
            counts[caseless(token)] += count
            forms[caseless(token)][token] += after_a_word[chunk]
    usual = {}
    for word, count in counts.most_common(MAX_WORDS):
        if count >= (2 if word[0].isalpha() else min(FREQUENT, lines / 50)):
            ((form, evidence),) = forms[word].most_common(1)
            usual[word] = form if evidence or not form.istitle() else lower(form)
    return counts, usual


def _belong_together(first: Literal, second: Literal, text: str) -> bool:
    gap, kinds = text[first.end : second.start].strip(JOINERS), {first.kind, second.kind}
    are_words = kinds.isdisjoint(["sign", "number"])
    return (
        not gap or (are_words and gap == "-") or (are_words and gap == " " and "code" not in kinds)
    )
