"""Two made-up languages, in which the right translation of every word is known."""

import random
from functools import cache
from itertools import accumulate
from string import ascii_lowercase

WORDS = 400
LETTERS = {
    "latin": ascii_lowercase,
    "greek": "αβγδεζηθικλμνξπρστυφχψω",
    "thai": "กขคงจชซดตทนบปผพฟม",
}
_ZIPF = list(accumulate(1 / (rank + 3) for rank in range(WORDS)))


@cache
def vocabulary(script):
    draw, words = random.Random(script), {}
    if script == "chinese":
        return [chr(0x4E00 + number) for number in range(WORDS)]
    while len(words) < WORDS:
        word = "".join(draw.choices(LETTERS[script], k=draw.randint(3, 7)))
        words[word[:5]] = word
    return list(words.values())


def written(meanings, script):
    blank = "" if script in ("thai", "chinese") else " "
    return blank.join(vocabulary(script)[each] for each in meanings) + "."


def made_up_pairs(count, seed=0, script="greek", lengths=(5, 16)):
    """A translation swaps two neighbouring words, and has one word that its source lacks."""
    draw, pairs = random.Random(seed), []
    for _ in range(count):
        source = draw.choices(range(WORDS), cum_weights=_ZIPF, k=draw.randint(*lengths))
        target, place = source.copy(), draw.randrange(len(source))
        target[place : place + 2] = reversed(target[place : place + 2])
        target.insert(draw.randrange(len(source)), draw.randrange(20))
        pairs.append((written(source, "latin"), written(target, script)))
    return pairs
