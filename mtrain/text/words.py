"""Where words start and end, in scripts that mark it and in those that don't."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

# Thai, Lao, Tibetan, Myanmar, Khmer, and Chinese and Japanese with their punctuation.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3000-\u312f\u31f0-\u9fff\uf900-\ufaff"
    "\uff00-\uff9f\U00020000-\U0003ffff"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))


@lru_cache(maxsize=4096)
def is_in_word(character: str) -> bool:
    """Whether it is a letter, mark or digit of a script that puts blanks between words."""
    return unicodedata.category(character)[0] in "LMN" and not is_unspaced(character)


def is_boundary(text: str, place: int) -> bool:
    return not (0 < place < len(text) and is_in_word(text[place - 1]) and is_in_word(text[place]))


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each word. Any other character, a blank too, counts as one."""
    return pairwise(place for place in range(len(text) + 1) if is_boundary(text, place))


def find_whole(term: str, text: str) -> Iterator[int]:
    """Each place where a term starts, other than as part of a longer word."""
    place = -1
    while (place := text.find(term, place + 1)) >= 0:
        if is_boundary(text, place) and is_boundary(text, place + len(term)):
            yield place


_HAN = r"\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = r"\u3041-\u30fa\u30fc-\u30ff"
_PUNCTUATION = (
    r"!-/:-@\[-`{-~¡«»¿،؛؟।\u2010-\u205e\u3001-\u3003\u3008-\u301f\u30fb"
    r"\uff01-\uff0f\uff1a-\uff20"
)
# A word is told by what it lacks, because `\w` would cut Hindi or Thai at every vowel sign.
_WORD = re.compile(rf"[{_HAN}{_KANA}]|[^\s{_HAN}{_KANA}{_PUNCTUATION}]+")
_PIECE = re.compile(rf"(?:{_WORD.pattern}|\S)\s*|\s+")

SAMPLED_LINES = 500


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def pieces(text: str) -> list[str]:
    """The words and punctuation marks, each with the blanks after it. Joined, they are the text."""
    return _PIECE.findall(text)


def unspaced_language(lines: Sequence[str]) -> str | None:
    """`zh` or `ja` if most lines are mostly Chinese or Japanese."""
    filled = [line for line in lines if line.strip()]
    sample = filled[:: len(filled) // SAMPLED_LINES + 1]
    han, kana = (
        [len(re.findall(f"[{script}]", line)) for line in sample] for script in (_HAN, _KANA)
    )
    unspaced = sum(2 * (han[at] + kana[at]) > len(words(line)) for at, line in enumerate(sample))
    if 2 * unspaced <= len(sample):
        return None
    return "ja" if 10 * sum(kana) > sum(han) else "zh"  # Chinese has kana only in a quotation
