"""Which of the served languages a text is in.

The usual detectors lack the small languages that people train mtrain for. So each language gets a
model of the letters in its words, from the words that the served models know, and from the names
of countries, languages and months that Unicode's CLDR has in it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError

from mtrain.engines.engine import Engine
from mtrain.languages import Fit, base_language, fit
from mtrain.server.directions import Directions

ORDER = 4  # a letter is predicted from the three before it
MAX_WORDS = 5000  # from one model
MAX_CHARACTERS = 1000  # of a text
ALPHABET = 1000  # a letter that a language has never shown has a chance of one in so many
SMOOTHING = 10  # how many counts the shorter context weighs
TEMPERATURE = 3  # letters are less independent than the model takes them to be
SURE = 90  # the confidence from which a text counts as being in the target language already

_WORD = regex.compile(r"[\p{L}\p{M}]+")


class Detected(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


class Detector:
    def __init__(self, directions: Directions) -> None:
        self._directions, self._spelling = directions, cache(self._learn)

    def detect(self, text: str, among: Sequence[str]) -> list[Detected]:
        """The likeliest first. Without letters, they stay in their order."""
        words = _WORD.findall(text[:MAX_CHARACTERS].lower())
        scores = {x: sum(map(self._spelling(x).log_prob, words)) / TEMPERATURE for x in among}
        best = max(scores.values())
        odds = Counter({language: math.exp(score - best) for language, score in scores.items()})
        return [Detected(x, round(100 * each / odds.total(), 1)) for x, each in odds.most_common()]

    def source_of(self, text: str, target: str) -> Detected:
        """A language from which `target` is served, or else surely `target` itself."""
        if not (sources := self._directions.sources_for(target)):
            raise self._directions.lacks(f"into {target}")
        same = [
            x for x in self._directions.codes if x not in sources and fit(x, target) is Fit.EXACT
        ]
        best, *others = self.detect(text, sources + same)
        return others[0] if best.language in same and best.confidence < SURE else best

    def _learn(self, language: str) -> "Spelling":
        engines = (each.pipeline.engine for each in self._directions.all.values())
        weights = Counter[str]()
        for words in {tuple(_words_of(engine, language)) for engine in engines}:
            for rank, word in enumerate(words, 1):
                weights[word] += 1 + MAX_WORDS // 10 // rank  # Zipf's law
        weights.update({f" {word} " for word in _WORD.findall(" ".join(_names(language)).lower())})
        return Spelling(weights)


class Spelling:
    """A character n-gram model of words, where a blank marks their start and their end."""

    def __init__(self, weights: Counter[str]) -> None:
        self._counts, self._contexts = Counter[str](), Counter[str]()
        for word, weight in weights.items():
            for ngram in chain.from_iterable(_ngrams(word)):
                self._counts[ngram] += weight
                self._contexts[ngram[:-1]] += weight

    def log_prob(self, word: str) -> float:
        total = 0.0
        for growing in _ngrams(f" {word} "):
            chance = 1 / ALPHABET
            for ngram in growing:
                seen, of = self._counts[ngram], self._contexts[ngram[:-1]]
                chance = (seen + SMOOTHING * chance) / (of + SMOOTHING)
            total += math.log(chance)
        return total


def _ngrams(word: str) -> Iterator[list[str]]:
    """For each character, the n-grams that end in it, from short to long."""
    for end in range(1 + word.startswith(" "), len(word) + 1):
        yield [word[end - size : end] for size in range(1, min(ORDER, end) + 1)]


def _words_of(engine: Engine, language: str) -> list[str]:
    """The most frequent first, from all the directions that the model has learned.

    A model lists its sources' words. A target language gets the subwords that are in none of them.
    """
    learned = engine.card.directions
    sources = {
        each.source_lang: [f" {x} " for x in _WORD.findall(each.lexicon.words.lower())[:MAX_WORDS]]
        for each in learned
        if each.lexicon
    }
    if language in sources:
        return sources[language]
    if engine.card.origin or not sources or all(x.target_lang != language for x in learned):
        return []
    foreign = "".join(chain(*sources.values()))
    pieces = (each.decode(errors="replace").lower() for each in engine.tokenizer.token_bytes)
    own = (x for x in pieces if _WORD.fullmatch(x.lstrip()) and x not in foreign)
    return list(islice(own, MAX_WORDS))


def _names(language: str) -> Iterable[str]:
    try:
        locale = Locale.parse(base_language(language))
    except (ValueError, UnknownLocaleError):
        return []
    tables = [locale.territories, locale.languages, locale.currencies]
    with suppress(KeyError):
        tables += [locale.months["format"]["wide"], locale.days["format"]["wide"]]
    return (name for table in tables for name in table.values())
