"""The words here are made up. They show a habit of spelling, and no language's usage."""

import itertools
import lzma

import pytest

from mtrain.text.sentences import split_sentences
from mtrain.text.writing import STAND_IN, Writing

SYLLABLES = ["ka", "ni", "tsu", "we", "xo", "ma"]


def texts(form, stop="."):
    words = [form.format(*each) for each in itertools.permutations(SYLLABLES, 2)]
    return [f"{one} {other} ta{stop}" for one, other in itertools.pairwise(words)]


@pytest.mark.parametrize(
    ("form", "new", "letters"),
    [
        ("{}3{}14", "lo4ve32 25", "lo_ve__ 25"),
        ("{}+{}+", "p+k+ + 2", "p_k_ + 2"),
        ("!{}{}", "!aob ge!", "_aob ge!"),
        ("{}’{}", "she'rni ‘go’", "she_rni ‘go’"),
        ("{}{}", "lo4ve32 p+k+ !aob", "lo4ve32 p+k+ !aob"),
    ],
)
def test_signs_that_are_letters(form, new, letters):
    assert Writing.learn(texts(form), None).as_letters(new).replace(STAND_IN, "_") == letters


def test_an_apostrophe_after_a_whole_word_is_no_letter():
    lines = [f"the {x}'s ball and the {x} play" for x in ("dog", "man", "girl", "team")] * 5
    assert Writing.learn(lines, "en").inner_signs == ""


def test_a_small_corpus_for_fine_tuning_keeps_what_was_known():
    known = Writing.learn(texts("{}+{}", "::"), None)
    tuned = Writing.learn(["ta ta."], None, known)
    assert (tuned.inner_signs, tuned.own_stops, tuned.stops) == ("+", ("::",), (".",))


@pytest.mark.parametrize("stop", ["፡፡", "།", "::"])
def test_a_corpus_shows_its_own_stop(stop):
    writing, line = Writing.learn(texts("{}{}", stop), None), f"ka ni{stop} we xo{stop}"
    assert split_sentences(line, "und", writing) == [f"ka ni{stop}", f" we xo{stop}"]


def test_a_stop_that_starts_a_word_ends_no_sentence():
    assert split_sentences("!Aob ge !Khō. Use .NET now.", "und") == [
        "!Aob ge !Khō.",
        " Use .NET now.",
    ]


def test_numbers_get_the_digits_of_the_corpus():
    assert Writing.learn(["४७ गायी", "३८५ झाडे", "1 x"], "mr").in_own_digits("2,609") == "२,६०९"
    assert Writing.learn(["47 गायी"], "mr").in_own_digits("२६ ٧") == "26 7"


@pytest.mark.parametrize(
    ("language", "key", "value"),
    [
        ("zu", "capitals", "inside"),
        ("de", "capitals", "nouns"),
        ("th", "capitals", "none"),
        ("en", "capitals", "names"),
        ("tr", "has_dotless_i", True),
        ("az", "has_dotless_i", True),
        ("ja", "separator", ""),
        ("ko", "separator", " "),
    ],
)
def test_without_a_corpus_cldr_tells(language, key, value):
    assert getattr(Writing.of(language), key) == value


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("ntrex/more/newstest2019-ref.zul.txt.xz", "capitals", "inside"),
        ("ntrex/more/newstest2019-ref.tur.txt.xz", "has_dotless_i", True),
        ("ntrex/more/newstest2019-ref.tha.txt.xz", "inner_signs", ""),
        ("americas/wixarika-train.hch.xz", "last_signs", "+"),
    ],
)
def test_real_corpora(real_data, name, key, value):
    lines = lzma.decompress((real_data / name).read_bytes()).decode().splitlines()
    assert getattr(Writing.learn(lines, None), key) == value


def test_a_comma_of_any_script_shows_that_the_sentence_goes_on():
    assert split_sentences("በል!፣ አሁን ነው።", "am") == ["በል!፣ አሁን ነው።"]


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("km", "ក្មេងទិញត្រី។| គ្រូលក់បាយ។"),
        ("my", "မနက်ဖြန်၊ ဆရာသည် စားသည်။| ဆရာသည် စားသည်။"),
        ("en", "b. A dog runs.| It barks."),
        ("en", "A man walks‼️"),
        ("en", "A man walks.¹| **He runs.**"),
    ],
)
def test_unicode_says_where_a_sentence_ends(language, marked):
    assert split_sentences(marked.replace("|", ""), language) == marked.split("|")


def test_the_corpus_shows_whether_a_dot_after_a_number_ends_a_sentence():
    line = "Ana miaka 25. Yeye anasoma."
    assert len(split_sentences(line, "sw", Writing.learn(["Ana miaka 30."] * 5, "sw"))) == 2
    assert len(split_sentences(line, "sw", Writing.learn(["Im 19. Jahr war es."] * 5, "en"))) == 1


def test_a_sign_in_words_that_are_copied_is_no_letter():
    sources = texts("{}_{}")
    assert Writing.learn(sources, "de").inner_signs == "_"
    assert Writing.learn(sources, "de", translations=sources).inner_signs == ""


@pytest.mark.parametrize("text", ["192.168.0.1", "#123456", "\\1", "X200", "v1.2", "F-16"])
def test_what_only_looks_like_a_number_keeps_its_digits(text):
    assert Writing(zero="٠").in_own_digits(f"{text} 17:45") == f"{text} ١٧:٤٥"
