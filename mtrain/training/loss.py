"""Label-smoothed cross-entropy, without the whole [tokens, vocabulary] matrix."""

import math
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from mtrain.model.transformer import Transformer
from mtrain.training.loader import MicroBatch

CHUNK_LOGITS = {"cpu": 2**21, "gpu": 2**26}


class Loss(nn.Module):
    """The loss of predicting each target token from those before it, summed over the tokens."""

    def __init__(
        self, model: Transformer, start_token: int, smoothing: float, precision: torch.dtype
    ) -> None:
        super().__init__()
        self.model, self._start_token = model, start_token
        self._smoothing, self._precision = smoothing, precision

    def forward(self, batch: MicroBatch, consistency: float = 0) -> Tensor:
        """With `consistency` (R-Drop), the mean of two passes that differ in their dropout."""
        ids, passes = batch.target.ids, 2 if consistency else 1
        shifted = ids.roll(1).masked_fill(batch.target.positions == 0, self._start_token)
        target = replace(batch.target, ids=shifted)
        is_mixed = self._precision != torch.float32
        # All threads share autocast's cache, which would make two passes depend on their timing.
        autocast = partial(torch.autocast, ids.device.type, self._precision, cache_enabled=False)
        with autocast() if is_mixed else nullcontext():
            outputs = [self.model(batch.source, target) for _ in range(passes)]
        states, labels = outputs[0], ids[: batch.labels]
        if consistency:  # each token's two predictions go into neighbouring rows
            states, labels = torch.stack(outputs, dim=1).flatten(0, 1), labels.repeat_interleave(2)
        states = states.to(self._precision) if is_mixed else states
        weight = self.model.output_layer()
        return cross_entropy(states, weight, labels, self._smoothing, consistency) / passes


def cross_entropy(
    states: Tensor, embedding: Tensor, labels: Tensor, smoothing: float, consistency: float = 0
) -> Tensor:
    """The summed cross-entropy of the logits `states @ embedding.T` against smoothed labels.

    The label keeps 1 - smoothing of its probability, and the rest is spread over the vocabulary.
    States after the last label are filler, and are ignored.

    With `consistency`, rows 2i and 2i + 1 are two predictions of one token. The gradient, but not
    the sum, then includes that weight times the KL divergence of each from the other, with the
    other held constant.
    """
    return _CrossEntropy.apply(
        states, embedding.to(states.dtype), labels, smoothing, consistency, torch.is_grad_enabled()
    )


class _CrossEntropy(torch.autograd.Function):
    """Computes the logits a few rows at a time, and the gradients of those rows with them.

    A token's loss is logsumexp(logits) - (1 - smoothing) * its label's logit - smoothing * the
    mean logit. The last term needs only the mean embedding.
    """

    @staticmethod
    def forward(
        context: Any,
        states: Tensor,
        embedding: Tensor,
        labels: Tensor,
        smoothing: float,
        consistency: float,
        with_gradients: bool,
    ) -> Tensor:
        exact = torch.promote_types(states.dtype, torch.float32)
        state_sum = states[: len(labels)].sum(dim=0, dtype=exact)
        embedding_mean = embedding.mean(dim=0, dtype=exact)
        total = -smoothing * state_sum @ embedding_mean
        state_gradient = (-smoothing * embedding_mean).to(states).repeat(len(states), 1)
        state_gradient[len(labels) :] = 0
        embedding_gradient = (-smoothing / len(embedding) * state_sum).to(states)
        embedding_gradient = embedding_gradient.repeat(len(embedding), 1)

        for rows in _chunks(states, len(embedding), 2 if consistency else 1):
            wanted = labels[rows, None]
            logits = states[rows] @ embedding.T
            errors = logits.softmax(dim=1)  # so far, the gradient of logsumexp
            logits, probabilities = logits[: len(wanted)], errors[: len(wanted)]
            # p = exp(logit - logsumexp) for every entry, and the largest p cannot underflow.
            total += (logits.amax(dim=1) - probabilities.amax(dim=1).to(exact).log()).sum()
            total -= (1 - smoothing) * logits.gather(1, wanted).sum(dtype=exact)
            if with_gradients:
                if consistency:
                    gap = errors[0::2] - errors[1::2]
                    errors[0::2].add_(gap, alpha=consistency)
                    errors[1::2].sub_(gap, alpha=consistency)
                at_labels = errors.gather(1, wanted).to(exact) - (1 - smoothing)
                errors.scatter_(1, wanted, at_labels.to(errors))
                errors[len(wanted) :] = 0
                state_gradient[rows].addmm_(errors, embedding)
                embedding_gradient.addmm_(errors.T, states[rows])
        context.save_for_backward(state_gradient, embedding_gradient)
        return total

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        state_gradient, embedding_gradient = context.saved_tensors
        return state_gradient.mul_(scale), embedding_gradient.mul_(scale), None, None, None, None


def _chunks(states: Tensor, vocab_size: int, together: int) -> list[slice]:
    count = math.ceil(len(states) * vocab_size / CHUNK_LOGITS["cpu" if states.is_cpu else "gpu"])
    size = together * math.ceil(len(states) / count / together)
    return [slice(start, start + size) for start in range(0, len(states), size)]
