import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch


@pytest.fixture
def tuning(project, trained_run):
    """A config that names only its data and the model to start from."""
    shutil.copytree(trained_run / "model", "base")
    for split in ("train", "valid"):  # a dialect
        text = Path(f"{split}.de").read_text("utf-8")
        Path(f"{split}.de").write_text(text.replace("zwei", "drei"), "utf-8")
    Path("tuned.yaml").write_text(
        "data: {source_lang: en, target_lang: de, train: train, valid: valid, clean: false,\n"
        "  augment: false}\n"  # as in the base: a few steps would teach it only half
        "train: {init_from: base, max_steps: 2, batch_tokens: 256, log_every: 1}\n"
        "device: cpu\nseed: 7\n"
    )
    return ["train", "tuned.yaml"]


def card(folder):
    return json.loads(Path(folder, "model.json").read_text())


def test_it_starts_from_the_weights_shape_and_tokenizer(cli, tuning):
    keys = ["train.learning_rate=1e-12", "model.dropout=0.2", "model.encoder_attention={band: 1}"]
    assert cli(*tuning, *(part for key in keys for part in ("--set", key))).code == 0
    base, tuned = card("base"), card("runs/tuned/model")
    assert tuned["model"] | {"dropout": 0, "encoder_attention": None} == base["model"]
    assert (tuned["model"]["dropout"], tuned["model"]["encoder_attention"]["band"]) == (0.2, 1)
    assert (tuned["seed"], tuned["tokenizer_sha256"]) == (base["seed"], base["tokenizer_sha256"])
    weights = [
        safetensors.torch.load_file(f"{folder}/model.safetensors")
        for folder in ("base", "runs/tuned/model")
    ]
    torch.testing.assert_close(*weights)


def test_it_learns_the_new_data_and_resumes_without_its_base(cli, tuning):
    cli(*tuning)
    shutil.rmtree("base")
    assert "already finished" in cli(*tuning).err
    assert "Resuming from step 2." in cli(*tuning, "--set", "train.max_steps=60").err
    assert cli("translate", "--ckpt", "runs/tuned", "two one.").out == "drei eins.\n"


def test_what_cannot_be_taken_over_is_refused(cli, refused, tuning):
    assert "model.dim is 64, but 32 in base" in refused(*tuning, "--set", "model.dim=64")
    assert "train.init_from: absent is not" in refused(*tuning, "--set", "train.init_from=absent")
    assert "is not the tokenizer of" in refused(*tuning, "--set", "tokenizer.model=train.en")
    assert "needs dropout, and base has none" in refused(*tuning, "--set", "train.consistency=2")
    assert not Path("runs").exists()
    swapped = ["--set", "data.source_lang=de", "--set", "data.target_lang=en", "--dry-run"]
    assert "translates en to de, and this run de to en" in cli(*tuning, *swapped).err
