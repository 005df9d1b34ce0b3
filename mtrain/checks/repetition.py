"""Finding loops ("and so and so and so") and stutter ("Hunde Hunde", "Dateidatei")."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import eq
from typing import NamedTuple

from mtrain.checks.checked_pair import CheckedPair
from mtrain.copying.literals import NUMBER
from mtrain.text.words import has_letters, is_unspaced, words

LONGEST_LOOP = 60  # words, or letters
LONG_PHRASE = 5  # words; people hardly ever write so many twice in a row, even with a comma
SENTENCE = 4  # words; so many are enough if the translation has nothing else
LONG_WORD = 5  # letters; grammar can double a shorter one: "die die", "nous nous", "that that"
LONGEST_WORD = 200  # letters; the start of a longer one is enough
TRIED_LOOPS = 100  # of one text; each is searched for in the whole text

_SIGN_LOOP = re.compile(r"(?![.。]{3}(?![.。]))([^\w\s]{1,2})(?:\s?\1){2,}+")  # but not "..."
_DOUBLE_SIGN = re.compile(r"([^\w\s]{1,2})\s?\1|…")
_DIGIT = re.compile(r"\d")
_HAS_DOUBLE = re.compile(r"(..+?)\1")  # a quick test before the exact one


class Loop(NamedTuple):
    start: int
    period: int  # how many items are repeated
    times: int


def _find_loops(items: Sequence[str]) -> Iterator[Loop]:
    """Each run of words or letters that comes twice or more in a row, as in "a b a b"."""
    repeated = len(items) - len(set(items))
    for period in range(1, min(repeated, len(items) // 2, LONGEST_LOOP) + 1):
        same_as_later = bytes(map(eq, items, items[period:])) + b"\0"  # bytes are fast to search
        end = 0
        while (start := same_as_later.find(b"\1" * period, end)) >= 0:
            end = same_as_later.find(b"\0", start)
            yield Loop(start, period, 1 + (end - start) // period)


def added_repetition(pair: CheckedPair) -> list[str]:
    """The first repetition of the translation, unless the source repeats as much."""
    source, translation, doubles = pair.source, pair.translation, pair.profile.doubles_words
    if (signs := _SIGN_LOOP.search(translation)) and not _DOUBLE_SIGN.search(source):
        return [signs[0][:LONGEST_LOOP]]
    found = _words(translation)
    loops = zip(range(TRIED_LOOPS), _find_loops(found), strict=False)
    faults = [
        (text, loop.times)
        for _, loop in loops
        if (text := _faulty_text(loop, found, translation, doubles))
    ]
    if not faults and not any(_stutters(word, doubles) for word in found):
        return []
    in_source = _words(source)
    most = max((loop.times for loop in _find_loops(in_source)), default=0)
    texts = [text for text, times in faults if times > most + 1]
    if not any(_stutters(word, doubles) for word in in_source):
        texts += [word for word in words(translation) if _stutters(word.lower(), doubles)]
    return texts[:1]


def _words(text: str) -> list[str]:
    """In lower case. A number is one word, so 1,000,000,000 is no loop."""
    if _DIGIT.search(text):
        text = NUMBER.sub(lambda x: "".join(filter(str.isdigit, x[0])), text)
    return words(text.lower())


def _faulty_text(loop: Loop, found: list[str], text: str, doubles: bool) -> str | None:
    """The loop's first two rounds as the text writes them, or None if people write such things."""
    phrase = found[loop.start : loop.start + loop.period]
    if not any(map(has_letters, phrase)):
        return None
    is_whole_text = len(found) == 2 * loop.period
    if is_unspaced(phrase[0][0]):  # each character is a word, and doubling is common: 研究研究
        long, may_stutter = 2 * LONG_PHRASE, loop.period >= 4
    else:
        long, may_stutter = LONG_PHRASE, not doubles
    is_loop = loop.times >= 3 or loop.period >= (SENTENCE if is_whole_text else long)
    between = r"[\W_]*" if is_loop else r"\s*"  # "very, very" and "anak-anak" are no stutter
    once = r"[\W_]*".join(map(re.escape, phrase))
    twice = re.search(f"({once}){between}({once})", text, re.IGNORECASE)
    if is_loop:
        return twice[0] if twice else " ".join(phrase * 2)
    if not twice or not may_stutter:
        return None
    is_noun = twice[1] == twice[2] and twice[2].istitle() and len(twice[2]) > 3
    is_long = len(twice[2]) >= LONG_WORD + 2 * (loop.period > 1) or is_unspaced(phrase[0][0])
    return twice[0] if is_long or is_noun or is_whole_text else None


@lru_cache(maxsize=65536)
def _stutters(word: str, doubles: bool) -> bool:
    """Whether a part of the word is repeated, as in "yeseses" but not in "erschienenen"."""
    word = word[:LONGEST_WORD]
    if len(word) < 6 or not _HAS_DOUBLE.search(word):
        return False
    if word.isalpha() and not is_unspaced(word[0]):
        return any(_is_stutter(loop, len(word), doubles) for loop in _find_loops(word))
    # A word with vowel signs, or a whole clause of Thai, repeats more by chance. So does a code.
    long_loops = (loop for loop in _find_loops(word) if loop.period > 1 and loop.times >= 4)
    parts = (word[loop.start : loop.start + loop.period] for loop in long_loops)
    return any(has_letters(part) and not part.isascii() for part in parts)


def _is_stutter(loop: Loop, letters: int, doubles: bool) -> bool:
    size = loop.period * loop.times
    if doubles and loop.period > 1:  # "oríṣiiríṣii" and "ndandanda" are words
        return loop.times >= (3 if loop.period >= LONG_WORD else 4)
    if loop.period >= LONG_WORD:  # in the middle it can be chance, as in "Menschenschmuggler"
        return loop.start == 0 or loop.start + size == letters or size > 2 * LONG_WORD + 2
    if loop.period == 1:
        return loop.times >= 5
    return loop.times >= 4 or (loop.times == 3 and size > 0.6 * letters)
