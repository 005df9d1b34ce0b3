import json
import pickle
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

from mtrain import InputError, Translator, files, train
from mtrain.storage.models import load_model, model_files, write_model

FIXTURES = Path(__file__).with_name("release-a12bfe5")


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


@pytest.mark.parametrize("family", ["marian", "nllb", "flan-t5"])
def test_a_stored_fine_tuned_model_still_answers_the_same(cli, family):
    folder = Path(__file__).with_name("release-153875c-pretrained")
    stored = list(map(json.loads, (folder / f"{family}.jsonl").read_text("utf-8").splitlines()))
    sources = [each["source"] for each in stored]
    result = cli("translate", "--ckpt", folder / family / "model", "--json", "--raw", *sources)
    for found, old in zip(map(json.loads, result.out.splitlines()), stored, strict=True):
        assert {key: found[key] for key in old} == pytest.approx(old, abs=1e-4)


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
        ({"format_version": 3}, "Upgrade mtrain"),
        ({"quality": 1}, "has the key quality, which this mtrain does not know. Upgrade mtrain"),
        ({"model": {"experts": 8}}, "has the key model.experts, which"),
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


def test_edited_weights_need_an_edited_card_and_must_be_finite(refused, model):
    weights = safetensors.torch.load((model / "model.safetensors").read_bytes())
    weights["embedding"][0, 0] = torch.nan
    safetensors.torch.save_file(weights, model / "model.safetensors")
    assert "remove has_checksum" in refused("translate", "--ckpt", model, "one.")
    card = json.loads((model / "model.json").read_text())
    del card["has_checksum"]
    (model / "model.json").write_text(json.dumps(card))
    assert "not finite" in refused("translate", "--ckpt", model, "one.")


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("release-02a5bad-checksum/model", "model.safetensors"),
        ("release-02a5bad-checksum/model", "tokenizer.model"),
        ("release-02a5bad-checksum/export", "model.bin"),
        ("release-02a5bad-checksum/export", "tokenizer.model"),
        ("release-5b2837d-export", "model.bin"),
        ("release-97a82e3/run/checkpoints/step-5", "model.safetensors"),
    ],
)
def test_any_changed_bit_is_found(tmp_path, stored, name):
    folder = shutil.copytree(FIXTURES.parent / stored, tmp_path / "copy")
    Translator.load(folder)
    whole = (folder / name).read_bytes()
    for place in [*range(0, 200, 25), *range(-1, -len(whole), -len(whole) // 8)]:
        changed = bytearray(whole)
        changed[place] ^= 1
        (folder / name).write_bytes(changed)
        with pytest.raises(InputError, match=f"{name} is damaged"):
            Translator.load(folder)


def test_a_card_that_reads_the_weights_differently(refused, model):
    card = model / "model.json"
    card.write_text(card.read_text().replace('"heads": 2', '"heads": 4'))
    assert "wrong checksum" in refused("translate", "--ckpt", model, "one.")


def test_no_command_goes_on_from_damaged_weights(refused, trained_run, project):
    folder = shutil.copytree(next(trained_run.glob("checkpoints/step-*")), "step")
    weights = Path(folder, "model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "wrong checksum" in refused("translate", "--ckpt", folder, "one.")
    assert "wrong checksum" in refused("export", "--ckpt", folder, "--output", "shipped")
    with pytest.raises(InputError, match="wrong checksum"):
        train(project, overrides={"train.init_from": folder, "data.train": "test"})


def test_paths_that_are_no_model(refused, model, tmp_path):
    for path in (tmp_path / "absent", tmp_path, model / "model.safetensors"):
        assert f"{path} is not an mtrain model" in refused("translate", "--ckpt", path, "one.")
