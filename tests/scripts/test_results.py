import re
from xml.etree import ElementTree

import pytest

from scripts import results
from scripts.__main__ import COMMANDS
from scripts.plot import plot
from scripts.results import Figures


def test_the_page_shows_the_recorded_figures():
    for name, text in results.render(results.load(results.RECORDED)).items():
        assert (results.DOCS / name).read_text("utf-8") == text, "Run `python -m scripts page`."


def test_the_page_has_each_recorded_table_once_and_names_only_real_commands():
    template = results.TEMPLATE.read_text("utf-8")
    for each in results.load(results.RECORDED):
        assert template.count(f'table("{each.table}")') == 1
        assert each.cpu and each.settings
    assert set(re.findall(r"python -m scripts ([\w-]+)", template)) <= set(COMMANDS)


def test_a_new_row_replaces_only_that_of_its_case_and_keeps_its_own_cpu(tmp_path):
    path = tmp_path / "figures.jsonl"
    old = [Figures("speed", {"engine": name}, {"s": "9"}, "Old", "Once.") for name in "xy"]
    results.store(old, path)
    assert results.table_with_notes(results.load(path)).endswith("| y | 9 |\n\n*Old.* Once.")

    results.store([Figures("speed", {"engine": "x"}, {"s": "1", "MB": "5"}, "New", "Twice.")], path)
    assert results.table_with_notes(results.load(path)).splitlines() == [
        "| engine | s | MB | note |",
        "|---|---|---|---|",
        "| x | 1 | 5 | a |",
        "| y | 9 |  | b |",
        "",
        "- (a) *New.* Twice.",
        "- (b) *Old.* Once.",
    ]


def test_the_settings_have_the_options_but_no_path_of_this_machine():
    options = {"data": "/home/me/data", "model": "/home/me/runs/base", "rounds": 3, "eole": False}
    figures = Figures("speed", {}, {}).measured_here("decoding", options)
    assert figures.cpu and "model base, rounds 3, torch" in figures.settings
    assert "/home" not in figures.settings


def test_the_plot_has_each_point_at_its_height():
    svg = plot({"mtrain": [(10, 40), (2, 31.5)], "Eole": [(10, 21)]})
    circles = ElementTree.fromstring(svg).findall("{*}circle")
    at_31_5, at_40, at_21 = (float(each.get("cy")) for each in circles)
    assert at_40 < at_21
    assert (at_21 - at_31_5) / (at_21 - at_40) == pytest.approx(10.5 / 19, abs=0.01)
