"""Finding the words that a model can't translate, since its corpus has nothing like them.

The model would leave such a word out, or invent something for it. Kept as it is, the word can be
looked up by the reader, and a small language has often borrowed it anyway (Luong and others, 2015).
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

from mtrain.copying.finder import Literal
from mtrain.copying.lexicon import Lexicon
from mtrain.copying.nesting import is_structure
from mtrain.copying.placeholders import MARK, Masked, unmask
from mtrain.text.word_set import lower
from mtrain.text.writing import STAND_IN, Writing

STEM, SHORTEST_WORD, LONGEST_WORD = 5, 4, 40  # letters
FEWEST_STEMS = 1000  # a smaller corpus lacks the most common words too
MOST_UNKNOWN = 0.5  # of a text's words; the model needs the others to build a sentence

_LETTERS = regex.compile(r"[\p{L}\p{M}]++")
# Only in a script with letter case, and not as a part of "x-ray", "setup.py" or "dog's".
_PLAIN_WORD = regex.compile(
    r"(?:^\p{P}*+\K\p{Lu}|(?:(?<!\S)\p{P}*+|(?<=—))\K)"
    rf"[\p{{Ll}}\p{{M}}{STAND_IN}]{{{SHORTEST_WORD},{LONGEST_WORD}}}+(?=—|\p{{P}}*+(?!\S))"
)


def stems_of(words: Iterable[str]) -> set[str]:
    """A script without letter case needs none, so its rare words leave no trace."""
    return {word[:STEM] for word in words if len(word) >= SHORTEST_WORD and word.islower()}


class UnknownWords:
    def __init__(self, lexicon: Lexicon, writing: Writing) -> None:
        self._lexicon, self._writing = lexicon, writing
        self._is_unknown = lru_cache(maxsize=2**16)(self._has_no_relative)

    def find(self, source: Masked) -> list[Literal]:
        """Tags count as punctuation, since the model reads the text without them."""
        text = self._writing.as_letters(source.text)
        if source.placeholders:
            text = unmask(text, ("(" if is_structure(x) else MARK for x in source.placeholders))
        found = [x for x in _PLAIN_WORD.finditer(text) if self._is_unknown(lower(x[0]))]
        if not found or len(found) > MOST_UNKNOWN * len(_LETTERS.findall(text)):
            return []
        return [Literal(each.start(), each.end(), "unknown") for each in found]

    def _has_no_relative(self, word: str) -> bool:
        """A known stem may follow a prefix, or stand in a compound."""
        known, stems = self._lexicon.words, self._lexicon.stems
        parts = (word[n : n + STEM] for n in range(max(1, len(word) - STEM + 1)))
        if not stems or word in known or any(part in stems for part in parts):
            return False
        return not any(each in known for each in _corrections(word, self._lexicon.letters))


unknown_words_for = lru_cache(maxsize=16)(UnknownWords)  # so that it remembers the words


def _corrections(word: str, letters: str) -> Iterator[str]:
    """The model has learned to read a word with a swapped, a doubled or a missing letter."""
    for n in range(1, len(word)):
        yield word[: n - 1] + word[n] + word[n - 1] + word[n + 1 :]
        if word[n] == word[n - 1]:
            yield word[:n] + word[n + 1 :]
        yield from (word[:n] + letter + word[n:] for letter in letters)
