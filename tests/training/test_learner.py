import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from mtrain.config.schema import TrainConfig
from mtrain.data.encoded import EncodedPairs, Sentences
from mtrain.devices import Workers
from mtrain.model.packing import pack
from mtrain.training.learner import Learner

CPU = torch.device("cpu")
START = 1


def sentences(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, 12, 15)
    ids = generator.integers(2, 23, lengths.sum(), dtype=np.int32)
    return Sentences(ids, lengths.cumsum() - lengths, lengths)


PAIRS = EncodedPairs(sentences(0), sentences(1))


def plain_loss(model, smoothing):
    targets = PAIRS.target.arrays()
    inputs = [[START, *ids[:-1]] for ids in targets]
    logits = model.logits(model(pack(PAIRS.source.arrays(), CPU), pack(inputs, CPU)))
    labels = torch.from_numpy(np.concatenate(targets)).long()
    return functional.cross_entropy(logits, labels, label_smoothing=smoothing)


@pytest.mark.parametrize("micro_batch_tokens", [1, 40, 10_000])
@pytest.mark.parametrize("threads", [1, 2, 3])
def test_updates_equal_a_plain_loop_however_they_are_shared(
    random_model, threads, micro_batch_tokens
):
    model = random_model(dropout=0, bias=False).train()
    plain = copy.deepcopy(model)
    groups = [
        {"params": [p for p in plain.parameters() if p.dim() == rank], "weight_decay": decay}
        for rank, decay in [(2, 0.2), (1, 0)]
    ]
    optimizer = torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.98), eps=1e-9)
    config = TrainConfig(
        optimizer="adamw", weight_decay=0.2, clip_norm=0.3, micro_batch_tokens=micro_batch_tokens
    )
    with Workers(CPU, threads) as workers:
        learner = Learner(model, START, config, 0, workers)
        for step in (1, 2, 3):
            optimizer.zero_grad()
            expected = plain_loss(plain, smoothing=0.1)
            expected.backward()
            assert torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.3) > 0.3
            optimizer.step()
            summed = learner.update(PAIRS, step, rate=0.01, dropout=1)
            assert summed / PAIRS.target_tokens == pytest.approx(expected.item())
    torch.testing.assert_close(model.state_dict(), plain.state_dict(), atol=1e-6, rtol=0)


def test_the_validation_loss_has_no_smoothing_and_no_dropout(random_model):
    model = random_model(dropout=0.5)
    expected = plain_loss(model, smoothing=0).item()
    with Workers(CPU, 2) as workers:
        learner = Learner(model.train(), START, TrainConfig(), 0, workers)
        assert learner.mean_loss(PAIRS) == pytest.approx(expected)


def test_the_result_is_a_running_average_of_the_weights(random_model):
    model = random_model().train()
    expected = model.embedding.detach().clone()
    with Workers(CPU, 1) as workers:
        learner = Learner(model, START, TrainConfig(average_decay=0.75), 0, workers)
        for step in (100, 101, 102):
            learner.update(PAIRS, step, rate=0.01, dropout=1)
            expected = 0.75 * expected + 0.25 * model.embedding.detach()
    torch.testing.assert_close(learner.result.embedding, expected)


def test_a_step_that_is_not_finite_changes_nothing(random_model):
    model = random_model().train()
    model.embedding.data[5, 0] = torch.inf
    before = copy.deepcopy(model.state_dict())
    with Workers(CPU, 1) as workers:
        assert Learner(model, START, TrainConfig(), 0, workers).update(PAIRS, 1, 0.01, 1) is None
    torch.testing.assert_close(model.state_dict(), before)
