"""Adding hints to training pairs, so that the model learns to edit an approved translation."""

import random
from dataclasses import dataclass

import numpy as np

from mtrain.batches.augment import Augmenter, WithTokens
from mtrain.corpus.encoded import Indices, Subset
from mtrain.memory.hints import NearMatches, hint
from mtrain.text.tokenizer import Ids, Tokenizer

WITH_MATCH = 0.8  # of the pairs that have one; the others teach the model to do without


@dataclass(frozen=True)
class Matcher:
    matches: NearMatches
    subset: Subset  # the pairs that have them
    tokenizer: Tokenizer
    seed: int

    def __call__(
        self, indices: Indices, augmenter: Augmenter | None, epoch: int, number: int
    ) -> tuple[list[tuple[Ids, Ids]], Indices]:
        """The pairs of a batch that get their match this time, and the indices of the others.

        Of the augmenter's changes they get only reserved tokens, or the match would no longer fit.
        """
        draw, numbers = random.Random(f"matches {self.seed} {epoch} {number}"), self.matches.numbers
        is_chosen = np.array([n >= 0 and draw.random() < WITH_MATCH for n in numbers[indices]])
        chosen, tokenizer, pairs = self.subset.pairs.select(indices[is_chosen]), self.tokenizer, []
        found = map(self.matches.memory.entry, numbers[indices[is_chosen]].tolist())
        for ids, texts, entry in zip(chosen.lists(), chosen.decode(tokenizer), found, strict=True):
            (source, target), changed = ids, WithTokens(*texts)
            if augmenter and (changed := augmenter.with_tokens(*texts, draw)).tokens:
                (source,) = tokenizer.encode_source([changed.source])
                (target,) = tokenizer.encode_target([changed.target])
            shown = hint(entry.source, entry.translation, texts.source, changed.tokens, tokenizer)
            pairs.append((source + shown, target))
        return pairs, indices[~is_chosen]
