import json
import random
import re
import shlex
import shutil
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

from mtrain.metrics.grades import GRADES
from mtrain.reports.run_report import CHARTS
from mtrain.reports.verdict import Evidence, judge
from tests.conftest import numbers

VERY_GOOD, GOOD, ROUGH, POOR, UNUSABLE = GRADES
USUAL = Evidence(
    grade=GOOD,
    bleu=40,
    chrf=64,
    test_grade=None,
    pairs=29_000,
    is_alone=True,
    shifted=[],
    steps=3000,
    best_step=3000,
    epochs=12,
    has_learned_all=False,
    losses=[2, 1.6],
    training_loss=0.8,
    source_gain=4,
)
NOTHING = {"grade": UNUSABLE, "source_gain": 0.01}


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({}, "improving", "good.*0.80 on training pairs and 1.60 on validation"),
        ({"losses": []}, "improving", "more time"),
        ({"shifted": ["train"]}, "improving", "^Some pairs of data.train seem to be shifted"),
        ({"grade": ROUGH, "epochs": 3, "training_loss": 0.4}, "improving", "rough"),
        ({"grade": POOR, "epochs": 0.5, "losses": [5, 6]}, "improving", "poor"),
        ({"is_alone": False, "training_loss": 0.1}, "improving", "more time"),
        ({"training_loss": 0.5}, "done", "by heart"),
        ({"has_learned_all": True}, "done", "larger model"),
        ({"grade": VERY_GOOD, "chrf": 100}, "done", "Nothing is left"),
        ({"grade": ROUGH, "training_loss": 0.5}, "too_little_data", "29,000 pairs by heart"),
        ({"grade": POOR, "losses": [3, 1, 1.5]}, "too_little_data", "rose from 1.00 to 1.50"),
        (NOTHING | {"pairs": 200, "losses": [7]}, "too_little_data", "200 pairs"),
        (NOTHING | {"steps": 20, "epochs": 0.1}, "too_short", "only 20 steps"),
        (NOTHING | {"source_gain": None}, "too_short", "longer"),
        (NOTHING, "bad_data", "line N.*learning_rate"),
        (NOTHING | {"losses": [4, 7]}, "bad_data", "ignores the source"),
        (NOTHING | {"steps": 20, "shifted": ["train"]}, "bad_data", "shifted"),
        ({"grade": POOR, "shifted": ["train", "valid"]}, "bad_data", "shifted"),
        (NOTHING | {"shifted": ["valid"]}, "bad_validation", "shifted"),
        (NOTHING | {"test_grade": GOOD}, "bad_validation", "good on the test set"),
        ({"best_step": 0}, "not_helped", "learning_rate"),
    ],
)
def test_the_verdict_follows_the_evidence(changes, kind, words):
    verdict = judge(replace(USUAL, **changes))
    assert verdict.kind == kind and re.search(words, verdict.reason)


def page(run="run"):
    return unescape(Path(run, "report.html").read_text("utf-8"))


def commands(run):
    lines = re.findall("<pre>(mtrain .*?)</pre>", page(run))
    return [shlex.split(line)[1:] for line in lines]


@pytest.mark.slow
def test_mismatched_pairs_are_told_from_right_ones(cli, project, trained_run):
    lines = numbers(1500, 0)["de"].splitlines(keepends=True)
    Path("train.de").write_text("".join(random.Random(0).sample(lines, len(lines))), "utf-8")
    keys = ["train.max_steps=200", "train.batch_tokens=64", "data.test=null"]
    said = cli("train", project, *(x for key in keys for x in ("--set", key))).err
    assert "has learned nothing" in said and "has learned nothing" in page()
    assert [cli(*each).code for each in commands("run")] == [0]
    assert "Training is done, and the model is very good." in page(trained_run)


@pytest.mark.slow
@pytest.mark.parametrize(("split", "words"), [("train", "learned nothing"), ("valid", "be wrong")])
def test_a_shifted_set_is_named(cli, project, split, words):
    source, target = numbers(400, 3).values()
    Path(f"{split}.en").write_text(source.partition("\n")[2] + "one.\n", "utf-8")
    Path(f"{split}.de").write_text(target, "utf-8")
    keys = ["data.test=null", "decode.max_length=3", "train.max_steps=1"]
    said = cli("train", project, *(f"--set={key}" for key in keys)).err
    assert words in said and words in page() and "SHIFTED" in said.rpartition(words)[2]


@pytest.mark.slow
@pytest.mark.parametrize("run", ["my run's $HOME", "-run"])
def test_the_commands_of_a_short_run_work(cli, project, run):
    keys = [f"output_dir={run}", "data.test=null", "train.max_epochs=0.3", "train.max_steps=2"]
    assert "too short to say" in cli("train", project, *(f"--set={key}" for key in keys)).err
    longer, *others = commands(run)
    assert "after 20 steps" in cli(*longer).err
    assert [cli(*each).code for each in others] == [0, 0]


@pytest.mark.slow
def test_the_commands_of_a_good_run_work(cli, trained_run, tmp_path):
    copy = shutil.copytree(trained_run, tmp_path / "run")
    found = [[x.replace(str(trained_run), str(copy)) for x in each] for each in commands(copy)]
    assert [(each[0], cli(*each).code) for each in found] == [
        (name, 0) for name in ("translate", "evaluate", "export")
    ]


@pytest.mark.slow
def test_warnings_are_repeated_after_resuming_and_from_the_cache(cli, project):
    Path("corpus").mkdir()
    sources, targets = (each.splitlines() for each in numbers(1500, 0).values())
    rows = [f"{a} &amp;\t{b}\n" for a, b in zip(sources, targets, strict=True)]
    Path("corpus/train.tsv").write_text("".join(rows[:99]), "utf-8")
    Path("corpus/dev.tsv").write_text("".join(rows[99:]), "utf-8")  # the reader warns of its name
    command = ["train", project, "--set", "data.train=corpus", "--set", "data.test=null"]
    for more in ([], ["--set", "train.max_steps=8"], ["--overwrite"]):
        said = cli(*command, *more).err
        for warning in ("the corpus looks escaped", "by their names"):
            assert said.count(warning) == page().count(warning) == 1


def test_the_verdict_and_the_chart_have_the_same_loss(trained_run):
    result = json.loads((trained_run / "run.json").read_text())["result"]
    last = json.loads((trained_run / "metrics.jsonl").read_text().splitlines()[-1])
    assert last[CHARTS["Loss"]["training pairs"]] == result["training_loss"] < last["loss"]
