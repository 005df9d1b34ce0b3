"""Models named hf:ORG/NAME."""

import json
import shutil
from pathlib import Path

import pytest

from tests.hub_server import COMMIT, serve

MODEL = "hf:owner/pairs"
TRANSLATE = ["translate", "one two.", "--max-length", "5", "--ckpt"]


@pytest.fixture
def hub(saved, tmp_path, monkeypatch):
    files = {path.name: path.read_bytes() for path in saved("marian").iterdir()}
    others = {"modeling.py": b"raise SystemExit", "tf_model.h5": b"", "onnx/config.json": b"{}"}
    yield from serve(files | others, tmp_path, monkeypatch)


def fetched(hub):
    return {path.rpartition("/")[2] for path in hub.asked if f"/resolve/{COMMIT}/" in path}


def test_only_the_needed_files_are_fetched_and_then_the_cache_serves(cli, hub, saved):
    expected = cli(*TRANSLATE, saved("marian")).out
    assert not hub.asked
    assert cli(*TRANSLATE, MODEL).out == expected
    assert fetched(hub) == {path.name for path in saved("marian").iterdir()}
    hub.state = "down"
    for name in (MODEL, f"{MODEL}@{COMMIT}"):
        result = cli(*TRANSLATE, name)
        assert result.out == expected and "503, so the cached copy" in result.err


def test_a_run_records_the_revision_and_then_needs_no_hub(cli, hub, project):
    config = "data: {source_lang: en, target_lang: de, train: test, valid: valid}\n"
    config += f"train: {{init_from: '{MODEL}', max_steps: 1}}\ndecode: {{beam: 1, max_length: 5}}"
    Path("tune.yaml").write_text(config)
    assert "revision c0ffee0; licence: cc-by-nc-4.0, which forbids" in cli("train", "tune.yaml").err
    assert json.loads(Path("runs/tune/run.json").read_text())["base"]["revision"] == COMMIT
    shutil.rmtree("hub")
    hub.asked.clear()
    assert cli("train", "tune.yaml", "--set", "train.max_steps=2").code == 0
    assert cli(*TRANSLATE, "runs/tune").code == 0
    cli("export", "--ckpt", "runs/tune", "--output", "back", "--format", "transformers")
    assert "base_model: owner/pairs" in (card := Path("back/README.md").read_text())
    assert f"Revision: {COMMIT}" in card and not hub.asked


def test_a_suite_may_name_a_model_on_the_hub(cli, hub, numbers_run):
    Path("ci").mkdir()
    Path("ci/suite.yaml").write_text(f"ckpt: {numbers_run}\nbaseline: {MODEL}\ntest_sets: {{a: }}")
    assert MODEL in cli("evaluate", "--suite", "ci/suite.yaml", "--max-length", 5).out


@pytest.mark.parametrize(
    ("state", "name", "message"),
    [
        ("down", MODEL, "is not in the cache, and http://127.0.0.1"),
        ("silent", MODEL, "did not answer in 0.3 seconds"),
        ("gated", MODEL, "is gated. Accept its terms"),
        ("up", "hf:owner/absent", "is not on the hub. Check its name"),
        ("up", f"{MODEL}@v9", "has no revision v9"),
        ("up", "hf:../pairs", "Write hf:ORG/NAME"),
    ],
)
def test_a_model_that_cannot_be_had_is_bad_input(refused, hub, monkeypatch, state, name, message):
    hub.state = state
    if state == "silent":
        monkeypatch.setattr("mtrain.network.ANSWER_SECONDS", 0.3)
    assert message in refused(*TRANSLATE, name)


def test_no_weights_are_fetched_for_a_request_that_is_refused(refused, hub, monkeypatch):
    assert "translates into de, not fr" in refused(*TRANSLATE, MODEL, "--target-lang", "fr")
    monkeypatch.setattr("mtrain.engines.finding.total_memory", lambda: 1e8)
    assert "this machine has 0.1 GB" in refused(*TRANSLATE, MODEL)
    assert "pytorch_model.bin" not in fetched(hub)


def test_a_mistyped_path_never_reaches_the_hub(refused, hub):
    assert "no such folder" in refused(*TRANSLATE, "owner/pairs")
    assert not hub.asked
