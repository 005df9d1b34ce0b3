"""Characters that a pretrained vocabulary lacks, which its model reads and writes as <unk>.

t5-small has no "Ç", "ñ" or "Ä". It reads "Ça" as "ça" and "Señor" as "Senor", and such a word gets
its own spelling back if the model copies it. For "Änderungen" it writes <unk> and "nderungen".
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

import regex

from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import is_unspaced

UNKNOWN = "\ua7ff"  # stands for <unk> in a text; a letter, but of no living language

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_QUOTE_OR_DASH = regex.compile(r"(?![\0-\x7f\p{Sm}])[\p{Quotation_Mark}\p{Dash}]")


class MissingCharacters:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._has = tokenizer, tokenizer.can_copy

    def with_plain_signs(self, text: str) -> str:
        """Plain quotes and dashes for those that are missing, as such a model's corpus had them."""

        def plain(found: regex.Match[str]) -> str:
            sign = _plain_sign(found[0])
            return sign if not self._has(found[0]) and self._has(sign.strip()) else found[0]

        return _QUOTE_OR_DASH.sub(plain, text)

    def readable(self, text: str) -> str:
        """The text with the nearest known letter for each missing one, or else with UNKNOWN."""
        if all(map(self._has, text)):
            return text
        nearest = _WORD.sub(lambda word: "".join(map(self._nearest, word[0])), text)
        return regex.sub(f"{UNKNOWN}+", UNKNOWN, nearest)  # a run of them is one <unk>

    def unreadable_words(self, text: str) -> list[tuple[int, int]]:
        """Where the words are of which the model could read at most half."""
        return [
            word.span()
            for word in _WORD.finditer(text)
            if 2 * list(map(self._nearest, word[0])).count(UNKNOWN) >= len(word[0])
            and not is_unspaced(word[0][0])
        ]

    def restored(self, translation: str, source: str) -> str:
        """The translation with its missing letters. UNKNOWN stays where they can't be told."""
        if UNKNOWN not in translation and all(map(self._has, source)):
            return translation
        written, originals = _WORD.findall(translation), _WORD.findall(source)
        read = list(map(self.readable, originals))
        spellings = {}
        for place, origin in _copies(written, read):
            word, original = written[place], originals[origin]
            has_lost_its_capital = word != original and word == original.lower()
            if original == read[origin] or (has_lost_its_capital and place and not origin):
                continue  # the first word of a sentence has a capital only there
            spellings[place] = original[0].upper() + original[1:] if word[0].isupper() else original
        words = (spellings.get(n) or self._with_capital(word) for n, word in enumerate(written))
        return _WORD.sub(lambda _: next(words), translation)

    def _nearest(self, letter: str) -> str:
        if self._has(letter):
            return letter
        if unicodedata.category(letter) == "Mn" and unicodedata.combining(letter):
            return ""  # an accent
        bare = unicodedata.normalize("NFD", letter)
        bare = "".join(each for each in bare if not unicodedata.combining(each))
        others = (letter.lower(), bare, bare.lower())
        return next((each for each in others if each and all(map(self._has, each))), UNKNOWN)

    def _with_capital(self, word: str) -> str:
        """A word that starts with a missing capital is known by its subwords in lower case."""
        if not word.startswith(UNKNOWN):
            return word
        lower = word[1:].lower()
        starts = (each for each in self._starts if lower.startswith(each[1:]))
        if (start := next(starts, "")) and (len(start) > 2 or len(word) == 2):
            return start[0].upper() + word[1:]
        return word

    @cached_property
    def _starts(self) -> list[str]:
        """The subwords whose first letter may lack its capital, the longest first.

        Fine-tuning can add "Ä" to the vocabulary, and the model may still write <unk> for it.
        """
        texts = (each.decode(errors="ignore").strip() for each in self._tokenizer.token_bytes)
        lower = (each for each in texts if len(each) > 1 and each[0].islower())
        return sorted((x for x in lower if not x[0].isascii()), key=len, reverse=True)


@lru_cache(maxsize=4)
def missing_characters(tokenizer: Tokenizer) -> MissingCharacters:
    return MissingCharacters(tokenizer)


def _copies(written: list[str], read: list[str]) -> Iterator[tuple[int, int]]:
    """The place of each word that is copied, and its place in the source.

    A word that the translation has more often than the source may be the language's own.
    """
    for spelling in (str.lower, str):
        ours: dict[str, list[int]] = defaultdict(list)
        theirs: dict[str, list[int]] = defaultdict(list)
        for places, words in ((ours, written), (theirs, read)):
            for place, word in enumerate(words):
                places[spelling(word)].append(place)
        for word, found in ours.items():
            if len(found) <= len(theirs[word]) or (found[0] == 0 and 0 in theirs[word]):
                yield from zip(found, theirs[word], strict=False)


def _plain_sign(sign: str) -> str:
    name = unicodedata.name(sign)
    if regex.match(r"\p{Dash}", sign):
        return " - " if "EM DASH" in name or "BAR" in name else "-"
    return "'" if "SINGLE" in name or "APOSTROPHE" in name else '"'
