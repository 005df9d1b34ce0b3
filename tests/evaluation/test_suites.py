import json
import shutil
from pathlib import Path

import pytest
from junitparser import JUnitXml

import mtrain

pytestmark = pytest.mark.usefixtures("texts")

ROOT = Path(__file__).parents[2]
SUITE = """
ckpt: ../run
baseline: ../run/model
min_bleu: 1
test_sets:
  kept:
  2024:
    source: ../src
    reference: [../ref]
    max_length: 2
    min_bleu: 99
  no:
    ckpt: null
    hypothesis: [../good, ../ref]
    reference: ../ref
    baseline: ../bad
    target_lang: no
    min_bleu: null
    metric: TER
"""


@pytest.fixture(autouse=True)
def suite(texts, trained_run):
    shutil.copytree(trained_run, "run")
    Path("ci").mkdir()
    Path("ci/suite.yaml").write_text(SUITE)


def test_a_suite_equals_its_commands_and_loads_a_model_once(cli, loads):
    result = cli("evaluate", "--suite", "ci/suite.yaml", "--json")
    printed = json.loads(result.out)
    assert result.code == 1 and len(loads) == 1
    (failure,) = printed["failures"]
    assert failure.startswith("run on 2024: BLEU") and failure.endswith("under min_bleu 99.")
    names = [(each["test_set"], each["system"], len(each["gates"])) for each in printed["results"]]
    assert names == [("kept", "run", 1), ("2024", "run", 1), ("no", "good", 0), ("no", "ref", 0)]
    commands = [
        {"ckpt": "run", "baseline": "run"},
        {"ckpt": "run", "baseline": "run", "source": "src", "reference": "ref", "max_length": 2},
        {"hypothesis": ["good", "ref"], "baseline": "bad", "reference": "ref", "metric": "ter"},
    ]
    alone = [mtrain.evaluate(target_lang="de", **each).to_dict()["results"] for each in commands]
    assert [x["scores"] for x in printed["results"]] == [x["scores"] for xs in alone for x in xs]


def test_options_replace_keys_and_start_at_the_working_folder(monkeypatch):
    Path("ci/suite.yaml").write_text(
        "ckpt: absent\ntest_sets:\n  a: {ckpt: absent, source: ../src, reference: ../ref, "
        "min_bleu: 100, max_length: 1}"
    )
    monkeypatch.chdir("run")
    evaluation = mtrain.evaluate(suite="../ci/suite.yaml", ckpt="model", min_bleu=0)
    assert evaluation.passed and [each.system for each in evaluation.results] == ["model"]


def test_a_linked_folder_leads_where_the_system_says():
    Path("ci/suite.yaml").write_text("test_sets: {a: {reference: ../ref, target_lang: de}}")
    Path("run/link").symlink_to("../ci")
    assert mtrain.evaluate(suite="run/link/suite.yaml", hypothesis="ref", min_bleu=100).passed


def test_a_report_covers_the_test_sets_that_name_it():
    Path("ci/suite.yaml").write_text(f"junit: all.xml\n{SUITE}    junit: own.xml\n")
    mtrain.evaluate(suite="ci/suite.yaml", beam=1, output="{test_set}.de")
    found = [[x.name for x in JUnitXml.fromfile(f"ci/{name}.xml")] for name in ("all", "own")]
    assert found == [["kept", "2024"], ["no"]]
    assert sorted(path.name for path in Path().glob("*.de")) == ["2024.de", "kept.de"]


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("min_bleu: 99", "min-bleu: 9", "", "line 11: test_sets.2024.min-bleu: unknown key. Did"),
        ("min_bleu: 99", "min_bleu: 101", "", "line 11: test_sets.2024.min_bleu: give a score"),
        ("max_length: 2", "beam: 0", "", "line 10: test_sets.2024.beam: should be greater"),
        ("  no:", "  kept:", "", "kept is already set on line 6"),
        ("../good,", "../short,", "", "line 12: test_sets.no: "),
        ("../good,", "good,", "", "Cannot read ci/good"),
        ("baseline: ../run/model", "max_drop: 1", "", "test_sets.kept: max_drop needs baseline"),
        ("metric: TER", "tokenize: x", "", "test_sets.no: tokenize: there is no x. Use 13a"),
        ("metric: TER", "html: ../ref", "", "test_sets.no: html would replace ref"),
        ("../good,", "a --source b,", "", "Cannot read ci/a --source b"),
        ("metric: TER", "beam: 2", "", "test_sets.no: beam needs ckpt"),
        ("ckpt: null", "", "--target-lang de", "test_sets.no: Give source and reference together"),
        ("test_sets:", "tests:", "", "test_sets: give each test set"),
        (SUITE, "test_sets: [a]", "", "line 1: test_sets: give each test set"),
        (SUITE, "test_sets: {a: ref}", "", "test_sets.a: should be a section"),
        ("", "", "--reference ref", "--reference belongs to one test set"),
        ("", "", "--markdown ci/suite.yaml", "would replace ci/suite.yaml"),
        ("", "", "--output out", "several translations"),
    ],
)
def test_a_bad_suite_is_refused_before_a_model_is_loaded(
    refused, loads, old, new, options, message
):
    Path("ci/suite.yaml").write_text(SUITE.replace(old, new))
    assert message in refused("evaluate", "--suite", "ci/suite.yaml", *options.split())
    assert not loads


def test_the_example_suite_runs():
    shutil.copytree(ROOT / "configs/suites", "configs/suites")
    shutil.copytree("run", "runs/base")
    results = mtrain.evaluate(suite="configs/suites/example.yaml").results
    found = [(each.system, each.test_set, each.segments, len(each.scores)) for each in results]
    assert found == [("runs/base", "held-out", 30, 2), ("runs/base", "valid", 20, 4)]
