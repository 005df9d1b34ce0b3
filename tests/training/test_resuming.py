"""The oracle throughout is a run that nothing interrupted."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mtrain.storage.runs import RunFolder
from mtrain.training import validation
from mtrain.training.trainer import Trainer

# Over two epochs, with saves, log steps and validations that seldom fall together.
LONG = ["data.train=test", "train.batch_tokens=24", "train.ramp_epochs=1", "train.max_steps=40"]
LONG += ["train.save_every=7", "train.validate_every=12", "train.log_every=5", "threads=2"]
BRIEF = [*LONG, "train.max_steps=20"]


@pytest.fixture
def stop_at(monkeypatch):
    """Let this process get Ctrl-C during each of the given steps."""

    def arrange(*steps):
        update, waiting = Trainer.train_step, set(steps)

        def interrupted(trainer, batch, step, *more):
            if step in waiting:
                waiting.remove(step)
                signal.raise_signal(signal.SIGINT)
            return update(trainer, batch, step, *more)

        monkeypatch.setattr(Trainer, "train_step", interrupted)

    return arrange


def scripted(losses):
    """For the 20 validation pairs. The loss on training pairs, at the end of a run, is 0."""
    return lambda _model, _start, pairs, *_: next(losses) if len(pairs) == 20 else 0


def steps_saved(folder="run"):
    return sorted(int(path.name[5:]) for path in Path(folder, "checkpoints").iterdir())


def test_real_signals_one_after_another(cli, spawn, arguments, outcome):
    keys = [*LONG, "train.max_steps=120", "train.validate_every=50", "train.log_every=1"]
    keys += ["train.letter_ngrams=true", "train.guided_alignment=0.3"]
    cli(*arguments("unbroken", *keys))
    for number, code in [(signal.SIGINT, 130), (signal.SIGTERM, 143)]:
        process = spawn(
            *arguments("run", *keys),
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        lines = (line for line in process.stderr if line.startswith(b"step "))
        seen = [int(next(lines).split()[1]) for _ in range(9)]
        if number == signal.SIGINT:  # which also ends a `tee` behind the command
            process.stderr.close()
        process.send_signal(number)
        assert process.wait() == code
        assert steps_saved()[-1] >= seen[-1]
        assert cli("translate", "--ckpt", "run", "one.").code == 0
    assert "Resuming from step" in cli(*arguments("run", *keys)).err
    assert outcome("run") == outcome("unbroken")


def test_a_real_kill_during_a_save(cli, arguments, outcome):
    program = """
import os
from mtrain.__main__ import main
def sync(descriptor):
    if os.path.exists("run/checkpoints/step-14") and os.path.exists(half_saved):
        os.kill(os.getpid(), 9)
os.fsync, half_saved = sync, "run/checkpoints/.unfinished/model.safetensors"
main()
"""
    killed = subprocess.run([sys.executable, "-c", program, *arguments("run", *BRIEF)])
    assert killed.returncode == -9
    assert cli("translate", "--ckpt", "run", "one.").code == 0
    assert "Resuming from step 14." in cli(*arguments("run", *BRIEF)).err
    cli(*arguments("unbroken", *BRIEF))
    assert outcome("run") == outcome("unbroken") and steps_saved() == steps_saved("unbroken")


def test_the_folder_as_a_kill_leaves_it_at_any_moment(cli, arguments, outcome, monkeypatch):
    keys = [*LONG, "train.max_steps=8", "train.save_every=3", "train.validate_every=4"]
    moments = []

    def photographed(function):
        def call(*given, **named):
            moments.append(shutil.copytree("unbroken", f"moment-{len(moments)}"))
            return function(*given, **named)

        return call

    with monkeypatch.context() as patch:
        for name in ("fsync", "replace", "rmdir"):
            patch.setattr(os, name, photographed(getattr(os, name)))
        cli(*arguments("unbroken", *keys))
    assert len(moments) > 60
    for folder in random.Random(0).sample(moments, 16):
        assert cli(*arguments(folder, *keys)).code == 0
        assert outcome(folder) == outcome("unbroken"), folder
        assert not [*Path(folder).rglob(".mtrain-*"), *Path(folder).glob("checkpoints/.*")]


@pytest.mark.parametrize(
    "keys",
    [
        ["train.average_decay=0.9", "model.attention_dropout=0.1"],
        ["train.optimizer=adamw", "train.max_steps=null", "train.max_epochs=2.2", "threads=1"],
        ["train.precision=float16", "model.encoder_attention={random: 1}", "train.max_steps=20"],
        ["train.precision=bfloat16", "train.consistency=2", "model.dropout=0.1"],
    ],
    ids=["average", "epochs", "float16", "consistency"],
)
def test_stops_change_nothing(cli, arguments, outcome, stop_at, keys):
    cli(*arguments("unbroken", *LONG, *keys))
    stop_at(1, 12, 15, 18)
    codes = [cli(*arguments("run", *LONG, *keys)).code for _ in range(5)]
    assert codes == [130] * 4 + [0] and outcome("run") == outcome("unbroken")


def test_the_validation_at_a_stop_counts_only_until_the_run_goes_on(
    cli, arguments, outcome, stop_at, monkeypatch
):
    losses = iter([2.0, 3.0, 4.0, 2.0, 1.0, 3.0, 4.0])  # three for the unbroken run
    monkeypatch.setattr(validation, "mean_loss", scripted(losses))
    keys = [*LONG, "train.select_by=loss", "train.patience=2"]
    cli(*arguments("unbroken", *keys))
    stop_at(15)
    assert cli(*arguments("run", *keys)).code == 130
    stopped = Path("run/checkpoints/step-15/model.safetensors").read_bytes()
    assert Path("run/model/model.safetensors").read_bytes() == stopped
    assert "train.patience after 36 steps" in cli(*arguments("run", *keys)).err
    assert outcome("run") == outcome("unbroken") and outcome("run").result["best_step"] == 12


def test_patience_starts_anew_with_a_new_limit(cli, arguments, outcome, monkeypatch):
    losses = iter([1.0, 2.0, 2.0, 5.0, 4.0, 3.0, 3.5, 3.5])
    monkeypatch.setattr(validation, "mean_loss", scripted(losses))
    keys = ["train.select_by=loss", "train.patience=2", "train.validate_every=1"]
    assert "patience after 3 steps" in cli(*arguments("run", *keys)).err
    assert "patience after 8 steps" in cli(*arguments("run", *keys, "train.max_steps=20")).err
    assert outcome("run").result["best_step"] == 1


def test_a_damaged_checkpoint_falls_back(cli, arguments, outcome, stop_at):
    cli(*arguments("unbroken", *BRIEF))
    stop_at(18)
    cli(*arguments("stopped", *BRIEF))
    for name, damage in [
        ("model.safetensors", lambda content: content[:-1] + bytes([content[-1] ^ 1])),
        ("learner.safetensors", lambda content: content[:100]),
        ("state.json", lambda content: content.replace(b"18", b"19")),
        ("checksums.json", lambda content: b""),
        ("tokenizer.model", None),
    ]:
        run = shutil.copytree("stopped", f"bad-{name}")
        path = Path(run, "checkpoints/step-18", name)
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
        said = cli(*arguments(run, *BRIEF)).err
        assert f"step-18 is damaged ({name}" in said and "Resuming from step 14." in said
        assert outcome(run) == outcome("unbroken"), name


def test_no_whole_checkpoint_is_never_a_silent_restart(cli, refused, arguments, stop_at):
    stop_at(3)
    cli(*arguments("run"))
    Path("run/checkpoints/step-3/state.json").unlink()
    assert "step-3 is damaged" in refused(*arguments("run"))
    shutil.rmtree("run/checkpoints")
    assert "no checkpoint to resume from" in refused(*arguments("run"))
    assert Path("run/model/model.json").exists()


def test_a_full_disk_keeps_the_earlier_checkpoints(cli, arguments, outcome, monkeypatch):
    def full(descriptor):
        if Path("run/checkpoints/step-14").exists() and Path(last_file).exists():
            raise OSError(28, "No space left on device")

    last_file = "run/checkpoints/.unfinished/state.json"
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        result = cli(*arguments("run", *BRIEF))
    assert result.code == 3 and "No space left on device. Earlier checkpoints" in result.err
    assert steps_saved() == [12, 14]
    with Path("run/metrics.jsonl").open("a") as metrics:
        metrics.write('{"step": 1')
    cli(*arguments("run", *BRIEF))
    cli(*arguments("unbroken", *BRIEF))
    assert outcome("run") == outcome("unbroken")


def test_old_checkpoints_are_pruned_and_each_is_a_model(cli, arguments):
    cli(*arguments("run", "train.save_every=1", "train.keep_checkpoints=3", "data.test=test"))
    assert steps_saved() == [4, 5, 6]
    assert cli("evaluate", "--ckpt", "run/checkpoints/step-4").code == 0


def test_a_second_process_is_refused(cli, refused, arguments):
    with RunFolder(Path("run")).locked():
        assert "in use by another" in refused(*arguments("run"), "--overwrite")
    assert cli(*arguments("run")).code == 0


def test_a_higher_limit_continues_on_the_new_schedule(cli, refused, arguments, outcome):
    keys = ["train.log_every=1", "train.max_steps=20"]
    cli(*arguments("unbroken", *keys))
    cli(*arguments("run", *keys, "train.max_steps=6"))
    assert "max_steps (4) is already reached" in refused(*arguments("run", "train.max_steps=4"))
    assert "Resuming from step 6." in cli(*arguments("run", *keys)).err
    found, expected = (
        [(each["step"], each["epoch"], each["learning_rate"]) for each in outcome(run).records]
        for run in ("run", "unbroken")
    )
    assert found[6:] == expected[6:] and len(found) == 20
    assert "already finished" in cli(*arguments("run", *keys)).err


def test_minutes_add_up_over_resumes(cli, arguments, stop_at):
    keys = ["train.max_steps=null", "train.max_minutes=10"]
    stop_at(2)
    cli(*arguments("run", *keys))
    run = RunFolder(Path("run"))
    files = {path.name: path.read_bytes() for path in Path("run/checkpoints/step-2").iterdir()}
    state = json.loads(files.pop("state.json")) | {"seconds": 599.999}
    del files["checksums.json"]
    run.checkpoints.remove_from(0)
    files["state.json"] = json.dumps(state).encode()
    run.checkpoints.write(2, [(name, [content]) for name, content in files.items()], keep=2)
    assert "train.max_minutes after 3 steps" in cli(*arguments("run", *keys)).err


def test_what_may_change_and_what_is_refused_by_name(cli, refused, arguments, stop_at):
    stop_at(3)
    cli(*arguments("run"))
    for key in ["model.dim=16", "tokenizer.vocab_size=390", "seed=2", "train.batch_tokens=9"]:
        assert f"another {key.split('=')[0]}." in refused(*arguments("run", key))
    assert "data.valid have changed" in refused(*arguments("run", "data.valid=test"))
    for language in ("en", "de"):
        shutil.copy(f"train.{language}", f"moved.{language}")
    Path("train.de").write_text(Path("train.de").read_text("utf-8").replace("eins", "ein"), "utf-8")
    assert "data.train have changed, through their files" in refused(*arguments("run"))
    shutil.rmtree("run/cache")
    keys = ["data.train=moved", "train.learning_rate=0.001", "threads=1", "decode.batch_size=2"]
    assert "Resuming from step 3." in cli(*arguments("run", *keys)).err
    Path("moved.de").write_text(Path("train.de").read_text("utf-8"), "utf-8")
    assert "corpus (moved.de has changed)" in refused(*arguments("run", *keys))


def test_steps_that_are_not_finite(cli, arguments, outcome, monkeypatch):
    update, bad = Trainer.train_step, {2, *range(9, 100)}

    def faulty(trainer, batch, step, *more):
        return None if step in bad else update(trainer, batch, step, *more)

    monkeypatch.setattr(Trainer, "train_step", faulty)
    keys = ["train.max_steps=30", "train.save_every=4", "train.validate_every=8"]
    result = cli(*arguments("run", *keys))
    assert result.code == 3 and "10 steps up to step 18 were not finite" in result.err
    assert steps_saved() == [4, 8] and cli("translate", "--ckpt", "run", "one.").code == 0
    bad.clear()
    assert cli(*arguments("run", *keys)).code == 0
    assert outcome("run").records[-1]["skipped_steps"] == 1


@pytest.mark.gpu
def test_a_gpu_run_resumes_and_then_moves_to_the_cpu(cli, arguments, outcome, stop_at):
    cli(*arguments("unbroken", *LONG, "device=cuda"))
    stop_at(9, 33)
    codes = [cli(*arguments("run", *LONG, f"device={on}")).code for on in ("cuda", "cuda", "cpu")]
    found, expected = ([r["loss"] for r in outcome(run).records[:7]] for run in ("run", "unbroken"))
    assert codes == [130, 130, 0] and found[:6] == pytest.approx(expected[:6], rel=0.05)
