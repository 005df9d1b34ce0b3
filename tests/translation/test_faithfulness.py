"""What the pipeline guarantees, for a model with reserved tokens and for an older one without."""

import json
import random
import re

import pytest

import mtrain
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.search.hypotheses import Hypothesis
from mtrain.text.tokenizer import RESERVED
from mtrain.translation.options import default_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

LITERALS = ["4817", "X200", "{name}", "%s", "https://a.org/b", "🐕", "出口", "1,250.5", "GitHub"]


@pytest.fixture(params=["tokens", "older"])
def model(request, numbers_model, model_without_tokens):
    return numbers_model if request.param == "tokens" else model_without_tokens


@pytest.fixture
def scripted(numbers_model, monkeypatch):
    """A translator whose search gives, for each source, the texts of a table in their order."""

    def make(table):
        translator = mtrain.Translator.load(numbers_model)
        engine = translator._model.engine

        def answers(request):
            source = engine.tokenizer.decode(request.source)
            texts = (
                each.format(*ANY_TOKEN.findall(source))
                for each in table[ANY_TOKEN.sub("_", source)]
            )
            return [Hypothesis(engine.tokenizer.encode(x), -n, True) for n, x in enumerate(texts)]

        monkeypatch.setattr(engine, "search", lambda requests, _: list(map(answers, requests)))
        return translator

    return make


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_each_literal_comes_out_once(model, engine):
    generator, rows = random.Random(0), []
    for _ in range(40):
        row = generator.sample(["one", "two", "six", "nine"], 3)
        for literal in generator.sample(LITERALS, generator.randint(1, 3)):
            row.insert(generator.randint(0, len(row)), literal)
        rows.append(row)
    found = mtrain.Translator.load(model, engine=engine).translate(
        " ".join(r) + " ten." for r in rows
    )
    for row, text in zip(rows, found, strict=True):
        assert [text.count(each) for each in LITERALS] == [row.count(each) for each in LITERALS], (
            row,
            text,
        )
        assert not ANY_TOKEN.search(text)


def test_forms_that_mean_the_same_get_the_same_words(model):
    expected = {
        "one\xa0two th\xadree\u200e.": "eins zwei drei.",
        "one &#116;wo three.": "eins zwei drei.",
        "one two. three four.": "eins zwei. drei vier.",
        "\u200eone two.\u200e": "eins zwei.",
        "one two...": "eins zwei...",
        "one two": "eins zwei",
        "→ one two. 🐕": "→ eins zwei. 🐕",
        "one two 🎉 🎉": "eins zwei 🎉 🎉",
    }
    assert mtrain.Translator.load(model).translate(expected) == list(expected.values())


def test_capitals_are_recased_for_the_model_and_given_back(scripted):
    translator = scripted({"One two _ three.": ["Eins zwei {} dreißig."]})
    found = translator.translate(["ONE TWO {name} THREE.", "One Two {name} Three."])
    assert found == ["EINS ZWEI {name} DREIẞIG.", "Eins zwei {name} dreißig."]


def test_the_best_hypothesis_that_passes_is_taken(scripted, caplog):
    table = {
        "one _ two.": ["eins zwei.", "eins {0} {0} zwei.", "eins {0} zwei."],
        "_ one _.": ["{1} eins {0}.", "{0} eins {1}."],
        "one 1,250.5 two.": ["eins 1.205,5 zwei.", "eins 1.250,5 zwei."],
        "one 17:45 nine.": ["eins 145 neun."],
        "one _ nine.": ["eins {0} neun."],
        "one two three.": ["eins zwei zwei zwei drei.", "eins zwei drei."],
    }
    lines = ["one {a} two.", "%s one %d.", "one 1,250.5 two.", "one 17:45 nine.", "one two three."]
    assert scripted(table).translate(lines) == [
        "eins {a} zwei.",
        "%s eins %d.",
        "eins 1.250,5 zwei.",
        "eins 17:45 neun.",
        "eins zwei drei.",
    ]
    assert not caplog.text


def test_a_token_that_every_hypothesis_loses_is_inserted(scripted):
    translator = scripted({"one _ two.": ["eins zwei."], "one two.": ["eins zwei."]})
    (found,) = translator.translate(["one {a} two."])
    assert found.count("{a}") == 1 and re.findall(r"\w\w+", found) == ["eins", "zwei"]


def test_raw_output_is_the_models_own_and_still_gets_warnings(scripted, caplog):
    translator = scripted({"ONE 4817. two": ["eins 48. zwei zwei zwei.", "eins 4817. zwei"]})
    assert translator.translate(["", "ONE 4817. two"], raw=True) == ["", "eins 48. zwei zwei zwei."]
    assert "Line 2: a number is lost" in caplog.text and "repeats itself" in caplog.text


def test_json_has_the_origin_and_the_warnings(cli, numbers_model):
    lines = ["one two.", "***", "Zbigniew"]
    result = cli("translate", "--ckpt", numbers_model, "--json", *lines)
    assert [
        (each["origin"], each["warnings"]) for each in map(json.loads, result.out.splitlines())
    ] == [
        ("model", []),
        ("copy", []),
        ("copy", [{"kind": "untranslated", "text": "Zbigniew"}]),
    ]
    assert (result.code, result.err) == (
        0,
        "Warning: Line 3: the translation is the source again, or keeps an unknown word.\n",
    )


def test_the_defaults_can_be_switched_off(cli, model_without_tokens):
    def translate(line, *options):
        return cli("translate", "--ckpt", model_without_tokens, *options, line).out.strip()

    paragraph = "one two. three four. five six."
    assert (
        translate(paragraph, "--no-split-sentences")
        == translate(paragraph, "--raw")
        != translate(paragraph)
    )
    assert translate(paragraph, "--raw", "--split-sentences") == translate(paragraph)
    assert "%s" in translate("one %s two.")
    assert "%s" not in translate("one %s two.", "--no-keep-placeholders")


def test_a_compound_counts_as_its_terms(scripted):
    translator = scripted({"one two three.": ["Telefonnummer drei."]})
    glossary = {"one": "Telefon", "two": "Nummer"}
    assert translator.translate(["one two three."], glossary=glossary) == ["Telefonnummer drei."]


@pytest.mark.parametrize(
    ("line", "glossary", "model_gets", "writes", "expected"),
    [
        ("ONE TWO SIX.", {"two": "Paar"}, "One two six.", "Ein Paar sechs.", "EIN PAAR SECHS."),
        ("ONE TWO SIX.", {"Two": "Paar"}, "One Two six.", "Ein Paar sechs.", "EIN PAAR SECHS."),
        ("one Ada Zorb™.", {"Zorb": "Zorb"}, "one _ Zorb_.", "eins {} Zorb{}.", "eins Ada Zorb™."),
        ("ONE GIEẞEN SIX.", None, "One _ six.", "Eins {} sechs.", "EINS GIEẞEN SECHS."),
        ("one \u0600{a} six.", None, "one _ six.", "eins {} sechs.", "eins \u0600{a} sechs."),
    ],
)
def test_terms_capitals_and_literals_together(
    scripted, caplog, line, glossary, model_gets, writes, expected
):
    assert scripted({model_gets: [writes]}).translate([line], glossary=glossary) == [expected]
    assert not caplog.text


def test_alternatives_are_different_and_pass_the_checks(scripted):
    written = ["eins zwei", "eins zwei.", "eins 77 zwei", "eins drei drei drei", "zwei eins"]
    (found,) = scripted({"one two": written}).translate(["one two"], n_best=5)
    assert [each.translation for each in found] == ["eins zwei", "zwei eins"]


@pytest.mark.parametrize(
    "written", ["Haben Sie sie gesehen?", "Couscous", "Bora Bora", "ni-ni ja ja", "zwei zwei zwei"]
)
def test_nothing_is_edited_out_of_a_hypothesis(scripted, written):
    translator = scripted({"one two.": [written]})
    assert translator.translate(["one two."]) == [written]


def test_a_right_double_does_not_lose_to_a_hypothesis_without_it(scripted, caplog):
    table = {"one two.": ["Haben Sie sie gesehen?", "Haben Sie gesehen?"]}
    assert scripted(table).translate(["one two."]) == ["Haben Sie sie gesehen?"]
    assert not caplog.text


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("one two", "eins zwei.", "eins zwei"),
        ("one 5", "eins 5.", "eins 5"),
        ("one two", "eins usw.", "eins usw."),
        ("one two", "eins z. B.", "eins z. B."),
        ("one 2nd", "eins 2.", "eins 2."),
        ("one two", "eins > zwei", "eins > zwei"),
    ],
)
def test_only_a_full_stop_follows_the_source(scripted, source, written, expected):
    assert scripted({source: [written]}).translate([source]) == [expected]


def test_an_invented_placeholder_loses_or_gets_a_warning(scripted, caplog):
    table = {"one.": ["eins }}.", f"eins {RESERVED[0]}.", "eins."], "two.": ["zwei %s drei."]}
    assert scripted(table).translate(["one.", "two."]) == ["eins.", "zwei drei."]
    assert caplog.messages == ["Line 2: a placeholder is lost, added or out of order."]


def test_a_line_is_measured_as_the_model_will_read_it(project, caplog):
    """Unicode has the letters of Cherokee as capitals. In lower case they would all be bytes."""
    cherokee = str.maketrans("efghinorstuvwx", "ᎠᎡᎢᎣᎤᎥᎦᎧᎨᎩᎪᎫᎬᎭ")
    for file in project.parent.glob("*.en"):
        file.write_text(file.read_text().translate(cherokee), "utf-8")
    translator = mtrain.Translator.load(mtrain.train(project, overrides={"train.max_steps": 1}))
    pipeline, options = Pipeline(translator._model.engine), default_options(translator._spec.card)
    line = "one two three four five six seven eight.".translate(cherokee)
    lines = [line, f"{line[:-1]} {'出口' * 20} {line}", " ".join([line[:-1]] * 20)]
    split = [pipeline.split(unit, options) for unit in as_units(lines)]
    assert [each.was_too_long for each in split] == [False, False, True]
    assert len(split[2].sources) <= 16
