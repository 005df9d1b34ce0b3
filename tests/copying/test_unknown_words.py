"""A word that the corpus has nothing like is copied. Every other word goes to the model."""

import random
import shutil
import string

import pytest

import mtrain
from mtrain.copying.learning import learn_lexicon
from mtrain.copying.lexicon import KINDS
from mtrain.copying.placeholders import mask
from mtrain.copying.unknown_words import UnknownWords
from mtrain.engines.loading import find_models
from mtrain.languages import LanguagePair
from mtrain.search.hypotheses import Hypothesis
from mtrain.storage.cards import read_card, write_card
from mtrain.text.profile import Profile
from mtrain.translation.options import default_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

LANGUAGES = LanguagePair("en", "de")
SENTENCES = 2 * ["the woman plays a small guitar", "one dog is running"] + ["a rare harmonica"]


def corpus(size=700):
    """Its other words have only the letters b to h, so they are like no word of the tests."""
    draw = random.Random(0)
    words = ["".join(draw.choices("bcdefgh", k=6)) for _ in range(4 * size)]
    lines = [" ".join(words[n::size]) for n in range(size)] + SENTENCES
    return [(line, line.upper()) for line in lines]


def lexicon_of(pairs, known=None, is_complete=True):
    return learn_lexicon(pairs, LANGUAGES, Profile.learn(pairs, LANGUAGES), known, is_complete)


def unknown_in(text, lexicon):
    found = UnknownWords(lexicon, Profile.of(LANGUAGES).source).find(masked := mask(text))
    return [masked.text[each.start : each.end] for each in found]


@pytest.fixture(scope="module")
def lexicon():
    return lexicon_of(corpus())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the woman plays a ukulele.", ["ukulele"]),
        ("the woman plays (¿canción?)", ["canción"]),
        ("Ukuleles, the woman plays", ["Ukuleles"]),
        ("<p>Ukuleles: the woman plays a <b>xylophone</b>.</p>", ["Ukuleles", "xylophone"]),
        ("the woman plays a ukulele—xylophone", ["ukulele", "xylophone"]),
        ("the woman plays %s.json or <b>uku</b>lele or {n}ukuleles", []),
        ("the woman plays a harmonica", []),  # seen once
        ("the woman plays guitars", []),  # an ending
        ("the woman plays a miniguitar", []),  # a prefix
        ("the wmoan pllays a gitar", []),  # typing errors
        ("the woman plays ukulele.wav or uku-lele or ukulele2", []),
        ("the woman plays Ukulele", []),  # the rule for names decides
        ("the woman plays ยูคูเลเล่ or युकुलेले", []),
        ("ukulele xylophone woman", []),
    ],
)
def test_which_words_are_unknown(lexicon, text, expected):
    assert unknown_in(text, lexicon) == expected


def test_no_word_of_the_corpus_is_unknown(lexicon):
    assert not any(unknown_in(f"the dog is {source}", lexicon) for source, _ in corpus())


def test_only_a_lexicon_of_all_words_can_tell(lexicon):
    text, more = "the woman plays a ukulele and a harmonica", [("a small band", "Band")] * 9
    assert unknown_in(text, lexicon_of(more, known=lexicon)) == ["ukulele"]
    of_a_sample = lexicon_of(corpus(), is_complete=False)
    for each in (of_a_sample, lexicon_of(corpus(), known=of_a_sample), lexicon_of(corpus(20))):
        assert not unknown_in(text, each)


def test_a_script_without_letter_case_stores_no_rare_words():
    devanagari = str.maketrans("bcdefgh", "कखगघचछज")
    assert lexicon_of([(x.translate(devanagari), y) for x, y in corpus()]).stems is None


def test_a_corpus_that_changes_names_gets_no_copies():
    names = ["".join(random.Random(n).choices(string.ascii_lowercase, k=6)) for n in range(99)]
    pairs = corpus() + [(f"the dog is {x.title()}", f"Hund {x[::-1].title()}") for x in names]
    assert not unknown_in("the woman plays a ukulele", lexicon_of(pairs))


@pytest.fixture
def folder(numbers_model, lexicon, tmp_path):
    folder = shutil.copytree(numbers_model, tmp_path / "model")
    card = read_card(folder)
    changes = {"stems": lexicon.stems, "letters": lexicon.letters, "copied": KINDS}
    write_card(folder, card.model_copy(update={"lexicon": card.lexicon.model_copy(update=changes)}))
    return folder


@pytest.mark.parametrize("language", ["en", "fr"])
def test_a_base_model_tells_only_of_its_own_source_language(folder, project, language):
    for each in project.parent.glob("*.en"):
        each.rename(each.with_suffix(f".{language}"))
    overrides = {"train.init_from": folder, "train.max_steps": 1, "data.source_lang": language}
    tuned = mtrain.train(project, overrides=overrides | {"model.norm": "pre"})
    last = read_card(max((tuned.parent / "checkpoints").iterdir()))
    assert bool(last.lexicon.stems) == (language == "en")


@pytest.fixture
def translate(folder, monkeypatch):
    """Gives what the model has read, and the translation."""
    pipeline, read = Pipeline.load(find_models([folder])), []
    tokenizer = pipeline.engine.tokenizer

    def answer(request):
        read.append(tokenizer.decode(request.source))
        text = read[-1].replace("one", "eins").replace("two", "zwei")
        return [Hypothesis(tokenizer.encode(text), -1, True)]

    def run(text, raw=False):
        (found,) = pipeline.translate(as_units([text]), default_options(pipeline.engine.card, raw))
        return read[-1], found

    monkeypatch.setattr(pipeline.engine, "search", lambda x, _: list(map(answer, x)))
    return run


def test_it_comes_out_as_it_is_with_a_warning(translate):
    read, found = translate("one ukulele two xylophone.")
    assert "ukulele" not in read
    assert found.text == "eins ukulele zwei xylophone."
    assert {("untranslated", "ukulele"), ("untranslated", "xylophone")} <= set(found.problems)
    assert "ukulele" in translate("one ukulele two.", raw=True)[0]


def test_tags_around_it_change_nothing(translate):
    read, found = translate("- one <b>ukulele</b> two.")
    assert read == translate("- one ukulele two.")[0]
    assert found.text == "- eins <b>ukulele</b> zwei."
    assert ("untranslated", "ukulele") in found.problems


def test_a_name_or_a_foreign_word_gets_no_warning(translate):
    _, found = translate("Zbigniew ukulele one two спасибо one two.")
    assert found.text == "Zbigniew ukulele eins zwei спасибо eins zwei."
    assert [x.text for x in found.problems if x.kind == "untranslated"] == ["ukulele"]
