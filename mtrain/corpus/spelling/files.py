"""What is kept of one language's text in one file: counts of all its characters, and a sample."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mtrain.text.characters import as_lines, codes_of, count_codes, is_in_class

APOSTROPHES = "'’ʼ‘ʻ´`′ʹʽꞌ"

# Scripts without blanks have no words that a sign could be inside of.
_SPACED_LETTER = r"(?V1)[[\p{L}\p{M}]--[\p{lb=SA}\p{lb=ID}\p{lb=CJ}\p{lb=NS}\p{Tibetan}]]"
# What some language writes as a letter or a tone. The others are inside of code and addresses.
_SIGN = r"(?V1)[[\p{P}\p{S}\p{N}\p{Cf}]--[\p{Ps}\p{Pe}<>%_.,\"\\]]"


class Line(NamedTuple):
    text: str
    opposite: str  # empty for text in one language
    place: str


@dataclass
class Tally:
    """How often each character occurs, and where it does first."""

    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, tuple[str, int]] = field(default_factory=dict)  # a file and a line

    def place(self, character: str) -> str:
        file, line = self.first[character]
        return f"{file}, line {line}"


@dataclass(eq=False)
class FileText:
    name: str
    language: str
    split: str
    lines: int = 0
    uncomposed: int = 0  # lines that were not in Unicode's form NFC
    characters: Tally = field(default_factory=Tally)
    in_words: Tally = field(default_factory=Tally)  # signs between letters, and digits after one
    sample: list[Line] = field(default_factory=list)

    def add(self, texts: Sequence[str], file: str, numbers: Sequence[int]) -> None:
        """Count the texts, which stand in these lines of the file."""
        self.lines += len(texts)
        text = as_lines(texts) + "\n"
        codes = codes_of(text)
        ends = np.cumsum([len(each) + 1 for each in texts])

        def note_first(tally: Tally, character: str, index: int) -> None:
            tally.first[character] = file, numbers[int(np.searchsorted(ends, index, "right"))]

        for character, count in count_codes(codes).items():
            self.characters.counts[character] += count
            if character not in self.characters.first:
                note_first(self.characters, character, text.index(character))
        del self.characters.counts["\n"]

        signs = np.flatnonzero(is_in_class(codes, _SIGN))
        before, after = (is_in_class(codes[signs + step], _SPACED_LETTER) for step in (-1, 1))
        inside = signs[before & (after | is_in_class(codes[signs], r"\p{N}"))]
        for character, count in count_codes(codes[inside]).items():
            self.in_words.counts[character] += count
            if character not in self.in_words.first:
                first = inside[np.argmax(codes[inside] == ord(character))]
                note_first(self.in_words, character, first)

    @cached_property
    def letters(self) -> Tally:
        """What its words are made of: letters in lower case, marks, and signs inside of words."""
        letters = Tally(self.in_words.counts.copy(), dict(self.in_words.first))
        for character, count in self.characters.counts.most_common():
            if unicodedata.category(character)[0] in "LM":
                letters.counts[character.lower()[0]] += count
                letters.first.setdefault(character.lower()[0], self.characters.first[character])
        return letters

    @cached_property
    def size(self) -> int:
        return max(1, self.letters.counts.total())

    @cached_property
    def words(self) -> list[list[str]]:
        """Of each sampled line, in lower case. A sign that may be a letter stays: 'iku, k+."""
        punctuation = (x for x in self.characters.counts if unicodedata.category(x)[0] == "P")
        edges = "".join(x for x in punctuation if x not in APOSTROPHES)
        return [[word.strip(edges) for word in line.text.lower().split()] for line in self.sample]

    @cached_property
    def vocabulary(self) -> dict[str, list[int]]:
        """For each word, the sampled lines that have it."""
        found: dict[str, list[int]] = {}
        for number, words in enumerate(self.words):
            for word in words:
                found.setdefault(word, []).append(number)
        return found

    def __str__(self) -> str:
        return self.name if self.split == "train" else f"{self.name} (data.{self.split})"
