"""Guessing how a model's languages are written, for one that was stored without a profile.

Its corpus is gone, but its vocabulary and its list of frequent words show a part of it.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

import regex

from mtrain.copying.lexicon import KINDS, Lexicon
from mtrain.languages import LanguagePair, has_script, scripts_of
from mtrain.text.profile import Profile
from mtrain.text.writing import ANY_DIGIT, zero_of

FREQUENT_WORDS = 200
LONG_WORD = 6.5  # letters; if frequent words are so long, the language has many word forms


@lru_cache(maxsize=4)  # a card is read to check it, and again to load its model
def lexicon_from_words(listed: str, copied: tuple[str, ...], languages: LanguagePair) -> Lexicon:
    """`listed` has the most frequent word first. `copied` are the kinds that were known then."""
    words = listed.split()
    kinds, lengths = set(copied), [len(x) for x in words if len(x) > 1][:FREQUENT_WORDS]
    if lengths and fmean(lengths) > LONG_WORD:
        kinds.discard("first_name")
    if "number" in kinds:
        kinds.add("short_number")
    shares_script = has_script(" ".join(words[:10]), scripts_of(languages.target))
    learned = {
        "copied": tuple(kind for kind in KINDS if kind in kinds),
        "has_common_names": {"name", "first_name"} <= kinds,
        "carries_names": shares_script and "name" not in kinds,
    }
    return Lexicon.of(words).model_copy(update=learned)


def profile_from_vocabulary(
    subwords: Sequence[str], copies_codes: bool, languages: LanguagePair
) -> Profile:
    """`subwords` has the most frequent characters first."""
    usual = Profile.of(languages)
    target = usual.target.model_copy(update={"zero": _zero(subwords, languages.target)})
    if copies_codes:
        return usual.model_copy(update={"target": target})
    # Many of its words look like codes, so they have digits for tones, or capitals after a prefix.
    source = usual.source.model_copy(update={"inner_signs": ANY_DIGIT, "last_signs": ANY_DIGIT})
    return usual.model_copy(update={"source": source, "target": target, "has_prefixes": True})


def _zero(subwords: Sequence[str], language: str) -> str:
    """That of the script's own digits, if one is among the ten most frequent digits."""
    digits = [each for each in subwords if len(each) == 1 and each.isdecimal()]
    for digit in digits[:10]:
        if any(regex.match(rf"\p{{Script={each}}}", digit) for each in scripts_of(language)):
            return zero_of(digit)
    return "0"
