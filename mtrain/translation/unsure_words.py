"""The words of a translation that the model was least sure of, which a reviewer should read first.

This takes one more pass through the model, so it is done only for a report or a page.
"""

import math
from collections.abc import Iterable, Sequence

from mtrain.engines.engine import Engine
from mtrain.text.tokenizer import token_texts
from mtrain.text.words import group_tokens, has_letters
from mtrain.translation.translations import SegmentOutput

UNSURE = 0.2  # about two in three of the words with a lower probability are not in the reference
MOST_MARKED = 0.25  # of a text's words; more marks would not help

Words = Sequence[tuple[str, float]]  # each with its probability


def word_probabilities(
    parts: Sequence[SegmentOutput | None], engine: Engine, batch_size: int
) -> list[Words]:
    """None stands for a segment that the model has not written."""
    pairs = [(each.source, each.output.ids) for each in parts if each]
    tokens = (token_texts(engine.tokenizer, ids) for _, ids in pairs)
    found = map(_words, tokens, engine.log_probs(pairs, batch_size))
    return [next(found) if each else () for each in parts]


def _words(tokens: list[str], log_probs: list[float]) -> Words:
    words = (
        ("".join(tokens[first:end]).strip(), math.exp(sum(log_probs[first:end])))
        for first, end in group_tokens(tokens)
    )
    return [each for each in words if has_letters(each[0])]


def least_sure(words: Iterable[tuple[str, float]], translation: str) -> list[str]:
    """The least sure is first. A word is marked wherever it stands, so its best place counts."""
    listed = sorted(words, key=lambda each: each[1])
    best = sorted(dict(listed).items(), key=lambda each: each[1])
    unsure = [word for word, probability in best if probability < UNSURE]
    spelt = (word if word in translation else word.upper() for word in unsure)
    return [word for word in spelt if word in translation][: math.ceil(MOST_MARKED * len(listed))]
