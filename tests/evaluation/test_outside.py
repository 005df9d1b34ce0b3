"""Outside scorers, which here are a few lines of Python."""

import json
import random
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import numpy as np
import pytest
from lxml import html

import mtrain
from mtrain.evaluation.outside import read_scores
from mtrain.files import write_lines

pytestmark = pytest.mark.usefixtures("texts")

FILES = ["--hypothesis", "good", "--source", "src", "--reference", "ref", "--target-lang", "de"]
ECHO = "for line in sys.stdin: print(line)"  # the translations are their own scores


def python(code, arguments=""):
    """A command that runs some statements, which semicolons divide."""
    program = f"import sys; {code}".replace("; ", "\n")
    return f"{shlex.join([sys.executable, '-S', '-c', program])} {arguments}"


@pytest.fixture
def numbers():
    """Two systems whose lines are numbers, from 0 to 1."""
    generator = random.Random(0)
    old = [round(generator.uniform(0.1, 0.9), 4) for _ in range(60)]
    new = [round(each + generator.uniform(-0.07, 0.04), 4) for each in old]
    for name, lines in {"old": old, "new": new, "src": ["A number."] * 60}.items():
        write_lines(Path(name), map(str, lines))
    return old, new


def test_its_mean_gets_an_interval_and_a_p_value_without_a_reference(numbers):
    options = {"hypothesis": "new", "baseline": "old", "source": "src", "confidence": True}
    (result,) = mtrain.evaluate(**options, scorer={"qe": python(ECHO)}).results
    old, new = map(np.array, numbers)
    drawn = np.random.default_rng(12345).choice(60, (1000, 60))  # as sacreBLEU draws them
    means, gaps = np.sort(new[drawn].mean(1)), abs((new - old)[drawn].mean(1))
    (score,) = result.scores.values()
    assert (score.score, score.delta) == pytest.approx((new.mean(), (new - old).mean()))
    assert score.interval == pytest.approx((means[25], means[-26]))
    assert score.p_value == (1 + sum(gaps - gaps.mean() > abs(score.delta))) / 1001


def test_its_gates_are_in_every_report(cli, numbers):
    old, new = map(fmean, numbers)
    arguments = "--hypothesis new --baseline old --source src --junit j --markdown m --html h"
    gates = ["--min-score", f"QE={new:.12f}", "--max-drop", f"QE={(old - new) / 2}"]
    result = cli("evaluate", *arguments.split(), "--scorer", f"QE={python(ECHO)}", *gates)
    failure = f"QE {new:.4f} is {old - new:.4f} below the baseline's {old:.4f}"
    assert result.code == 1 and failure in result.err and "1 of 2 gates failed" in result.out
    assert failure in Path("m").read_text("utf-8") and f"{new - old:+.4f}" in result.out
    tests = ElementTree.parse("j").iter("testcase")
    failed = {test.get("name"): test.find("failure") is not None for test in tests}
    assert failed == {"new: min_score:QE": False, "new: max_drop:QE": True}
    page = html.parse("h")
    assert page.xpath("//table[@class='scores']//b/text()") == [f"{old:.4f}", f"{new:.4f}"]
    left, right = sorted(map(float, page.xpath("//table[@class='scores']//circle/@cx")))
    assert 0 < left < right - 5 < 220  # the axis fits so small a scale
    lowest = page.xpath("//details[@class='lowest']//header/b/text()")
    assert lowest == [f"Line {1 + index}" for index in np.argsort(numbers[1])[:10]]


def test_a_suite_may_gate_on_a_negated_score(numbers):
    Path("suite.yaml").write_text(
        "hypothesis: new\nsource: src\nmin_score: {errors: -1}\n"
        "test_sets:\n  easy:\n  hard: {min_score: [errors=-0.1]}\n"
    )
    negated = python("for line in sys.stdin: print(-float(line))")
    evaluation = mtrain.evaluate(suite="suite.yaml", scorer=f"errors={negated}", html="h")
    assert [gate.passed for each in evaluation.results for gate in each.gates] == [True, False]
    assert all(0 < float(x) < 220 for x in html.parse("h").xpath("//circle/@cx"))


def test_the_same_gates_take_our_own_scores():
    options = {"hypothesis": "bad", "baseline": "good", "reference": "ref", "target_lang": "de"}
    gates = {"min_score": "chrF++=99", "max_drop": [100, "chrf=1"], "metric": "chrf++"}
    (result,) = mtrain.evaluate(**options, **gates).results
    assert [(gate.name, gate.passed, gate.value) for gate in result.gates] == [
        ("min_score:chrf++", False, result.scores["chrf++"].score),
        ("max_drop", True, -result.scores["bleu"].delta),
        ("max_drop:chrf", False, -result.scores["chrf"].delta),
    ]


def test_a_limit_for_one_score_leaves_the_suites_others():
    Path("suite.yaml").write_text(
        "max_drop: {bleu: 1, chrf: 2}\n"
        "test_sets:\n  a:\n  b: {max_drop: 3}\n  c: {max_drop: null}\n"
        "hypothesis: bad\nbaseline: good\nreference: ref\ntarget_lang: de\n"
    )
    results = mtrain.evaluate(suite="suite.yaml", max_drop="chrf=4").results
    assert [[gate.limit for gate in each.gates] for each in results] == [[1, 4], [3, 4], [4]]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ("", ["src", "good", "ref"]),
        ("{reference} {source} {hypothesis}", ["ref", "src", "good"]),
        ("--mt={mt} '{src}' {ref}", ["good", "src", "ref"]),
    ],
)
def test_which_files_it_gets(arguments, wanted):
    code = "for n, x in enumerate(sys.argv[1:]): shutil.copy(x.removeprefix('--mt='), f'got{n}')"
    command = python(f"import shutil; {code}; print(1); print(2)", arguments)
    files = {"hypothesis": "good", "source": "src", "reference": "ref", "target_lang": "de"}
    (result,) = mtrain.evaluate(**files, scorer=[f"x={command}"]).results
    assert list(result.scores) == ["bleu", "chrf", "x"] and result.scores["x"].score == 1.5
    got = [path.read_bytes() for path in sorted(Path().glob("got*"))]
    assert got == [Path(name).read_bytes() for name in wanted]


def test_without_a_source_the_files_keep_their_places(caplog):
    command = python("for x, y, z in zip(*map(open, sys.argv[1:])): print(len(x + y) - len(z))")
    Path("gaps").write_text("\nzehn\n")
    options = {"hypothesis": "bad", "reference": ["gaps", "good"], "target_lang": "de"}
    (result,) = mtrain.evaluate(**options, scorer=f"x={command}").results
    first, second = 1 + len("eins zwei drei vier.") - len("eins zwei drei vier fünf."), 1 - 4
    assert result.scores["x"].score == (first + second) / 2 and "blank lines" in caplog.text


def test_texts_and_names_are_only_data(tmp_path, monkeypatch):
    (folder := tmp_path / "it's a $(folder)").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    lines, name = ["$(touch made); `touch made`", "ไทย\rzwei\u2028drei {source}"], "a; touch made"
    write_lines(Path(name), lines)
    code = "for x in open(sys.argv[1], encoding='utf-8').read().splitlines(): print(len(x))"
    scorer = {"x": python(code, "{hypothesis} --key secret")}
    evaluation = mtrain.evaluate(hypothesis=name, source="src", scorer=scorer)
    assert evaluation.results[0].scores["x"].score == fmean(map(len, lines))
    assert not Path("made").exists() and not any(folder.iterdir())
    assert "secret" not in json.dumps(evaluation.to_dict())


def test_thai_is_checked_as_thai_without_its_code():
    write_lines(
        Path("src"), ["The ferry leaves the harbour at dawn.", "Two fishermen mend old nets."]
    )
    write_lines(Path("th"), ["เรือข้ามฟากออกจากท่าเรือตอนรุ่งสาง", "ชาวประมงสองคนซ่อมแหเก่า"])
    scorer = {"x": python("print(1); print(1)")}
    (result,) = mtrain.evaluate(hypothesis="th", source="src", scorer=scorer).results
    assert result.warnings.kinds == {}


def test_equal_translations_are_scored_once():
    command = python(
        "import random; print(random.random()); print(0); open('runs', 'a').write('x')"
    )
    options = {"hypothesis": "good", "baseline": "./good", "source": "src"}
    (result,) = mtrain.evaluate(**options, scorer={"x": command}).results
    assert result.scores["x"].p_value == 1 and Path("runs").read_text() == "x"


@pytest.mark.parametrize(
    "printed",
    [
        "0.8417\n-0.05\n",
        "Loading 2 models\r\n\r\n 8.417e-1 \r\n-.05",
        # As comet/cli/score.py of unbabel-comet 2.2.7 prints them, after a library's log.
        "Seed set to 1\n42\nmy file\tSegment 0\tscore: 0.8417\nmy file\tSegment 1\tscore: -0.0500\n"
        "my file\tscore: 0.3959\nPredictions saved in: x.json.\n",
    ],
)
def test_reading_scores(printed):
    assert read_scores(printed) == [0.8417, -0.05]


@pytest.mark.parametrize(
    ("code", "messages"),
    [
        ("print(1); print(1); sys.exit('No GPU was found')", ["exit code 1", "No GPU was found"]),
        ("print('No licence'); sys.exit(7)", ["exit code 7", "No licence"]),
        ("import os; os.kill(os.getpid(), 9)", ["killed by signal 9"]),
        ("print(0.5)", ["printed 1 score, and should print 2"]),
        ("print(1); print(2); print(1.5)", ["printed 3 scores"]),
        ("print('0,5'); print('0,7')", ["printed 0 scores", "0,7"]),
        ("print(1); print('NaN')", ["nan for segment 2"]),
        ("print('-inf'); print(1)", ["-inf for segment 1"]),
    ],
)
def test_a_failure_is_exit_3(cli, code, messages):
    result = cli("evaluate", *FILES, "--scorer", f"mine={python(code)}", "--json")
    assert (result.code, result.out) == (3, "")
    assert all(each in result.err for each in ["The scorer mine", *messages]), result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--scorer comet=no-such-program", "there is no program no-such-program"),
        ("--scorer comet-score", "write NAME=COMMAND"),
        ("--scorer 'comet-score --gpus=0'", "write NAME=COMMAND"),
        ("--scorer x=", "write NAME=COMMAND"),
        ("--scorer 'x=cat | wc'", "no shell runs the command"),
        ("--scorer 'x=cat \"a'", "no closing quotation"),
        ("--scorer BLEU=cat", "the name bleu is taken"),
        ("--scorer quality=cat", "the name quality is taken"),
        ("--scorer x=cat --scorer x=wc", "the name x is taken"),
        ("--scorer 'x=cat {reference}'", "the test set has no reference"),
        ("--scorer 'x=cat good' --segments good", "--segments would replace good"),
        ("--scorer x=cat --min-score y=1", "there is no score y"),
        ("--scorer x=cat --min-score 1", "write NAME=X"),
        ("--scorer x=cat --min-score x=nan", "a finite number"),
        ("--scorer x=cat --min-score x=0,8", "a valid number"),
        ("--scorer x=cat --max-drop x=1", "needs --baseline"),
        ("--scorer x=cat --max-drop x=-1 --baseline good", "0 or more"),
        ("--reference ref --metric ter --min-score ter=50", "higher is better"),
        ("--reference ref --min-score chrf++=50", "Add it with --metric"),
    ],
)
def test_bad_input_is_found_before_translating(refused, numbers_model, loads, arguments, message):
    model = ["--ckpt", numbers_model, "--source", "src"]
    assert message in refused("evaluate", *model, *shlex.split(arguments)) and not loads


@pytest.mark.parametrize(
    "suite", ["scorer: x=ls\ntest_sets: {a: }", "test_sets: {a: {scorer: ls}}"]
)
def test_a_suite_cannot_name_one(refused, suite):
    Path("suite.yaml").write_text(suite)
    message = refused("evaluate", "--suite", "suite.yaml", *FILES)
    assert "suite.yaml, line 1" in message and "--scorer on the command line" in message
