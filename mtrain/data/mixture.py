"""What a run trains on: pairs of several directions, real and synthetic, in balanced shares."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mtrain.data.augment import Augmenter
from mtrain.data.batches import plan_epoch
from mtrain.data.dataset import EncodedPairs, Indices, Sentences, Subset
from mtrain.data.sampling import SubwordSampler
from mtrain.languages import LanguagePair
from mtrain.text.tags import tags_of
from mtrain.text.tokenizer import Ids, Tokenizer

MAX_REPEATS = 10  # of a small direction in one epoch; with more, it would be learned by heart


def balanced(size: int, largest: int) -> float:
    """How often to repeat a small group, so that its share follows the square root of its size.

    Beside 64,000 pairs, 4,000 pairs are each taken four times.
    """
    return (largest / max(1, size)) ** 0.5


def repeats_of(subsets: Sequence[Subset]) -> list[float]:
    """How often an epoch repeats each subset, on top of the weights in the config."""
    sizes = Counter[tuple[LanguagePair, bool]]()
    for each in subsets:
        sizes[each.languages, each.is_synthetic] += each.pairs.target_tokens
    largest = max(sizes.values())
    return [
        1 if x.is_synthetic else min(MAX_REPEATS, balanced(sizes[x.languages, False], largest))
        for x in subsets
    ]


@dataclass(frozen=True)
class Changes:
    """What is done to the pairs of each batch, before the model gets them."""

    tokenizer: Tokenizer
    augmenters: Mapping[LanguagePair, Augmenter]
    sampler: SubwordSampler | None


class Mixture:
    """Subsets as one corpus, whose pairs are numbered through all of them."""

    def __init__(self, subsets: Sequence[Subset], changes: Changes) -> None:
        self._subsets, self._changes = subsets, changes
        self._firsts = np.cumsum([0, *(len(each.pairs) for each in subsets)])
        lengths = [each.pairs.target.lengths for each in subsets]
        self._lengths = np.concatenate(lengths) if len(subsets) > 1 else lengths[0]
        self._weights = [
            (size, weight * repeats)
            for each, repeats in zip(subsets, repeats_of(subsets), strict=True)
            for size, weight in each.pairs.weights
        ]
        # Where there are no real pairs, the model would never see a source without that tag.
        real = {each.languages for each in subsets if not each.is_synthetic}
        self._tags = [
            tags_of(changes.tokenizer, x.languages.target, x.is_synthetic and x.languages in real)
            for x in subsets
        ]

    def plan_epoch(
        self, batch_tokens: int, seed: int, epoch: int, short_first: int = 0
    ) -> list[Indices]:
        return plan_epoch(self._lengths, self._weights, batch_tokens, seed, epoch, short_first)

    def batch(self, indices: Indices, epoch: int, number: int) -> EncodedPairs:
        """These pairs, augmented and tagged. The epoch and the batch's number seed the changes."""
        owners, pairs = np.searchsorted(self._firsts, indices, "right") - 1, list[tuple[Ids, Ids]]()
        for owner in np.unique(owners):
            subset = self._subsets[owner]
            own = subset.pairs.select(indices[owners == owner] - self._firsts[owner])
            if augment := self._changes.augmenters.get(subset.languages):
                own = augment(own, epoch, number)
            if sample := self._changes.sampler:
                own = sample(own, (epoch, number, owner))
            if len(self._subsets) == 1 and not self._tags[owner]:
                return own
            pairs += ((self._tags[owner] + source, target) for source, target in own.lists())
        sources, targets = zip(*pairs, strict=True)
        return EncodedPairs(Sentences.of(sources), Sentences.of(targets))
