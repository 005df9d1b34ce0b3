"""`data.replace`: the replacing itself, its place in the config, and the corpora that get it."""

import json
import random
from pathlib import Path

import pytest

import mtrain
from mtrain.config.parsing import dump_config, load_config, parse_assignments
from mtrain.errors import InputError
from mtrain.storage.cards import read_card
from mtrain.text.replacing import Replacer
from tests.conftest import write_project


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        ({"a": "b", "b": "a"}, "abba", "baab"),
        ({"t": "d", "ts": "c"}, "tsat", "cad"),
        ({".": "\\1", "+": ""}, "a.b+", "a\\1b"),
        ({"e\u0301": "E"}, "é e\u0301", "E E"),
        ({"e": "i"}, "e e\u0301", "i é"),
        ({"´": "\u0301"}, "e´", "é"),
        ({"x": "y"}, "e\u0301", "e\u0301"),
        ({}, "a", "a"),
    ],
)
def test_replacing(table, text, expected):
    assert Replacer(table)(text) == expected


def test_replacing_agrees_with_a_plain_loop():
    draw = random.Random(0)
    for _ in range(200):
        words = ["".join(draw.choices("ab|*", k=draw.randint(1, 3))) for _ in range(8)]
        table, text = dict(zip(words[:4], words[4:], strict=True)), "".join(words)
        rest, expected = text, ""
        while rest:
            key = max(filter(rest.startswith, table), key=len, default=rest[0])
            rest, expected = rest[len(key) :], expected + table.get(key, key)
        assert Replacer(table)(text) == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{fr: {a: b}}", "replace names fr, but the languages here are en, de"),
        ("{de: {a: b}, DE: {c: d}}", "names de twice"),
        ("{a: b}", "give each language a table of its own"),
        ("[a, b]", "give each language a table of its own"),
        ("{de: [a, b]}", "data.replace.de: give each text and its replacement"),
        ("{de: {a: }}", '"" removes a text'),
        ("{de: {'': b}}", "an empty text"),
        ('{de: {a: "\\n"}}', "never in a line"),
        ('{de: {"é": a, "e\\u0301": b}}', "twice, composed and not"),
        (f"{{de: {{a: {'b' * 101}}}}}", "100 characters"),
    ],
)
def test_a_wrong_table_is_refused(project, value, message):
    with pytest.raises(InputError, match=message):
        load_config(project, parse_assignments([f"data.replace={value}"]))


def test_a_table_survives_the_runs_own_config(project):
    table = {"\x93": '"', "null": "", "1": "~", "\xa0": " "}
    Path("again.yaml").write_text(dump_config(load_config(project, {"data.replace.DE": table})))
    data = load_config(Path("again.yaml")).data
    assert data.replacements("de") == table and data.replacements("en") == {}


def test_every_corpus_of_the_language_is_replaced(prepare, write_corpus):
    Path("more.txt").write_text("Fuß hier.\n<range>\n")
    train = [write_corpus("a", [("ß one", "Maß _x_ eins"), ("two", "_x_"), ("three", "drei")])]
    train.append({"text": "more.txt", "lang": "de", "translate_with": "self"})
    keys = {"train": train, "valid": write_corpus("b", [("ß", "groß")]), "both_directions": True}
    assert prepare(**keys, clean=True).held["valid"] == [("ß", "groß")]  # another cache entry
    data = prepare(**keys, clean=True, replace={"de": {"ß": "ss", "_x_": ""}})
    assert data.train.decode(data.tokenizer) == [("ß one", "Mass eins"), ("three", "drei")]
    assert data.held["valid"] == [("ß", "gross")]
    assert data.texts[0][1].decode(data.tokenizer) == [("", "Fuss hier.")]


def test_a_run_is_not_resumed_with_another_table(cli, project):
    cli("train", project, "--set", "train.max_steps=2", "--set", "data.replace={de: {ei: ai}}")
    assert "ai" in Path("run/data/valid.de").read_text()
    refused = cli("train", project, "--set", "train.max_steps=4")
    assert refused.code == 2 and "through data.replace" in refused.err


SWAP = {"one": "two", "two": "one", "name": "x"}  # so that replacing twice would show


@pytest.fixture(scope="module")
def swapped(tmp_path_factory):
    overrides = {"train.max_steps": 200, "model.dropout": 0, "model.norm": "pre"}
    config = write_project(tmp_path_factory.mktemp("swapped"))
    return mtrain.train(config, overrides=overrides | {"data.replace": {"en": SWAP}}).parent


@pytest.mark.slow
def test_the_table_travels_with_the_model(swapped):
    translator = mtrain.Translator.load(swapped / "model")
    for raw in (False, True):
        assert translator.translate(["one.", "two."], raw=raw) == ["eins.", "zwei."]
    assert "{name}" in translator.translate(["one {name}."])[0]
    assert "Uno" in translator.translate(["one."], glossary={"one": "Uno"})[0]


@pytest.mark.slow
def test_the_runs_own_sets_are_not_replaced_twice(swapped):
    given = {"source": swapped.parent / "test.en", "reference": swapped.parent / "test.de"}
    own, users = (mtrain.evaluate(ckpt=swapped, **each).results[0] for each in ({}, given))
    assert own.scores["bleu"].score == users.scores["bleu"].score > 70
    assert json.loads((swapped / "metrics.jsonl").read_text().splitlines()[-1])["valid_bleu"] > 70


@pytest.mark.slow
def test_fine_tuning_keeps_the_table(swapped, project):
    for steps in (2, 4):  # the second one resumes
        overrides = {"train.init_from": swapped, "train.max_steps": steps, "model.norm": "pre"}
        model = mtrain.train(project, overrides=overrides)
    assert dict(read_card(model).source_replacements) == SWAP
    assert Path("run/data/valid.en").read_text() == (swapped / "data/valid.en").read_text()
