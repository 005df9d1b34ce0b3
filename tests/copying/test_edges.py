import random

import pytest

from mtrain.copying.edges import inside_edges
from mtrain.text.writing import Writing
from tests.directions import direction


def inside(text, known=(), writing=None):
    return text[slice(*inside_edges(text, known, writing or Writing()))]


@pytest.mark.parametrize(
    "form",
    [
        "- …",
        "• …",
        "2) …",
        "(b) …",
        "[x] …",
        "1.2. …",
        "—…",
        "-…",
        "b. …",
        "iv. …",
        "1.2 …",
        "(…)",
        '"…"',
        "«…»",
        "「…」",
        "„…“",
        '- ("…")',
        "… :-)",
        "… 🎉🎉",
        '"…',
        "…)",
    ],
)
def test_what_stands_around_a_sentence_is_set_aside(form):
    assert inside(form.replace("…", "Two dogs play.")) == "Two dogs play."


@pytest.mark.parametrize(
    "text",
    [
        '"Go," he said, "now."',
        "A dog (a poodle)",
        "'Tis late.",
        "It is the dogs'",
        'It is 5"',
        "3. Mai",
        "z. B. ein Hund.",
        "1.2 million came.",
        "-5 degrees",
        "It is 20 °",
        "- 12",
    ],
)
def test_what_belongs_to_the_sentence_stays(text):
    assert inside(text) == text


def test_an_edge_that_the_corpus_has_is_left_to_the_model():
    pairs = [('"Go."', "„Geh.“")] * 5 + [("Go.", "Geh.")] * 95
    assert inside('- "Run."', direction("en", "de", pairs).lexicon.edges) == '"Run."'


def test_a_sign_that_is_a_letter_is_no_edge():
    writing = Writing(first_signs="'", inner_signs="'", last_signs="'")
    assert inside("'aku nemu'", writing=writing) == "'aku nemu'"
    assert inside("'aku nemu.'") == "aku nemu."


def test_no_word_is_ever_set_aside():
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices([*"()\"'«»-•.:) 1", "dog", "cat "], k=draw.randint(1, 9)))
        assert inside(text).count("dog") == text.count("dog")


@pytest.mark.parametrize("text", ["(A man walks).", '"A man walks".', "«A man walks»?"])
def test_a_stop_after_the_closing_sign_goes_with_it(text):
    assert inside(text) == "A man walks"
