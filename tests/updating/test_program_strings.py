"""Updates of the files that translators of Rails, Qt and .NET projects leave behind."""

import json
from pathlib import Path

import pytest
import yaml
from lxml import etree

from mtrain import InputError
from tests.updating.test_updates import contents

ENGLISH = """en:
  new: delete
  precision: 3
  files:
    one: a file
    other: "%{count} files"
  help: |
    save
  cards:
  - title: Help
    icon: star
"""
GERMAN = """de-DE:
    precision: 2
    files:
        zero: keine
        other: "%{count} Dateien"
    help: >-
        bitte
        sichern
    cards:
    - title: hilfe
      icon: star
"""


def test_yaml_keeps_a_persons_forms_and_numbers(update):
    Path("en.yml").write_text(ENGLISH)
    Path("de.yml").write_text(GERMAN)
    update("en.yml", "de.yml")
    expected = {"de-DE": {"new": "DELETE"} | yaml.safe_load(GERMAN)["de-DE"]}
    assert yaml.safe_load(Path("de.yml").read_text()) == expected and update.seen == ["delete"]


def test_yamls_plurals_get_the_indent_of_the_output(update):
    Path("en.yml").write_text("n:\n  one: a\n  other: b\nm:\n  one: c\n  other: d\n")
    Path("de.yml").write_text(old := "n:\n    one: ein\n    other: viele\n")
    update("en.yml", "de.yml")
    assert Path("de.yml").read_text() == f"{old}m:\n    one: C\n    other: D\n"


def test_resx_keeps_a_persons_sizes(update):
    def resx(text, size, more=""):
        sized = f'<data name="s" type="System.Drawing.Size"><value>{size}</value></data>'
        return f'<root>\n<data name="a"><value>{text}</value></data>\n{sized}{more}\n</root>'

    new = '\n<data name="b"><value>{}</value></data>'
    Path("A.resx").write_text(resx("Open", "1, 2", new.format("delete")))
    Path("A.de.resx").write_text(resx("Auf", "5, 2"))
    update("A.resx", "A.de.resx")
    assert Path("A.de.resx").read_text() == resx("Auf", "5, 2", new.format("DELETE"))


def test_qts_english_file_is_a_template_and_never_an_output(update):
    def english(*messages):
        Path("en.ts").write_text(f'<TS language="en"><context>{"".join(messages)}</context></TS>')

    first = "<message><source>a</source><translation>open</translation></message>"
    forms = "<numerusform>%n file</numerusform><numerusform>%n files</numerusform>"
    second = (
        f'<message numerus="yes"><source>b</source><translation>{forms}</translation></message>'
    )
    english(first)
    update("en.ts", "ru.ts", target="ru")
    english(first, second)
    assert update("en.ts", "ru.ts", target="ru") == {"kept": 1, "new": 1}
    root = etree.parse("ru.ts")
    assert [each.text for each in root.iter("numerusform")] == ["%n FILE", "%n FILES", "%n FILES"]
    found = [(each.get("type"), each.text) for each in root.iter("translation")]
    assert found == [("unfinished", "OPEN"), ("unfinished", None)]
    before = Path("en.ts").read_text()
    with pytest.raises(InputError, match="in the source language"):
        update("en.ts", "en.ts")
    assert Path("en.ts").read_text() == before


def test_a_number_is_not_counted_as_a_text(update):
    Path("en.yml").write_text("en:\n  new: delete\n  precision: 3\n")
    assert update("en.yml", "de.yml") == {"new": 1}
    assert update("en.yml", "de.yml") == {"kept": 1}
    Path("en.yml").write_text("en:\n  new: delete\n")
    assert update("en.yml", "de.yml") == {"kept": 1}
    assert Path("de.yml").read_text() == "de:\n  new: DELETE\n"


def test_a_string_catalog_in_place_follows_its_sources(update):
    path = Path("L.xcstrings")

    def change(key, language, text):
        catalog = json.loads(path.read_text())
        languages = catalog["strings"].setdefault(key, {"localizations": {}})["localizations"]
        languages[language] = {"stringUnit": {"state": "translated", "value": text}}
        path.write_text(json.dumps(catalog, indent=2))

    def texts(language):
        entries = json.loads(path.read_text())["strings"].values()
        return [each["localizations"][language]["stringUnit"]["value"] for each in entries]

    path.write_text('{"sourceLanguage": "en", "strings": {}}')
    for key in "abc":
        change(key, "en", f"old {key}")
    change("a", "de", "alt")
    assert update(path, path) == {"kept": 1, "new": 2}
    assert update(path, path, target="fr") == {"new": 3}
    change("b", "de", "mein")
    for key in "abc":
        change(key, "en", f"new {key}")
    assert update(path, path) == {"changed": 3, "outdated": 2}
    before = contents()
    assert update(path, path) == {"kept": 3, "outdated": 2} and contents() == before
    assert update(path, path, target="fr") == {"changed": 3}
    assert texts("de") == ["alt", "mein", "NEW C"] and texts("fr") == ["NEW A", "NEW B", "NEW C"]
    change("a", "de", "neu")
    assert update(path, path) == {"kept": 3, "outdated": 1}
