"""Which words of a pair translate each other, as the augmenter needs to know it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, count, pairwise
from typing import NamedTuple

from mtrain.alignment.learning import Learning, learnable
from mtrain.alignment.stems import Stems
from mtrain.text.normalize import APOSTROPHES
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import is_boundary, is_in_word, is_unspaced
from mtrain.text.writing import Writing

MAX_WORDS = 60  # on a side; in a longer pair, occurring together says little
MIN_LINKS = 1.5
MIN_STRENGTH = 0.2

Words = list[str]  # each with the blank before it, so that together they are the text


class WordLink(NamedTuple):
    """Two words of a pair that translate each other."""

    source: int
    target: int
    strength: float  # about the share of their uses in which they translate each other


class WordSplitter:
    """Joins subwords to words. In a script without blanks, each subword counts as a word."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._bytes = tokenizer.token_bytes
        texts = [each.decode(errors="ignore") or "a" for each in tokenizer.token_bytes]  # or a byte
        self._joins_left = [is_in_word(text[0]) for text in texts]
        self._joins_right = [is_in_word(text[-1]) or text == " " for text in texts]

    def split(self, ids: Sequence[int], writing: Writing) -> Words:
        left, right = self._joins_left, self._joins_right
        words, joins = [b""], None
        for token in ids:
            if joins is None or (joins and left[token]):
                words[-1] += self._bytes[token]
            else:
                words.append(self._bytes[token])
            joins = right[token]
        parts = [word.decode(errors="ignore") for word in words]
        return _with_signs_inside(parts, writing) if writing.inner_signs else parts


def _with_signs_inside(parts: Words, writing: Writing) -> Words:
    """Where + is a letter, "kepa", "+" and "ka" are one word."""
    letters, ends = writing.as_letters(text := "".join(parts)), accumulate(map(len, parts))
    cuts = [0, *(end for end in ends if is_boundary(letters, end))]
    words = (text[start:end] for start, end in pairwise(cuts))
    return list(filter(None, words))


class Dictionary:
    """The word table's surest entries. It is learned from whole words, which are to be replaced."""

    def __init__(self, pairs: Iterable[tuple[Words, Words]]) -> None:
        ids = defaultdict[str, int](count().__next__)
        sides: tuple[list[list[int]], list[list[int]]] = [], []
        self._uses = Counter[str](), Counter[str]()
        for pair in pairs:
            if max(map(len, pair)) <= MAX_WORDS:
                for side, uses, words in zip(sides, self._uses, pair, strict=True):
                    keys = dict.fromkeys(filter(None, map(_key, words))).keys()
                    uses.update(keys)
                    side.append([ids[key] for key in keys])
        self._size, words = len(sides[0]), list(ids)
        source, target = map(Stems.of_keys, sides)
        chosen = learnable(source, target)
        self._strengths = defaultdict[str, dict[str, float]](dict)
        for one, other, links in Learning(source[chosen], target[chosen]).table().entries():
            uses_of_both = self._uses[0][words[one]] * self._uses[1][words[other]]
            if links >= MIN_LINKS and (strength := links / uses_of_both**0.5) >= MIN_STRENGTH:
                self._strengths[words[one]][words[other]] = strength

    def align(self, source: Words, target: Words) -> list[WordLink]:
        """Links in the source's order. The surest are made first, and a word gets at most one."""
        sources, targets = _places(source), _places(target)
        candidates = [
            WordLink(index, targets[other], strength)
            for word, index in sources.items()
            for other, strength in self._strengths.get(word, {}).items()
            if other in targets
        ]
        links, taken = dict[int, WordLink](), set[int]()  # by source word; target words
        for link in sorted(candidates, key=lambda each: -each.strength):
            if link.source not in links and link.target not in taken:
                links[link.source] = link
                taken.add(link.target)
        return sorted(link for link in links.values() if not self._is_partial(link, source, target))

    def _is_partial(self, link: WordLink, source: Words, target: Words) -> bool:
        """Whether it seems to be a part of a word: l in l'eau, or in a script without blanks."""
        if _touches_apostrophe(target, link.target):
            return True
        if not (is_unspaced(source[link.source][-1]) or is_unspaced(target[link.target][-1])):
            return False
        one, other = _key(source[link.source]), _key(target[link.target])
        pairs = [(each, other) for each in _unspaced_neighbours(source, link.source)]
        pairs += [(one, each) for each in _unspaced_neighbours(target, link.target)]
        return any(self._strengths.get(a, {}).get(b, 0) > link.strength / 2 for a, b in pairs)

    def share(self, word: str, side: int) -> float:
        """The share of the pairs that have this word on a side, where 0 is the source."""
        return self._uses[side][_key(word)] / max(1, self._size)


@lru_cache(maxsize=2**16)
def _key(word: str) -> str:
    word = word.strip().lower()
    return word if word[:1].isalpha() else ""


def _touches_apostrophe(words: Words, index: int) -> bool:
    before = words[index - 1][-1:] if index and words[index][0] != " " else ""
    after = "".join(words[index + 1 : index + 2])[:1]
    return not set(APOSTROPHES).isdisjoint(before + after)


def _unspaced_neighbours(words: Words, index: int) -> list[str]:
    around = words[max(0, index - 1) : index] + words[index + 1 : index + 2]
    return list(map(_key, around)) if is_unspaced(words[index][-1]) else []


def _places(words: Words) -> dict[str, int]:
    """The index of each word that occurs once."""
    keys = list(map(_key, words))
    counts = Counter(keys)
    return {key: index for index, key in enumerate(keys) if key and counts[key] == 1}
