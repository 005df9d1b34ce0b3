import csv
import json
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import pytest
from lxml import html

import mtrain
from mtrain.engines.loading import find_models
from mtrain.translation.options import check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units
from tests.evaluation.samples import po

pytestmark = pytest.mark.usefixtures("texts")


@pytest.fixture
def translated(estimating_run):
    """What the pipeline makes of the lines of `src`. The model can't translate the last one."""
    lines = ["one two three.", "", "six seven.", "The ferry leaves the harbour at dawn."]
    Path("src").write_text("\n".join(lines))
    spec = find_models([estimating_run])
    return Pipeline.load(spec).translate(as_units(lines), check_options(spec))


def mean_quality(translated):
    return fmean(each.quality for each in translated if each.quality is not None)


def test_quality_and_its_warning_are_those_of_the_pipeline(cli, estimating_run, translated):
    options = ["--source", "src", "--json", "--segments", "out.tsv", "--max-warned", 0]
    result = cli("evaluate", "--ckpt", estimating_run, *options)
    (found,) = json.loads(result.out)["results"]
    assert found["quality"] == {"expected_chrf": pytest.approx(mean_quality(translated), abs=0.1)}
    assert result.code == 1 and result.err.count("on its validation set") == 1
    with Path("out.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    qualities = [float(row["quality"]) if row["quality"] else None for row in rows]
    assert qualities == pytest.approx([each.quality for each in translated], abs=0.1)
    low = [any(x.kind == "low_quality" for x in each.problems) for each in translated]
    assert ["low_quality" in row["warnings"] for row in rows] == low
    assert found["warnings"]["kinds"]["low_quality"] == sum(low) and low[-1]


@pytest.mark.parametrize(("above", "code"), [(-1, 0), (1, 1)])
def test_min_quality_is_in_every_report(cli, estimating_run, translated, above, code):
    limit = round(mean_quality(translated)) + above
    Path("suite.yaml").write_text(f"test_sets: {{live: {{source: src, min_quality: {limit}}}}}")
    reports = ["--junit", "j", "--markdown", "m", "--html", "h"]
    result = cli("evaluate", "--suite", "suite.yaml", "--ckpt", estimating_run, *reports)
    verdict = f"{'under' if code else 'meets'} min_quality {limit}."
    assert result.code == code and "expected chrF" in result.out
    assert all(verdict in Path(name).read_text("utf-8") for name in "mh")
    assert [x.get("type") for x in ElementTree.parse("j").iter("failure")] == ["min_quality"] * code
    lowest = html.parse("h").xpath("//details[@class='lowest']//header/b/text()")
    assert lowest[0] == "Line 4" and "Line 2" not in lowest


def test_only_the_baseline_may_lack_an_estimate(estimating_run, model_without_tokens):
    files = {"source": "src", "reference": "ref", "html": "h", "min_quality": 50}
    (result,) = mtrain.evaluate(ckpt=estimating_run, baseline=model_without_tokens, **files).results
    assert result.gates[0].value == result.quality.expected_chrf > 50
    assert result.baseline_quality.expected_chrf is None and "bleu" in result.scores
    assert html.parse("h").xpath("//table[@class='warnings']//td[last()]/text()") == ["–", "0"]


def test_a_model_without_an_estimate_is_still_checked(cli, model_without_tokens):
    command = ["evaluate", "--ckpt", model_without_tokens, "--source", "src", "--html", "h"]
    result = cli(*command, "--json", "--max-length", 1, "--max-warned", 50, "--metric", "ter")
    (found,) = json.loads(result.out)["results"]
    assert result.code == 1 and found["warnings"]["segments"] == 2
    assert (found["scores"], found["quality"]) == ({}, {"expected_chrf": None})
    assert found["origins"] == {"model": 2, "memory": 0} and "--metric does nothing" in result.err
    assert "has no estimate" in cli(*command, "--markdown", "m", "--junit", "j").out
    assert "low_quality" not in Path("h").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("new.po", [*po([("one.", ""), ("two.", "")]), '#~ msgid "six."\n#~ msgstr "sechs."']),
        ("fuzzy.po", po([("one.", "zehn."), ("two.", "zehn.")], "#, fuzzy")),
        ("new.tsv", ["en\tde", "one.\t", "two.\t"]),
        (
            "src.sgm",
            [
                '<srcset><doc docid="a">',
                '<seg id="1">one.</seg>',
                '<seg id="2">two.</seg>',
                "</doc></srcset>",
            ],
        ),
    ],
)
def test_a_corpus_that_is_not_translated_is_a_source(numbers_model, name, lines):
    Path(name).write_text("\n".join(lines))
    (result,) = mtrain.evaluate(ckpt=numbers_model, source=name, output="out").results
    assert result.scores == {} and Path("out").read_text() == "eins.\nzwei.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--source src --min-bleu 0", "--min-bleu 0 needs --reference"),
        ("--source src --min-chrf 30", "--min-chrf 30 needs --reference"),
        ("--source src --baseline good --max-drop 1", "--max-drop 1 needs --reference"),
        ("--source src --hypothesis good", "--hypothesis needs --reference"),
        ("--source src --min-quality 0", "has no estimate"),
        ("--source src --min-quality 101", "from 0 to 100"),
        ("--source src --reference ref --hypothesis good --min-quality 30", "a file has none"),
    ],
)
def test_gates_that_cannot_be_checked(refused, model_without_tokens, loads, arguments, message):
    assert message in refused("evaluate", "--ckpt", model_without_tokens, *arguments.split())
    assert not loads
