import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

import mtrain
from mtrain.engines.finding import FoundModel
from mtrain.storage.models import load_model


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


ETHIOPIC = str.maketrans("abcdefghinrstuüvwz", "ሀለመረሰቀበተነከወዘየደገጠጸፈ")


def in_a_new_script(*splits):
    for split in splits:
        path = Path(f"{split}.de")
        path.write_text(path.read_text("utf-8").translate(ETHIOPIC), "utf-8")


def with_keys(command, *keys):
    return [*command, *(part for key in keys for part in ("--set", key))]


def test_a_new_script_is_learned_resumed_and_exported(cli, refused, tuning):
    in_a_new_script("train", "valid")
    shutil.copy("base/tokenizer.model", "own.model")
    tuning = with_keys(tuning, "tokenizer.model=own.model", "train.select_by=loss")
    assert "Added " in cli(*tuning, "--dry-run").out and "Added " in cli(*tuning).err
    for folder in ("base", "runs/tuned/cache"):
        shutil.rmtree(folder)
    assert "Resuming from step 2." in cli(*with_keys(tuning, "train.max_steps=150")).err
    expected = "drei eins.".translate(ETHIOPIC)
    assert len(load_model(Path("runs/tuned/model")).tokenizer.encode(expected)) == 3
    for model in ("runs/tuned", mtrain.export("runs/tuned", "ct2")):
        assert mtrain.Translator.load(model).translate(["two one."]) == [expected]
    shutil.copy("runs/tuned/model/tokenizer.model", "own.model")
    assert "is not the tokenizer of" in refused(*with_keys(tuning, "train.max_steps=151"))


@pytest.mark.parametrize(
    "base", ["base", Path(__file__).parents[1] / "storage/release-a0e8cba/run"]
)
def test_lora_trains_the_new_rows_and_keeps_the_old(cli, tuning, base):
    in_a_new_script("train", "valid")
    assert cli(*with_keys(tuning, "train.lora=2", f"train.init_from={base}")).code == 0
    before = FoundModel.find(Path(base)).load().transformer.embedding
    first, last = (
        load_model(Path(f"runs/tuned/checkpoints/step-{step}")).transformer.embedding
        for step in (0, 2)
    )
    assert torch.equal(last[: len(before)], before) and len(last) > len(before)
    assert (first != last)[len(before) :].any(dim=1).all()


def test_a_base_that_stays_best_is_stored_with_its_own_vocabulary(cli, tuning):
    in_a_new_script("train")
    for steps in (1, 2):  # the second run resumes
        said = cli(*with_keys(tuning, f"train.max_steps={steps}", "train.learning_rate=1")).err
        assert "the starting model is kept" in said
        base, kept = (load_model(Path(each)) for each in ("base", "runs/tuned/model"))
        assert kept.tokenizer.sha256 == base.tokenizer.sha256
        torch.testing.assert_close(kept.transformer.state_dict(), base.transformer.state_dict())


def test_a_base_that_stays_best_does_not_take_away_a_new_direction(cli, tuning):
    Path("new.am").write_text(Path("train.de").read_text("utf-8").translate(ETHIOPIC), "utf-8")
    shutil.copy("train.de", "new.de")
    keys = ["data.train=[train, {path: new, source_lang: am}]", "train.learning_rate=1"]
    assert "the starting model is kept" in cli(*with_keys(tuning, *keys)).err
    assert cli("translate", "--ckpt", "runs/tuned", "--source-lang", "am", "ሀለ").code == 0
