import random
import re

import pytest

from mtrain.search.hypotheses import Hypothesis
from mtrain.text.glossary import Glossary
from mtrain.text.profile import Profile

TERMS = {"dog": "Hund", "hot dog": "Hotdog", "US": "USA", "red": "rot", "C++": "C++", "狗": "dog"}
TERMS |= {"热狗": "hot dog", "iPhone": "iPhone", "café": "Café", "कम": "less", "dog's bed": "Korb"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A dog, a DOG, dogs, a hotdog and dogma.", ["Hund", "Hund"]),
        ("A hot dog for a hot dogsitter's dog", ["Hotdog", "Hund"]),
        ("Give us the US in C++.", ["USA", "C++"]),
        ("Red is red", ["rot Rot", "rot"]),
        ("小狗用iPhone买热狗", ["dog", "iPhone", "hot dog"]),
        ("cafe\u0301, cafe, कमी, the dog’s bed", ["Café", "Korb"]),
    ],
)
def test_terms_match_as_whole_words_and_the_longest_wins(text, expected):
    glossary = Glossary(TERMS.items(), Profile.of(("en", "de")))
    assert [" ".join(each.forms) for each in glossary.find(text)] == expected


def test_a_term_takes_the_place_of_the_models_own_word(translator):
    lines = ["one two three.", "two nine six.", "five four.", "three. six two."]
    found = translator.translate(lines, glossary={"two": "acht"}, split_sentences=True)
    assert found == ["eins acht drei.", "acht neun sechs.", "fünf vier.", "drei. sechs acht."]


@pytest.mark.parametrize("both", ["eins acht zwei drei.", "eins zwei drei acht."])
def test_a_model_that_also_writes_its_own_word_has_it_exchanged(translator, monkeypatch, both):
    engine = translator._model.engine
    search, forced = type(engine).search, [Hypothesis(engine.tokenizer.encode(both), -1, True)]

    def stubborn(self, requests, options):
        return [forced] if any(x.constraints for x in requests) else search(self, requests, options)

    monkeypatch.setattr(type(engine), "search", stubborn)
    lines, terms = ["one two three."], {"two": "acht"}
    ((first, *others),) = translator.translate(lines, glossary=terms, n_best=3)
    assert first.translation == "eins acht drei." and not others
    assert [first.score] == pytest.approx(translator.score(lines, [first.translation]), abs=1e-4)


@pytest.mark.parametrize("beam", [1, 3])
def test_every_match_gives_its_term_whatever_the_batch(translator, beam):
    terms = {
        "one": "Ölbaum",
        "two": "zwei zwei",
        "six": "小狗",
        "ten": "ein",
        "four five": "C++ 11",
    }
    generator, words = random.Random(beam), [*terms, "three", "nine"]
    lines = [" ".join(generator.choices(words, k=3)) + "." for _ in range(12)]
    found = translator.translate(lines, glossary=terms, beam=beam)
    for line, translation in zip(lines, found, strict=True):
        for source, target in terms.items():
            whole = rf"(?=(?<![A-Za-zÖü]){re.escape(target)}(?![A-Za-zÖü]))"
            times = len(re.findall(target if source == "six" else whole, translation))
            assert times >= line.count(source), (line, translation)
    assert translator.translate(lines[:3], glossary=terms, beam=beam, batch_size=1) == found[:3]


def test_every_alternative_has_the_term_and_the_models_score(translator):
    for terms in [{"two": "acht"}, {"two": "zwei"}]:
        (found,) = translator.translate(["one two."], glossary=terms, n_best=3)
        assert len(found) == 3 and all(terms["two"] in each.translation for each in found)
        assert [found[0].translation] == translator.translate(["one two."], glossary=terms, beam=3)
        expected = translator.score(["one two."], [found[0].translation])
        assert [found[0].score] == pytest.approx(expected, abs=1e-4)


def test_terms_and_placeholders_leave_each_other_whole(translator):
    lines = ["one {two} three.", "one <b>two</b> three."]
    inside, tagged = translator.translate(
        lines, glossary={"two": "acht neun"}, keep_placeholders=True
    )
    assert inside == "eins {two} drei." and "acht neun" in tagged


def test_no_cut_falls_inside_a_term(translator):
    (found,) = translator.translate(
        ["one. two."], glossary={"one. two": "acht"}, split_sentences=True
    )
    assert "acht" in found


def test_a_term_that_has_no_room_is_reported(translator, caplog):
    translator.translate(["one."], glossary={"one": "acht neun zehn"}, max_length=2)
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "two\tacht\nsix\tneun\ntwo\tacht"),
        ("terms.txt", "\ufeffGerman\tEnglish\r\n\r\n acht \ttwo\r\n"),
        ("terms.csv", 'en;de\n"two";acht\n'),
        ("terms.txt", "# Glossary\ntwo\tacht\ta comment\ntwo\tneun\n"),
        ("terms", "two\tacht\n"),
    ],
)
def test_a_glossary_as_people_save_it(cli, numbers_run, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    result = cli("translate", "--ckpt", numbers_run, "--glossary", tmp_path / name, "one two.")
    assert result.out == "eins acht.\n"


def test_a_target_term_with_a_decomposed_accent_is_written_composed(translator):
    (found,) = translator.translate(["one two."], glossary={"two": "Cafe\u0301"})
    assert "Caf\xe9" in found.split()
