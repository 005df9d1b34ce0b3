"""Workers in processes give the very updates that workers in threads give."""

import multiprocessing
import os

import pytest
import torch

from mtrain.config.schema import TrainConfig
from mtrain.corpus.encoded import EncodedPairs
from mtrain.devices import CPU, Workers
from mtrain.training.forking import can_fork
from mtrain.training.hardware import Runtime
from mtrain.training.loss import Loss
from mtrain.training.sampled_softmax import CandidateSampler
from mtrain.training.trainer import Trainer

pytestmark = [
    pytest.mark.skipif(not can_fork(), reason="it needs Linux"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]

PAIRS = EncodedPairs.of([([*range(2, 4 + n % 9)], [*range(9, 11 + n % 7)]) for n in range(15)])


def weights_after_training(model, workers, forks, before_step=lambda step: None):
    runtime = Runtime(CPU, workers, forks_workers=forks)
    config = TrainConfig(micro_batch_tokens=30, consistency=1)
    trainer = Trainer(
        model.train(), [1], config, 0, runtime, sampler=CandidateSampler([PAIRS], 23, 2)
    )
    losses = []
    with trainer.accumulator.forked():
        for step in range(1, 5):
            before_step(step)
            losses.append(trainer.train_step(trainer.accumulator.pack(PAIRS), step, 0.01, 1))
    assert not multiprocessing.active_children()
    return losses, [each.tolist() for each in model.parameters()]


@pytest.mark.parametrize(("threads", "count"), [(2, 2), (3, 3), (4, 2)])
def test_the_weights_are_the_same_bit_for_bit(random_model, threads, count):
    def all_are_alive(_):
        assert len(multiprocessing.active_children()) == count - 1

    workers = Workers(CPU, threads, count)
    expected = weights_after_training(random_model(dropout=0.2), workers, forks=False)
    found = weights_after_training(random_model(dropout=0.2), workers, True, all_are_alive)
    assert found == expected


def test_training_goes_on_unchanged_if_a_process_is_ended(random_model):
    def end_one(step):
        if step == 3:
            multiprocessing.active_children()[0].terminate()

    workers = Workers(CPU, 3)
    expected = weights_after_training(random_model(dropout=0.2), workers, forks=False)
    assert weights_after_training(random_model(dropout=0.2), workers, True, end_one) == expected


def test_a_process_that_runs_out_of_memory_leaves_its_work_to_the_run(random_model, monkeypatch):
    workers, forward, run = Workers(CPU, 2), Loss.forward, os.getpid()
    expected = weights_after_training(random_model(), workers, forks=False)

    def only_in_the_run(*arguments):
        if os.getpid() != run:
            raise torch.OutOfMemoryError
        return forward(*arguments)

    monkeypatch.setattr(Loss, "forward", only_in_the_run)
    assert weights_after_training(random_model(), workers, forks=True) == expected
