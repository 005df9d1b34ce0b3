"""Changing a share of the training pairs, so that the model learns what the corpus lacks.

Captions have almost no names, numbers or tags, so they can't teach a model to keep them. Each
change here is made on both sides alike. Then literals become reserved tokens, as in translating.
"""

import random
import string
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mtrain.batches.dictionary import Dictionary, WordLink, Words, WordSplitter
from mtrain.copying.finder import LiteralFinder
from mtrain.copying.learning import count_words
from mtrain.copying.lexicon import guess_lexicon, whole_subwords
from mtrain.copying.placeholders import IN_PROSE, mask, may_have_placeholder, unmask
from mtrain.copying.protection import protect
from mtrain.copying.recasing import recase
from mtrain.copying.reserved import GROUP_SIZE, put_tokens
from mtrain.corpus.encoded import EncodedPairs, subwords
from mtrain.storage.directions import Direction
from mtrain.text.tokenizer import Ids, Tokenizer, spell
from mtrain.text.words import is_in_word, is_unspaced, script_of
from mtrain.text.writing import STAND_IN

# The share of the pairs that gets each change.
SHARES = {
    "replace": 0.04,
    "insert": 0.02,
    "join": 0.01,
    "unstop": 0.01,
    "fragment": 0.02,
    "recase": 0.005,
    "typo": 0.01,
}
WITH_TOKENS = 0.85  # of the pairs with literals; the others teach the model to copy by itself
FREQUENT = 0.05  # a word in this share of the pairs is taken for an article or the like
DICTIONARY_TOKENS = 300_000

Texts = tuple[str, str]


class WithTokens(NamedTuple):
    source: str
    target: str
    tokens: Mapping[str, str] = {}  # the reserved ones in the two texts, and what they stand for


class Augmenter:
    def __init__(
        self,
        sample: EncodedPairs,
        tokenizer: Tokenizer,
        direction: Direction,
        seed: int,
    ) -> None:
        self._tokenizer, self._seed = tokenizer, seed
        self._lexicon = direction.lexicon or guess_lexicon(tokenizer)
        self._writings = direction.profile.source, direction.profile.target
        self._finder = LiteralFinder(self._lexicon, direction.profile.source)
        self._separators = [each.separator for each in self._writings]
        self._split = WordSplitter(tokenizer).split
        self._dictionary = Dictionary(
            self._words_of(*pair) for pair in sample.sample(DICTIONARY_TOKENS, seed).lists()
        )
        if direction.lexicon:
            _, usual = count_words((x for x, _ in sample.decode(tokenizer)), self._writings[0])
            words = [
                word
                for word in usual.values()
                if word in self._lexicon.words and STAND_IN not in word
            ]
        else:
            words = sorted(whole_subwords(tokenizer))
        self._words = [word for word in words if len(word) > 3] or ["word"]
        self._changes: dict[str, Callable[[Words, Words], Texts | None]] = {
            "replace": self._replace,
            "insert": self._insert,
            "unstop": self._unstop,
            "fragment": self._fragment,
            "recase": self._recase,
            "typo": self._typo,
        }

    def __call__(self, batch: EncodedPairs, epoch: int, number: int) -> EncodedPairs:
        """The result depends only on the seed, the epoch and the batch's number in it."""
        self._random = random.Random(f"{self._seed} {epoch} {number}")
        pairs, widest = batch.lists(), int(batch.widths.max())
        names = self._random.choices(
            [*SHARES, "none"], [*SHARES.values(), 1 - sum(SHARES.values())], k=len(pairs)
        )
        result = []
        while pairs:
            (source, target), name = pairs.pop(), names.pop()
            if name == "none" and self._is_plain(source):  # most pairs are, so this saves time
                result.append((source, target))
                continue
            texts = before = self._decode(source, target)
            if name == "join" and pairs:
                joined = source + pairs[-1][0], target + pairs[-1][1]
                if max(map(len, joined)) <= widest:  # so that the batch needs no more memory
                    texts = self._join(texts, self._decode(*pairs.pop()))
            elif change := self._changes.get(name):
                texts = change(*self._words_of(source, target)) or texts
                texts = texts if self._can_write(texts[1], before[1]) else before
            if name == "fragment" and texts != before:  # it is short, so the pair comes as well
                result.append((source, target))
            texts = self.with_tokens(*texts, self._random)[:2]
            if texts != before:
                (source,) = self._tokenizer.encode_source([texts[0]])
                (target,) = self._tokenizer.encode_target([texts[1]])
            result.append((source, target))
        return EncodedPairs.of(result)

    def with_tokens(self, source: str, target: str, draw: random.Random) -> WithTokens:
        """Mostly, put reserved tokens for the literals that stand on both sides equally often."""
        if not self._tokenizer.has_reserved or draw.random() >= WITH_TOKENS:
            return WithTokens(source, target)
        protected = protect(mask(source), self._finder)
        if not protected.copied:
            return WithTokens(source, target)
        first = draw.choice([0, draw.randrange(GROUP_SIZE)])  # so that the model learns them all
        if not (found := protected.with_tokens(first)):
            return WithTokens(source, target)
        target, used = put_tokens(target, found.tokens, only_if_clear=True)
        unused = {ord(token): text for token, text in found.tokens.items() if token not in used}
        return WithTokens(found.text.translate(unused), target, used)

    def _is_plain(self, source: Ids) -> bool:
        """Whether it is clear at a glance that a source has nothing to copy."""
        if not self._tokenizer.has_reserved:
            return True
        text = self._text(source[len(self._tokenizer.source_prefix) : -1])
        return not may_have_placeholder(text) and self._finder.is_plain(text)

    def _decode(self, source: Ids, target: Ids) -> Texts:
        source, target = subwords((source, target), self._tokenizer)
        return self._text(source), self._text(target)

    def _words_of(self, source: Ids, target: Ids) -> tuple[Words, Words]:
        source, target = subwords((source, target), self._tokenizer)
        return self._split(source, self._writings[0]), self._split(target, self._writings[1])

    def _can_write(self, changed: str, before: str) -> bool:
        """A pretrained vocabulary may lack a sign or a bracket that a change has added."""
        return all(map(self._tokenizer.can_copy, set(changed).difference(before)))

    def _text(self, ids: Ids) -> str:
        """Like the tokenizer's `decode`, which takes longer to call."""
        return spell(self._tokenizer, ids).decode(errors="replace").strip()

    def _replace(self, source: Words, target: Words) -> Texts | None:
        """Put a literal for two words that translate each other, or for the first few words."""
        if not (links := self._dictionary.align(source, target)):
            return None
        openings = [link for link in _cuts(links) if 1 <= link.source <= 2 and link.target <= 2]
        if openings and self._random.random() < 0.3:
            (link,) = self._random.choices(openings, [each.strength**4 for each in openings])
            starts = [0, 0]
        else:
            link = self._choose(links, source)
            starts = [link.source, link.target]
            share, i, j = self._dictionary.share, link.source - 1, link.target - 1
            has_articles = (
                min(i, j) >= 0 and min(share(source[i], 0), share(target[j], 1)) > FREQUENT
            )
            if has_articles and self._random.random() < 0.5:  # "with a dog" becomes "with Ada"
                starts = [i, j]
        one, other = self._literal(source[link.source], target[link.target])
        return (
            _put(one, source, starts[0], link.source + 1),
            _put(other, target, starts[1], link.target + 1),
        )

    def _insert(self, source: Words, target: Words) -> Texts | None:
        """Put tags around two words that translate each other, or a literal beside them."""
        if not (links := self._dictionary.align(source, target)):
            return None
        link, way = self._choose(links, source), self._random.random()
        sides = [(source, link.source), (target, link.target)]
        if way < 0.3:
            tag = self._random.choice(string.ascii_lowercase)
            edited = [
                _put(f"<{tag}>{words[n].strip()}</{tag}>", words, n, n + 1) for words, n in sides
            ]
        else:
            sign = chr(self._random.randrange(0x2600, 0x26A0))
            texts = (sign, sign)
            if way >= 0.6:
                texts = self._literal(source[link.source], target[link.target])
            after = self._random.randrange(2)
            if self._random.random() < 0.3 and self._have_stops(source, target):
                sides, after = [(source, len(source) - 1), (target, len(target) - 1)], 0
            edited = [
                _put(text, words, n + after, n + after)
                for text, (words, n) in zip(texts, sides, strict=True)
            ]
        return edited[0], edited[1]

    def _join(self, first: Texts, second: Texts) -> Texts:
        source, target = map(str.join, self._separators, zip(first, second, strict=True))
        return source, target

    def _unstop(self, source: Words, target: Words) -> Texts | None:
        if len(source) > 1 < len(target) and self._have_stops(source, target):
            return "".join(source[:-1]), "".join(target[:-1])
        return None

    def _have_stops(self, *sides: Words) -> bool:
        """Whether each ends with its language's usual stop."""
        return all(x[-1] in its.stops[:1] for x, its in zip(sides, self._writings, strict=True))

    def _fragment(self, source: Words, target: Words) -> Texts | None:
        """One word, or the first few. Without blanks, it is too unclear where a word ends."""
        if not all(self._separators):
            return None
        links = self._dictionary.align(source, target)
        if self._random.random() < 0.5 and (cuts := [x for x in _cuts(links) if x.source <= 4]):
            link = self._random.choice(cuts)
            return "".join(source[: link.source + 1]), "".join(target[: link.target + 1])
        if not (sure := [link for link in links if link.strength > 0.5]):
            return None
        link = self._choose(sure, source)
        one, other = source[link.source].strip(), target[link.target].strip()
        if self._random.random() < 0.5:
            return one[0].upper() + one[1:], other[0].upper() + other[1:]
        return one, other

    def _recase(self, source: Words, target: Words) -> Texts:
        """What the model gets for a line in capitals or Title Case, once that is recased."""
        masked, placeholders, _ = mask("".join(source))
        changed = self._random.choice([masked.upper(), string.capwords(masked)])
        return unmask(recase(changed, self._lexicon, self._writings[0]), placeholders), "".join(
            target
        )

    def _typo(self, source: Words, target: Words) -> Texts | None:
        """Swap two letters of a source word, drop one, or double one."""
        text = "".join(source)
        places = [
            n
            for n, word in enumerate(source)
            if len(word) > 4 and word[1:].isalpha() and word.islower() and word[0] == " "
        ]
        if not places or IN_PROSE.search(text):
            return None
        index = self._random.choice(places)
        word = source[index]
        n = self._random.randrange(2, len(word) - 1)
        wrong = self._random.choice([word[n + 1] + word[n], word[n + 1], word[n] + word[n : n + 2]])
        source = [*source[:index], word[:n] + wrong + word[n + 2 :], *source[index + 1 :]]
        return "".join(source), "".join(target)

    def _choose(self, links: Sequence[WordLink], source: Words) -> WordLink:
        """Prefer rare words, which are more often nouns."""
        weights = [self._dictionary.share(source[link.source], 0) ** -0.5 for link in links]
        return self._random.choices(links, weights)[0]

    def _literal(self, source_word: str, target_word: str) -> Texts:
        """A made-up placeholder, number, code or name, as each side writes it."""
        draw = self._random
        number = str(draw.randrange(13, 10 ** draw.randint(2, 5)))
        head, tail = draw.choice(self._words), draw.choice(self._words)
        name = (head[: draw.randint(2, 4)] + tail[-draw.randint(2, 4) :]).capitalize()
        options = [draw.choice(["%s", "{name}", "%d"])]
        if "number" in self._lexicon.copied:
            options += [number] * 2
        if "code" in self._lexicon.copied:
            options.append(draw.choice(string.ascii_uppercase) + number)
        # If the two sides have different scripts, the corpus would not copy a name.
        if name.istitle() and script_of(source_word[-1]) == script_of(target_word[-1]):
            options += [name] * 3
        text = draw.choice(options)
        source, target = (x.in_own_digits(text) if text == number else text for x in self._writings)
        return source, target


def _cuts(links: list[WordLink]) -> list[WordLink]:
    """The links after which both sides can be cut, because no other link crosses them."""
    return [
        link
        for link in links
        if abs(link.source - link.target) <= 1
        and all((each.source < link.source) == (each.target < link.target) for each in links)
    ]


def _put(text: str, words: Words, start: int, end: int) -> str:
    """The words with a text in place of words[start:end], and blanks where the script has them."""
    left, right = "".join(words[:start]), "".join(words[end:])
    right = right if end else right.lstrip()  # the tokenizer starts every text with a blank
    was_glued = start < end and not words[start].startswith(" ")
    before = "" if not left or was_glued or is_unspaced(left[-1]) else " "
    return f"{left}{before}{text}{' ' * is_in_word(right[:1] or ' ')}{right}"
