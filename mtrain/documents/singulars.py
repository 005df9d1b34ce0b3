"""A singular that shows its count, for a language that also uses that form for 0 or 21."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import regex

from mtrain.copying.placeholders import MARK, mask, outside_placeholders
from mtrain.documents.inline import InlineText, Piece

# Android writes an apostrophe with a backslash.
_WORD_OR_MARK = regex.compile(rf"\w+(?:\\?['’]\w+)*|{MARK}")

Rewording = Callable[[str], str]


def to_singular(one: str, other: str, markup: re.Pattern[str]) -> Rewording:
    """What gives `other`, or a piece of it, the words of a singular that lacks the count.

    Beside "One file was moved", "%d files were moved" becomes "%d file was moved". Only words
    change, and none does unless the two are the same sentence: "Yesterday" is not "%d days ago".
    """
    ours, theirs = (_WORD_OR_MARK.findall(mask(each, markup).text) for each in (one, other))
    words = dict(pairs := _side_by_side(ours, theirs))
    if len(words) < len(set(pairs)):  # a word would change in one place only
        words = {}
    reword = partial(_WORD_OR_MARK.sub, lambda word: words.get(word[0], word[0]))
    return partial(outside_placeholders, reword, markup=markup)


def reworded(pieces: Iterable[Piece], reword: Rewording) -> Iterator[Piece]:
    for piece in pieces:
        if isinstance(piece, InlineText) and (text := reword(piece.text)) != piece.text:
            piece = InlineText(text, None, piece.line)
        yield piece


def _side_by_side(singular: list[str], plural: list[str]) -> list[tuple[str, str]]:
    """Each word of the plural with that of the singular. Two forms of a word start alike."""
    count = next((n for n, x in enumerate(plural) if x == MARK and singular[n : n + 1] != [x]), -1)
    has_word_for_it = len(singular) == len(plural)  # such as "one", "a" or "the"
    singular = [*singular[:count], MARK, *singular[count + has_word_for_it :]]
    if count < 0 or [x == MARK for x in singular] != [x == MARK for x in plural]:
        return []
    pairs = [(x, y.lower() if x.islower() else y) for x, y in zip(plural, singular, strict=True)]
    unlike = [(x, y) for x, y in pairs if x[0].lower() != y[0].lower()]
    counted = pairs[count + 1 : count + 2]
    is_same_noun = any(len(x) >= len(y) and (x, y) not in unlike for x, y in counted)
    # One word may be another one, as "is" for "are", if the singular says how many.
    return pairs if is_same_noun and len(unlike) <= has_word_for_it else []
