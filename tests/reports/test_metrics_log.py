import json
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def test_tensorboard_reads_each_step_once(cli, project):
    for steps in (4, 8):
        cli(
            "train", project, "--set", "train.tensorboard=true", "--set", f"train.max_steps={steps}"
        )
    logged = EventAccumulator("run/tensorboard").Reload()
    records = list(map(json.loads, Path("run/metrics.jsonl").read_text().splitlines()))
    assert [each.step for each in logged.Scalars("train/loss")] == [2, 4, 6, 8]
    assert [each.value for each in logged.Scalars("valid/chrf")] == pytest.approx(
        [each["valid_chrf"] for each in records if "valid_chrf" in each]
    )


def test_a_missing_extra_is_named_before_training(refused, project, monkeypatch):
    monkeypatch.setattr("mtrain.reports.metrics_log.find_spec", lambda name: None)
    assert '".[tensorboard]"' in refused("train", project, "--set", "train.tensorboard=true")
