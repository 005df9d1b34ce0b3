"""The oracle is a made-up pair of languages, in which word i translates as word WORDS + i."""

import numpy as np
import pytest
import torch

from mtrain.config.schema import TrainConfig
from mtrain.corpus.encoded import EncodedPairs
from mtrain.devices import Workers
from mtrain.model import attention
from mtrain.training.gradients import GradientAccumulator
from mtrain.training.guided_alignment import Guide, learn_subword_table, translation_matrix
from mtrain.training.hardware import Runtime
from mtrain.training.loader import MicroBatch
from mtrain.training.loss import Loss

WORDS = 40
START, END, TAG, RESERVED, SIZE = range(2 * WORDS, 2 * WORDS + 5)
CPU = torch.device("cpu")
RUNTIME = Runtime(CPU, Workers(CPU, 1))


def corpus(count, seed=0):
    draw = np.random.default_rng(seed)
    sources = [draw.choice(WORDS, draw.integers(2, 7), False) for _ in range(count)]
    return EncodedPairs.of([([*x, END], [*(WORDS + draw.permutation(x)), END]) for x in sources])


@pytest.fixture(scope="module")
def table():
    return learn_subword_table(corpus(1000), seed=0)


@pytest.fixture(scope="module")
def guide(table):
    return Guide(table, corpus(1000), END, weight=1)


def linked(guide, pairs):
    """Each target token that is surely linked, with its source token."""
    pairs = EncodedPairs.of(pairs)
    links = guide.links(pairs, CPU)
    rows, targets, sources = (links.weights > 0.6).nonzero().T
    places = links.targets[rows, targets], links.sources[rows, sources]
    found = (
        x.joined()[y.tolist()] for x, y in zip((pairs.target, pairs.source), places, strict=True)
    )
    return list(zip(*found, strict=True))


def test_the_table_has_each_words_translation_in_both_directions(table):
    best = translation_matrix(table, SIZE).toarray()[: 2 * WORDS].argmax(axis=1)
    assert best.tolist() == [(word + WORDS) % (2 * WORDS) for word in range(2 * WORDS)]


def test_new_pairs_are_linked_in_both_directions_and_with_tags_and_reserved_tokens(guide):
    pairs = [([1, 2, END], [42, 41, END]), ([TAG, 43, RESERVED, END], [RESERVED, 3, END])]
    expected = [(42, 2), (41, 1), (END, END), (RESERVED, RESERVED), (3, 43), (END, END)]
    assert linked(guide, pairs) == expected


def test_a_near_match_and_a_long_pair_are_left_out(guide):
    pair, long = ([1, 2, END], [42, 41, END]), ([5] * 10 + [END], [45, END])
    with_match = [*pair[0], 42, 47, END], pair[1]
    assert linked(guide, [long, with_match, pair]) == 2 * linked(guide, [pair])
    assert guide.links(EncodedPairs.of([with_match]), CPU).sources.tolist() == [[0, 1, 2]]
    assert guide.links(EncodedPairs.of([long]), CPU) is None


def test_a_corpus_of_only_long_pairs_gives_an_empty_table():
    long = [*range(300)]
    table = learn_subword_table(EncodedPairs.of([(long, long)]), seed=0)
    assert translation_matrix(table, len(long)).nnz == 0
    assert Guide(table, corpus(3), END, 1).links(corpus(3), CPU).weights.isfinite().all()


def test_the_gradient_gains_the_cross_entropy_of_the_models_own_head(
    guide, random_model, monkeypatch
):
    """The oracle takes the pairs one by one, and the weights that attention really uses."""
    model, pairs, seen = random_model(SIZE), corpus(6, seed=1), []
    loss_of, forward = Loss(model, [START], 0.1, torch.float32), attention.Attention.forward

    def spy(self, query, key, *rest):
        seen.append(query[0, 0] @ key[0, 0].T / query.size(-1) ** 0.5)
        return forward(self, query, key, *rest)

    guided = loss_of(MicroBatch.pack(pairs, RUNTIME, guide))
    monkeypatch.setattr(attention.Attention, "forward", spy)
    plain = guidance = 0
    for pair in (EncodedPairs.of([each]) for each in pairs.lists()):
        plain += loss_of(MicroBatch.pack(pair, RUNTIME))
        (weights,) = guide.links(pair, CPU).weights
        scores = seen[-1][: weights.size(0), : weights.size(1)]
        guidance -= (weights * scores.log_softmax(dim=1)).sum()
    torch.testing.assert_close(guided, plain)
    found, expected = (
        torch.autograd.grad(x, model.parameters()) for x in (guided, plain + guidance)
    )
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize(("workers", "micro_tokens"), [(1, 30), (3, 1000)])
def test_micro_batches_and_workers_give_the_same_gradient(
    guide, random_model, workers, micro_tokens
):
    def gradients(workers, micro_tokens):
        model, config = random_model(SIZE), TrainConfig(micro_batch_tokens=micro_tokens)
        runtime = Runtime(CPU, Workers(CPU, workers))
        accumulator = GradientAccumulator(model, [START], config, 0, runtime, guide=guide)
        accumulator.accumulate_gradients(accumulator.pack(corpus(20, seed=1)), 1, dropout=0)
        return accumulator.gradients()

    torch.testing.assert_close(gradients(workers, micro_tokens), gradients(1, 1000))
