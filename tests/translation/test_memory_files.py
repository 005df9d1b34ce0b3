"""What a memory gives back from each kind of file: markup, line breaks, keys and corrections."""

import csv
import json
from io import StringIO
from pathlib import Path

import polib
import pytest

import mtrain
from mtrain.corpus.reading import read_rows
from mtrain.documents.labels import label_of_line
from mtrain.memory import opening
from mtrain.translation.memories import open_corpus
from tests.archives import ARCHIVES, with_paragraphs
from tests.stories import sentence, story

TSV = """en\tde
Close the window.\tSchließ das **Fenster**.
Click **Save** to keep it.\tZum Behalten: **Sichern**.
Run `app init` first.\tFühr zuerst `app init` aus.
Read the [manual](/manual).\tLies das [Handbuch](/de/manual).
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    opening._opened.clear()


@pytest.fixture
def translated(translator, write_files):
    def translate(name, content, memory):
        write_files({f"in/{name}": content, **memory})
        translator.translate_file(f"in/{name}", name, memory=list(memory), overwrite=True)
        return Path(name).read_text("utf-8")

    return translate


def found(path, text, context=""):
    match = open_corpus(Path(path), ("en", "de")).reusable(text, context)
    return match and match.reusable


def xliff(*units):
    """Each unit is its attributes, its source, and perhaps its target's attributes and text."""
    body = "".join(
        f"<trans-unit {own}><source>{source}</source>"
        + ("<target {}>{}</target>".format(*target) if target else "")
        + "</trans-unit>"
        for own, source, *target in units
    )
    languages = 'source-language="en" target-language="de"'
    return f'<xliff version="1.2"><file {languages}><body>{body}</body></file></xliff>'


def tmx(source, target):
    sides = (
        f'<tuv xml:lang="{x}"><seg>{y}</seg></tuv>' for x, y in [("en", source), ("de", target)]
    )
    return f"<tmx><header/><body><tu>{''.join(sides)}</tu></body></tmx>"


def table(rows, separator=","):
    csv.writer(text := StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def test_a_table_with_markdown_serves_a_page_of_markdown_or_html(translated):
    page = "Close the window.\n\n- Click __Save__ to keep it.\n\n> Run `go` first.\n"
    assert translated("a.md", page, {"m.tsv": TSV}) == (
        "Schließ das Fenster.\n\n- Zum Behalten: __Sichern__.\n\n> Führ zuerst `go` aus.\n"
    )
    page = '<p>Read the <a href="/new">manual</a>.</p>'
    assert (
        translated("a.html", page, {"m.tsv": TSV}) == '<p>Lies das <a href="/new">Handbuch</a>.</p>'
    )


@pytest.mark.parametrize(
    ("name", "memory"),
    [
        (
            "m.xlf",
            xliff(("", 'Hit <x id="1"/> in <g id="2">it</g>', "", '<g id="2">Da</g> <x id="1"/>!')),
        ),
        (
            "m.tmx",
            tmx(
                'Hit <ph>{0}</ph> in <bpt i="1">&lt;b></bpt>it<ept i="1">&lt;/b></ept>',
                '<bpt i="2">&lt;b></bpt>Da<ept i="2">&lt;/b></ept> <ph>{0}</ph><hi>!</hi>',
            ),
        ),
        ("m.po", 'msgid "Hit {key} in <b>it</b>"\nmsgstr "<b>Da</b> {key}!"\n'),
        ("m.jsonl", '{"en": "Hit `Esc` in *it*", "de": "*Da* `Esc`!"}\n'),
    ],
)
def test_the_codes_of_any_corpus_serve_any_document(translated, name, memory):
    def check(file, source, target, around="{}"):
        assert target in translated(file, around.replace("{}", source), {name: memory})

    check("a.md", "Hit `Tab` in **it**", "**Da** `Tab`!")
    check(
        "a.xml",
        "Hit <xliff:g>%s</xliff:g> in <i>it</i>",
        "<i>Da</i> <xliff:g>%s</xliff:g>!",
        '<resources xmlns:xliff="x"><string name="a">{}</string></resources>',
    )
    start, end = '<x id="START_LINK"/>', '<x id="CLOSE_LINK"/>'
    source, target = f'Hit <x id="PH"/> in {start}it{end}', f'{start}Da{end} <x id="PH"/>!'
    check("a.xlf", source, f'"exact-match">{target}', xliff(('id="1"', "{}")))


def test_a_code_for_a_line_break_divides_a_pair(translated):
    source, target = 'Wait.<x ctype="lb"/>Go.', 'Warte.<x ctype="lb"/>Geh.'
    memory = {"m.xlf": xliff(("", source, "", target))}
    assert f">{target}</target>" in translated("a.xlf", xliff(("", source)), memory)


SOURCE, TARGET = "You are offline.\nNothing is saved.", "Du bist offline.\nNichts bleibt."
WITH_BREAKS = {
    "m.csv": table([["en", "de"], [SOURCE, TARGET]]),
    "m.tsv": table([["de", "en"], [TARGET, SOURCE]], "\t"),
    "m.jsonl": json.dumps({"src_lang": "de", "tgt_lang": "en", "src": TARGET, "tgt": SOURCE}),
    "m.xlf": xliff(("", SOURCE, "", TARGET)),
    "m.tmx": tmx(SOURCE, TARGET),
}


@pytest.mark.parametrize("name", WITH_BREAKS)
def test_line_breaks_come_back_where_the_new_source_has_them(translated, name):
    strings = json.dumps([SOURCE, SOURCE.replace("\n", " ")])
    written = translated("a.json", strings, {name: WITH_BREAKS[name]})
    assert json.loads(written) == [TARGET, TARGET.replace("\n", " ")]


def test_a_line_stays_one_line(translated):
    memory = {"m.po": 'msgid "Wait here"\nmsgstr "Warte\\nhier"\n'}
    assert translated("a.md", "# Wait here\n", memory) == "# Warte hier\n"


KEYED = [["fill.solid", "Solid", "Deckend"], ["line.solid", "Solid", "Durchgezogen"]]
WITH_KEYS = {
    "m.csv": table([["key", "en", "de"], *KEYED]),
    "m.tsv": table([["String ID", "English", "German"], *KEYED], "\t"),
    "m.json": json.dumps([dict(zip(["key", "en", "de"], x, strict=True)) for x in KEYED]),
    "m.xlf": xliff(*((f'id="{key}"', source, "", target) for key, source, target in KEYED)),
}


@pytest.mark.parametrize("name", WITH_KEYS)
def test_a_key_decides_even_against_a_later_file(translated, name):
    strings = '{"fill": {"solid": "Solid"}, "line": {"solid": "Solid"}, "body": "Solid"}'
    written = translated("a.json", strings, {name: WITH_KEYS[name], "z.tsv": "Solid\tFest\n"})
    assert list(json.loads(written).values()) == [
        {"solid": "Deckend"},
        {"solid": "Durchgezogen"},
        "Fest",
    ]


def test_a_running_number_is_no_key(write_files):
    write_files({"a.csv": "id,en,de\nrow7,Go,Los\n", "b.xlf": xliff(('id="u1"', "Go", "", "Los"))})
    for name in ("a.csv", "b.xlf"):
        assert open_corpus(Path(name), ("en", "de")).reusable("Go", "menu.go").is_approved


@pytest.mark.parametrize(
    ("source", "target", "given"),
    [
        ("app/en.json", "app/de-DE.json", "app/de-DE.json"),
        ("app/en.json", "app/de.json", "app/en.json"),
        ("app/en/main.json", "app/de/main.json", "app/de/main.json"),
        ("app/en/main.json", "app/de/main.json", "app/de"),
        ("app/main.json", "app/main_de.json", "app/main_de.json"),
    ],
)
def test_a_file_of_one_language_is_read_with_its_partner(write_files, source, target, given):
    write_files({target: '{"leave": "Raum verlassen"}', "app/fr.json": '{"leave": "Partir"}'})
    with pytest.raises(mtrain.InputError):
        found(target, "Leave")
    write_files({source: '{"leave": "Leave", "join": "Join"}'})
    assert [found(given, each) for each in ("Leave", "Join")] == ["Raum verlassen", None]


def test_a_saved_correction_counts_and_a_draft_is_reported(write_files, caplog):
    mark = 'state-qualifier="mt-suggestion"'
    states = {"Leave": "translated", "Join": "final", "Stay": "needs-review-translation"}
    units = (('approved="no"', x, f'state="{y}" {mark}', x.upper()) for x, y in states.items())
    write_files({"m.xlf": xliff(*units)})
    assert [found("m.xlf", each) for each in states] == ["LEAVE", "JOIN", None]
    assert "left out: 1 unconfirmed" in caplog.text


def test_in_xliff_2_a_suggestion_counts_once_its_text_is_changed(translated):
    sources = ['one &amp; <ph id="1" disp="a>b"/><mrk translate="no"><![CDATA[<c>]]></mrk>', "six."]
    segments = "".join(f"<segment><source>{each}</source></segment>" for each in sources)
    file = f'<xliff version="2.0" srcLang="en"><file><unit>{segments}</unit></file></xliff>'
    written = translated("a.xlf", file, {})
    for new, expected in [("\n sechs.", set()), ("Halbes Dutzend.", {"six."})]:
        Path("a.xlf").write_text(written.replace("sechs.", new), "utf-8")
        rows = read_rows(Path("a.xlf"), "memory", ("en", "de"))
        assert {row.source for row in rows if row.is_usable} == expected


@pytest.mark.parametrize("memory", ["tm", ["tm/v9", "tm/v10.tsv"]])
def test_the_later_file_wins_and_the_conflict_is_reported(translator, write_files, caplog, memory):
    old = {"a": "Leave the room", "b": "Leave the room", "c": "Use <b>it</b> so"}
    write_files({"tm/v9/en.json": json.dumps(old)})
    write_files({"tm/v9/de.json": '{"a": "Lassen", "b": "Lassen", "c": "So <b>es</b>"}'})
    write_files({"tm/v10.tsv": "Leave the room\tVerlassen\nUse **it** so\tNimm **es**\n"})
    lines = ["Leave the room", "Use [X4X]it[X9X] so"]
    records = translator.translate(lines, memory=memory, json=True)
    assert [x["translation"] for x in records] == ["Verlassen", "Nimm [X4X]es[X9X]"]
    assert [x["match"]["overruled"] for x in records] == [["Lassen"], ["So [X4X]es[X9X]"]]
    assert '"Verlassen" (tm/v10.tsv), and not "Lassen" (tm/v9/en.json)' in caplog.text
    translator.translate_file("tm/v9/en.json", "de.json", memory=memory)
    assert json.loads(Path("de.json").read_bytes())["a"] == "Verlassen"


def test_different_contexts_are_no_conflict(translated, caplog):
    memory = 'msgid "Open"\nmsgstr "Öffnen"\n\nmsgctxt "door"\nmsgid "Open"\nmsgstr "Offen"\n'
    empty = memory.replace("Öffnen", "").replace("Offen", "")
    filled = polib.pofile(translated("a.po", empty, {"m.po": memory}))
    assert [(x.msgstr, x.fuzzy) for x in filled] == [("Öffnen", False), ("Offen", False)]
    assert "Conflict" not in caplog.text


def test_an_accelerator_may_be_in_the_memory_or_in_the_line(translator, write_files):
    write_files({"m.tsv": "Save _as...\tSpeichern un_ter …\nOpen...\tÖffnen...\n&Quit\t&Ende\n"})
    lines = ["Save _as...", "&Save as...", "Save as", "_Open...", "&Quit", "_Quit"]
    written = translator.translate(lines, memory="m.tsv")
    assert written[:4] == [
        "Speichern un_ter …",
        "&Speichern unter...",
        "Speichern unter",
        "_Öffnen...",
    ]
    assert written[4:] == ["&Ende", "_Ende"]
    assert not any(map(label_of_line, ["A b&w photo", "A _very old_ one", "AT&T", "Set x_offset"]))


ONE_LANGUAGE = {
    "yml": 'menu:\n  stop: "{}"\n',
    "strings": '"stop" = "{}";\n',
    "resx": '<root><data name="stop" xml:space="preserve"><value>{}</value></data></root>',
    "properties": "stop={}\n",
}


@pytest.mark.parametrize("ending", ONE_LANGUAGE)
def test_each_format_of_strings_is_a_memory(write_files, ending):
    for language, text in [("en", "Stop **now**:\ngo"), ("de", "**Nun** halt:\ngeh")]:
        written = text if ending == "resx" else text.replace("\n", "\\n")
        write_files({f"app/{language}.{ending}": ONE_LANGUAGE[ending].format(written)})
    for given in ("app", f"app/de.{ending}"):
        assert found(given, "Stop <g1>now</g1>:\ngo") == "<g1>Nun</g1> halt:\ngeh"


def test_qt_and_xcode_catalogues_are_memories_with_keys(write_files):
    message = "<message><source>Solid</source><translation>{}</translation></message>"
    body = "".join(f"<context><name>{x}</name>{message.format(y)}</context>" for x, _, y in KEYED)

    def unit(text):
        return {"stringUnit": {"state": "translated", "value": text}}

    strings = {key: {"localizations": {"en": unit(x), "de": unit(y)}} for key, x, y in KEYED}
    write_files({"m.ts": f'<TS language="de">{body}</TS>'})
    write_files({"m.xcstrings": json.dumps({"sourceLanguage": "en", "strings": strings})})
    for name in ("m.ts", "m.xcstrings"):
        assert [found(name, source, key) for key, source, _ in KEYED] == [x for *_, x in KEYED]


@pytest.mark.parametrize("ending", ARCHIVES)
def test_each_format_of_an_office_is_a_memory(write_files, ending):
    sources, targets = ([sentence(x[0], side) for x in story(12, seed=0)] for side in ("en", "de"))
    write_files({f"a.en.{ending}": with_paragraphs(ending, sources)})
    write_files({f"a.de.{ending}": with_paragraphs(ending, targets)})
    assert [found(f"a.de.{ending}", each) for each in sources] == targets
