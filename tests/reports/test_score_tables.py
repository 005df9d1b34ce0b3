import os
from pathlib import Path

import pytest
from junitparser import Failure, JUnitXml
from lxml import html
from markdown_it import MarkdownIt
from rich.cells import cell_len

from mtrain.files import write_lines

MARKUP = "<img src=x onerror=alert(1)>|[red]*a*_b_`c`![d](e)~~f~~&amp;\\|{{1}}$g$ www.h.invalid"
NAME = f"# {MARKUP}\x1b[2J\n- \uffff"
SHOWN_NAME = f"# {MARKUP}\\x1b[2J\\n- \\uffff"
SEGMENT = '</dd><script>alert(2)</script><img src="x.png"><style>@import "y.css";</style>\x07'
SHOWN_SEGMENT = SEGMENT.replace("\x07", "\\x07")
REPORTS = ["--junit", "junit.xml", "--markdown", "summary.md", "--html", "page.html"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def awkward(cli):
    """A failed and a passed gate, with markup in a file's name and in every kind of segment."""
    write_lines(Path("src"), [f"source {SEGMENT}", "A cat sleeps."])
    write_lines(Path("ref"), [f"Der Hund läuft {SEGMENT}", "Eine Katze schläft."])
    write_lines(Path("old"), [f"Der Hund läuft {SEGMENT}", SEGMENT])
    write_lines(Path(NAME), [SEGMENT, "Eine Katze schläft."])
    arguments = "--source src --reference ref --baseline old --target-lang de --min-bleu 99.9"
    result = cli("evaluate", "--hypothesis", NAME, *arguments.split(), "--min-chrf=1", *REPORTS)
    assert result.code == 1
    return result


def test_the_terminal_gets_text(awkward):
    assert f"  {SHOWN_NAME}  BLEU" in awkward.out and "1 of 2 gates failed" in awkward.out
    assert f"Gate failed: {SHOWN_NAME}: BLEU" in awkward.err
    assert "\x1b" not in awkward.out + awkward.err


def test_columns_line_up_under_a_chinese_name(cli):
    for name in ("译文", "ref"):
        write_lines(Path(name), ["a b c d"])
    arguments = "--hypothesis 译文 --hypothesis ref --reference ref --tokenize none --confidence"
    table = cli("evaluate", *arguments.split()).out.splitlines()[1:6]
    assert len(set(map(cell_len, table))) == 1 and table[1].endswith("100.00 to 100.00")


def test_junit_as_another_parser_reads_it(awkward):
    report = JUnitXml.fromfile("junit.xml")
    (suite,) = report
    failed, passed = suite
    assert (report.tests, report.failures, suite.tests, suite.failures) == (2, 1, 2, 1)
    assert (failed.name, passed.name) == (f"{SHOWN_NAME}: min_bleu", f"{SHOWN_NAME}: min_chrf")
    (failure,) = failed.result
    assert isinstance(failure, Failure) and f"Gate failed: {failure.message}\n" in awkward.err
    assert passed.is_passed and "tok:13a" in passed.system_out


def test_markdown_renders_to_the_same_text(awkward):
    markdown = Path("summary.md").read_text("utf-8")
    page = html.fromstring(MarkdownIt().enable(["table", "strikethrough"]).render(markdown))
    blocks = {"div", "h2", "h3", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
    assert {each.tag for each in page.iter()} == blocks | {"strong", "code"}
    first, _ = [[cell.text_content() for cell in row] for row in page.iterfind(".//tbody/tr")]
    assert first[:2] == [SHOWN_NAME, "BLEU"] and f"  {first[2]}  " in awkward.out
    assert f"Failed: {SHOWN_NAME}: BLEU" in page.find(".//li").text_content()
    assert "www.h" not in markdown  # GitHub would link it


@pytest.mark.parametrize("policy", [False, True])
def test_a_browser_fetches_nothing_and_runs_nothing(awkward, browser, policy):
    seen = browser(Path("page.html"), policy)
    assert (seen.requests, seen.dialogs, seen.errors) == ([], [], [])
    assert seen.page.locator("script, img, body style").count() == 0
    assert seen.page.inner_text("h1") == "Translation quality: 1 of 2 gates failed"
    assert seen.page.locator(".scores .name").nth(1).inner_text() == SHOWN_NAME.replace("\\n", " ")
    assert seen.page.locator(".lost dd").all_inner_texts() == [
        f"source {SHOWN_SEGMENT}",
        f"Der Hund läuft {SHOWN_SEGMENT}",
        f"Der Hund läuft {SHOWN_SEGMENT}",
        SHOWN_SEGMENT,
    ]


def test_a_file_name_that_is_not_utf8_and_no_gate(cli):
    name = os.fsdecode(b"caf\xe9")
    try:
        write_lines(Path(name), ["a"])
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    arguments = ["--hypothesis", name, "--reference", name, "--target-lang", "de"]
    assert cli("evaluate", *arguments, *REPORTS).code == 0
    assert all("udce9" in Path(report).read_text("utf-8") for report in REPORTS[1::2])
    assert JUnitXml.fromfile("junit.xml").tests == 1
