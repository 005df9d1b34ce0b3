import json
import re
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu

import mtrain

pytestmark = pytest.mark.usefixtures("texts")

FILES = {"reference": "ref", "target_lang": "de"}


def bleu(name):
    lines, reference = (Path(each).read_text("utf-8").splitlines() for each in (name, "ref"))
    return corpus_bleu(lines, [reference]).score


def test_a_drop_fails_the_gate_and_says_by_how_much(cli):
    arguments = "--hypothesis bad --hypothesis ref --hypothesis good --baseline good --max-drop 1"
    result = cli("evaluate", *arguments.split(), "--reference=ref", "--target-lang=de", "--json")
    printed, drop = json.loads(result.out), bleu("good") - bleu("bad")
    assert (result.code, printed["passed"]) == (1, False)
    deltas = [each["scores"]["bleu"]["delta"] for each in printed["results"]]
    assert deltas == pytest.approx([-drop, 100 - bleu("good"), 0])
    assert [each["gates"][0]["passed"] for each in printed["results"]] == [False, True, True]
    assert printed["results"][2]["scores"]["chrf"]["p_value"] == 1
    (failure,) = printed["failures"]
    assert f"Gate failed: {failure}\n" in result.err and failure.startswith("bad: ")
    assert f"{drop:.2f} below" in failure and f"{drop - 1:.2f} more than --max-drop 1." in failure


def test_a_limit_of_zero_is_a_gate():
    assert mtrain.evaluate(hypothesis="good", baseline="good", max_drop=0, **FILES).passed
    assert not mtrain.evaluate(hypothesis="bad", baseline="good", max_drop=0, **FILES).passed


def test_floors_do_not_judge_the_baseline():
    evaluation = mtrain.evaluate(hypothesis="ref", baseline="bad", min_bleu=99, **FILES)
    assert evaluation.passed and [each.system for each in evaluation.results] == ["ref"]


@pytest.mark.parametrize("miss", [0.3, 0.004, 0.000002])
def test_a_gate_is_exact_and_a_near_miss_shows_its_digits(miss):
    score, drop = bleu("bad"), bleu("good") - bleu("bad")
    files = {"hypothesis": "bad", "baseline": "good", **FILES}
    assert mtrain.evaluate(min_bleu=score, max_drop=drop, **files).passed
    floor, fall = mtrain.evaluate(min_bleu=score + miss, max_drop=drop - miss, **files).failures
    assert float(re.search(r"is (\S+) under", floor)[1]) == pytest.approx(miss)
    assert float(re.search(r"is (\S+) more", fall)[1]) == pytest.approx(miss)


def test_rounding_error_fails_no_gate():
    Path("nothing").write_text("\n\n")  # BLEU 0, and a perfect one is a little over 100
    assert mtrain.evaluate(hypothesis="nothing", baseline="ref", max_drop=100, **FILES).passed


def test_json_holds_only_what_was_asked_for(cli):
    printed = cli("evaluate", "--hypothesis=bad", "--reference=ref", "--target-lang=de", "--json")
    assert json.loads(printed.out) == mtrain.evaluate(hypothesis="bad", **FILES).to_dict()
    (result,) = json.loads(printed.out)["results"]
    assert [list(each) for each in result["scores"].values()] == [["score", "signature"]] * 2
    assert result["warnings"] == {"segments": 1, "kinds": {"length": 1}, "without_source": True}
    assert "null" not in printed.out


def test_a_report_that_fails_is_no_failed_gate(cli):
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    arguments = "--hypothesis bad --reference ref --target-lang de --min-bleu 99 --junit /dev/full"
    assert cli("evaluate", *arguments.split()).code == 3
