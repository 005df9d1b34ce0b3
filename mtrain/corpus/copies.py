"""Finds untranslated texts that are no exact copies, because the source has changed since."""

from collections.abc import Container, Sequence
from statistics import median

import regex

from mtrain.copying.placeholders import IN_PROSE
from mtrain.corpus.text_pairs import UNTRANSLATED, TextPair

FEWEST_WORDS = 5
COPIED = 0.8  # of a target's letters, which are in words that its source file has too
RELATED = 0.2  # if so much is usual, the languages are too close to tell

# Not a name, and no part of a path or of code
_WORD = regex.compile(r"(?<![\w=/.-])[\p{Ll}\p{Lo}][\p{L}\p{M}]*+(?![-_=/.]?\w)")


def mark_old_copies(files: Sequence[list[TextPair]]) -> None:
    """Mark each file's pairs whose target is still in the words of the source."""
    shares: list[tuple[float, list[TextPair], int]] = []
    for pairs in files:
        own = set(_WORD.findall("\n".join(pair.source for pair in pairs)))
        for place, pair in enumerate(pairs):
            if not pair.problem and (share := _share_in(own, pair.target)) is not None:
                shares.append((share, pairs, place))
    if shares and median(share for share, *_ in shares) < RELATED:
        for share, pairs, place in shares:
            if share >= COPIED:
                pairs[place] = pairs[place]._replace(problem=UNTRANSLATED)


def _share_in(vocabulary: Container[str], text: str) -> float | None:
    """None if the text is too short to tell."""
    words = _WORD.findall(IN_PROSE.sub(" ", text))
    if len(words) < FEWEST_WORDS:
        return None
    return sum(len(each) for each in words if each in vocabulary) / sum(map(len, words))
