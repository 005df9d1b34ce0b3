import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from lxml import html

import mtrain
from mtrain.checks.problems import CHECKS, Check
from mtrain.files import write_lines

FILES = {"source": "src", "reference": "ref", "target_lang": "de"}
FLAGS = ["--source=src", "--reference=ref", "--target-lang=de"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = ["It has 250 MB.", "The three dogs run.", "Click <script>here</script>.", "Thank you."]
    right = ["Es hat 250 MB.", "Die 3 Hunde laufen.", "Klicke <script>hier</script>.", "Danke dir."]
    new = ["Es hat 205 MB.", "Die 4 Hunde Hunde laufen.", "Klicke <script>hier.", right[3]]
    for name, lines in {
        "src": source,
        "ref": right,
        "new": new,
        "old": new[:1] + right[1:],
    }.items():
        write_lines(Path(name), lines)


def test_most_warnings_need_a_source(cli):
    def result(*flags):
        return json.loads(cli("evaluate", "--hypothesis=new", "--json", *flags).out)["results"][0]

    kinds = {"number": 2, "placeholder": 1, "repetition": 1}
    assert result(*FLAGS)["warnings"] == {"segments": 3, "kinds": kinds}
    assert result(*FLAGS[1:])["warnings"]["kinds"] == {"repetition": 1}
    assert "baseline_warnings" not in result(*FLAGS)
    compared = result(*FLAGS, "--baseline=old")
    assert compared["baseline_warnings"] == {"segments": 1, "kinds": {"number": 1}}
    (perfect,) = mtrain.evaluate(hypothesis="ref", **FILES).results
    assert (perfect.warnings.segments, perfect.warnings.kinds) == (0, {})


def test_the_gate_passes_at_its_limit_and_does_not_judge_the_baseline():
    assert mtrain.evaluate(hypothesis="new", max_warned=75, **FILES).passed
    assert mtrain.evaluate(hypothesis="ref", baseline="new", max_warned=0, **FILES).passed
    assert mtrain.evaluate(hypothesis="new", max_warned=74.9, **FILES).failures == [
        "new: 3 of 4 segments (75.00%) have a warning, which is over --max-warned 74.9."
    ]


def test_the_gate_is_a_key_of_a_suite():
    Path("suite.yaml").write_text(
        "max_warned: 2\ntest_sets:\n  a: {source: src, reference: ref, target_lang: de}"
    )
    (failure,) = mtrain.evaluate(suite="suite.yaml", hypothesis="new").failures
    assert failure.startswith("new on a: ") and failure.endswith("max_warned 2.")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*FLAGS[1:], "--max-warned=2"], "needs --source"),
        ([*FLAGS, "--max-warned=101"], "0 to 100"),
    ],
)
def test_a_gate_that_cannot_be_checked_is_bad_input(cli, flags, message):
    result = cli("evaluate", "--hypothesis=new", *flags)
    assert result.code == 2 and message in result.err


def test_a_new_check_needs_only_its_line_in_the_table(cli, monkeypatch):
    def informal(pair):
        return ["dir"] if "dir" in pair.translation else []

    monkeypatch.setitem(CHECKS, "informal", Check(informal, "the translation is informal."))
    result = cli("evaluate", "--hypothesis=ref", *FLAGS, "--html=page.html")
    assert "1 segment, 25.0% (1 informal)" in result.out
    page = html.parse("page.html")
    assert page.xpath("//details[@class='informal']//mark/text()") == ["dir"]
    assert page.xpath("//th[.='informal']/@title") == ["The translation is informal."]


def test_every_report_shows_the_warnings(cli):
    reports = ["--junit=junit.xml", "--markdown=summary.md", "--html=page.html"]
    result = cli(
        "evaluate", "--hypothesis=new", "--baseline=old", "--max-warned=2", *FLAGS, *reports
    )
    line = (
        "Warnings for new: 3 segments, 75.0% (2 number, 1 placeholder, 1 repetition). "
        "The baseline: 1 segment, 25.0% (1 number)."
    )
    assert result.code == 1 and line in result.out and line in Path("summary.md").read_text("utf-8")
    assert ElementTree.parse("junit.xml").find(".//failure").get("type") == "max_warned"
    page = html.parse("page.html")

    def texts(path):
        return [each.text_content().strip() for each in page.xpath(path)]

    assert texts("//table[@class='warnings']//td[1]") == ["1 (25.0%)", "3 (75.0%)"]
    assert texts("//details[@class='number']//header/b[1]") == [
        "Line 2",
        "Line 1",
    ]  # new ones first
    assert texts("//details[@class='number']//mark") == ["4", "Hunde Hunde", "250"]
    assert texts("//details[@class='placeholder']//mark") == ["</script>"]
    assert not page.xpath("//script")
