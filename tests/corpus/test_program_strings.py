"""The strings of Rails, Apple, Qt and .NET projects as a corpus, in the folders that they have."""

import json
from pathlib import Path

import pytest

CONTENT = {
    "yml": "{language}:\n  menu:\n    open: {text}\n",
    "yaml": "open:\n  other: {text}\n",
    "strings": '"open" = "{text}";',
    "resx": '<root><data name="Open"><value>{text}</value></data></root>',
    "ts": '<TS language="{language}"><context><name>A</name><message><source>Open</source>'
    "<translation>{text}</translation></message></context></TS>",
}
CONTENT["resw"] = CONTENT["resx"]


@pytest.mark.parametrize(
    ("source", "others"),
    [
        ("config/locales/en.yml", "config/locales/{}.yml"),
        ("config/locales/devise.en.yml", "config/locales/devise.{}.yml"),
        ("i18n/en.yaml", "i18n/{}.yaml"),
        ("App/en.lproj/Localizable.strings", "App/{}.lproj/Localizable.strings"),
        ("Base.lproj/Main.strings", "{}.lproj/Main.strings"),
        ("Properties/Strings.resx", "Properties/Strings.{}.resx"),
        ("Strings/en-US/Resources.resw", "Strings/{}/Resources.resw"),
        ("translations/app_en.ts", "translations/app_{}.ts"),
    ],
)
def test_a_projects_folder(write_files, pairs, source, others):
    content = CONTENT[Path(source).suffix[1:]]
    files = {source: content.format(language="en", text="Open")}
    for language, text in {"de": "Öffnen", "fr": "Ouvrir"}.items():
        files[others.format(language)] = content.format(language=language, text=text)
    for language in ("en", "de"):  # neither is a corpus
        files[f"docs/{language}/mkdocs.yml"] = f"theme:\n  language: {language}\n"
        files[f"src/{language}.ts"] = f'export const language = "{language}";\n'
    write_files({f"x/{name}": text for name, text in files.items()})
    assert pairs("x") == [("Open", "Öffnen")]
    assert pairs("x", languages="de en")[0] == ("Öffnen", "Open")


def test_rails_plurals(write_files, pairs):
    english = "en:\n  n:\n    one: '%{count} file'\n    other: '%{count} files'\n"
    polish = "pl:\n  n:\n    one: '%{count} plik'\n    few: '%{count} pliki'\n"
    write_files({"x/en.yml": english, "x/pl.yml": polish})
    found = [pair for pair in pairs("x", languages="en pl") if pair[1]]
    assert found == [("%{count} file", "%{count} plik"), ("%{count} files", "%{count} pliki")]


def test_qts_messages(rows, refusal):
    content = """<TS language="de"><context><name>Main</name>
    <message><source>Open</source><comment>verb</comment><translation>Öffnen</translation></message>
    <message><source>A</source><translation type="unfinished">B</translation></message>
    <message><source>C</source><translation type="vanished">D</translation></message>
    <message numerus="yes" id="n"><source>%n file(s)</source><translation>
      <numerusform>%n Datei</numerusform><numerusform>%n Dateien</numerusform>
    </translation></message></context></TS>"""
    assert [(*x[:2], x.line, x.problem, x.context) for x in rows("a.ts", content)] == [
        ("Open", "Öffnen", 2, None, "Main|verb"),
        ("A", "B", 3, "fuzzy", "Main"),
        ("C", "D", 4, "obsolete", "Main"),
        ("%n file(s)", "%n Datei", 5, None, "n[0]"),
        ("%n file(s)", "%n Dateien", 5, None, "n[1]"),
    ]
    assert "translates en into de" in refusal("a.ts", content, languages="en fr")


def test_any_two_languages_of_a_string_catalog(rows, pairs, refusal):
    def unit(text, state="translated"):
        return {"stringUnit": {"state": state, "value": text}}

    def plural(**forms):
        return {"variations": {"plural": {name: unit(text) for name, text in forms.items()}}}

    strings = {
        "Open": {"pl": unit("Otwórz"), "ja": unit("開く")},
        "draft": {"en": unit("Close", "new"), "pl": unit("Zamknij", "needs_review")},
        "n": {
            "en": plural(one="%d file", other="%d files"),
            "pl": plural(one="%d plik", few="%d pliki"),
            "ja": unit("%d 件"),
        },
    }
    entries = {key: {"localizations": each} for key, each in strings.items()}
    content = json.dumps({"sourceLanguage": "en", "strings": entries})
    assert [(*x[:2], x.problem, x.context) for x in rows("a.xcstrings", content, "en pl")] == [
        ("Open", "Otwórz", None, "Open"),
        ("Close", "Zamknij", "fuzzy", "draft"),
        ("%d file", "%d plik", None, "n[one]"),
        ("%d files", "%d pliki", None, "n[few]"),
    ]
    assert ("%d files", "%d 件") in pairs("a.xcstrings", content, "en ja")
    assert ("開く", "Otwórz") in pairs("a.xcstrings", content, "ja pl")
    assert "no strings in de" in refusal("a.xcstrings", content)
    assert "nested too deeply" in refusal("a.xcstrings", "[" * 100_000)
