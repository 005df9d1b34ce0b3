"""Splits an epoch into batches, and a batch into micro-batches."""

import math

import numpy as np

from mtrain.corpus.encoded import EncodedPairs, Indices, Lengths, Weights

LENGTH_BLUR = 0.4  # a length is sorted as if it were up to about 50% more or less


def plan_epoch(
    lengths: Lengths,
    weights: Weights,
    batch_tokens: int,
    seed: int,
    epoch: int,
    short_first: int = 0,
) -> list[Indices]:
    """The pair indices of each batch. The order is random, and the batches are about equally large.

    `lengths` are those of the targets. A batch mixes short and long sentences, because equal
    lengths give a biased gradient. This is cheap: the model computes padding only in attention.

    The pairs of the first `short_first` tokens come roughly from short to long. A new model finds
    out sooner which words translate each other where there are few to choose from.
    """
    generator = np.random.default_rng([seed, epoch])
    order = _sample_pairs(weights, generator)
    generator.shuffle(order)
    if short_first:
        _put_short_first(
            order[: np.searchsorted(lengths[order].cumsum(), short_first)], lengths, generator
        )
    sizes = lengths[order]
    return _split_evenly(order, sizes, math.ceil(sizes.sum() / batch_tokens))


def split_for_workers(
    pairs: EncodedPairs, workers: int, micro_tokens: int
) -> list[list[EncodedPairs]]:
    """Give each worker about the same number of tokens, in micro-batches of similar lengths."""
    order = pairs.widths.argsort(kind="stable")
    tokens = pairs.source.lengths + pairs.target.lengths
    return [
        _micro_batches(pairs.select(share), micro_tokens)
        for share in _split_evenly(order, tokens[order], workers)
    ]


def _sample_pairs(weights: Weights, generator: np.random.Generator) -> Indices:
    """The pairs of one epoch. Weight 2.5 takes each pair twice, and a random half once more."""
    parts, first = [], 0
    for size, weight in weights:
        if size:
            rounds, rest = divmod(max(1, round(size * weight)), size)
            parts.append(np.tile(np.arange(first, first + size), rounds))
            if rest:
                parts.append(first + generator.choice(size, rest, replace=False))
        first += size
    return np.concatenate(parts)


def _put_short_first(order: Indices, lengths: Lengths, generator: np.random.Generator) -> None:
    """Sort in place, but only roughly, so that a batch still mixes lengths."""
    blurred = lengths[order] * generator.lognormal(0, LENGTH_BLUR, len(order))
    order[:] = order[blurred.argsort(kind="stable")]


def _micro_batches(pairs: EncodedPairs, limit: int) -> list[EncodedPairs]:
    """Split sorted pairs until each part has at most `limit` tokens, or 2 * limit with padding."""
    tokens = pairs.source.lengths + pairs.target.lengths
    padded = len(pairs) * int(pairs.source.lengths.max() + pairs.target.lengths.max())
    if len(pairs) == 1 or (tokens.sum() <= limit and padded <= 2 * limit):
        return [pairs]
    parts = _split_evenly(np.arange(len(pairs)), tokens, max(2, math.ceil(tokens.sum() / limit)))
    return [batch for part in parts for batch in _micro_batches(pairs.select(part), limit)]


def _split_evenly(indices: Indices, sizes: Lengths, parts: int) -> list[Indices]:
    """Split into at most `parts` slices of about equal size. An item's middle decides its slice."""
    positions = sizes.cumsum(dtype=np.float64)  # changed in place, to save memory
    positions -= sizes / 2
    positions *= parts
    positions //= sizes.sum()
    return np.split(indices, np.flatnonzero(positions[1:] != positions[:-1]) + 1)
