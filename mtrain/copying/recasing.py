"""Giving a text in CAPITALS or in Title Case the letter case that the model has learned."""

import regex

from mtrain.copying.lexicon import Lexicon
from mtrain.text.words import SPACED_WORD
from mtrain.text.writing import Writing

_LONG_LOWER_WORD = regex.compile(r"(?<!\S)\p{Ll}{5}")  # Title Case leaves only short words so


def is_in_capitals(text: str) -> bool:
    """Not a text in a script without them, in which only a word such as WEB has some."""
    return text.isupper() and 2 * sum(map(str.isupper, text)) > sum(map(str.isalpha, text))


def recase(text: str, lexicon: Lexicon, writing: Writing) -> str:
    """Its length stays."""
    view = writing.as_letters(text)
    if writing.capitals == "always" or not _is_in_odd_case(view, lexicon):
        return text
    first, is_loud = len(text) - len(text.lstrip(" \"'(¿¡")), is_in_capitals(text)

    def usual_form(found: regex.Match[str]) -> str:
        word, around = found[0], view[max(0, found.start() - 1) : found.end() + 1]
        if regex.search(r"[\d_]", around) or not (is_loud or _is_capitalised(word)):
            return word  # a code, or in Title Case an acronym
        # Small letters sort last.
        form = max(lexicon.words.forms(word), default=writing.lower(word))
        is_name = word not in lexicon.words and "name" in lexicon.copied
        keeps_capital = is_name or (found.start() == first and writing.capitals != "none")
        return word[0] + form[1:] if keeps_capital else form

    letters = zip(text, view, SPACED_WORD.sub(usual_form, view), strict=True)
    return "".join(new if old == seen else old for old, seen, new in letters)


def _is_in_odd_case(text: str, lexicon: Lexicon) -> bool:
    def is_odd(word: str) -> bool:
        return word[0].isupper() and word not in (lexicon.words.forms(word) or [word])

    if is_in_capitals(text):
        return any(len(word) > 1 and is_odd(word) for word in SPACED_WORD.findall(text))
    if _LONG_LOWER_WORD.search(text):
        return False
    words = SPACED_WORD.findall(text)[1:]
    return sum(map(is_odd, words)) >= 2 and 2 * sum(x[0].isupper() for x in words) > len(words)


def _is_capitalised(word: str) -> bool:
    return word[0].isupper() and word[1:] == word[1:].lower()
