import json
from pathlib import Path

import pytest
from sacrebleu import CHRF

import mtrain
from mtrain.training import validation


def validations():
    records = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
    return [each for each in records if "valid_chrf" in each]


def test_chrf_plus_plus_picks_the_model_also_after_resuming(cli, arguments, monkeypatch):
    """The words are wrong without their spaces, which chrF does not see."""
    keys = ["train.select_by=chrF++", "train.validate_every=1"]
    changes = [lambda x: x.replace(" ", ""), lambda x: x[:-1], lambda x: x.replace(" ", "")]
    references = Path("valid.de").read_text("utf-8").splitlines()
    outputs = [list(map(change, references)) for change in changes]
    waiting, score = iter(outputs), validation.Scorer.score
    monkeypatch.setattr(
        validation.Scorer, "score", lambda self, _, wanted: score(self, next(waiting), wanted)
    )
    assert "chrF++ " in cli(*arguments("run", *keys, "train.max_steps=2")).err
    assert cli(*arguments("run", *keys, "train.max_steps=3")).code == 0
    wanted = [CHRF(word_order=2).corpus_score(each, [references]).score for each in outputs]
    assert [each["valid_chrf++"] for each in validations()] == pytest.approx(wanted)
    assert validations()[2]["valid_chrf"] > validations()[1]["valid_chrf"]
    assert json.loads(Path("run/run.json").read_text())["result"]["best_step"] == 2
    assert mtrain.evaluate(ckpt="run", source="valid.en", reference="valid.de", max_length=2).passed
    changed = cli(*arguments("run", "train.max_steps=4"))
    assert changed.code == 2 and "train.select_by" in changed.err
