"""Cutting an epoch into updates, and an update into micro-batches."""

import math

import numpy as np

from mtrain.data.encoded import EncodedPairs, Indices


def plan_epoch(pairs: EncodedPairs, batch_tokens: int, seed: int, epoch: int) -> list[Indices]:
    """The pairs of each update: a random order, cut evenly so that no short batch is left over.

    Lengths are mixed on purpose. A batch of equally long sentences gives a biased gradient, and
    the model spends nothing on padding outside attention.
    """
    order = np.random.default_rng([seed, epoch]).permutation(len(pairs))
    updates = math.ceil(pairs.target_tokens / batch_tokens)
    return _cut_evenly(order, pairs.target.lengths[order], updates)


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


def _cut_evenly(indices: Indices, sizes: Indices, parts: int) -> list[Indices]:
    """At most `parts` runs of about equal size. An item goes where its middle falls."""
    middles = sizes.cumsum() - sizes / 2
    part_of = (middles * parts / sizes.sum()).astype(np.int64)
    return np.split(indices, np.flatnonzero(np.diff(part_of)) + 1)
