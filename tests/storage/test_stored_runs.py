import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize(
    ("fixture", "run", "step"),
    [("format-2", "run", 5), ("format-2-pretrained", "marian", 90), ("release-a0e8cba", "run", 4)],
)
def test_a_stopped_run_of_format_2_goes_on_as_it_would_have(
    cli, tmp_path, monkeypatch, fixture, run, step
):
    monkeypatch.chdir(shutil.copytree(STORED / fixture, tmp_path / "copy"))
    assert f"Resuming from step {step}." in cli("train", f"{run}/config.yaml").err
    for found, expected in zip(
        records(f"{run}/metrics.jsonl"), records("unbroken.jsonl"), strict=True
    ):
        for key in ("step", "epoch", "learning_rate", "loss", "valid_loss"):
            assert found.get(key) == pytest.approx(expected.get(key), abs=1e-3)


def test_a_run_of_format_1_is_kept_and_can_be_fine_tuned(cli, refused, project):
    shutil.copytree(STORED / "format-1/modern", "old")
    Path("old/report.html").write_text("mine")  # that format had no such file
    again = ["train", "old/config.yaml", "--set", "output_dir=old"]
    assert "report.html was not written by mtrain" in refused(*again, "--overwrite")
    Path("old/report.html").unlink()
    assert "no checkpoint to resume from" in refused(*again, "--set", "train.max_steps=100000")
    Path("tuned.yaml").write_text(
        "data: {source_lang: en, target_lang: de, train: test, valid: valid}\n"
        "train: {init_from: old, max_steps: 1}\n"
    )
    assert cli("train", "tuned.yaml").code == 0


def test_a_run_that_switched_off_all_the_rules_it_knew_is_still_finished(cli, tmp_path):
    run = shutil.copytree(STORED / "format-1/classic", tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["config"]["data"]["clean"] = {"empty": False, "too_long": False}
    (run / "run.json").write_text(json.dumps(record))
    keys = ["--set", f"output_dir={run}", "--set", "data.clean=false"]
    assert "already finished" in cli("train", run / "config.yaml", *keys).err


def test_a_run_from_before_augmentation_stays_without_it(cli, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "format-2", tmp_path / "copy"))
    command = ["train", "run/config.yaml"]
    assert "another data.augment" in refused(*command, "--set", "data.augment=true")
    assert cli(*command).code == 0
    assert json.loads(Path("run/run.json").read_text())["config"]["data"]["augment"] is False
    assert json.loads(Path("run/model/model.json").read_text())["lexicon"] is None
    assert "already finished" in cli(*command).err


def test_a_finished_run_gets_its_damaged_model_back(cli, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "format-2", tmp_path / "copy"))
    command, weights = ["train", "run/config.yaml"], Path("run/model/model.safetensors")
    cli(*command)
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-100])
    again = cli(*command)
    assert again.code == 0 and "Restoring it" in again.err and weights.read_bytes() == whole
    assert "already finished" in cli(*command).err
    weights.write_bytes(whole[:-4] + bytes(4))
    shutil.rmtree("run/checkpoints")
    assert "model.safetensors is damaged" in refused(*command)


@pytest.mark.parametrize("name", ["checkpoints", "checkpoints/step-5", "model", "metrics.jsonl"])
def test_what_is_read_only_is_found_before_training(refused, tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(STORED / "format-2", tmp_path / "copy"))
    Path("run", name).chmod(0o555)
    assert f"run/{name} is read-only" in refused("train", "run/config.yaml")
