"""Cutting an epoch into updates, and an update into micro-batches."""

import math
from collections.abc import Sequence

import numpy as np

from mtrain.data.dataset import EncodedPairs, Indices, Lengths


def plan_epoch(pairs: EncodedPairs, batch_tokens: int, seed: int, epoch: int) -> list[Indices]:
    """The pairs of each update: a random order, cut evenly so that no short batch is left over.

    Lengths are mixed on purpose. A batch of equally long sentences gives a biased gradient, and
    the model spends nothing on padding outside attention.
    """
    generator = np.random.default_rng([seed, epoch])
    order = _draw(pairs.weights or [(len(pairs), 1)], generator)
    generator.shuffle(order)
    sizes = pairs.target.lengths[order]
    return _cut_evenly(order, sizes, math.ceil(sizes.sum() / batch_tokens))


def _draw(weights: Sequence[tuple[int, float]], generator: np.random.Generator) -> Indices:
    """An epoch's pairs. At weight 2.5, all of a corpus comes twice and a random half once more."""
    parts, first = [], 0
    for size, weight in weights:
        if size:
            rounds, rest = divmod(max(1, round(size * weight)), size)
            parts.append(np.tile(np.arange(first, first + size), rounds))
            if rest:
                parts.append(first + generator.choice(size, rest, replace=False))
        first += size
    return np.concatenate(parts)


def share_out(pairs: EncodedPairs, workers: int, micro_tokens: int) -> list[list[EncodedPairs]]:
    """Micro-batches for each worker: equal shares of the tokens, with like lengths together."""
    order = pairs.widths.argsort(kind="stable")
    tokens = pairs.source.lengths + pairs.target.lengths
    return [
        _micro_batches(pairs.select(share), micro_tokens)
        for share in _cut_evenly(order, tokens[order], workers)
    ]


def _micro_batches(pairs: EncodedPairs, limit: int) -> list[EncodedPairs]:
    """Cut sorted pairs until a part is within the limit, and its padded grid within twice that."""
    tokens = pairs.source.lengths + pairs.target.lengths
    grid = len(pairs) * int(pairs.source.lengths.max() + pairs.target.lengths.max())
    if len(pairs) == 1 or (tokens.sum() <= limit and grid <= 2 * limit):
        return [pairs]
    parts = _cut_evenly(np.arange(len(pairs)), tokens, max(2, math.ceil(tokens.sum() / limit)))
    return [batch for part in parts for batch in _micro_batches(pairs.select(part), limit)]


def _cut_evenly(indices: Indices, sizes: Lengths, parts: int) -> list[Indices]:
    """At most `parts` runs of about equal size. An item goes where its middle falls."""
    places = sizes.cumsum(dtype=np.float64)  # changed in place, as an epoch's take much memory
    places -= sizes / 2
    places *= parts
    places //= sizes.sum()
    return np.split(indices, np.flatnonzero(places[1:] != places[:-1]) + 1)
