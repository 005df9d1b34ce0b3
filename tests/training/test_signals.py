"""A signal at any moment stops a run, which then ends as one that nothing interrupted."""

import signal
from contextlib import suppress
from pathlib import Path

import pytest

from mtrain.errors import Stopped
from mtrain.storage.checkpoints import Checkpoints
from mtrain.training import ending, run
from mtrain.training.checkpointer import Checkpointer
from mtrain.training.signals import deferred_signals, stopping_on_signals
from mtrain.training.teachers import ModelTeacher
from mtrain.training.validation import Validator
from tests.training.test_directions import BOTH, MODEL, with_text


@pytest.fixture
def signal_in(monkeypatch):
    """Send SIGTERM at the start of the next call for which `when` is true."""

    def arrange(owner, name, when=lambda *_, **__: True):
        original = getattr(owner, name)

        def interrupted(*arguments, **options):
            if when(*arguments, **options):
                monkeypatch.setattr(owner, name, original)
                signal.raise_signal(signal.SIGTERM)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, interrupted)

    return arrange


def test_a_signal_in_each_part_of_a_run(cli, arguments, outcome, signal_in):
    keys = [BOTH, with_text("de", "self"), f"train.init_from={MODEL}", "model=null", "threads=1"]
    keys += ["train.max_steps=20", "train.batch_tokens=400", "data.test=test"]
    cli(*arguments("unbroken", *keys))
    # Where the signal comes, and the newest checkpoint after it. Stages end at 7, 12 and 18.
    for moment, step in [
        ((Checkpoints, "write", lambda _, step, *__: step == 7), 7),
        ((ModelTeacher, "translate"), 7),
        ((Checkpointer, "wait", lambda _: Path("run/checkpoints/step-12").exists()), 12),
        ((run, "load_batches"), 12),
        ((Checkpoints, "write", lambda _, step, *__: step == 18), 18),
        ((Validator, "score", lambda _, step, __: step == 20), 20),
        ((Validator, "source_gain"), 20),
        ((ending, "make_requests"), 20),
        ((ending, "make_requests", lambda _, options: "source_lang" in options), 20),
    ]:
        signal_in(*moment)
        stopped = cli(*arguments("run", *keys))
        assert stopped.code == 143 and "Stopped by SIGTERM" in stopped.err, moment
        assert max(int(each.name[5:]) for each in Path("run/checkpoints").glob("step-*")) == step
    assert cli(*arguments("run", *keys)).code == 0
    assert outcome("run") == outcome("unbroken") and "directions" in outcome("run").result
    assert len({Path(x, "model/README.md").read_bytes() for x in ("run", "unbroken")}) == 1


def test_a_signal_during_the_last_save(cli, arguments, outcome, signal_in):
    cli(*arguments("unbroken", "train.max_steps=3"))
    signal_in(Checkpointer, "save_best")
    assert [cli(*arguments("run", "train.max_steps=3")).code for _ in range(2)] == [143, 0]
    assert outcome("run") == outcome("unbroken")


def test_a_signal_outlives_code_that_drops_its_exception():
    with pytest.raises(Stopped), stopping_on_signals():
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        with deferred_signals() as received:
            heard = received()
    assert heard == signal.SIGTERM


def test_a_signal_wins_over_the_error_that_a_library_makes_of_it():
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Stopped, match="SIGTERM"), stopping_on_signals():
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            raise ImportError("initialization failed") from None
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_second_signal_does_not_wait(monkeypatch):
    monkeypatch.setattr("mtrain.training.signals.ECHO_SECONDS", -1)
    sent = 0
    with pytest.raises(Stopped), stopping_on_signals(), deferred_signals():
        while sent < 3:
            signal.raise_signal(signal.SIGINT)
            sent += 1
    assert sent == 1
