"""Label-smoothed cross-entropy, without the whole [tokens, vocabulary] matrix."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mtrain.devices import send
from mtrain.model.linear import add_product, linear
from mtrain.model.packing import Packed, count_within, take_each
from mtrain.model.transformer import Transformer
from mtrain.training.guided_alignment import watching_guided_head
from mtrain.training.loader import MicroBatch
from mtrain.training.sampled_softmax import SampledSubwords

CHUNK_LOGITS = {"cpu": 2**21, "gpu": 2**26}
MIN_CHUNK_ROWS = 256  # with fewer, reading a large vocabulary's matrix would take most of the time


class Loss(nn.Module):
    """The loss of predicting each target token from those before it, summed over the tokens.

    The decoder is given the `start` tokens. Any after the first, such as NLLB's language tag, also
    begin each target, and are not predicted.
    """

    def __init__(
        self, model: Transformer, start: Sequence[int], smoothing: float, precision: torch.dtype
    ) -> None:
        super().__init__()
        self.model, self._start = model, start
        self._smoothing, self._precision = smoothing, precision

    def forward(
        self, batch: MicroBatch, consistency: float = 0, candidates: SampledSubwords | None = None
    ) -> Tensor:
        """With `consistency` (R-Drop), the mean of two passes that differ in their dropout.

        With `candidates`, only they are scored. The batch's `links` add to the gradient, but not
        to the loss.
        """
        ids, passes = batch.target.ids, 2 if consistency else 1
        shifted = ids.roll(1).masked_fill(batch.target.positions == 0, self._start[0])
        source, target, weight = self._look_up(
            batch.source, replace(batch.target, ids=shifted), candidates.ids if candidates else None
        )
        is_mixed = self._precision != torch.float32
        # All threads share autocast's cache, which would make two passes depend on their timing.
        autocast = partial(torch.autocast, ids.device.type, self._precision, cache_enabled=False)
        head: list[Tensor] = []
        watching = watching_guided_head(self.model, head.append) if batch.links else nullcontext()
        with autocast() if is_mixed else nullcontext(), watching:
            outputs = [self.model(source, target) for _ in range(passes)]
        labels = ids[: batch.pairs.target_tokens]
        if given := len(self._start) - 1:
            positions = count_within(batch.target.layout.lengths)
            rows = send(torch.from_numpy(np.flatnonzero(positions >= given)), ids.device)
            outputs = [each.index_select(0, rows) for each in outputs]
            labels = ids[rows[: len(labels) - given * len(batch.pairs)]]
        states = outputs[0]
        if consistency:  # each token's two predictions go into neighbouring rows
            states, labels = torch.stack(outputs, dim=1).flatten(0, 1), labels.repeat_interleave(2)
        states = states.to(self._precision) if is_mixed else states
        bias = self.model.output_bias
        if candidates:
            chosen, corrections = candidates
            labels = torch.searchsorted(chosen, labels)
            bias = corrections if bias is None else corrections + bias[chosen]
        loss = cross_entropy(states, weight, labels, self._smoothing, consistency, bias) / passes
        if batch.links:
            keys, queries, *_ = head  # of the first pass
            guidance = batch.links.loss(queries, keys)
            loss = loss + (guidance - guidance.detach())
        return loss

    def _look_up(
        self, source: Packed, target: Packed, scored: Tensor | None
    ) -> tuple[Packed, Packed, Tensor]:
        """Both sides with their embeddings, and the output layer's rows: the `scored`, or all.

        Looked up one by one, each would get a gradient as large as the whole vocabulary's matrix.
        """
        embedding, unembedding = self.model.embedding, self.model.unembedding
        if unembedding is None:
            of_source, of_target, weight = take_each(embedding, [source.ids, target.ids, scored])
        else:
            of_source, of_target = take_each(embedding, [source.ids, target.ids])
            (weight,) = take_each(unembedding, [scored])
        return replace(source, embeddings=of_source), replace(target, embeddings=of_target), weight


def cross_entropy(
    states: Tensor,
    embedding: Tensor,
    labels: Tensor,
    smoothing: float,
    consistency: float = 0,
    bias: Tensor | None = None,
) -> Tensor:
    """The summed cross-entropy of the logits `states @ embedding.T + bias` against smoothed labels.

    The label keeps 1 - smoothing of its probability, and the rest is spread over the vocabulary.
    States after the last label are filler, and are ignored. The bias is not trained.

    With `consistency`, rows 2i and 2i + 1 are two predictions of one token. The gradient, but not
    the sum, then includes that weight times the KL divergence of each from the other, with the
    other held constant.
    """
    return _CrossEntropy.apply(
        states, embedding, bias, labels, smoothing, consistency, torch.is_grad_enabled()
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
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
        consistency: float,
        with_gradients: bool,
    ) -> Tensor:
        exact = torch.promote_types(states.dtype, torch.float32)
        state_sum = states[: len(labels)].sum(dim=0, dtype=exact)
        embedding_mean = embedding.mean(dim=0, dtype=exact)
        embedding = embedding.to(states.dtype)
        total = -smoothing * state_sum @ embedding_mean
        if bias is not None:
            total -= smoothing * len(labels) * bias.mean(dtype=exact)
            bias = bias.to(states.dtype)
        state_gradient = (-smoothing * embedding_mean).to(states).repeat(len(states), 1)
        state_gradient[len(labels) :] = 0
        embedding_gradient = None  # a frozen matrix needs none, and NLLB's would take 1 GB
        if with_gradients and context.needs_input_grad[1]:
            each_row = (-smoothing / len(embedding) * state_sum).to(states)
            embedding_gradient = each_row.repeat(len(embedding), 1)

        for rows in _chunks(states, len(embedding), 2 if consistency else 1):
            wanted = labels[rows]
            # For 16 bits, a CPU's `gather` and `scatter_` would copy the whole matrix.
            at_labels = torch.arange(len(wanted), device=wanted.device), wanted
            logits = linear(states[rows], embedding, bias)
            errors = logits.softmax(dim=1)  # so far, the gradient of logsumexp
            logits, probabilities = logits[: len(wanted)], errors[: len(wanted)]
            # p = exp(logit - logsumexp) for every entry, and the largest p cannot underflow.
            total += (logits.amax(dim=1) - probabilities.amax(dim=1).to(exact).log()).sum()
            total -= (1 - smoothing) * logits[at_labels].sum(dtype=exact)
            if with_gradients:
                if consistency:
                    gap = errors[0::2] - errors[1::2]
                    errors[0::2].add_(gap, alpha=consistency)
                    errors[1::2].sub_(gap, alpha=consistency)
                errors[at_labels] = (errors[at_labels].to(exact) - (1 - smoothing)).to(errors)
                errors[len(wanted) :] = 0
                add_product(state_gradient[rows], errors, embedding)
            if embedding_gradient is not None:
                add_product(embedding_gradient, errors.T, states[rows])
        context.save_for_backward(state_gradient, embedding_gradient)
        return total

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        scaled = [None if each is None else each.mul_(scale) for each in context.saved_tensors]
        return *scaled, None, None, None, None, None


def _chunks(states: Tensor, vocab_size: int, together: int) -> list[slice]:
    most = max(MIN_CHUNK_ROWS, CHUNK_LOGITS["cpu" if states.is_cpu else "gpu"] / vocab_size)
    count = math.ceil(len(states) / most)
    size = together * math.ceil(len(states) / count / together)
    return [slice(start, start + size) for start in range(0, len(states), size)]
