"""Harder versions of validation pairs, which show how a model does far from its corpus.

Text from elsewhere has words that the model never saw, and sentences of other lengths. So the
rarest words of both sides are replaced by made-up ones, and some pairs are joined or cut:

    A dog runs on the beach.      Ein Hund läuft am Strand.
    A dog gluter on the Pirch.    Ein Hund werchen am Pirch.

A real word that the model has never seen would be just as impossible to translate.
"""

import random
from collections import Counter
from collections.abc import Sequence

import regex

from mtrain.copying.placeholders import mask, unmask
from mtrain.text.profile import Profile
from mtrain.text.proportions import Pairs
from mtrain.text.words import SPACED_WORD, UNSPACED, script_of

# The share of the pairs that gets each change.
SHARES = {"replace": 0.4, "join": 0.25, "misspell": 0.2, "label": 0.15}
FEWEST_CHANGED = 0.15  # of a pair's words
COPIED = 0.15  # of the made-up words are the same on both sides, as names are
RARE, LABEL_WORDS = 2, 4

# Without blanks, a few letters count as a word.
_WORD = regex.compile(
    rf"({SPACED_WORD.pattern}|\p{{Han}}{{1,2}}|(?:(?=\p{{L}})[{UNSPACED}]\p{{M}}*){{1,4}})"
)
_FINAL_STOP = regex.compile(r"(?r)\p{Terminal_Punctuation}*\s*$")

Pair = tuple[str, str]


class _Words:
    """Those of one language."""

    def __init__(self, texts: Sequence[str], draw: random.Random) -> None:
        self._uses = Counter(x.lower() for text in texts for x in _WORD.findall(mask(text).text))
        self._rare = [x for x, uses in self._uses.items() if uses <= RARE] or [*self._uses, "a"]
        self._draw = draw

    def rarest(self, parts: list[str], share: float) -> list[int]:
        """The places of that share of the words, which are every other one of the `parts`."""
        places = sorted(range(1, len(parts), 2), key=lambda n: self._uses[parts[n].lower()])
        return places[: round(share * len(places))]

    def made_up(self, old: str) -> str:
        """The start of one rare word, and the end of another."""
        head, tail = self._draw.choices(self._rare, k=2)
        word = head[: (len(head) + 1) // 2] + tail[len(tail) // 2 :]
        return word.capitalize() if old[0].isupper() else word

    def misspelt(self, old: str) -> str:
        """With one other letter, as in a dialect or in an inflected form."""
        place, letter = self._draw.randrange(len(old)), self._draw.choice(self.made_up("a"))
        return old[: place or 1] + letter + old[place + 1 :]


class Hardener:
    def __init__(self, corpus: Pairs, profile: Profile) -> None:
        """The corpus shows which words are rare."""
        self._draw = random.Random(0)
        self._words = [_Words(side, self._draw) for side in zip(*corpus, strict=True)]
        self._separators = profile.source.separator, profile.target.separator

    def harder(self, pair: Pair, other: Pair) -> Pair:
        """`other` may be joined to the pair."""
        (change,) = self._draw.choices(list(SHARES), list(SHARES.values()))
        share = self._draw.uniform(FEWEST_CHANGED, 1)
        if change == "join":  # as one long sentence
            first = (_FINAL_STOP.sub("", each, count=1) for each in pair)
            source, target = map(str.join, self._separators, zip(first, other, strict=True))
            return self._changed((source, target), share)
        if change == "label":
            size = self._draw.randint(1, LABEL_WORDS)
            starts = (_WORD.findall(mask(each).text)[:size] for each in pair)
            source, target = map(str.join, self._separators, starts)
            return self._changed((self._draw.choice([source, source.title()]), target), 1)
        return self._changed(pair, share, misspells=change == "misspell")

    def _changed(self, pair: Pair, share: float, misspells: bool = False) -> Pair:
        masked = list(map(mask, pair))
        source, target = (_WORD.split(each.text) for each in masked)
        ours, theirs = self._words[0].rarest(source, share), self._words[1].rarest(target, share)
        change = self._words[0].misspelt if misspells else self._words[0].made_up
        for place in ours:
            source[place] = change(source[place])
        for place in () if misspells else theirs:
            target[place] = self._words[1].made_up(target[place])
        for i, j in () if misspells else zip(ours, theirs, strict=False):
            if self._draw.random() < COPIED and script_of(source[i][0]) == script_of(target[j][0]):
                source[i] = target[j] = source[i].capitalize()
        return (
            unmask("".join(source), masked[0].placeholders),
            unmask("".join(target), masked[1].placeholders),
        )
