"""`--memory`, and a model that brings its own.

The stored model has learned number words whose translations end in "bitte" or in "danke". Only a
near match tells which.
"""

import json
import re
import shutil
from pathlib import Path

import polib
import pytest

import mtrain
from mtrain.engines.loading import find_models
from mtrain.memory import opening
from mtrain.memory.store import TranslationMemory
from mtrain.translation import memories
from mtrain.translation.options import check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

STORED = Path(__file__).parents[1] / "storage/release-0a7e5c3-memory/model"
OLD, NEW = "seven ten one three five four.", "seven ten one three five six."
OLD_WORDS, NEW_WORDS = "sieben zehn eins drei fünf vier", "sieben zehn eins drei fünf sechs"
FILES = {
    "m.tsv": "Show 5 rows\tZeige 5 Zeilen\n",
    "m.tmx": '<tmx version="1.4"><header srclang="en"/><body><tu>'
    '<tuv xml:lang="de"><seg>Zeige 5 Zeilen</seg></tuv>'
    '<tuv xml:lang="en"><seg>Show 5 rows</seg></tuv></tu></body></tmx>',
    "m.po": 'msgid "Show 5 rows"\nmsgstr "Zeige 5 Zeilen"\n\n#, fuzzy\nmsgid "one."\nmsgstr "X"\n',
    "m.xlf": '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
    "<trans-unit><source>Show 5 rows</source><target>Zeige 5 Zeilen</target></trans-unit>"
    '<trans-unit><source>one.</source><target state-qualifier="mt-suggestion">X</target>'
    "</trans-unit></body></file></xliff>",
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    opening._opened.clear()
    return tmp_path / "cache/mtrain/memories"


@pytest.fixture(scope="module")
def editor():
    return mtrain.Translator.load(STORED, device="cpu")


@pytest.fixture
def records(cli):
    def run(model, *arguments):
        result = cli("translate", "--ckpt", model, "--json", *arguments)
        assert result.code == 0, result.err
        return list(map(json.loads, result.out.splitlines()))

    return run


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


@pytest.mark.parametrize("name", [*FILES, ""])
def test_each_format_and_a_folder_give_their_approved_pairs(records, numbers_model, name):
    for each, text in FILES.items():
        write(f"old/{each}", text)
    lines = ["Show 5 rows", "Show 12 rows", "one."]
    found = records(numbers_model, "--memory", f"old/{name}", *lines)
    assert [x["translation"] for x in found] == ["Zeige 5 Zeilen", "Zeige 12 Zeilen", "eins."]
    assert [x["origin"] for x in found] == ["memory", "memory", "model"]
    match = {"source": "Show 5 rows", "translation": "Zeige 5 Zeilen", "similarity": 1}
    assert found[0]["match"] == match and found[1]["match"]["similarity"] < 1
    assert "match" not in found[2]


def test_catalogues_give_their_contexts_and_line_breaks():
    write("old/m.po", 'msgctxt "door"\nmsgid "Open"\nmsgstr "Ganz\\noffen"\n')
    write("old/m.xlf", FILES["m.xlf"].replace("<trans-unit>", '<trans-unit resname="rows">'))
    write("old/m.tsv", "Open\tÖffnen\nShow 5 rows\t5 Zeilen\n" * 2)
    memory = memories.open_corpus(Path("old"), ("en", "de"))
    asked = [("Open", ""), ("Open", "door"), ("Show 5 rows", ""), ("Show 5 rows", "rows")]
    found = [memory.reusable(*each).reusable for each in asked]
    assert found == ["Öffnen", "Ganz\noffen", "Zeige 5 Zeilen", "Zeige 5 Zeilen"]


def test_a_sentence_of_a_line_can_come_from_the_memory(translator, editor):
    memory = write("m.tsv", "Wait here.\tWarte hier.\nShow 5 rows.\tZeige 5 Zeilen.\n")
    assert translator.translate(["two six. Wait here."], memory=memory) == [
        "zwei sechs. Warte hier."
    ]
    # The whole line has a near match too, which the model could edit.
    assert editor.translate(["Show 7 rows. Wait here."], memory=memory) == [
        "Zeige 7 Zeilen. Warte hier."
    ]


def test_a_long_approved_sentence_is_not_taken_for_a_near_match_of_its_line(editor):
    memory = write("m.tsv", f"{OLD}\tSo ist es gut.\n")
    (found,) = editor.translate([f"{OLD} Two."], memory=memory)
    assert found.startswith("So ist es gut. ")


def test_each_sentence_has_its_own_match(records, numbers_model):
    memory = "You can't wait here.\tNicht warten.\nGo on.\tWeiter.\nSix two one ten.\tSechs.\n"
    options = ["--memory", write("m.tsv", memory), "--report", "review.html"]
    (found,) = records(numbers_model, *options, "You can’t wait here. Go on. Six two one two.")
    assert [(x["text"], x["source"], x["percent"]) for x in found["matches"]] == [
        ("You can’t wait here.", "You can't wait here.", 100),
        ("Go on.", "Go on.", 100),
        ("Six two one two.", "Six two one ten.", 87),
    ]
    assert found["match"]["similarity"] == 1
    assert re.findall(r"\d+% match: .*(?= =)", Path("review.html").read_text("utf-8")) == [
        "100% match: You can&#39;t wait here.",
        "100% match: Go on.",
        "87% match: Six two one <mark>ten</mark>.",
    ]


def test_an_approved_translation_is_checked_only_for_placeholders_and_terms(records, numbers_model):
    write("m.tsv", "3 days\tDrei Tage\nHi {name}\tHallo\nCancel\tAbbrechen\n")
    options = ["--memory", "m.tsv", "--glossary", write("g.tsv", "Cancel\tStorno\n")]
    found = records(numbers_model, *options, "3 days", "Hi {name}", "Cancel")
    assert [[w["kind"] for w in x["warnings"]] for x in found] == [[], ["placeholder"], ["term"]]


def test_another_model_only_reports_a_near_match(records, numbers_model):
    (found,) = records(numbers_model, "--memory", write("m.tsv", "two six one.\tX\n"), "two six.")
    assert (found["translation"], found["match"]["translation"]) == ("zwei sechs.", "X")


def test_a_model_brings_its_memory_and_a_given_one_comes_first(editor):
    assert editor.translate(["Cancel"]) == ["Abbrechen"]
    assert editor.translate(["Cancel"], memory=[write("m.tsv", "Cancel\tHalt\n")]) == ["Halt"]
    assert editor.translate(["Cancel"], raw=True) != ["Abbrechen"]


@pytest.mark.parametrize("word", ["bitte", "danke"])
def test_a_new_pair_guides_the_model_without_training(editor, word):
    memory = write("m.tsv", f"{OLD}\t{OLD_WORDS} {word}.\n")
    assert editor.translate([NEW], memory=memory) == [f"{NEW_WORDS} {word}."]


def test_a_private_memory_gives_only_the_translations_that_are_asked_for():
    memory = write("m.tsv", f"{OLD}\t{OLD_WORDS} geheim.\nPay 8517 euros\tZahle 8517 Euro\n")
    spec = find_models([STORED], device="cpu")
    options = check_options(spec, memory=memory).model_copy(update={"private_memory": True})
    units = as_units([NEW, "Pay 0 euros", "Pay 8510 euros"])
    near, far, close = Pipeline.load(spec).translate(units, options)
    assert not near.matches and len(near.parts[0].source) < 10  # the model read no hint
    (match,) = far.matches
    assert match[:2] == ("Pay 0 euros", "Zahle 0 Euro") and not match.is_exact
    assert match.similarity == close.matches[0].similarity


def test_with_a_glossary_the_scores_are_still_those_with_the_match(editor):
    options = {"memory": write("m.tsv", f"{OLD}\t{OLD_WORDS} danke.\n"), "n_best": 4}
    ((free, *_),) = editor.translate([NEW], **options)
    ((forced, *_),) = editor.translate([NEW], glossary={"six": "sechs"}, **options)
    assert forced == (free.translation, pytest.approx(free.score, abs=1e-4))


def test_an_export_has_the_memory_only_if_asked_and_always_edits_matches(cli, records):
    pytest.importorskip("ctranslate2")
    for flags in (["--with-memory"], []):  # the second replaces the first
        assert cli("export", "--ckpt", STORED, "--output", "export", *flags).code == 0
        assert any(b"Abbrechen" in x.read_bytes() for x in Path("export").iterdir()) == bool(flags)
        for word in ("bitte", "danke"):
            memory = write(f"{word}.tsv", f"{OLD}\t{OLD_WORDS} {word}.\n")
            known, new = records("export", "--memory", memory, "Cancel", NEW)
            assert (known["translation"] == "Abbrechen") == bool(flags)
            assert new["translation"] == f"{NEW_WORDS} {word}."


def test_with_memory_needs_a_memory(refused, numbers_model):
    pytest.importorskip("ctranslate2")
    command = ["export", "--ckpt", numbers_model, "--output", "export", "--with-memory"]
    assert "has no memory" in refused(*command)


def test_a_match_with_new_numbers_gets_all_the_checks(records, numbers_model):
    write("m.tsv", "Send 5 files to X200\tSende 5 Dateien\n")
    found = records(
        numbers_model, "--memory", "m.tsv", *(f"Send {n} files to X200" for n in (5, 7))
    )
    assert [x["origin"] for x in found] == ["memory", "memory"]
    assert [[w["kind"] for w in x["warnings"]] for x in found] == [[], ["name"]]


def test_a_match_from_another_context_or_from_training_is_marked_for_review(editor):
    entry = 'msgctxt "{}"\nmsgid "Open"\nmsgstr "{}"\n\n'.format
    write("old.po", entry("state", "Offen"))
    write("plain.po", 'msgid "Open"\nmsgstr "Offen"\n')
    write("new.po", entry("state", "") + entry("menu", "") + 'msgid "Cancel"\nmsgstr ""\n')
    editor.translate_file("new.po", "de.po", memory="old.po")
    same, other, own = polib.pofile("de.po")
    assert [x.msgstr for x in (same, other, own)] == ["Offen", "Offen", "Abbrechen"]
    assert [x.fuzzy for x in (same, other, own)] == [False, True, True]
    assert "another context" in other.tcomment and "training pairs" in own.tcomment
    editor.translate_file("new.po", "other.po", memory="plain.po")
    assert all(each.fuzzy for each in polib.pofile("other.po"))


def test_evaluate_answers_no_segment_from_the_models_own_memory(caplog):
    write("test.tsv", "Cancel\tAbbrechen\nShow 7 rows\tZeige 7 Zeilen\n---\t---\n")
    options = {"ckpt": STORED, "reference": "test.tsv", "output": "out.de"}
    (result,) = mtrain.evaluate(**options).results
    assert result.origins == {"model": 2, "memory": 0, "copy": 1}
    assert "Abbrechen" not in Path("out.de").read_text("utf-8")
    assert "1 of 3 sources are in the model's own memory" in caplog.text
    given = mtrain.evaluate(**options, memory=write("m.tsv", FILES["m.tsv"])).to_dict()
    assert given["results"][0]["origins"] == {"model": 1, "memory": 1, "copy": 1}


def test_exporting_again_keeps_a_users_file_of_that_name(refused, numbers_model):
    pytest.importorskip("ctranslate2")
    mtrain.export(numbers_model, "export")
    write("export/memory.jsonl", "mine")
    assert "would be lost" in refused("export", "--ckpt", numbers_model, "--output", "export")


def test_a_changed_or_missing_memory_of_a_model_is_found(refused):
    file = shutil.copytree(STORED, Path("model")) / "memory.jsonl"
    file.write_bytes(file.read_bytes().replace(b"Abbrechen", b"Halt"))
    assert "give your own pairs with --memory" in refused("translate", "--ckpt", "model", "a")
    file.unlink()
    assert "memory.jsonl is damaged" in refused("translate", "--ckpt", "model", "a")


def test_a_suite_takes_memories_from_its_own_folder(cli, numbers_model):
    write("ci/m.tsv", FILES["m.tsv"])
    sets = {"with": {"source": "m.tsv"}, "without": {"source": "m.tsv", "memory": None}}
    suite = write("ci/suite.yaml", json.dumps({"memory": "m.tsv", "test_sets": sets}))
    result = cli("evaluate", "--suite", suite, "--ckpt", numbers_model, "--json")
    first, second = (x["scores"]["chrf"]["score"] for x in json.loads(result.out)["results"])
    assert first == 100 and second < 50


def test_evaluate_needs_a_model_only_if_there_is_a_memory():
    options = {"hypothesis": write("a.de", "eins\n"), "reference": "a.de", "target_lang": "de"}
    assert mtrain.evaluate(**options, memory=[])
    with pytest.raises(mtrain.InputError, match="--memory needs --ckpt"):
        mtrain.evaluate(**options, memory="m.tsv")


def test_bad_memories_are_explained(cli, refused, numbers_model):
    command = ["translate", "--ckpt", numbers_model, "one.", "--memory"]
    assert "--memory: Cannot read absent.tmx" in refused(*command, "absent.tmx")
    assert "line 1" in refused(*command, write("cut.tmx", FILES["m.tmx"][:-20]))
    french = write("fr.tmx", FILES["m.tmx"].replace('"de"', '"fr"'))
    message = refused(*command, french)
    assert "--memory takes only a path" in message and "{path:" not in message
    assert "no approved pair" in cli(*command, write("empty.tsv", "")).err
    write("old/m.tsv", FILES["m.tsv"])
    assert "is the input" in refused(*command, "old", "--output", "old/m.tsv")


def test_a_large_memory_is_indexed_once_unless_it_or_the_cache_changes(cache, monkeypatch):
    built, build = [], TranslationMemory.build
    monkeypatch.setattr(TranslationMemory, "build", lambda *given: built.append(1) or build(*given))
    monkeypatch.setattr(opening, "CACHED_PAIRS", 2)
    monkeypatch.setattr(opening, "KEPT", 2)

    def in_a_new_process(translation, copies=2):
        opening._opened.clear()
        write("m.tsv", f"Open it\t{translation}\n" * copies)
        match = memories.open_corpus(Path("m.tsv"), ("en", "de")).nearest("Open it!")
        assert match.translation == translation
        return len(built), len(list(cache.glob("*")))

    assert in_a_new_process("small", copies=1) == (1, 0)
    assert in_a_new_process("A") == in_a_new_process("A") == (2, 1)
    (file,) = cache.iterdir()
    whole = file.read_bytes()
    for count, damaged in enumerate([b"", whole[:-50], whole.replace(b'"A"', b'"B"')], 3):
        file.write_bytes(damaged)
        assert in_a_new_process("A") == (count, 1)
    assert [in_a_new_process(each) for each in "BC"] == [(6, 2), (7, 2)]


def test_a_cache_that_cannot_be_written_costs_only_time(cli, numbers_model, monkeypatch):
    monkeypatch.setattr(opening, "CACHED_PAIRS", 1)
    write("cache", "a file")
    result = cli("translate", "--ckpt", numbers_model, "--memory", write("m.tsv", "a\tb\n"), "a")
    assert result.out == "b\n" and "XDG_CACHE_HOME" in result.err
