import json
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def arguments(project):
    """The command that trains the tiny project into a folder, with some keys set."""

    def command(folder, *keys):
        keys = [f"output_dir={folder}", "data.test=null", "decode.max_length=8", *keys]
        return ["train", str(project), *(part for key in keys for part in ("--set", key))]

    return command


@pytest.fixture
def outcome():
    """What a run came to, but for its timings."""

    def read(folder):
        lines = Path(folder, "metrics.jsonl").read_text().splitlines()
        timings = dict.fromkeys(["seconds", "tokens_per_second"])
        records = [json.loads(line) | timings for line in lines]
        last = Path(folder, f"checkpoints/step-{records[-1]['step']}")
        return SimpleNamespace(
            records=records,
            best=Path(folder, "model/model.safetensors").read_bytes(),
            last=(last / "model.safetensors").read_bytes(),
            result=json.loads(Path(folder, "run.json").read_text())["result"] | timings,
        )

    return read
