from dataclasses import replace

import numpy as np
import pytest

from mtrain.batches.epochs import plan_epoch, split_for_workers
from mtrain.corpus.encoded import EncodedPairs, Sentences, starts_of


def corpus(seed, count):
    """Mostly short pairs and a few very long ones. A pair's number is its `starts`."""
    lengths = np.random.default_rng(seed).lognormal(2, 1, (2, count)).astype(np.int32) + 1
    return EncodedPairs(*(Sentences(None, np.arange(count), side) for side in lengths))


def planned(pairs, *arguments, **options):
    weights = pairs.weights or [(len(pairs), 1)]
    return plan_epoch(pairs.target.lengths, weights, *arguments, **options)


@pytest.mark.parametrize("seed", range(10))
def test_an_epoch_has_every_pair_once_in_even_updates(seed):
    pairs = corpus(seed, 1000)
    plan = planned(pairs, 1000, seed, epoch=0)
    assert sorted(np.concatenate(plan)) == list(range(1000))
    sizes = [pairs.select(indices).target_tokens for indices in plan]
    assert 900 <= np.mean(sizes) <= 1000
    assert max(sizes) - min(sizes) <= 2 * pairs.target.lengths.max()


def test_the_order_is_a_function_of_seed_and_epoch():
    def order(seed, epoch):
        return tuple(np.concatenate(planned(corpus(0, 50), 100, seed, epoch)))

    assert len({order(1, 0), order(1, 0), order(1, 1), order(2, 0)}) == 3


def test_a_fractional_weight_draws_other_pairs_each_epoch():
    pairs = replace(corpus(0, 301), weights=[(100, 2.5), (0, 7), (200, 0.1), (1, 0.001)])
    epochs = [np.bincount(np.concatenate(planned(pairs, 500, 1, epoch))) for epoch in (0, 1, 0)]
    for times in epochs:
        assert sorted(times[:100]) == [2] * 50 + [3] * 50
        assert sorted(times[100:]) == [0] * 180 + [1] * 21
    assert epochs[0].tolist() == epochs[2].tolist() != epochs[1].tolist()


def test_weights_of_one_change_nothing():
    weighted = replace(corpus(0, 50), weights=[(20, 1), (30, 1)])
    order = np.concatenate(planned(weighted, 100, 1, 2))
    assert order.tolist() == np.random.default_rng([1, 2]).permutation(50).tolist()


def test_short_pairs_come_first_among_the_first_tokens_only():
    pairs = corpus(0, 2000)
    plain = np.concatenate(planned(pairs, 500, 1, 0))
    tokens = pairs.target.lengths[plain[:1000]].sum()
    order = np.concatenate(planned(pairs, 500, 1, 0, short_first=tokens + 1))
    assert order[1000:].tolist() == plain[1000:].tolist()
    assert sorted(order[:1000]) == sorted(plain[:1000])
    lengths = pairs.target.lengths[order[:1000]]
    assert (np.diff(lengths.reshape(5, 200).mean(axis=1)) > 0).all()
    assert (np.diff(lengths) < 0).sum() > 200  # but a batch still mixes lengths


def test_a_corpus_may_have_more_tokens_than_32_bits_count():
    lengths = np.full(300_000, 16_384, np.int32)
    side = Sentences(None, starts_of(lengths), lengths)
    pairs = EncodedPairs(side, side)
    assert pairs.target_tokens == side.starts[-1] + 16_384 == 300_000 * 16_384
    assert [len(batch) for batch in planned(pairs, 16_384 * 30_000, 1, 0)] == [30_000] * 10


@pytest.mark.parametrize("count", [1, 2, 300])
@pytest.mark.parametrize("workers", [1, 2, 4])
@pytest.mark.parametrize("limit", [1, 200, 5000])
def test_micro_batches_have_every_pair_once_and_bounded_size(count, workers, limit):
    shares = split_for_workers(corpus(limit, count), workers, limit)
    batches = [batch for share in shares for batch in share]
    assert len(shares) <= workers
    assert sorted(np.concatenate([each.source.starts for each in batches])) == list(range(count))
    for batch in (each for each in batches if len(each) > 1):
        sources, targets = batch.source.lengths, batch.target.lengths
        assert sources.sum() + targets.sum() <= limit
        assert len(batch) * (sources.max() + targets.max()) <= 2 * limit
