"""Runs under torchrun, with real processes on the loopback address."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from mtrain.config.schema import Hardware, ModelConfig
from mtrain.errors import InputError
from mtrain.training.distributed import ProcessGroup
from mtrain.training.hardware import choose_runtime

# 30 pairs in batches of one to three: some give a process nothing, and most are uneven.
UNEVEN = ["data.train=test", "train.batch_tokens=9", "train.micro_batch_tokens=10", "threads=1"]
UNEVEN += ["model.dropout=0", "train.log_every=1", "train.max_steps=30"]


@pytest.fixture
def torchrun():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launched = []

    def launch(options, arguments):
        command = [sys.executable, "-m", "torch.distributed.run", *options.split()]
        command += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "mtrain", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        launched.append(subprocess.Popen(command, text=True, **pipes))
        return launched[-1]

    yield launch
    for process in launched:
        process.terminate()
        process.communicate()


def read_until_step(process, step):
    assert any(line.startswith(f"step {step} ") for line in process.stderr)


def losses(outcome):
    return [record["loss"] for record in outcome.records]


def test_two_processes_stop_together_and_one_goes_on(cli, arguments, outcome, torchrun, device):
    if device.type == "cuda" and torch.cuda.device_count() < 2:
        pytest.skip("there is only one GPU")
    keys = [*UNEVEN, f"device={device.type}", "train.precision=float32", "train.max_steps=120"]
    keys += ["train.letter_ngrams=true", "train.guided_alignment=0.3"]
    cli(*arguments("alone", *keys))
    launcher = torchrun("--nproc-per-node=2", arguments("run", *keys))
    read_until_step(launcher, 25)
    launcher.terminate()
    assert "Stopped by SIGTERM. Step" in launcher.stderr.read()
    assert "Resuming from step" in cli(*arguments("run", *keys)).err
    found, expected = outcome("run"), outcome("alone")
    assert losses(found)[:20] == pytest.approx(losses(expected)[:20], abs=1e-4)
    for key in ("step", "epoch", "learning_rate"):
        assert [each[key] for each in found.records] == [each[key] for each in expected.records]


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the worker in /proc")
def test_two_nodes_outlive_a_killed_worker(cli, arguments, outcome, torchrun):
    keys = [*UNEVEN, "train.max_steps=120", "train.save_every=5"]
    cli(*arguments("alone", *keys))
    command = [*arguments("run", *keys), "--overwrite"]
    first, second = (
        torchrun(f"--nnodes=2 --node-rank={rank} --max-restarts=2", command) for rank in (0, 1)
    )
    read_until_step(first, 12)
    children = Path(f"/proc/{second.pid}/task/{second.pid}/children").read_text()
    os.kill(int(children.split()[0]), signal.SIGKILL)
    said = first.stderr.read()
    assert (first.wait(), second.wait()) == (0, 0), said
    assert int(said.split("Resuming from step ")[1].split(".")[0]) >= 10
    assert (first.stdout.read(), second.stdout.read()) == ("run/model\n", "")
    assert [each["step"] for each in outcome("run").records] == list(range(1, 121))
    assert losses(outcome("run"))[:20] == pytest.approx(losses(outcome("alone"))[:20], abs=1e-4)


def test_each_process_on_a_machine_needs_a_gpu_of_its_own(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (8, 0))
    monkeypatch.setattr(ProcessGroup, "all_gather", lambda _, value: [value])

    def described(device, *ranks):
        group = ProcessGroup(*ranks)
        return choose_runtime(
            Hardware(device=device), "auto", ModelConfig(dim=64), 10, group
        ).describe()

    assert described("auto", 3, 4, 1, 2).startswith("on cuda:1 ")
    assert described("cuda:1", 1, 2, 0, 1).startswith("on cuda:1 ")
    for device, local_count in [("auto", 3), ("cuda:1", 2)]:
        with pytest.raises(InputError, match=f"no GPU for each of {local_count}"):
            described(device, 0, 4, 0, local_count)


def test_two_processes_share_the_rounds_and_the_stages(cli, arguments, outcome, torchrun):
    model = Path(__file__).parents[1] / "storage/release-eaad241-directions/model"
    keys = [*UNEVEN, "train.max_steps=10", "data.both_directions=true", f"train.init_from={model}"]
    keys += ["data.train=[test, {text: train.de, lang: de, translate_with: self}]"]
    keys += ["model.norm=pre", "train.learning_rate=0.001"]
    cli(*arguments("alone", *keys))
    assert (
        torchrun("--nproc-per-node=2", arguments("run", *keys)).communicate()[1].count("Round") == 2
    )
    assert losses(outcome("run")) == pytest.approx(losses(outcome("alone")), abs=1e-4)
