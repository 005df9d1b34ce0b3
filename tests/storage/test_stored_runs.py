import json
import shutil
from pathlib import Path

import pytest

from mtrain.storage.runs import RunFolder

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize(
    ("fixture", "run", "step"),
    [
        ("release-97a82e3", "run", 5),
        ("release-153875c-pretrained", "marian", 90),
        ("release-a0e8cba", "run", 4),
        ("current-run", "run", 9),
    ],
)
def test_a_stopped_run_goes_on_as_it_would_have(cli, tmp_path, monkeypatch, fixture, run, step):
    monkeypatch.chdir(shutil.copytree(STORED / fixture, tmp_path / "copy"))
    said = cli("train", f"{run}/config.yaml").err
    assert f"Resuming from step {step}." in said and "other pairs" not in said
    # That run is augmented, and the release chose the words to replace with another dictionary.
    tolerance = 1e-2 if fixture == "release-a0e8cba" else 1e-3
    for found, expected in zip(
        records(f"{run}/metrics.jsonl"), records("unbroken.jsonl"), strict=True
    ):
        for key in ("step", "epoch", "learning_rate", "loss", "valid_loss"):
            assert found.get(key) == pytest.approx(expected.get(key), abs=tolerance)


def change_state(run, step, change):
    files = {x.name: x.read_bytes() for x in Path(run, f"checkpoints/step-{step}").iterdir()}
    change(state := json.loads(files["state.json"]))
    files["state.json"] = json.dumps(state).encode()
    del files["checksums.json"]
    checkpoints = RunFolder(Path(run)).checkpoints
    checkpoints.remove_from(0)
    checkpoints.write(step, [(name, [content]) for name, content in files.items()], keep=2)


def test_a_run_from_before_patience_was_stored_goes_on(cli, tmp_path, monkeypatch):
    def as_5b2837d_wrote_it(state):
        del state["patience"], state["validated_step"]
        state["best"]["validations_since"] = 0

    monkeypatch.chdir(shutil.copytree(STORED / "release-97a82e3", tmp_path / "copy"))
    change_state("run", 5, as_5b2837d_wrote_it)
    again = cli("train", "run/config.yaml")
    assert again.code == 0 and "Resuming from step 5." in again.err


def test_a_score_from_the_rules_of_a_release_does_not_stay_the_best(cli, tmp_path, monkeypatch):
    def out_of_reach(state):  # the release let a model's memory answer in validation
        state["best"]["merit"] = state["patience"]["best_merit"] = [100, 0]

    monkeypatch.chdir(shutil.copytree(STORED / "release-a0e8cba", tmp_path / "copy"))
    change_state("run", 4, out_of_reach)
    assert "(best so far" in cli("train", "run/config.yaml").err


@pytest.fixture
def skipped_a_folder(tmp_path, monkeypatch):
    """The command for a run that a release stopped at step 6. It did not read corpus/license/."""
    monkeypatch.chdir(shutil.copytree(STORED / "release-a0e8cba-folder", tmp_path / "copy"))
    return ["train", "run/config.yaml"]


def held_out():
    return {path.name: path.read_text("utf-8").splitlines() for path in Path("run/data").iterdir()}


def test_a_run_whose_files_give_other_pairs_keeps_its_sets_and_warns_once(cli, skipped_a_folder):
    before = held_out()
    said = cli(*skipped_a_folder).err
    assert said.count("other pairs") == 1 and "more.tsv" in said and "Resuming from step 6." in said
    assert held_out() == before and "Test set of 8 sentences" in said
    lines = (x for path in Path("corpus").rglob("*.tsv") for x in path.read_bytes().splitlines())
    sources, held = (
        [x.decode().split("\t")[0] for x in lines],
        before["valid.en"] + before["test.en"],
    )
    counts = json.loads(Path("run/data.json").read_text())["train"]
    assert (counts["read"], counts["kept"]) == (120, sum(each not in held for each in sources))
    said = cli(*skipped_a_folder, "--set", "train.max_steps=18").err
    assert "Resuming from step 16." in said and "other pairs" not in said and held_out() == before


def test_other_pairs_start_an_epoch_and_a_new_best_score_even_after_a_kill(cli, skipped_a_folder):
    checkpoints = RunFolder(Path("run")).checkpoints
    files = {path.name: path.read_bytes() for path in Path("run/checkpoints/step-6").iterdir()}
    state = json.loads(files["state.json"]) | {"batches": 3, "epochs": 0.5}
    state["best"]["merit"] = state["patience"]["best_merit"] = [0, 0]  # no loss is as good
    files["state.json"] = json.dumps(state).encode()
    del files["checksums.json"]
    for _ in range(2):  # the second time, run.json has the new pairs, but no checkpoint has
        checkpoints.remove_from(0)
        checkpoints.write(6, [(name, [content]) for name, content in files.items()], keep=2)
        assert "The best model is from step 16." in cli(*skipped_a_folder).err
        at_8 = next(each for each in records("run/metrics.jsonl") if each["step"] == 8)
        assert at_8["epoch"] == 0.7  # two more batches of ten
        record = json.loads(Path("run/run.json").read_text())
        Path("run/run.json").write_text(json.dumps(record | {"result": None}))


def test_other_pairs_are_refused_if_a_file_or_a_key_has_changed(cli, refused, skipped_a_folder):
    assert "through data.valid." in refused(*skipped_a_folder, "--set", "data.valid=9")
    corpus = Path("corpus/numbers.tsv")
    whole = corpus.read_bytes()
    corpus.write_bytes(whole + b"one.\teins.\n")
    assert "through their files" in refused(*skipped_a_folder)
    corpus.write_bytes(whole)
    cli(*skipped_a_folder)
    keys = ["--set", "train.max_steps=18", "--set", "data.valid=9"]
    assert "another data.valid." in refused(*skipped_a_folder, *keys)
    Path("corpus/new.tsv").write_text("one one one one one two.\teins eins eins eins eins zwei.\n")
    assert "through their files" in refused(*skipped_a_folder, *keys[:2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99, "config": {"new_key": 1}}, "Upgrade mtrain"),
        ({"format_version": 0}, "damaged"),
        ({"format_version": "2"}, "damaged"),
        ({"config": {"data": []}}, "damaged"),
    ],
)
def test_a_newer_run_is_not_called_damaged(refused, skipped_a_folder, change, message):
    path = Path("run/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    said = refused(*skipped_a_folder)
    assert message in said and ("damaged" in said) == (message == "damaged")


def test_a_run_of_format_1_is_kept_and_can_be_fine_tuned(cli, refused, project):
    shutil.copytree(STORED / "release-a12bfe5/modern", "old")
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
    run = shutil.copytree(STORED / "release-a12bfe5/classic", tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["config"]["data"]["clean"] = {"empty": False, "too_long": False}
    (run / "run.json").write_text(json.dumps(record))
    keys = ["--set", f"output_dir={run}", "--set", "data.clean=false"]
    assert "already finished" in cli("train", run / "config.yaml", *keys).err


def test_a_run_from_before_augmentation_stays_without_it(cli, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "release-97a82e3", tmp_path / "copy"))
    command = ["train", "run/config.yaml"]
    assert "another data.augment" in refused(*command, "--set", "data.augment=true")
    assert cli(*command).code == 0
    assert json.loads(Path("run/run.json").read_text())["config"]["data"]["augment"] is False
    assert json.loads(Path("run/model/model.json").read_text())["lexicon"] is None
    assert "already finished" in cli(*command).err


def test_a_finished_run_gets_its_damaged_model_back(cli, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "release-97a82e3", tmp_path / "copy"))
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
    monkeypatch.chdir(shutil.copytree(STORED / "release-97a82e3", tmp_path / "copy"))
    Path("run", name).chmod(0o555)
    assert f"run/{name} is read-only" in refused("train", "run/config.yaml")
