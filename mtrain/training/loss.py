"""Label-smoothed cross-entropy, in float32 without the whole [tokens, vocabulary] matrix."""

import math
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtrain.data.encoded import EncodedPairs
from mtrain.model.packing import Packed, pack
from mtrain.model.transformer import Transformer

CHUNK_LOGITS = {"cpu": 2**21, "gpu": 2**26}


@dataclass(frozen=True)
class MicroBatch:
    """The pairs of one pass through the model."""

    source: Packed
    target: Packed

    @classmethod
    def pack(cls, pairs: EncodedPairs, device: torch.device) -> "MicroBatch":
        return cls(pack(pairs.source.arrays(), device), pack(pairs.target.arrays(), device))

    @property
    def pairs(self) -> int:
        return self.source.layout.rows

    @property
    def tokens(self) -> int:
        return len(self.source.ids) + len(self.target.ids)


class Objective(nn.Module):
    """The loss of predicting each target token from those before it, summed over the tokens."""

    def __init__(
        self, model: Transformer, start: int, smoothing: float, precision: torch.dtype
    ) -> None:
        super().__init__()
        self.model, self._start = model, start
        self._smoothing, self._precision = smoothing, precision

    def forward(self, batch: MicroBatch) -> Tensor:
        labels = batch.target.ids
        shifted = labels.roll(1).masked_fill(batch.target.positions == 0, self._start)
        inputs = (batch.source, replace(batch.target, ids=shifted))
        if self._precision == torch.float32:
            return cross_entropy(self.model(*inputs), self.model.embedding, labels, self._smoothing)
        # `cross_entropy` takes the difference of large sums, for which 16 bits are too few.
        with torch.autocast(labels.device.type, self._precision):
            logits = self.model.logits(self.model(*inputs))
        return functional.cross_entropy(
            logits.float(), labels, reduction="sum", label_smoothing=self._smoothing
        )


def cross_entropy(states: Tensor, embedding: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The summed cross-entropy of the logits `states @ embedding.T` against smoothed labels.

    The label keeps 1 - smoothing of its probability, and the rest is spread over the vocabulary.
    So a token's loss is logsumexp(logits) - (1 - smoothing) * its label's logit - smoothing * the
    mean logit. Only the first term needs all the logits: the others are one dot product.
    """
    wanted = (1 - smoothing) * embedding.index_select(0, labels) + smoothing * embedding.mean(dim=0)
    total = _SummedLogSumExp.apply(states, embedding, torch.is_grad_enabled())
    return total - (states * wanted).sum()


class _SummedLogSumExp(torch.autograd.Function):
    """Takes the logits a few rows at a time, and makes the gradients while it has them."""

    @staticmethod
    def forward(context: Any, states: Tensor, embedding: Tensor, with_gradients: bool) -> Tensor:
        total = states.new_zeros(())
        state_gradients, embedding_gradient = [], torch.zeros_like(embedding)
        chunk_logits = CHUNK_LOGITS["cpu" if states.is_cpu else "gpu"]
        for rows in states.chunk(math.ceil(len(states) * len(embedding) / chunk_logits)):
            logits = rows @ embedding.T
            probabilities = logits.softmax(dim=1)  # the gradient of logsumexp
            # p = exp(logit - logsumexp) for every entry, and the largest p cannot underflow.
            total += (logits.amax(dim=1) - probabilities.amax(dim=1).log()).sum()
            if with_gradients:
                state_gradients.append(probabilities @ embedding)
                embedding_gradient.addmm_(probabilities.T, rows)
        if with_gradients:
            context.save_for_backward(torch.cat(state_gradients), embedding_gradient)
        return total

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, Tensor, None]:
        state_gradient, embedding_gradient = context.saved_tensors
        return state_gradient * scale, embedding_gradient * scale, None
