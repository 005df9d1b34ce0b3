import json
import pickle
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

from mtrain import files
from mtrain.storage.models import load_model, model_files, write_model

FIXTURES = Path(__file__).with_name("format-1")


@pytest.fixture
def model(trained_run, tmp_path):
    return Path(shutil.copytree(trained_run / "model", tmp_path / "moved"))


@pytest.mark.parametrize("name", ["classic", "modern"])
def test_a_stored_run_still_answers_the_same(cli, name):
    run = FIXTURES / name
    result = cli("translate", "--ckpt", run, "--input", run / "data/test.en", "--json", "--raw")
    stored = (FIXTURES / f"{name}.jsonl").read_text("utf-8").splitlines()
    for found, expected in zip(result.out.splitlines(), stored, strict=True):
        old = json.loads(expected)
        assert {key: json.loads(found)[key] for key in old} == pytest.approx(old, abs=1e-4)
    scores = json.loads(cli("evaluate", "--ckpt", run, "--json", "--raw").out)["results"][0][
        "scores"
    ]
    recorded = json.loads((run / "run.json").read_text())["result"]["test"]
    assert scores["bleu"]["score"] == pytest.approx(recorded["bleu"]["score"])
    again = cli("train", run / "config.yaml", "--set", f"output_dir={run}")
    assert again.code == 0 and "already finished" in again.err


def test_a_model_folder_is_complete_movable_and_readable(cli, model, tmp_path):
    assert cli("translate", "--ckpt", model, "two one.").out == "zwei eins.\n"
    (tmp_path / "ordinary").touch()
    assert {each.stat().st_mode for each in model.iterdir()} == {
        (tmp_path / "ordinary").stat().st_mode
    }


def test_a_save_that_fails_leaves_the_earlier_model(model, monkeypatch):
    before = {path: path.read_bytes() for path in model.iterdir()}
    loaded = load_model(model, torch.device("cpu"))
    loaded.transformer.embedding.data += 1
    calls = []

    def full_at_the_weights(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", full_at_the_weights)
    with pytest.raises(OSError, match="No space"):
        write_model(model_files(loaded), model)
    assert {path: path.read_bytes() for path in model.iterdir()} == before


@pytest.mark.parametrize("name", ["model.json", "model.safetensors", "tokenizer.model"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "pickle"])
def test_a_damaged_file_is_named(refused, model, name, damage):
    whole = (model / name).read_bytes()
    (model / name).unlink()
    contents = {"empty": b"", "cut": whole[: len(whole) // 2], "pickle": pickle.dumps({"a": 1})}
    if damage in contents:
        (model / name).write_bytes(contents[damage])
    assert name in refused("translate", "--ckpt", model, "one.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade mtrain"),
        ({"format_version": None}, "no format_version"),
        ({"model": {"dim": 65_536}}, "not those that model.json describes"),
        ({"tokenizer_sha256": "0"}, "not the tokenizer"),
        ({"long_source": -1}, "long_source"),
    ],
)
def test_a_card_that_does_not_fit(refused, model, change, message):
    card = model / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    assert message in refused("translate", "--ckpt", model, "one.")


def test_weights_that_are_not_finite(refused, model):
    weights = safetensors.torch.load((model / "model.safetensors").read_bytes())
    weights["embedding"][0, 0] = torch.nan
    safetensors.torch.save_file(weights, model / "model.safetensors")
    assert "not finite" in refused("translate", "--ckpt", model, "one.")


def test_paths_that_are_no_model(refused, model, tmp_path):
    for path in (tmp_path / "absent", tmp_path, model / "model.safetensors"):
        assert f"{path} is not an mtrain model" in refused("translate", "--ckpt", path, "one.")
