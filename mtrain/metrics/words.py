"""Cutting text of any language into words, where a Chinese or Japanese character is one word."""

import re
from collections.abc import Sequence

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
