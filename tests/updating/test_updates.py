"""What an update keeps, lists and refuses. The model writes capitals."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import docx
import pytest

from mtrain import InputError
from tests import sites

GERMAN = "Verlassen Sie den Raum und schließen Sie die Tür hinter sich."
FRENCH = "Quittez la pièce et fermez la porte derrière vous, s'il vous plaît."


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def read(name):
    return Path(name).read_bytes().decode()


def edit(name, old, new):
    assert old in read(name)
    write(name, read(name).replace(old, new, 1))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_reviewed_keys_stay_and_the_rest_is_filled(cli, numbers_model, translator, update):
    write("en.json", '{"leave": "Leave the room", "join": "one two."}')
    write("de.json", '{"leave": "Raum verlassen"}')
    result = cli("translate", "--ckpt", numbers_model, "--input", "en.json", "--output", "de.json")
    assert read("de.json") == '{"leave": "Raum verlassen", "join": "eins zwei."}'
    assert "Texts kept: 1; new: 1; changed: 0; removed: 0; outdated: 0" in result.err
    edit("en.json", "the room", "the hall")
    counts = translator.translate_file("en.json", "de.json")
    assert [counts[x] for x in ("kept", "changed", "outdated", "model")] == [1, 1, 1, 0]
    assert translator.translate_file("en.json", "de.json", overwrite=True)["new"] == 2
    assert "Raum" not in read("de.json") + read(".de.json.mtrain-state")


@pytest.mark.parametrize("way", ["edit", "delete", "confirm", "undo"])
def test_an_outdated_text_is_listed_until_it_is_dealt_with(update, caplog, way):
    write("en.md", "Start.\n\nLeave the room by the door.\n")
    update("en.md", "de.md")
    edit("de.md", "LEAVE THE ROOM BY THE DOOR.", "Geh\nhinaus.")
    edit("en.md", "door", "door now")
    assert update("en.md", "de.md") == {"kept": 1, "changed": 1, "outdated": 1}
    edit("en.md", "Start.", "# Title\n\nStart.")
    caplog.clear()
    assert update("en.md", "de.md") == {"kept": 2, "new": 1, "outdated": 1}
    assert "de.md: its source has changed: Geh hinaus." in caplog.text
    if way == "confirm":
        write(".de.md.mtrain-state", re.sub(".*hinaus.*\n", "", read(".de.md.mtrain-state")))
    elif way == "undo":
        edit("en.md", "door now", "door")
    else:
        edit("de.md", "Geh\nhinaus.", "Geh nun." if way == "edit" else "")
    assert "outdated" not in update("en.md", "de.md")
    last = {"edit": "Geh nun.", "delete": "LEAVE THE ROOM BY THE DOOR NOW."}.get(
        way, "Geh\nhinaus."
    )
    assert read("de.md").strip() == f"# TITLE\n\nSTART.\n\n{last}"


def test_a_removed_text_comes_back_with_its_source(update):
    write("en.json", both := '{"a": "one", "b": "two"}')
    write("de.json", german := '{"a": "eins", "b": "zw\\u0065i"}')
    update("en.json", "de.json")
    write("en.json", '{"a": "one"}')
    assert update("en.json", "de.json") == {"kept": 1, "removed": 1, "outdated": 1}
    assert read("de.json") == '{"a": "eins"}'
    write("en.json", both)
    assert update("en.json", "de.json") == {"kept": 1, "new": 1}
    assert read("de.json") == german and update.seen is None


def test_renamed_keys_and_shifted_lists_keep_their_translations(update):
    write("en.json", '{"a": "one", "list": ["two", "three"]}')
    write("de.json", '{"a": "eins", "list": ["zwei", "drei"]}')
    update("en.json", "de.json")
    write("en.json", '{"b": "one", "list": ["new", "two", "three"]}')
    assert update("en.json", "de.json") == {"kept": 3, "new": 1}
    assert read("de.json") == '{"b": "eins", "list": ["NEW", "zwei", "drei"]}'


@pytest.mark.parametrize("seed", range(10))
def test_nested_json_in_any_order_and_indent(update, seed):
    generator = random.Random(seed)

    def nested(flat):
        tree = {}
        for (*groups, name), text in flat.items():
            place = tree
            for group in groups:
                place = place.setdefault(group, {})
            place[name] = text
        return tree

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    keys = [(*generator.choices("ghi", k=generator.randrange(3)), f"k{n}") for n in range(16)]
    source = {key: f"text {key[-1]}" for key in keys[:12]}
    known = keys[:1] + generator.sample(keys[1:12], 8) + keys[12:14]
    old = {
        key: f"T {key[-1]}"
        for key in (generator.sample(known, 11) if seed % 2 else keys)
        if key in known
    }
    write("en.json", json.dumps(nested(source), indent=2))
    write("de.json", json.dumps(nested(old), indent=generator.choice([None, 2, 4, "\t"])))
    update("en.json", "de.json")
    found, listed = (
        json.loads(read("de.json"), object_pairs_hook=unique),
        read(".de.json.mtrain-state"),
    )
    extras = {key: old[key] for key in keys[12:14] if old[key] not in listed}
    assert found == nested(
        {key: old.get(key, text.upper()) for key, text in source.items()} | extras
    )


def test_the_output_keeps_its_indent_comments_and_language_tag(update):
    write("en.yml", "en:\n  menu:\n    open: Open\n    new: New\n    quit: Quit\n")
    write(
        "de.yml", "de-AT:\n    menu:\n        open: 'Auf' # kurz\n        # so\n        quit: Aus\n"
    )
    assert update("en.yml", "de.yml") == {"kept": 2, "new": 1}
    assert read("de.yml").split("\n        ") == [
        "de-AT:\n    menu:",
        "open: 'Auf'",
        "new: NEW # kurz",
        "# so",
        "quit: Aus\n",
    ]


def test_plural_forms_and_own_resources_stay(update):
    def file(first, one, other, last):
        forms = f'<item quantity="one">%d {one}</item><item quantity="other">%d {other}</item>'
        return f'<resources>\n{first}<plurals name="a">{forms}</plurals>\n{last}</resources>'

    own = '<string name="own" translatable="false">x</string>\n'
    write("en.xml", file('<string name="b">b</string>\n', "file", "files", ""))
    write("fr.xml", file("", "fichier", "fichiers", own))
    update("en.xml", "fr.xml", target="fr")
    assert read("fr.xml") == file('<string name="b">B</string>\n', "fichier", "fichiers", own)


def test_a_comment_stays_at_the_top(update):
    write("en.properties", "new=x\nold=y\n")
    write("de.properties", "# Von mir\nold=ü\n")
    update("en.properties", "de.properties")
    assert read("de.properties") == "# Von mir\nnew=X\nold=ü\n"


def test_a_key_without_a_text_is_not_written_twice(update):
    write("en.json", '{"a": "one", "b": "two", "c": "three"}')
    write("de.json", '{"a": "eins", "b": null, "c": "drei"}')
    update("en.json", "de.json")
    assert read("de.json") == '{"a": "eins", "b": "TWO", "c": "drei"}'


def test_repeated_paragraphs_keep_their_own_translations(update):
    write("en.md", "Same text.\n\nFirst part.\n\nSame text.\n\nLast part.\n")
    update("en.md", "de.md")
    edit("de.md", "PART.\n\nSAME TEXT.", "PART.\n\nMeins.")
    edit("en.md", "Same text.\n\n", "")
    assert update("en.md", "de.md") == {"kept": 3, "removed": 1}
    assert read("de.md") == "FIRST PART.\n\nMeins.\n\nLAST PART.\n"


def test_code_follows_the_source_unless_only_a_person_has_changed_it(update):
    code = "```\nrun({})  # {}\n```".format
    page = "{}\n\n{}\n\n{}\n\n{}\n\n{}\n\n{}\n".format
    write("en.md", page("a", code(1, "go"), "b", code(2, "go"), "c", code(3, "go")))
    update("en.md", "de.md")
    write("de.md", page("A", code(1, "los"), "B", code(2, "los"), "C", code(3, "go")))
    write("en.md", page("a\n\nnew", code(1, "go"), "b", code(22, "go"), "c", code(33, "go")))
    assert update("en.md", "de.md") == {"kept": 3, "new": 1, "outdated": 1}
    assert read("de.md") == page(
        "A\n\nNEW", code(1, "los"), "B", code(22, "go"), "C", code(33, "go")
    )
    assert "run(2)  # los" in read(".de.md.mtrain-state")


def test_a_person_s_comment_outlives_its_neighbours(update):
    write("en.md", "a\n\nb\n\n## c\n")
    update("en.md", "de.md")
    edit("de.md", "B", "<!-- Notiz -->\n\nB")
    edit("en.md", "b\n\n", "")
    assert update("en.md", "de.md") == {"kept": 2, "removed": 1}
    assert read("de.md") == "A\n\n<!-- Notiz -->\n\n## C\n"


def test_joined_paragraphs_stay_joined_and_wrapping_is_no_change(update):
    write("en.md", "One is here.\n\nTwo is here.\n\nThree is\nhere.\n")
    update("en.md", "de.md")
    edit("de.md", "ONE IS HERE.\n\nTWO IS HERE.", "ONE IS HERE, und zwei.")
    update("en.md", "de.md")
    edit("en.md", "is\nhere.\n", "is here.\n\nFour.\n")
    assert update("en.md", "de.md") == {"kept": 3, "new": 1}
    assert read("de.md") == "ONE IS HERE, und zwei.\n\nTHREE IS HERE.\n\nFOUR.\n"
    assert [(each.file, each.line) for each in update.results] == [("en.md", 7)]


def test_a_short_page_without_a_state_gets_what_it_lacks(update):
    lacking = "The drawing is saved every few minutes, so you will never lose any of your work."
    write("en.md", f"# Start\n\nInstall the program.\n\n{lacking}\n\nLeave.\n")
    write("de.md", "# Anfang\n\nInstallieren Sie\ndas Programm.\n\nGehen Sie.\n")
    assert update("en.md", "de.md") == {"kept": 3, "new": 1} and update.seen == [lacking]
    assert f"das Programm.\n\n{lacking.upper()}\n\nGehen" in read("de.md")


def test_copies_and_empty_strings_are_no_translations(update):
    write("en.json", '["Editor", "Leave the room", "Save", "Open"]')
    write("de.json", '["Editor", "Leave the room", "", "Öffnen"]')
    update("en.json", "de.json")
    assert read("de.json") == '["Editor", "LEAVE THE ROOM", "SAVE", "Öffnen"]'
    edit("en.json", "Editor", "Editors")
    assert update("en.json", "de.json") == {"kept": 3, "changed": 1}
    write("en.md", "Editor\n\nSave\n")
    shutil.copy("en.md", "de.md")
    assert update("en.md", "de.md") == {"new": 2}


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", "good\n\nweak\n"), ("a.po", 'msgid "good"\nmsgstr ""\n\nmsgid "weak"\nmsgstr ""\n')],
)
def test_a_held_back_text_waits_for_another_min_quality(update, name, text):
    write(name, text)
    update(name, "out", weak="weak", min_quality=50)
    edit("out", "GOOD", "gut")
    for _ in range(2):
        assert update(name, "out", weak="weak", min_quality=50) == {"kept": 2}
        assert update.seen is None
    assert update(name, "out") == {"kept": 1, "new": 1}
    assert "gut" in read("out") and "WEAK" in read("out")


def test_an_approved_text_replaces_the_model_s_but_not_a_person_s(translator, update):
    write("en.json", '["one.", "two."]')
    translator.translate_file("en.json", "de.json")
    edit("de.json", "zwei.", "Meins.")
    write("tm.tsv", "one.\tEINS!\ntwo.\tZWEI!\n")
    for changed in (1, 0):
        assert (
            translator.translate_file("en.json", "de.json", memory="tm.tsv")["changed"] == changed
        )
        assert read("de.json") == '["EINS!", "Meins."]'


def test_a_catalogue_is_merged_with_its_template(update):
    header = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset={}\\n"\n{}\n'.format
    own = '"Language: de_AT\\n"\n"Plural-Forms: nplurals=2; plural=n>1;\\n"\n'
    entry = '{}msgid "{}"\nmsgstr "{}"\n\n'.format
    write("a.pot", header("CHARSET", "") + entry("#: a.c:9\n", "open", "") + entry("", "new", ""))
    old = (
        header("ISO-8859-1", own)
        + entry("# gut\n#: a.c:1\n", "open", "öffnen")
        + '#~ msgid "x"\n#~ msgstr "y"\n'
    )
    Path("de.po").write_bytes(old.encode("latin1"))
    assert update("a.pot", "de.po") == {"kept": 1, "new": 1}
    assert read("de.po") == (
        header("UTF-8", own)
        + entry("# gut\n#: a.c:9\n", "open", "öffnen")
        + entry("#, fuzzy\n", "new", "NEW")
        + '#~ msgid "x"\n#~ msgstr "y"\n'
    )


def test_units_may_be_numbered_anew(update):
    def xliff(*texts):
        units = (
            f'<trans-unit id="{n}"><source>{x}</source></trans-unit>' for n, x in enumerate(texts)
        )
        return f'<xliff version="1.2"><file><body>{"".join(units)}</body></file></xliff>'

    write("en.xlf", xliff("one"))
    update("en.xlf", "de.xlf")
    edit("de.xlf", "ONE", "eins")
    write("en.xlf", xliff("new", "one"))
    assert update("en.xlf", "de.xlf") == {"kept": 1, "new": 1}
    assert re.findall(r'id="(\d)".*?>(\w+)</target', read("de.xlf")) == [
        ("0", "NEW"),
        ("1", "eins"),
    ]


def test_a_string_catalog_gets_the_source_s_other_languages(update):
    def catalog(**texts):
        units = {x: {"stringUnit": {"state": "translated", "value": texts[x]}} for x in texts}
        strings = {"a": {"localizations": dict(sorted(units.items()))}}
        return json.dumps({"sourceLanguage": "en", "strings": strings}, indent=2)

    write("a.xcstrings", catalog(en="one", fr="un"))
    write("b.xcstrings", catalog(en="one", de="eins"))
    update("a.xcstrings", "b.xcstrings")
    write("a.xcstrings", catalog(en="one", fr="une", it="uno"))
    assert update("a.xcstrings", "b.xcstrings") == {"kept": 1}
    assert read("b.xcstrings") == catalog(en="one", de="eins", fr="une", it="uno")


def test_only_a_file_with_both_languages_is_filled_in_place(update):
    write("de.po", 'msgid "one"\nmsgstr "eins"\n\nmsgid "two"\nmsgstr ""\n')
    assert update("de.po", "de.po") == {"kept": 1, "new": 1}
    before = contents()
    assert (
        list(before) == [Path("de.po")] and '"eins"' in read("de.po") and '"TWO"' in read("de.po")
    )
    assert update("de.po", "de.po") == {"kept": 2} and update.seen is None and contents() == before
    write("a.md", "one")
    with pytest.raises(InputError, match="is the input"):
        update("a.md", "a.md")


def test_a_word_file_keeps_the_words_and_the_old_file(update):
    def save(*texts):
        document = docx.Document()
        for text in texts:
            document.add_paragraph(f"{text} ").add_run("bold").bold = True
        document.save("en.docx")

    save("one")
    update("en.docx", "de.docx")
    save("one", "two")
    update("en.docx", "de.docx")
    assert not list(Path().glob("*.bak"))
    document = docx.Document("de.docx")
    document.paragraphs[0].runs[1].text = "fett"
    document.add_paragraph("Nachwort")
    document.save("de.docx")
    update("en.docx", "de.docx")
    old = Path("de.docx").read_bytes()
    save("new", "one", "two")
    assert update("en.docx", "de.docx")["outdated"] == 1
    runs = [(x.text, x.bold) for x in docx.Document("de.docx").paragraphs[1].runs]
    assert runs == [("ONE ", None), ("fett", True)]
    assert Path("de.docx.1.bak").read_bytes() == old and "Nachwort" in read(".de.docx.mtrain-state")


@pytest.mark.parametrize(
    ("name", "source", "old", "message"),
    [
        ("a.json", '{"a": "one"}', '{"a": "eins",}', "line 1: not valid JSON"),
        ("a.json", '{"a": "one"}', '{"name": "app"}', "none of the keys"),
        ("a.json", '{"a": "one"}', json.dumps({"a": FRENCH}), "is in French"),
        ("a.arb", '{"a": "one"}', '{"@@locale": "fr", "a": "un"}', "is in French"),
        ("a.yml", "en:\n  a: one\n", "fr:\n  a: un\n", "is in French"),
        ("a.md", "one", FRENCH, "is in French"),
        ("a.md", "one", "これは日本語で書かれた文章です。", "is in Japanese"),
        ("a.html", "<html>one</html>", '<html lang="fr">un</html>', "is in French"),
        ("a.po", 'msgid "a"\nmsgstr ""\n', 'msgid ""\nmsgstr "Language: fr"\n', "Language: fr"),
        ("a.srt", "1\n00:01,0 --> 00:02,0\none\n", GERMAN, "expected a cue"),
    ],
)
def test_a_bad_output_is_left_as_it_is(update, name, source, old, message):
    write(name, source)
    write("out", old)
    before = contents()
    with pytest.raises(InputError, match=message):
        update(name, "out")
    assert contents() == before and update.seen is None
    assert update(name, "out", overwrite=True) == {"new": 1}
    with pytest.raises(InputError, match="is in German, and the model translates into Zulu"):
        update(name, "out", target="zu")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["model"', '<<<<<<< HEAD\n["model"', "line 3: it has a merge conflict"),
        ('["model"', '["model', "line 3: it is damaged"),
        ('["model"', '["nobody"', "line 2: the entry that starts here is damaged"),
        ('"records": 1', '"records": 2', "line 2: the entry that starts here is damaged"),
        ('{"mtrain": 1}', "[]", "line 1: it is damaged"),
        ('{"mtrain": 1}', '{"mtrain": 2}', "a newer mtrain"),
    ],
)
def test_a_damaged_state_is_named(update, old, new, message):
    write("in/a.md", "one")
    update("in", "out")
    edit("out/.mtrain-state", old, new)
    before = contents()
    with pytest.raises(InputError, match=message):
        update("in", "out")
    assert contents() == before


def test_a_project_can_move_and_get_other_line_endings(update, tmp_path):
    write("old/in/b/a.md", "one\n\ntwo\n")
    update(tmp_path / "old/in", tmp_path / "old/out")
    assert str(tmp_path) not in read("old/out/.mtrain-state")
    for path in contents():
        write(Path("new", *path.parts[1:]), read(path).replace("\n", "\r\n"))
    before = contents()
    assert update("new/in", "new/out") == {"kept": 2} and contents() == before
    edit("new/in/b/a.md", "two", "three")
    assert "outdated" not in update("new/in/b/a.md", "new/out/b/a.md")  # with its folder's state
    assert update("new/in", "new/out") == {"kept": 2} and set(contents()) == set(before)
    assert read("new/out/b/a.md") == "ONE\r\n\r\nTHREE\r\n"


def test_texts_without_letters_have_a_limit_too(update, monkeypatch):
    monkeypatch.setattr("mtrain.updating.slots.MAX_SLOTS", 3)
    write("a.html", "<td>1</td>" * 4)
    with pytest.raises(InputError, match="more than 3 texts"):
        update("a.html", "out")


def test_a_file_whose_source_is_gone_stays(update, caplog):
    write("in/a.md", "one")
    write("in/b.md", "two")
    update("in", "out")
    Path("in/b.md").unlink()
    assert update("in", "out") == {"kept": 1, "removed": 1} and "gone: out/b.md" in caplog.text
    assert update("in", "out") == {"kept": 1} and read("out/b.md") == "TWO"
    Path("out/b.md").unlink()
    update("in", "out")
    assert "b.md" not in read("out/.mtrain-state")


@pytest.mark.parametrize("step", range(8))
def test_a_killed_update_is_finished_by_the_next(update, monkeypatch, step):
    """The folder is copied just before or after a write, as a kill would leave it."""
    for name in "ab":
        write(f"in/{name}.json", '{"a": "one", "b": "two", "c": "three"}')
    update("in", "out")
    for name in "ab":
        edit(f"out/{name}.json", "ONE", "eins")
        write(f"in/{name}.json", '{"b": "second", "c": "three", "d": "four"}')
    steps, rename = iter(range(100)), os.replace

    def copying(*arguments):
        for action in (lambda: rename(*arguments), lambda: None):
            if next(steps) == step:
                shutil.copytree("out", "killed")
            action()

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copying)
        update("in", "out")
    if (journal := Path("killed/.mtrain-state-journal")).exists():
        write(journal, read(journal) + '["cut off')
    update("in", "killed")
    for name in ("a.json", "b.json", ".mtrain-state"):
        assert read(f"killed/{name}") == read(f"out/{name}")
    assert not journal.exists() and read("out/.mtrain-state").count("eins") == 2


def flat(tree, above=""):
    for key, value in tree.items():
        yield from (
            flat(value, f"{above}{key}.") if isinstance(value, dict) else [(above + key, value)]
        )


@pytest.mark.parametrize("has_state", [False, True])
def test_excalidraw(update, real_data, has_state):
    shutil.copytree(
        real_data / "translated/excalidraw", ".", dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    old, generator = read("de-DE.json"), random.Random(0)
    if has_state:
        update("en.json", "de-DE.json")
    tree, touched = json.loads(read("en.json")), set()
    places = [
        (name, key)
        for name, group in tree.items()
        for key, x in group.items()
        if isinstance(x, str)
    ]
    for number, (name, key) in enumerate(generator.sample(places, 30)):
        if number % 3 == 0:
            tree[name][f"{key}New"] = f"A new text {number}"
        elif number % 3 == 1:
            tree[name][key] += " now"
        else:
            del tree[name][key]
            touched.add(f"{name}.{key}")
    write("en.json", json.dumps(tree, indent=2, ensure_ascii=False))
    update("en.json", "de-DE.json")
    new, english = dict(flat(json.loads(read("de-DE.json")))), dict(flat(tree))
    assert english.keys() <= new.keys() and all(new[key] for key in english)
    for key, text in flat(json.loads(old)):
        if text and key not in touched and english[key] != f"{text} now":
            assert new[key] == text and json.dumps(text, ensure_ascii=False) in read("de-DE.json")


@pytest.mark.parametrize(("chapter", "has_state"), [("chapter3", False), ("chapter4", True)])
def test_course(update, real_data, chapter, has_state):
    for side in ("en", "de"):
        for path in (real_data / "translated/course" / side / chapter).iterdir():
            write(f"{side}/{path.name}", read(path))
    old, generator = {path: read(path) for path in Path("de").rglob("*.mdx")}, random.Random(0)
    if has_state:
        update("en", "de")
    removed = 0
    for path in sorted(Path("en").rglob("*.mdx")):
        blocks = read(path).split("\n\n")
        for number, block in enumerate(blocks):
            if re.fullmatch(r"[A-Z][^\n=]* [^\n=]*[.!]", block) and generator.random() < 0.1:
                blocks[number] = generator.choice(
                    [f"{block} Now.", f"{block}\n\nNew {number}.", ""]
                )
                removed += not blocks[number]
        write(path, "\n\n".join(filter(None, blocks)))
    update("en", "de")
    listed = " ".join(
        x
        for line in read("de/.mtrain-state").splitlines()
        if '"why"' in line
        for x in json.loads(line).values()
    )
    lines = ((path, x.strip()) for path, text in old.items() for x in text.splitlines())
    lost = [line for path, line in lines if line not in read(path)]
    assert len(lost) <= removed * has_state
    assert [line for line in lost if line.lstrip("> ") not in listed] == []


@pytest.mark.parametrize("name", ["DOCUSAURUS", "MKDOCS", "HUGO", "JEKYLL", "VITEPRESS"])
def test_a_page_of_a_site(update, caplog, name):
    page = getattr(sites, name) + "\n{{< run >}}\ngit push\n{{< /run >}}\n"
    Path("en").mkdir()
    write("en/a.md", sites.unmarked(page))
    update("en", "de")
    corrected = read("de/a.md").replace("THE ", "OUR ")
    write("de/a.md", corrected)
    write("en/a.md", sites.unmarked(page) + "\nOne more.\n")
    caplog.clear()
    update("en", "de")
    assert (read("de/a.md"), update.seen) == (corrected + "\nONE MORE.\n", ["One more."])
    assert f"{page.count(chr(10)) - 2}: some text may be code" in caplog.text
    assert "en/a.md: Line" in caplog.text


def test_a_renamed_file_keeps_its_authors(update):
    write("en/a.md", "Open the big door.\n\nClose the window.\n")
    update("en", "de")
    edit("de/a.md", "CLOSE THE WINDOW.", "Zu.")
    for folder in ("en", "de"):
        Path(folder, "a.md").rename(Path(folder, "b.md"))
    assert update("en", "de") == {"kept": 2}
    edit("en/b.md", "door", "doors")
    assert update("en", "de") == {"kept": 1, "changed": 1}
    assert read("de/b.md") == "OPEN THE BIG DOORS.\n\nZu.\n"


def test_a_person_s_text_outlives_an_empty_source(update):
    write("en.md", source := "Open the door.\n\nClose the window.\n")
    update("en.md", "de.md")
    edit("de.md", "CLOSE THE WINDOW.", "Zu.")
    write("en.md", "")
    assert update("en.md", "de.md") == {"removed": 2, "outdated": 1}
    write("en.md", source)
    assert update("en.md", "de.md") == {"new": 2}
    assert read("de.md") == "OPEN THE DOOR.\n\nZu.\n"
