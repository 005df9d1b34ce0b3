"""What a model has learned of its source language: its words, and what its corpus copies.

A model can't translate a name that it has never seen, nor a word in capitals that it knows only in
lower case. With the lexicon, finder.py finds the first, and recasing.py mends the second.
learning.py makes it from a corpus.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Self

from pydantic import BaseModel

from mtrain.text.normalize import APOSTROPHES, PLAIN_FORMS, PLAIN_SPACES, Replacements
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.word_set import WordSet, caseless
from mtrain.text.words import SPACED_WORD, script_of

WORDS_OF_A_SCRIPT = 30  # with fewer words, a script is foreign to the source language
SHORTEST_STEM, LONGEST_ENDING = 4, 3  # letters
WORDS_WITH_ENDING = 0.003  # a share of the words, which makes an ending frequent

# number, code   4817 and X200
# short_number   one of two digits, which some corpora spell out, or change as in a date
# name           an unknown word with a capital
# first_name     the same at the start of a sentence, where every word has one
# foreign        a word in another script
KINDS = ("number", "short_number", "code", "name", "first_name", "foreign")


class Lexicon(BaseModel, frozen=True):
    words: WordSet  # in their usual letter case; and the signs and codes that the model translates
    scripts: dict[str, int]  # how many of the words each has
    copied: tuple[str, ...] = ("foreign",)  # of KINDS; an unknown sign is always copied
    carries_names: bool = False  # names are not copied, yet many are the same in the target
    has_common_names: bool = False  # known words with capitals are mostly a name, as Mark Brown is
    endings: tuple[str, ...] = ()  # that make many of the words from other ones, such as "s"
    edges: tuple[str, ...] = ()  # the shapes that the model has learned; see edges.py
    abbreviations: WordSet = WordSet.of([])  # with their dots, after which a sentence goes on
    # For unknown_words.py: how all words start, even the rarest, and their usual small letters.
    stems: WordSet | None = None
    letters: str = ""
    adds_stops: bool = False  # whether its sources usually lack the stop that their targets have

    def __hash__(self) -> int:  # a card is a key, and pydantic can't hash a dict
        return hash(tuple(self.words.root.values()))

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        scripts, endings = count_scripts(words), frequent_endings(words)
        return cls(words=WordSet.of(words), scripts=scripts, endings=endings)

    @cached_property
    def own_scripts(self) -> set[str]:
        enough = min(WORDS_OF_A_SCRIPT, sum(self.scripts.values()) / 10)
        return {script for script, count in self.scripts.items() if count >= enough}

    @cached_property
    def plain_forms(self) -> Replacements:
        """For `clean_source`: only a quote or a space that the model has not learned is changed."""
        known = next((each for each in APOSTROPHES if each in self.words), "'")
        forms = PLAIN_FORMS | str.maketrans(APOSTROPHES, known * len(APOSTROPHES))
        return {old: new for old, new in forms.items() if chr(old) not in self.words}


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
    return [each[1:] for each in subwords if each[0] == " " and SPACED_WORD.fullmatch(each[1:])]


@lru_cache(maxsize=4)
def guess_plain_forms(tokenizer: Tokenizer) -> Replacements:
    """For a model without a lexicon: its more frequent apostrophe replaces the other one."""
    ranked = [piece for piece in tokenizer.vocabulary() if piece in ("'", "’")]
    return PLAIN_SPACES | str.maketrans("'’", 2 * ranked[0]) if ranked else PLAIN_FORMS


def count_scripts(words: Iterable[str]) -> Counter[str]:
    return Counter(script_of(word[0]) for word in set(map(caseless, words)) if word[0].isalpha())


def frequent_endings(words: Iterable[str]) -> tuple[str, ...]:
    known = set(map(caseless, words))
    endings = Counter(
        word[-size:]
        for word in known
        for size in range(1, LONGEST_ENDING + 1)
        if len(word) - size >= SHORTEST_STEM and word[:-size] in known
    )
    enough = max(3, WORDS_WITH_ENDING * len(known))
    return tuple(sorted(ending for ending, count in endings.items() if count >= enough))
