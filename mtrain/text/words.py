"""Where words start and end, also in scripts that are written without spaces.

Translating needs exact word boundaries, to find terms and placeholders: see `is_boundary`.
Evaluation counts and compares words, and ignores punctuation: see `words`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import regex

# Each of these goes inside the brackets of a pattern. They are Unicode's blocks, written as ranges
# because `re` does not know \p{Thai}.
HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Chinese characters
KANA = "\u3040-\u30ff"
HANGUL = "\uac00-\ud7a3"  # Korean syllables, which have spaces between their words
_THAI_TO_KHMER = "\u0e00-\u109f\u1780-\u17ff"  # with Lao, Tibetan and Myanmar
_BESIDE_HAN = "\u3000-\u303f\u3100-\u312f\u31f0-\u33ff\uff00-\uff9f"  # punctuation, Bopomofo, signs
UNSPACED = _THAI_TO_KHMER + HAN + KANA + _BESIDE_HAN

# The codes of the scripts without spaces, other than those of Chinese and Japanese. `UNSPACED` has
# only the first five. The others are four Tai scripts, Ahom, Yi, Javanese and Balinese.
UNSPACED_SCRIPTS = frozenset(
    {"Thai", "Laoo", "Tibt", "Mymr", "Khmr"}
    | {"Tale", "Talu", "Lana", "Tavt", "Ahom", "Yiii", "Java", "Bali"}
)
JOINERS = "\u200c\u200d"  # they change how the letters beside them are drawn
SAMPLED_LINES = 500  # enough to recognise the script of a test set

_UNSPACED = re.compile(f"[{UNSPACED}]")
_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_ATTACHED = regex.compile(r"\p{M}|(?=\p{L})\p{GCB=SpacingMark}")  # the second is Thai and Lao "am"
_KANA_LETTERS = r"\p{Hiragana}\p{Katakana}ー"  # also the narrow ones, but no punctuation
# We list what a word does not contain, so that vowel signs and joiners stay inside their word.
_WORD = rf"[\p{{Han}}{_KANA_LETTERS}]|[^\s\p{{Han}}{_KANA_LETTERS}\p{{P}}\p{{Sm}}$^`]+"
_WORDS = regex.compile(_WORD)
_PIECES = regex.compile(rf"(?:{_WORD}|\S)\s*|\s+")


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


@lru_cache(maxsize=4096)
def is_unspaced(character: str) -> bool:
    """Whether the character belongs to a script that has no spaces between words."""
    return bool(_UNSPACED.match(character))


@lru_cache(maxsize=4096)
def is_in_word(character: str) -> bool:
    """Whether it is a letter, mark or digit of a script that has spaces between words."""
    return unicodedata.category(character)[0] in "LMN" and not is_unspaced(character)


def is_boundary(text: str, index: int) -> bool:
    """Whether cutting the text before `text[index]` leaves every word and every letter whole."""
    if not 0 < index < len(text):
        return True
    before, after = text[index - 1], text[index]
    if _ATTACHED.match(after):
        return not _LETTER.match(before)
    return not (is_in_word(before) and is_in_word(after))


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each word. Every other character, even a space, is a span of its own."""
    return pairwise(index for index in range(len(text) + 1) if is_boundary(text, index))


def find_whole(term: str, text: str) -> Iterator[int]:
    """Each index where the term occurs as whole words: "cat" is not found in "category"."""
    index = -1
    while (index := text.find(term, index + 1)) >= 0:
        if is_boundary(text, index) and is_boundary(text, index + len(term)):
            yield index


def words(text: str) -> list[str]:
    """The words without punctuation: "Hi, 小猫!" gives ["Hi", "小", "猫"]."""
    return _WORDS.findall(text)


def pieces(text: str) -> list[str]:
    """Words and punctuation, with the spaces after them: "Hi, you" gives ["Hi", ", ", "you"]."""
    return _PIECES.findall(text)


def sample_of(lines: Sequence[str]) -> Sequence[str]:
    """At most SAMPLED_LINES lines, evenly spread."""
    return lines[:: len(lines) // SAMPLED_LINES + 1]


def unspaced_language(lines: Sequence[str]) -> str | None:
    """`zh` or `ja` if most lines are mostly Chinese or Japanese, and otherwise None."""
    sample = sample_of([line for line in lines if line.strip()])
    han = [len(regex.findall(r"\p{Han}", line)) for line in sample]
    kana = [len(regex.findall(f"[{_KANA_LETTERS}]", line)) for line in sample]
    unspaced = sum(2 * (han[i] + kana[i]) > len(words(line)) for i, line in enumerate(sample))
    if 2 * unspaced <= len(sample):
        return None
    return "ja" if 10 * sum(kana) > sum(han) else "zh"  # Chinese has kana only in quotations


@lru_cache(maxsize=4096)
def script_of(letter: str) -> str:
    """Such as "LATIN". Chinese characters and kana are all "CJK"."""
    script = unicodedata.name(letter, "").split(" ")[0]
    return "CJK" if "KATAKANA" in script or script in ("HIRAGANA", "IDEOGRAPHIC") else script
