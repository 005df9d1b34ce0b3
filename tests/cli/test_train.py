import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

import mtrain
from mtrain.errors import InputError
from mtrain.training import validation
from mtrain.training.loss import Loss

pytestmark = pytest.mark.slow


def settings(*assignments):
    return [part for each in assignments for part in ("--set", each)]


def metrics(run="run"):
    return [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_run_folder(trained_run):
    def names(folder):
        return {path.name for path in (trained_run / folder).iterdir()}

    files = {"config.yaml", "data.json", "dropped.jsonl", "metrics.jsonl", "report.html"}
    assert names(".") - {".lock"} == files | {"cache", "checkpoints", "data", "model", "run.json"}
    assert names("data") == {"test.de", "test.en", "valid.de", "valid.en"}
    files = {"model.json", "model.safetensors", "tokenizer.model"}
    assert names("model") == files | {"README.md"}
    assert names("checkpoints/step-300") > files and len(names("checkpoints")) == 2
    records = metrics(trained_run)
    assert [each["step"] for each in records] == [50, 100, 150, 200, 250, 300]
    assert [each["step"] for each in records if "valid_chrf" in each] == [100, 200, 300]
    assert records[-1]["loss"] < records[0]["loss"] and records[-1]["valid_bleu"] > 90
    counts = json.loads((trained_run / "data.json").read_text())
    assert counts["train"] == {"read": 1500, "kept": 1500, "dropped": {}}
    assert (
        json.loads((trained_run / "run.json").read_text())["result"]["test"]["bleu"]["score"] > 90
    )


@pytest.mark.parametrize("limit", ["max_steps=3", "max_epochs=0.1", "max_minutes=0.00001"])
def test_any_limit_ends_with_the_last_step_logged_validated_and_saved(cli, project, limit):
    result = cli("train", project, *settings("train.max_steps=null", f"train.{limit}"))
    assert (result.code, result.out) == (0, f"{project.parent / 'run/model'}\n")
    assert f"Stopped by train.{limit.split('=')[0]}" in result.err
    assert metrics()[-1]["step"] == (1 if "minutes" in limit else 3)
    assert "valid_loss" in metrics()[-1] and Path("run/model/model.json").exists()


def test_early_stopping_keeps_the_best_model_and_not_the_last(cli, project, monkeypatch):
    losses, weights = iter([3.0, 2.0, 2.5, 2.1]), []

    def scripted(model, *_):
        weights.append(model.embedding.detach().numpy().tobytes())
        return next(losses)

    monkeypatch.setattr(validation, "mean_loss", scripted)
    for other_loss in ("training_loss", "source_gain"):
        monkeypatch.setattr(validation.Validator, other_loss, lambda *_: 1.0)
    keys = ["max_steps=null", "validate_every=1", "patience=2", "select_by=loss", "warmup_steps=2"]
    result = cli("train", project, *settings(*(f"train.{key}" for key in keys)))
    assert "train.patience after 4 steps" in result.err
    saved = Path("run/model/model.safetensors").read_bytes()
    assert [each in saved for each in weights[:4]] == [False, True, False, False]


@pytest.fixture(scope="module")
def on_a_terminal(trained_run, tmp_path_factory):
    """A short run in a process of its own: its folder, and what it showed on its terminal."""
    folder = tmp_path_factory.mktemp("terminal")
    (folder / "valid.en").write_text("[red]one[/blue] \x1b[2J\n")
    (folder / "valid.de").write_text("eins\n")
    keys = [f"output_dir={folder}/run", f"data.valid={folder}/valid"]
    keys += ["train.micro_batch_tokens=100", "model.attention_dropout=0.1"]
    command = ["-m", "mtrain", "train", trained_run.with_name("tiny.yaml"), *settings(*keys)]
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([sys.executable, *command], stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0, shown
    return SimpleNamespace(run=folder / "run", shown=shown.decode())


def test_a_terminal_gets_a_bar_and_a_sample_that_stays_text(on_a_terminal):
    assert all(part in on_a_terminal.shown for part in ("━", "tokens/s", "left", "[red]one[/blue]"))
    assert "\x1b[2J" not in on_a_terminal.shown


def test_a_seed_gives_the_same_weights_in_another_process(cli, on_a_terminal, tmp_path):
    runs = [on_a_terminal.run, tmp_path / "same", tmp_path / "other"]
    cli("train", runs[0] / "config.yaml", *settings(f"output_dir={runs[1]}"))
    cli("train", runs[0] / "config.yaml", *settings(f"output_dir={runs[2]}", "seed=2"))
    first, same, other = ((run / "model/model.safetensors").read_bytes() for run in runs)
    assert first == same != other


def test_a_finished_run_is_left_alone(cli, refused, project):
    cli("train", project)
    before = contents("run")
    for config in (project, "run/config.yaml"):
        again = cli("train", config, *settings("threads=1"))
        assert again.code == 0 and "already finished" in again.err
    assert "another model.dim" in refused("train", project, *settings("model.dim=16"))
    assert "Cannot read" in refused("train", project, "--overwrite", *settings("data.test=absent"))
    assert contents("run") == before


def test_overwrite_removes_only_what_mtrain_wrote(cli, refused, project):
    cli("train", project)
    names = ("notes.txt", "data/train.en", "model/README", "checkpoints/step-6/notes.txt")
    mine = [Path("run", name) for name in names]
    for path in mine:
        path.write_text("mine")
    assert cli("train", project, "--overwrite", *settings("data.test=null")).code == 0
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert [each["step"] for each in metrics()] == [2, 4, 6]
    assert "has no test set" in refused("evaluate", "--ckpt", "run")


@pytest.mark.parametrize(
    "name", ["config.yaml", "data/valid.en", "model", "run.json", "report.html", "checkpoints"]
)
def test_a_users_file_in_the_way_is_never_replaced(refused, project, name):
    Path("run/data").mkdir(parents=True)
    Path("run", name).write_text("mine")
    assert name in refused("train", project, "--overwrite")
    assert list(contents("run").values()) == [b"mine"]


def test_a_dry_run_checks_the_data_without_a_missing_extra(cli, project, monkeypatch):
    def lacks_its_tokeniser(language):
        raise InputError("Install it.")

    monkeypatch.setattr("mtrain.training.workflow.Scorer", lacks_its_tokeniser)
    result = cli("train", project, "--dry-run")
    assert result.code == 0 and "First pairs" in result.out
    assert "will not start yet. Install it." in result.err
    assert cli("train", project).code == 2


def test_a_dry_run_writes_nothing(cli, project):
    before = sorted(Path().rglob("*"))
    result = cli("train", project, "--dry-run")
    assert result.code == 0 and "1,500 pairs" in result.out and "parameters" in result.out
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("output_dir=train.en/run", "train.en is not a folder"),
        ("device=cuda:99", "no cuda:99"),
        ("tokenizer.vocab_size=100", "too small"),
        ("tokenizer.model=train.en", "not a SentencePiece model"),
        ("data.valid={source: train.en, target: test.de}", "1500 lines but test.de has 30"),
    ],
)
def test_bad_input_writes_no_run(refused, project, assignment, message):
    assert message in refused("train", project, *settings(assignment))
    assert not Path("run").exists()


def test_an_existing_tokenizer_is_used(refused, project, trained_run):
    given = Path(shutil.copy(trained_run / "model/tokenizer.model", "given.model"))
    model = mtrain.train(project, overrides={"tokenizer.model": given, "data.train": "valid"})
    assert (model / "tokenizer.model").read_bytes() == given.read_bytes()
    given.write_bytes(b"another")
    assert "another tokenizer (given.model has changed)" in refused("train", "run/config.yaml")


def test_divergence_is_a_failed_run(cli, project):
    result = cli("train", project, *settings("train.learning_rate=1e30", "train.max_steps=50"))
    assert result.code == 3 and "Training diverged" in result.err
    assert not Path("run/model/model.json").exists()


@pytest.mark.parametrize(
    "key",
    [
        "data.valid=run/data/test",
        "tokenizer.model=run/model/tokenizer.model",
        "train.init_from=run",
        "train.init_from=run/checkpoints/step-6",
    ],
)
def test_overwrite_does_not_remove_what_the_config_reads(cli, refused, project, key):
    cli("train", project)
    before = contents("run")
    assert "is read by this config" in refused("train", project, "--overwrite", *settings(key))
    assert contents("run") == before


def test_a_model_that_does_not_fit_in_memory_leaves_the_earlier_run(cli, project, monkeypatch):
    def too_large(*arguments, **options):
        raise MemoryError

    cli("train", project)
    before = contents("run")
    monkeypatch.setattr(Loss, "forward", too_large)
    assert cli("train", project, "--overwrite").code == 3
    assert contents("run") == before


def test_a_linked_model_folder_is_read_but_not_overwritten(cli, refused, project):
    cli("train", project)
    Path("run/model").symlink_to(Path("run/model").rename("shipped").resolve())
    assert cli("evaluate", "--ckpt", "run").code == 0
    assert "run/model was not written by mtrain" in refused("train", project, "--overwrite")


def test_a_run_is_finished_even_if_its_test_is_interrupted(cli, project, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("mtrain.training.ending.score_test_sets", interrupt)
        assert cli("train", project).code == 130
    assert "already finished" in cli("train", project).err
    assert "bleu" in json.loads(Path("run/run.json").read_text())["result"]["test"]


def test_one_long_pair_does_not_switch_splitting_off(cli, project):
    for language, word in [("en", "one "), ("de", "eins ")]:
        with Path(f"train.{language}").open("a") as corpus:
            corpus.write(word * 200 + "\n")
    cli("train", project)
    assert "so split" in cli("translate", "--ckpt", "run", "--raw", "one two. " * 40).err


def test_a_score_on_the_demo_corpus_comes_with_its_notice(cli, project):
    demo = settings("data.test={builtin: demo}", "decode.max_length=2")
    assert "made up" in cli("train", project, *demo).err
    assert "made up" in cli("evaluate", "--ckpt", "run").err
