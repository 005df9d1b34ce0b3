"""A cheaper output layer for training: each pass scores only a part of the vocabulary.

In a small model, scoring every subword can take as long as all the layers. But the softmax needs
only a sum over the vocabulary, which a sample can estimate (Jean et al., 2015). A subword that is
drawn with the chance p stands for 1 / p subwords, so -log p is added to its logit.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mtrain.corpus.encoded import EncodedPairs
from mtrain.devices import send

COUNT_POWER = 0.75  # below 1, rare subwords are drawn more often than they occur
ROUND_SIZE = 64  # for 16-bit products, a CPU compiles code for each new size


class SampledSubwords(NamedTuple):
    ids: Tensor  # in rising order
    corrections: Tensor  # -log p


class CandidateSampler:
    def __init__(self, corpora: Iterable[EncodedPairs], vocab_size: int, draws: int) -> None:
        targets = np.concatenate([each.target.joined() for each in corpora])
        self._weights = (np.bincount(targets, minlength=vocab_size) + 1.0) ** COUNT_POWER
        self._draws = draws

    def draw(
        self, pairs: EncodedPairs, seed: tuple[int, ...], device: torch.device
    ) -> SampledSubwords | None:
        """The subwords of both sides, and at least `draws` others. None if that makes all.

        The source's subwords are the likeliest mistakes of a model that can copy. The others come
        by priority sampling (Duffield, Lund and Thorup, 2007), which estimates a sum without bias.
        """
        weights = self._weights.copy()
        weights[pairs.source.joined()] = weights[pairs.target.joined()] = math.inf
        count = math.ceil((np.isinf(weights).sum() + self._draws) / ROUND_SIZE) * ROUND_SIZE
        if count >= len(weights):
            return None
        priorities = weights / (1 - np.random.default_rng(seed).random(len(weights)))
        threshold = np.partition(priorities, -count - 1)[-count - 1]
        ids = np.flatnonzero(priorities > threshold)
        corrections = np.log(np.maximum(1, threshold / weights[ids]), dtype=np.float32)
        return SampledSubwords(
            *(send(torch.from_numpy(each), device) for each in (ids, corrections))
        )
