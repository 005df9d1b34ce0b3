"""How a language is written: what belongs to a word, its digits, its stops and its capitals.

`Writing.learn` measures this on texts. Without texts, `Writing.of` asks Unicode and CLDR.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import filterfalse, pairwise, zip_longest
from typing import Annotated, Literal, Self

import regex
from babel import Locale, UnknownLocaleError
from pydantic import AfterValidator, BaseModel, Field

from mtrain.languages import base_language, sentence_separator
from mtrain.text import word_set
from mtrain.text.normalize import APOSTROPHES
from mtrain.text.words import SPACED_WORD, UNSPACED

MAX_TEXTS = 5000  # that are measured, evenly spread
MAX_CHARACTERS = 1000  # at each end of a text

# A sign belongs to words if this share of the repeated words has it in that place.
WORDS_WITH_SIGN = {"first": 0.01, "inner": 0.01, "last": 0.01, "only last": 0.15}
FEWEST_WORDS = 3
SYLLABLE = 2  # so few letters are often a word by chance
MOSTLY = 0.75
STOP_SHARE, MAIN_STOP_SHARE = 0.005, 0.25  # of the texts
NOUNS_SHARE, INNER_CAPITALS_SHARE = 0.27, 0.02  # of the words

# none     The script has no capitals, or the texts use none.
# names    They start sentences and names, as in English.
# nouns    They start every noun, as in German.
# inside   They follow a prefix too, as in Zulu's eThekwini.
# always   Unicode takes all the letters for capitals, as in Cherokee.
Capitals = Literal["none", "names", "nouns", "inside", "always"]

STAND_IN = "ǂ"  # a letter without case, for a sign that is used as a letter
ANY_DIGIT, ANY_APOSTROPHE = "0", "'"
COMMAS = ",，、،၊፣"  # Unicode takes Burmese's for the end of a sentence

_LETTER = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])"
# People borrow letters from their keyboard, and not from their own script's punctuation.
_SIGN = r"(?![\p{Ps}\p{Pe}\p{Pd}\"“”„«»¿¡]|(?![!-~])\p{Terminal_Punctuation})[\p{P}\p{S}0]"
_SIGNS_BESIDE = regex.compile(rf"(?<=^|({_LETTER}+))((?:{_SIGN})++)(?=({_LETTER}++)|$)")
_AROUND_A_WORD = ".,:;!?()\"'“”„«»"
_ENDS_A_PHRASE = regex.compile(r"\p{Terminal_Punctuation}")
_IN_UNICODE = regex.compile(r"\p{Sentence_Terminal}")
_CLOSERS = r"[\s\p{Pe}\p{Pi}\p{Pf}\p{Cf}\"']*+"
# (?r) matches backwards from the end of the text.
_STOP = regex.compile(rf"(?r)((?:::|(?![{COMMAS}:：])\p{{Term}})++){_CLOSERS}")
_NUMBER_AND_DOT = regex.compile(r"\p{L} \d\d?\.($| \w)")
# Not the digits of X200, #123456 or 192.168.0.1
_NUMBER = regex.compile(r"(?<![\w#$\\]|\w[.-])\d++(?:[,:/-]\d++)*+(?:\.\d++)?+(?!\.\d|\w)")
_INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}|^\p{Lu}{2}\p{Ll}{2}")
_IDEOGRAPH = regex.compile(r"(?=\p{L})\p{Line_Break=Ideographic}")

Short = Annotated[str, Field(max_length=100)]


def zero_of(digit: str) -> str:
    return chr(ord(digit) - unicodedata.decimal(digit))


class Writing(BaseModel, frozen=True, extra="forbid"):
    # The signs that are used as letters, such as + in Wixarika, by their place in a word.
    # A 0 stands for all ten digits, which may be tones, and ' for every form of the apostrophe.
    first_signs: Short = ""
    inner_signs: Short = ""
    last_signs: Short = ""
    zero: Annotated[str, Field(pattern=r"^\d$"), AfterValidator(zero_of)] = (
        "0"  # of the digits that numbers have
    )
    stops: tuple[Short, ...] = ()  # what the texts end with, the most frequent first
    own_stops: tuple[Short, ...] = ()  # those that surely end a sentence, though not in Unicode
    stopped: float | None = None  # the share of the texts that end with one; None if unknown
    separator: Literal["", " "] = " "  # between two sentences
    capitals: Capitals = "names"
    has_ordinal_dots: bool = True  # so that "19." may be "19th"
    has_dotless_i: bool = False  # so that I is the capital of ı, and İ that of i

    @classmethod
    def learn(
        cls,
        texts: Sequence[str],
        language: str | None,
        known: Self | None = None,
        translations: Sequence[str] = (),
    ) -> Self:
        """What the texts don't show is taken from the `known` writing, or from the language."""
        usual, step = known or cls.of(language), len(texts) // MAX_TEXTS + 1
        words = _own_words(texts[::step], translations[::step])
        texts = [_shortened(text) for text in texts[::step] if text]
        if not texts:
            return usual
        characters = Counter("".join(texts))
        found = _stops(texts, usual) | _letters(characters, usual)
        for place, signs in _signs_in_words(words).items():
            found[place] = "".join(sorted(signs.union(getattr(usual, place))))
        found["has_ordinal_dots"] = _has_ordinal_dots(texts, usual.has_ordinal_dots)
        if "capitals" not in found:
            has_capitals = any(map(str.isupper, characters))
            found["capitals"] = (_capitals(texts) or usual.capitals) if has_capitals else "none"
        return usual.model_copy(update=found)

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, language: str | None) -> Self:
        """Measured on the few words that CLDR has of the language, such as "in 5 days"."""
        if not (locale := find_locale(language)):
            return cls(separator=sentence_separator(language or ""))
        phrases, names = _cldr_phrases(locale), [locale.language_name or ""]
        names += locale.days["format"]["wide"].values()
        found = _letters(Counter("".join(phrases + names).replace(" ", "")), cls())
        if any(map(_INNER_CAPITAL.search, names)):  # as in isiZulu
            found["capitals"] = "inside"
        elif "capitals" not in found:
            found["capitals"] = _capitals(phrases) or "names"
        # A language that has several endings for ordinals, as in 1st and 2nd, needs no dot.
        has_dots = not locale.ordinal_form.tags or "d." in locale.date_formats["long"].pattern
        return cls().model_copy(update=found | {"zero": "0", "has_ordinal_dots": has_dots})

    def as_letters(self, text: str) -> str:
        """The text with a letter for each sign that is one, so "ka3xi14" is plainly one word."""
        if not self.inner_signs:  # which has those of the other places too
            return text
        signs = _signs_pattern(self.first_signs, self.inner_signs, self.last_signs)
        return signs.sub(lambda found: STAND_IN * len(found[0]), text)

    def in_own_digits(self, text: str) -> str:
        """In Marathi, 385 is ३८५. What only looks like a number stays."""
        if self.zero == "0" and text.isascii():
            return text
        return _NUMBER.sub(lambda found: with_digits(found[0], self.zero), text)

    def lower(self, text: str) -> str:
        """It stays as long as it is."""
        return word_set.lower(text.replace("I", "ı") if self.has_dotless_i else text)

    def upper(self, text: str) -> str:
        """No letter is lost: ß becomes ẞ and not SS."""
        return (text.replace("i", "İ") if self.has_dotless_i else text).replace("ß", "ẞ").upper()


@lru_cache(maxsize=64)
def find_locale(language: str | None) -> Locale | None:
    """CLDR's data for a language, if there are any."""
    for code in (language, base_language(language)) if language else ():
        try:
            return Locale.parse(code.replace("-", "_"))
        except (ValueError, UnknownLocaleError):
            continue
    return None


def with_digits(text: str, zero: str = "0") -> str:
    """Each digit as one of the ten that start with `zero`."""
    others = f"[^\\D{zero}-{chr(ord(zero) + 9)}]"
    return re.sub(others, lambda x: chr(ord(zero) + unicodedata.decimal(x[0])), text)


def final_stop(text: str) -> str:
    """The signs that end the text, before any quotes and brackets. A comma is none."""
    return found[1] if (found := _STOP.match(text)) else ""


def _cldr_phrases(locale: Locale) -> list[str]:
    fields = locale._data["date_fields"]  # Babel has no public name for them
    forms = (fields.get(unit, {}) for unit in ("year", "month", "week", "day", "hour", "minute"))
    ways = (each.get(way, {}) for each in forms for way in ("future", "past"))
    return [text.replace("{0}", "x") for each in ways for text in each.values()]


@lru_cache(maxsize=64)
def _signs_pattern(*places: str) -> regex.Pattern[str]:
    forms = (
        x.replace(ANY_DIGIT, "0123456789").replace(ANY_APOSTROPHE, APOSTROPHES) for x in places
    )
    first, inner, last = (
        f"[{regex.escape(x, special_only=False)}]" if x else "(?!)" for x in forms
    )
    return regex.compile(
        rf"(?<={_LETTER})(?:(?:{inner})++(?={_LETTER})|(?:{last})++)"
        rf"|(?<![\p{{L}}\p{{M}}\d]|{first})(?:{first})++(?={_LETTER})"
    )


def _shortened(text: str) -> str:
    is_long = len(text) > 2 * MAX_CHARACTERS
    return f"{text[:MAX_CHARACTERS]} {text[-MAX_CHARACTERS:]}" if is_long else text


def _own_words(texts: Sequence[str], translations: Sequence[str]) -> Iterator[str]:
    """Not those with signs that the translation has too, as in server_id and %(name)s."""
    for text, other in zip_longest(texts, translations, fillvalue=""):
        for word in _shortened(text).split():
            if word.isalpha() or word.strip(_AROUND_A_WORD) not in other:
                yield word


def _signs_in_words(chunks: Iterable[str]) -> dict[str, set[str]]:
    """A sign is a letter if the letters beside it are no word alone: she’rni, but not dog’s."""
    text = regex.sub("[0-9]", ANY_DIGIT, " ".join(chunks))
    text = regex.sub(f"[{APOSTROPHES}]", ANY_APOSTROPHE, text)
    counts = Counter(regex.sub(r"(?<!\p{Term})\p{Term}++(?!\S)", "", text).split())
    whole = set(map(str.lower, counts))
    # Any sign may touch a word once, and a word with capitals may be a name with an ending.
    words = [word for word, count in counts.items() if count > 1 and word == word.lower()]
    bound, free = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for word in filterfalse(str.isalpha, words):
        for sign, place, beside in set(_signs_of(word)):
            is_free = beside in whole and (place == "first" or len(beside) > SYLLABLE)
            (free if is_free else bound)[place][sign] += 1

    def in_place(place: str, share: float) -> set[str]:
        enough = max(FEWEST_WORDS, share * len(words))
        counts, against = bound[place].items(), free[place]
        return {x for x, n in counts if n >= enough and n >= MOSTLY * (n + against[x])}

    first, inner, last = (in_place(x, WORDS_WITH_SIGN[x]) for x in ("first", "inner", "last"))
    # Any sign may follow a word, so there it needs more evidence.
    last = last & (first | inner) | in_place("last", WORDS_WITH_SIGN["only last"])
    last = {sign for sign in last if not _ENDS_A_PHRASE.match(sign)}
    return {"first_signs": first, "inner_signs": first | inner | last, "last_signs": last}


def _signs_of(word: str) -> Iterator[tuple[str, str, str]]:
    """Each sign that touches a letter, its place, and the longer run of letters beside it."""
    for found in _SIGNS_BESIDE.finditer(word):
        before, signs, after = found.groups("")
        place = "inner" if before and after else "first" if after else "last"
        is_number = not before and ANY_DIGIT in signs  # with an ending, as in 2019'da
        if (beside := max(before, after, key=len)) and not is_number:
            yield from ((sign, place, beside) for sign in signs)


def _stops(texts: Sequence[str], usual: Writing) -> dict[str, object]:
    ends = Counter(filter(None, map(final_stop, texts)))
    stops = [stop for stop, count in ends.most_common(20) if count >= STOP_SHARE * len(texts)]
    stops = [stop for stop in stops if len(stop) <= 3]

    def is_own(stop: str) -> bool:
        """Verses end in ";", and sentences in Amharic in "፡፡", or even in "::"."""
        if _IN_UNICODE.search(stop) or (
            stop.isascii() and ends[stop] < MAIN_STOP_SHARE * len(texts)
        ):
            return False
        return ends[stop] >= MOSTLY * sum(text.count(stop) for text in texts)

    own = tuple(dict.fromkeys([*usual.own_stops, *filter(is_own, stops)]))
    return {"stops": tuple(stops), "own_stops": own, "stopped": ends.total() / len(texts)}


def _has_ordinal_dots(texts: Sequence[str], usual: bool) -> bool:
    """Whether a dot after a small number is often inside a text, as in "im 19. Jahrhundert"."""
    is_inside = [bool(after) for text in texts for after in _NUMBER_AND_DOT.findall(text)]
    return 3 * sum(is_inside) > len(is_inside) if len(is_inside) >= FEWEST_WORDS else usual


def _letters(characters: Counter[str], usual: Writing) -> dict[str, object]:
    """What the counts of single characters show."""
    zeros, letters, ideographs, caseless = Counter[str](), 0, 0, 0
    for character, count in characters.items():
        if character.isdecimal():
            zeros[zero_of(character)] += count
        elif character.isalpha():
            letters += count
            ideographs += count * bool(_IDEOGRAPH.match(character))
            caseless += count * (character.lower() == character.upper())
    is_unspaced = 2 * ideographs > letters and 10 * characters[" "] < letters
    found: dict[str, object] = {
        "zero": max(zeros, key=zeros.__getitem__, default=usual.zero),
        "separator": "" if is_unspaced else " " if letters else usual.separator,
        "has_dotless_i": usual.has_dotless_i or 10 * characters["ı"] > characters["i"] + 10,
    }
    return found | ({"capitals": "none"} if 2 * caseless > letters else {})


def _capitals(texts: Sequence[str]) -> Capitals | None:
    """From the words inside a sentence. None if there are none."""
    counts = Counter[str]()
    for text in texts:
        counts.update(word for before, word in pairwise(text.split()) if before[-1].isalpha())
    kinds = Counter[str]()
    for chunk, count in counts.items():
        for word in SPACED_WORD.findall(chunk):
            if word.isupper():
                kinds["always"] += count
            elif _INNER_CAPITAL.search(word):
                kinds["inside"] += count
            else:
                kinds["nouns" if word[0].isupper() else "small"] += count
    if not (total := kinds.total()):
        return None
    if kinds["always"] >= MOSTLY * total:
        return "always"
    if kinds["inside"] >= INNER_CAPITALS_SHARE * total:
        return "inside"
    return "nouns" if kinds["nouns"] >= NOUNS_SHARE * total else "names"
