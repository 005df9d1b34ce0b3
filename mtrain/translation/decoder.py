"""One Transformer, or several, as a search sees them."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from mtrain.model.cache import KeyValueCache
from mtrain.model.packing import pack
from mtrain.model.transformer import Transformer


class CachedDecoder:
    """Decodes a batch of sources one token at a time."""

    def __init__(self, transformer: Transformer, sources: Sequence[list[int]]) -> None:
        self._transformer = transformer
        self._memory = transformer.encode(pack(sources, transformer.embedding.device))
        self._shape = torch.Size([len(sources), 1])  # sentences, hypotheses of each
        self._cache = KeyValueCache(self._memory)

    def step(self, ids: Tensor) -> Tensor:
        states = self._transformer.step(ids, self._memory, self._cache)
        return self._transformer.logits(states).log_softmax(dim=1).unflatten(0, ids.shape)

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        count, width = self._shape
        self._cache.reorder((sentences[:, None] * width + parents).flatten())
        if len(sentences) < count:
            self._memory = self._memory.select(sentences)
        self._shape = parents.shape


class EnsembleDecoder:
    """Several models that read the same tokens."""

    def __init__(self, transformers: Sequence[Transformer], sources: Sequence[list[int]]) -> None:
        self._members = [CachedDecoder(each, sources) for each in transformers]

    def step(self, ids: Tensor) -> Tensor:
        return mean_probability([member.step(ids) for member in self._members])

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        for member in self._members:
            member.reorder(sentences, parents)


def mean_probability(log_probs: list[Tensor]) -> Tensor:
    """log of the mean of the models' probabilities."""
    if len(log_probs) == 1:
        return log_probs[0]
    return torch.stack(log_probs).logsumexp(dim=0).sub_(math.log(len(log_probs)))
