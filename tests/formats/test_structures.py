"""Files with keys or markup are never paired line by line."""

import json
import random
from pathlib import Path

import pytest

from mtrain.formats import registry, structures

PRETTY = '{\n  "save": "Save",\n  "count": 1.5e3\n}\n'


@pytest.mark.parametrize(
    ("ending", "content", "kind"),
    [
        (".JSON", "// a comment\n" + PRETTY, "JSON"),
        (".txt", "\ufeff" + PRETTY.replace("\n", "\r\n"), "JSON"),
        ("", '{"text": "Save"}\n{"text": null}\n', "JSON"),
        ("", "<!DOCTYPE html>\n<p>Save</p>\n", "HTML"),
        (".toml", 'save = "Save"\n', "TOML"),
        (".properties", "save=Save\n", "properties"),
        (".md", "# Save\n", "Markdown"),
        (".xml", "<root>\n<a>Save</a>\n</root>\n", "XML"),
    ],
)
def test_no_command_pairs_their_lines(refused, project, numbers_model, ending, content, kind):
    names = [f"strings.{language}{ending}" for language in ("en", "de")]
    for name in names:
        Path(name).write_text(content, "utf-8", newline="")
    pair = f"data.train={{source: {names[0]}, target: {names[1]}}}"
    expected = "untranslated" if ending in (".properties", ".md") else kind  # read as documents
    assert expected in refused("train", project, "--dry-run", "--set", pair)
    scoring = ["--hypothesis", names[0], "--reference", names[1], "--target-lang", "de"]
    assert kind in refused("evaluate", *scoring)
    if ending in ("", ".txt"):
        assert kind in refused("translate", "--ckpt", numbers_model, "--memory", "strings*", "one.")


@pytest.mark.parametrize(
    ("name", "lines", "kind"),
    [
        ("a.docx", [], "Word"),
        ("a.csv.gz", ["save,Save", "open,Open"], "CSV"),
        ("a.csv", ["Yes, save it.", "Open"], None),
        ("a.xml", ["Save"], None),
        ("a.ts", ["Hlayisa"], None),
        ("a.arb", ["حفظ"], None),
        ("a.yml", ["A sentence in Iamalele"], None),
        ("a.en", ['{"error": 1}', "Save"], None),
        ("a.en", ["<html><b>Save</b></html>", "<b>Open</b>"], None),
        ("a.en", ["[1]", "2"], None),
    ],
)
def test_plain_lines_keep_their_endings(name, lines, kind):
    try:
        structures.check_plain_lines(Path(name), lines, ("en", "yml_Latn"))
    except structures.InputError as error:
        assert kind and kind in str(error)
    else:
        assert kind is None


def test_json_is_recognised_wherever_its_start_is_cut():
    generator = random.Random(0)
    values = [None, True, False, -1.5e-30, 'a "b" \\ \n ü', [], {}, float("nan")]
    for indent in (None, 0, 2):
        data = {f"key {n}": generator.sample(values, 3) for n in range(8)}
        text = json.dumps(data, indent=indent)
        for end in range(10, len(text) + 1):
            assert registry.by_content(text[:end]).name == "JSON", text[:end]


def test_no_ending_has_two_meanings():
    endings = [ending for each in registry.FORMATS for ending in each.endings.split()]
    assert sorted(endings) == sorted(registry.BY_ENDING)


def test_each_function_in_the_table_exists():
    for each in registry.FORMATS:
        assert bool(each.option) == bool(each.rewriter)
        for name in filter(None, [each.reader, each.terms, each.rewriter]):
            assert callable(registry.function(name))
