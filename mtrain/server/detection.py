"""Which of the served languages a text is in.

The usual detectors lack the small languages that people train mtrain for. So each language gets a
model of its words. It knows the served models' lexicons, and it learns the spelling from their
subwords, and from the names of countries, languages and months that Unicode's CLDR has in it.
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

from mtrain.copying.lexicon import Lexicon
from mtrain.engines.engine import Engine
from mtrain.languages import Fit, base_language, fit
from mtrain.server.offers import ServedDirections, listed_code, requested_code
from mtrain.text.words import is_unspaced

ORDER = 4  # a letter is predicted from the three before it
MAX_SUBWORDS = 5000  # from one model
KNOWN_WORD = 1e-4  # the least chance of a word that a lexicon has
MAX_CHARACTERS = 1000  # of a text
ALPHABET = 1000  # a letter that a language has never shown has a chance of one in so many
SMOOTHING = 10  # how many counts the shorter context weighs
TEMPERATURE = 3  # letters are less independent than the model takes them to be
SURE = 90  # the confidence from which a text counts as being in a language that can't be its source

_WORD = regex.compile(r"[\p{L}\p{M}]+")


class Detected(NamedTuple):
    language: str
    confidence: float  # from 0 to 100


class Detector:
    def __init__(self, directions: ServedDirections) -> None:
        self._directions, self._model = directions, cache(self._learn)

    def detect(self, text: str, among: Sequence[str]) -> list[Detected]:
        """The likeliest first. Without letters, they stay in their order."""
        words = _WORD.findall(text[:MAX_CHARACTERS].lower())
        scores = {x: sum(map(self._model(x).log_prob, words)) / TEMPERATURE for x in among}
        best = max(scores.values())
        odds = Counter({language: math.exp(score - best) for language, score in scores.items()})
        return [Detected(x, round(100 * each / odds.total(), 1)) for x, each in odds.most_common()]

    def source_of(self, text: str, target: str, any_source: bool = False) -> Detected:
        """A language from which `target` is served, or else surely `target` itself.

        With `any_source`, it may also surely be one that is served only into other languages.
        """
        target = requested_code(target)
        if not (sources := self._directions.sources_for(target)):
            raise self._directions.lacks(f"into {target}")
        others = [
            x
            for x in self._directions.codes
            if x not in sources
            and (fit(x, target) is Fit.EXACT or (any_source and self._directions.targets_of(x)))
        ]
        found = self.detect(text, sources + others)
        return next(x for x in found if x.language in sources or x.confidence >= SURE)

    def _learn(self, language: str) -> "WordModel":
        engines = (each.pipeline.engine for each in self._directions.all.values())
        distinct = {each.tokenizer.sha256: each for each in engines}.values()
        weights = Counter[str]()
        for engine in distinct:
            for rank, subword in enumerate(_subwords_of(engine, language), 1):
                weights[subword] += 1 + MAX_SUBWORDS // 10 // rank  # Zipf's law
        weights.update({f" {word}" for word in _WORD.findall(" ".join(_names(language)).lower())})
        lexicons = (_lexicons(engine).get(language) for engine in distinct)
        return WordModel(weights, list(filter(None, lexicons)))


class WordModel:
    """A word is one of a lexicon's, or is spelled by a character n-gram model.

    A blank marks a word's start. Subwords don't show where words end, so nothing marks that.
    """

    def __init__(self, weights: Counter[str], lexicons: list[Lexicon]) -> None:
        self._counts, self._contexts, self._lexicons = Counter[str](), Counter[str](), lexicons
        for subword, weight in weights.items():
            for ngram in chain.from_iterable(_ngrams(subword)):
                self._counts[ngram] += weight
                self._contexts[ngram[:-1]] += weight

    def log_prob(self, word: str) -> float:
        total = 0.0
        for growing in _ngrams(f" {word}"):
            chance = 1 / ALPHABET
            for ngram in growing:
                seen, of = self._counts[ngram], self._contexts[ngram[:-1]]
                chance = (seen + SMOOTHING * chance) / (of + SMOOTHING)
            total += math.log(chance)
        is_known = any(word in each.words for each in self._lexicons)
        return max(total, math.log(KNOWN_WORD)) if is_known else total


def _ngrams(word: str) -> Iterator[list[str]]:
    """For each character, the n-grams that end in it, from short to long."""
    for end in range(1 + word.startswith(" "), len(word) + 1):
        yield [word[end - size : end] for size in range(1, min(ORDER, end) + 1)]


def _lexicons(engine: Engine) -> dict[str, Lexicon]:
    learned = engine.card.directions.learned
    return {listed_code(x.source_lang): x.lexicon for x in learned if x.lexicon}


def _subwords_of(engine: Engine, language: str) -> list[str]:
    """The most frequent first, from all the directions that the model has learned.

    A source language gets those that its lexicon knows. A target language gets those that start
    none of them.
    """
    lexicons = _lexicons(engine)
    targets = [listed_code(each.target_lang) for each in engine.card.directions.learned]
    if not lexicons or language not in (*lexicons, *targets):
        return []
    texts = (each.decode(errors="replace").lower() for each in engine.tokenizer.token_bytes)
    # One from inside a word could belong to either language.
    starts = (each for each in texts if each[:1] == " " or is_unspaced(each[:1]))
    subwords = [each for each in starts if _WORD.fullmatch(each.lstrip())]
    sources = {
        source: [each for each in subwords if _is_known(each, lexicon)][:MAX_SUBWORDS]
        for source, lexicon in lexicons.items()
    }
    if language in sources:
        return sources[language]
    foreign = "|".join(chain(*sources.values()))
    return list(islice((each for each in subwords if each not in foreign), MAX_SUBWORDS))


def _is_known(subword: str, lexicon: Lexicon) -> bool:
    """Of a script without blanks, a lexicon has the letters."""
    if is_unspaced(subword[-1]):
        return subword[-1] in lexicon.words
    return subword[0] == " " and subword[1:] in lexicon.words


def _names(language: str) -> Iterable[str]:
    try:
        locale = Locale.parse(base_language(language))
    except (ValueError, UnknownLocaleError):
        return []
    tables = [locale.territories, locale.languages, locale.currencies]
    with suppress(KeyError):
        tables += [locale.months["format"]["wide"], locale.days["format"]["wide"]]
    return (name for table in tables for name in table.values())
