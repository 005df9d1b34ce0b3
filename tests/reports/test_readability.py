"""Each page has enough contrast, and fits a phone. A run's page is checked with its content."""

from pathlib import Path

import pytest

from mtrain.files import write_lines
from tests.reports.readability import faults_of

WITH_ESTIMATE = Path(__file__).parents[1] / "storage/current-estimate"
ENGLISH = ["The internationalisation of the program is finished.", "Save 12 files.", "seven two."]
GERMAN = ["Die Internationalisierung des Programms ist fertig.", "Speichere 12 Dateien.", "sieben."]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(Path("a.en.txt"), ENGLISH)
    write_lines(Path("a.de.txt"), GERMAN)


def test_a_review(cli, browser):
    write_lines(Path("memory.tsv"), [f"{ENGLISH[0].replace('is ', 'was ')}\t{GERMAN[0]}"])
    options = ["--memory", "memory.tsv", "--min-quality", 30, "--report", "page.html"]
    cli("translate", "--ckpt", WITH_ESTIMATE, "--input", "a.en.txt", *options)
    page = browser(Path("page.html")).page
    assert page.locator("mark").count() and page.locator("td .bad").count()
    assert not faults_of(page)


def test_an_alignment(cli, browser):
    Path("en.json").write_text(f'{{"a": "{ENGLISH[0]}", "b": "Save %s", "c": "Only here"}}')
    Path("de.json").write_text(f'{{"a": "{GERMAN[0]}", "b": "Speichere %s"}}')
    languages = ["--source-lang", "en", "--target-lang", "de"]
    cli("align", "en.json", "de.json", *languages, "--report", "page.html")
    page = browser(Path("page.html")).page
    page.eval_on_selector("tbody tr", "row => row.className = 'doubtful'")
    assert page.locator(".gap").count() and not faults_of(page)


def test_an_evaluation_with_a_colour_for_each_system(cli, browser):
    options = ["--source", "a.en.txt", "--reference", "a.de.txt", "--baseline", "a.de.txt"]
    for n in range(6):
        write_lines(Path(f"system-{n}"), GERMAN if n else [*GERMAN[:2], "acht."])
        options += ["--hypothesis", f"system-{n}"]
    cli("evaluate", *options, "--target-lang", "de", "--min-bleu", 99, "--html", "page.html")
    page = browser(Path("page.html")).page
    assert page.locator(".gates .bad").count() and not faults_of(page)
