import pytest

from mtrain.config.schema import TrainConfig
from mtrain.training.schedule import Elapsed, Schedule


@pytest.mark.parametrize("limit", [{}, {"max_steps": 200_000, "schedule": "inverse_sqrt"}])
@pytest.mark.parametrize("step", [1, 100, 4000, 4001, 100_000])
def test_the_papers_schedule(step, limit):
    schedule = Schedule(TrainConfig(optimizer="adamw", warmup_steps=4000, **limit), dim=512)
    expected = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
    assert schedule.learning_rate(step, Elapsed(step)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fraction", "share"), [(0.01, 0.2), (0.05, 1), (0.3, 1), (0.65, 0.5), (1, 0), (1.2, 0)]
)
def test_the_rate_follows_the_largest_fraction_of_any_limit(fraction, share):
    config = TrainConfig(max_steps=1000, max_epochs=10, max_minutes=2, learning_rate=0.5)
    for progress in [
        Elapsed(1000 * fraction, 0.01, 0.1),
        Elapsed(1, 10 * fraction, 0.1),
        Elapsed(1, 0.01, 120 * fraction),
    ]:
        assert Schedule(config, 64).learning_rate(1, progress) == pytest.approx(0.5 * share)


def test_warmup_steps_replace_the_share_of_the_limit():
    schedule = Schedule(TrainConfig(max_steps=1000, warmup_steps=200, learning_rate=1), 64)
    assert schedule.learning_rate(100, Elapsed(100)) == pytest.approx(0.5)


def test_dropout_and_batches_grow_over_the_ramp():
    ramped = Schedule(TrainConfig(batch_tokens=900, ramp_epochs=2), 64)
    assert [ramped.ramp(epoch) for epoch in range(4)] == [0, 0.5, 1, 1]
    assert [ramped.batch_tokens(epoch) for epoch in range(4)] == [300, 600, 900, 900]
    flat = Schedule(TrainConfig(batch_tokens=900), 64)
    assert (flat.ramp(0), flat.batch_tokens(0)) == (1, 900)


@pytest.mark.parametrize(
    ("limit", "before", "in_all"),
    [
        ("max_epochs=2", 1, 1),
        ("max_steps=3", 0, 1),
        ("max_epochs=2.1", 0, 0),
        ("max_steps=40", 0, 0),
    ],
)
def test_a_run_too_short_for_consistency_gets_a_warning(cli, arguments, limit, before, in_all):
    keys = ["data.train=test", "train.consistency=1", "train.ramp_epochs=2", "train.max_steps=null"]
    command, warning = arguments("run", *keys, f"train.{limit}"), "consistency has no effect"
    assert cli(*command, "--dry-run").err.count(warning) == before
    assert cli(*command).err.count(warning) == in_all
