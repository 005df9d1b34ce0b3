"""What a run trains on: pairs of several directions, real and synthetic, in balanced shares."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mtrain.batches.augment import Augmenter
from mtrain.batches.epochs import plan_epoch
from mtrain.batches.near_matches import Matcher
from mtrain.batches.subword_dropout import SubwordSampler
from mtrain.corpus.encoded import EncodedPairs, Indices, Subset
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
    matcher: Matcher | None = None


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
            own = self._augmented(
                subset, indices[owners == owner] - self._firsts[owner], epoch, number
            )
            if sample := self._changes.sampler:
                own = sample(own, (epoch, number, owner))
            if len(self._subsets) == 1 and not self._tags[owner]:
                return own
            pairs += ((self._tags[owner] + source, target) for source, target in own.lists())
        return EncodedPairs.of(pairs)

    def _augmented(self, subset: Subset, indices: Indices, epoch: int, number: int) -> EncodedPairs:
        augment, matcher = self._changes.augmenters.get(subset.languages), self._changes.matcher
        matched = list[tuple[Ids, Ids]]()
        if matcher and subset is matcher.subset:
            matched, indices = matcher(indices, augment, epoch, number)
        others = subset.pairs.select(indices)
        if augment and len(others):
            others = augment(others, epoch, number)
        return EncodedPairs.of(others.lists() + matched) if matched else others
