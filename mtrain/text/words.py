"""Where words start and end, also in scripts that are written without spaces.

Translating needs exact word boundaries, to find terms and placeholders: see `is_boundary`.
Evaluation counts and compares words, and ignores punctuation: see `words`.
"""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

# For the brackets of a pattern: the blocks whose letters need no spaces between words, by Unicode's
# property Line_Break, and Tibetan. `re` knows no properties, and a search takes long at each start.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\u3000-\u312f\u31a0-\u9fff"
    "\ua000-\ua4cf\ua980-\ua9ff\uaa60-\uaadf\uf900-\ufaff\uff00-\uff9f\U00011700-\U0001174f"
    "\U00020000-\U0003ffff"
)
JOINERS = "\u200c\u200d"  # they change how the letters beside them are drawn
SAMPLED_LINES = 500  # enough to recognise the script of a test set

SPACED_WORD = regex.compile(rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])++")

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


@lru_cache(maxsize=256)
def is_unspaced_script(code: str) -> bool:
    """For a script's code, such as Thai or Mymr."""
    return is_unspaced(first_character(rf"(?=\p{{Lo}})\p{{Script={code}}}") or " ")


def first_character(pattern: str) -> str | None:
    """The first one in Unicode that matches. Only the first two planes have scripts of today."""
    blocks = ("".join(map(chr, range(n, n + 0x1000))) for n in range(0, 0x20000, 0x1000))
    return next((found[0] for each in blocks if (found := regex.search(pattern, each))), None)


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


def group_tokens(tokens: Sequence[str], closed: Container[int] = ()) -> list[tuple[int, int]]:
    """For each word, its first token and the one after its last. `tokens` are their texts.

    In a script without blanks, each token is a word. None starts at a `closed` index of the text.
    """
    text, starts = "".join(tokens), list(accumulate(map(len, tokens), initial=0))
    cuts = (
        token
        for token, start in enumerate(starts[1:-1], 1)
        if tokens[token - 1].strip() and is_boundary(text, start) and start not in closed
    )
    return list(pairwise([0, *cuts, len(tokens)]))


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
