"""How long a translation should be, and how often it lacks a final stop although it is whole."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import starmap
from statistics import NormalDist, correlation, median, quantiles
from typing import Annotated, Self

import regex
from pydantic import BaseModel, Field

from mtrain.languages import base_language, scripts_of
from mtrain.text.words import first_character, has_letters, is_unspaced, is_unspaced_script
from mtrain.text.writing import find_locale

Languages = tuple[str | None, str]
Pairs = Sequence[tuple[str, str]]

# How many letters of English one character says as much as, by its properties in Unicode.
IDEOGRAPH, WIDE_SYLLABLE, SYLLABLE, KANA = 3.9, 2.6, 1.9, 1.5
ABBREVIATED = 1.2  # a letter of a script that leaves out the vowels, or the spaces

# English is the unit of length. Most languages need a little more for the same text.
USUAL_WORDINESS = 1.15
UNKNOWN_SPREAD = 1.25  # for a language that CLDR lacks, and between ideographs and letters

FEWEST_PAIRS = 20
LEAST_CORRELATION = 0.5  # of the lengths, if one text is a translation of the other
# A narrow corpus has a small spread, but its model will get other texts too.
SMALLEST_SPREAD, LARGEST_SPREAD = 1.0, 2.0
LARGEST_UNCHECKED_SPREAD = 1.4
LOWEST_TENTH = -1.75  # of people's translations, a tenth have a deviation under -1.3
# How far the ratio of unchecked translations may be from the usual one
FACTOR_IF_LOST, FACTOR_WITHOUT_NUMBERS, FACTOR_IF_KEPT = 1.2, 1.35, 1.7
FEWEST_NUMBERS, KEPT_NUMBERS = 10, 0.8
FEWEST_STOPPED = 1 / 3  # with fewer, unchecked translations are taken for cut
UNSTOPPED_SENTENCES = 0.1  # headlines and labels, where the source doesn't show which they are

_BEYOND_ALPHABETS = re.compile("[^\0-\u02ff\u0370-\u058f\u1e00-\u206f]")
_IDEOGRAPHIC = regex.compile(r"\p{Ideographic}")
_ACCENT = regex.compile(r"[\p{Script=Inherited}\p{Cf}]")
_IN_BRACKETS = re.compile(r"\(([^()]{2,60})\)")
_DIGIT = re.compile(r"\d")
# (?r) matches backwards from the end of the text. A bar is how keyboards write India's danda.
_LAST_SIGNS = regex.compile(
    r"(?r)([\p{Terminal_Punctuation}…|]{1,2})[\s\p{Pe}\p{Pi}\p{Pf}\p{Cf}\p{So}\p{Sk}\p{M}\"'*_]*+"
)
_GOES_ON = re.compile("COMMA|SEMICOLON|WORDSPACE")  # in Unicode's name of a sign


class Proportions(BaseModel, frozen=True, extra="forbid"):
    # The length of a translation, divided by that of its source
    ratio: Annotated[float, Field(ge=0.001, le=1000)] = 1.0
    # How much that varies, compared with careful translations of news
    spread: Annotated[float, Field(ge=0.1, le=1000)] = 1.0
    # The share of whole translations that have no stop where `expects_stop` is true
    unstopped: Annotated[float, Field(ge=0, le=1)] = 0.0
    # The usual `deviation` where it is false: some languages have terser headlines than others
    headlines: Annotated[float, Field(ge=-1, le=1)] = 0.0

    @classmethod
    def of(cls, languages: Languages) -> Self:
        """What is usual, when no text shows more."""
        source, target = languages
        is_ideographic = {"Hani" in scripts_of(each or "und") for each in languages}
        is_known = all(find_locale(each) for each in languages) and len(is_ideographic) == 1
        unstopped = 1 if not has_stops(target) else 0 if has_stops(source) else UNSTOPPED_SENTENCES
        return cls(
            ratio=_wordiness(target) / _wordiness(source),
            spread=1 if is_known else UNKNOWN_SPREAD,
            unstopped=unstopped,
        )

    @classmethod
    def learn(cls, pairs: Pairs, languages: Languages) -> Self | None:
        """From people's translations. None if they are too few, or are no translations."""
        pairs = _translated(pairs)
        if not (learned := cls._of_lengths(pairs, languages, LARGEST_SPREAD)):
            return None
        stops = [has_stop(*pair) for pair in pairs if expects_stop(pair[0], languages[0])]
        unstopped = stops.count(False) / len(stops) if len(stops) >= FEWEST_PAIRS else None
        return learned._with_unstopped(unstopped, languages)

    @classmethod
    def learn_unchecked(cls, pairs: Pairs, languages: Languages) -> Self | None:
        """From translations that may be faulty, even all of them. None if they seem to be."""
        pairs = _translated(pairs)
        expected = [pair for pair in pairs if expects_stop(pair[0], languages[0])]
        unstopped = [pair for pair in expected if not has_stop(*pair)]
        if has_stops(languages[1]):
            if len(unstopped) > (1 - FEWEST_STOPPED) * len(expected):
                return None
            doubtful = set(unstopped)
            pairs = [pair for pair in pairs if pair not in doubtful]
        learned = cls._of_lengths(pairs, languages, LARGEST_UNCHECKED_SPREAD)
        if not learned or not _is_credible(learned.ratio, cls.of(languages).ratio, pairs):
            return None
        if quantiles(starmap(learned.deviation, pairs), n=10)[0] < LOWEST_TENTH:
            return None
        if not has_stops(languages[1]) or len(expected) < FEWEST_PAIRS:
            return learned._with_unstopped(None, languages)
        # Half of the whole ones are longer than expected, and at most a fifth of the cut ones.
        long = sum(learned.deviation(*pair) > 0 for pair in unstopped)
        whole = _within((long - len(unstopped) / 5) / (1 / 2 - 1 / 5), 0, len(unstopped))
        return learned._with_unstopped(whole / len(expected), languages)

    def deviation(self, source: str, translation: str) -> float:
        """How much longer the translation is than expected, in standard deviations."""
        return self._deviation(*_lengths(source, translation))

    def _deviation(self, ours: float, theirs: float) -> float:
        # Short texts vary more. The numbers were fitted to human translations of several languages.
        variance = 0.01 + 1.5 / (ours * min(self.ratio, 1))
        return math.log(theirs / ours / self.ratio) / math.sqrt(variance) / self.spread

    @classmethod
    def _of_lengths(cls, pairs: Pairs, languages: Languages, largest_spread: float) -> Self | None:
        lengths = list(starmap(_lengths, pairs))
        if len(lengths) < FEWEST_PAIRS:
            return None
        ours, theirs = ([*map(math.log, side)] for side in zip(*lengths, strict=True))
        if min(len(set(ours)), len(set(theirs))) == 1:
            return None
        if correlation(ours, theirs) < LEAST_CORRELATION:
            return None
        ratio = _within(median(y / x for x, y in lengths), 0.001, 1000)
        deviations = list(starmap(cls(ratio=ratio)._deviation, lengths))
        # Not the standard deviation, which a few wrong pairs would widen
        most = sorted(map(abs, deviations))[int(0.8 * len(deviations))]
        spread = _within(most / NormalDist().inv_cdf(0.9), SMALLEST_SPREAD, largest_spread)
        both = zip(pairs, deviations, strict=True)
        headlines = [each / spread for (x, _), each in both if not expects_stop(x, languages[0])]
        usual = _within(median(headlines), -1, 1) if len(headlines) >= FEWEST_PAIRS else 0
        return cls(ratio=ratio, spread=spread, headlines=usual)

    def _with_unstopped(self, share: float | None, languages: Languages) -> Self:
        usual = self.of(languages).unstopped
        least = 0 if has_stops(languages[0]) else UNSTOPPED_SENTENCES
        return self.model_copy(update={"unstopped": usual if share is None else max(share, least)})


def weighted_length(text: str) -> float:
    """In letters of English, so a Chinese character counts as several."""
    text = " ".join(text.split())
    if text.isascii() or not _BEYOND_ALPHABETS.search(text):
        return len(text)
    return sum(map(_weight, text))


def expects_stop(source: str, language: str | None) -> bool:
    """Whether the source is a sentence. In a language that writes no stops, most texts are."""
    return _ends_with_stop(source) or not has_stops(language)


def has_stop(source: str, translation: str) -> bool:
    """Whether the translation ends as a sentence does. Greek's question mark is a semicolon."""
    if _ends_with_stop(translation):
        return True
    ours, theirs = _last_signs(source), _last_signs(translation)
    return "?" in ours and theirs == ";"


@lru_cache(maxsize=64)
def has_stops(language: str | None) -> bool:
    """False for a script such as Thai, which has no spaces, and no stop in Unicode."""
    scripts = filter(is_unspaced_script, scripts_of(language or "und"))
    stops = (rf"(?=\p{{Sentence_Terminal}})\p{{Script_Extensions={each}}}" for each in scripts)
    return all(map(first_character, stops))


def _lengths(source: str, translation: str) -> tuple[float, float]:
    """Never 0. A name's original spelling, added in brackets, does not count: 트럼프(Trump)."""

    def length(text: str, other: str) -> float:
        if "(" in text and "(" not in other:
            text = _IN_BRACKETS.sub(lambda found: "" if found[1] in other else found[0], text, 20)
        return weighted_length(text) + 1

    return length(source, translation), length(translation, source)


def _ends_with_stop(text: str) -> bool:
    signs = _last_signs(text)
    # Amharic's full stop is often typed as two of its word spaces.
    is_doubled = len(signs) == 2 and signs[0] == signs[1]
    return is_doubled or (bool(signs) and not _GOES_ON.search(unicodedata.name(signs[-1], "")))


def _last_signs(text: str) -> str:
    return found[1] if (found := _LAST_SIGNS.match(text)) else ""


@cache
def _weight(character: str) -> float:
    if _ACCENT.match(character):
        return 0
    if not character.isalpha():
        return 1
    if _IDEOGRAPHIC.match(character):
        return IDEOGRAPH
    is_wide = unicodedata.east_asian_width(character) == "W"
    if "SYLLAB" in unicodedata.name(character, ""):
        return WIDE_SYLLABLE if is_wide else SYLLABLE  # Korean's, or such as Amharic's
    if is_wide:
        return KANA
    is_abjad = unicodedata.bidirectional(character) in ("R", "AL")
    return ABBREVIATED if is_abjad or is_unspaced(character) else 1


def _wordiness(language: str | None) -> float:
    return 1 if language and base_language(language) == "en" else USUAL_WORDINESS


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def _translated(pairs: Pairs) -> Pairs:
    return [(x, y) for x, y in pairs if x != y and has_letters(x) and has_letters(y)]


def _is_credible(ratio: float, usual: float, pairs: Pairs) -> bool:
    """Whether the language explains the ratio. Otherwise all translations are cut, or padded.

    Translations that keep their sources' numbers are not cut, so they may be further off.
    """
    kept = [bool(_DIGIT.search(y)) for x, y in pairs if _DIGIT.search(x)]
    if len(kept) < FEWEST_NUMBERS:
        limit = FACTOR_WITHOUT_NUMBERS
    else:
        limit = FACTOR_IF_KEPT if sum(kept) >= KEPT_NUMBERS * len(kept) else FACTOR_IF_LOST
    return 1 / limit < ratio / usual < limit
