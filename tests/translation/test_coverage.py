"""Of two likely translations, the one that has lost no word wins."""

import random

import pytest

import mtrain
from mtrain.search.hypotheses import Hypothesis
from mtrain.training.word_tables import learn_table
from mtrain.translation.pipeline import LoadedModel, Pipeline

SOURCE = ["one", "two", "three", "four", "five", "six"]
TARGETS = {
    "German": (["eins", "zwei", "drei", "vier", "fünf", "sechs"], " "),
    "Chinese": ("一二三四五六", ""),
    "Thai": (["หนึ่ง", "สอง", "สาม", "สี่", "ห้า", "หก"], ""),
}


def said(numbers, language="German"):
    words, blank = TARGETS[language]
    return blank.join(words[n] for n in numbers)


@pytest.fixture
def translate(numbers_model, monkeypatch):
    """Translates "one two three four" with a model whose beam has the given texts and scores."""

    def run(beam, language="German", **options):
        draw, loaded = random.Random(0), mtrain.Translator.load(numbers_model)
        lines = [draw.sample(range(6), draw.randint(1, 3)) for _ in range(300)]
        table = learn_table([(" ".join(SOURCE[n] for n in x), said(x, language)) for x in lines])
        engine = loaded._model.engine
        found = [Hypothesis(engine.tokenizer.encode(x), score, True) for x, score in beam.items()]
        monkeypatch.setattr(engine, "search", lambda requests, _: [found] * len(requests))
        monkeypatch.setattr(LoadedModel, "pipeline", lambda *_: Pipeline(engine, table))
        return loaded.translate(["one two three four"], **options)[0]

    return run


@pytest.mark.parametrize("language", TARGETS)
def test_a_whole_translation_beats_a_slightly_likelier_one(translate, language):
    lost, wrong, whole = (said(x, language) for x in ([0, 1, 3], [0, 1, 5, 3], [0, 1, 2, 3]))
    assert translate({lost: -0.50, wrong: -0.52, whole: -0.54}, language) == whole


def test_the_model_decides_where_it_is_sure_and_when_raw(translate):
    lost, whole = said([0, 1, 3]), said([0, 1, 2, 3])
    assert translate({lost: -0.1, whole: -1.5}) == lost
    assert translate({lost: -0.50, whole: -0.54}, raw=True) == lost


def test_alternatives_start_with_the_translation_and_fall_in_score(translate):
    texts = [said(x) for x in ([0, 1, 3], [0, 1, 2, 3], [0, 2, 3], [1, 0, 2, 3])]
    beam = dict(zip(texts, [-0.50, -0.52, -0.54, -0.56], strict=True))
    assert translate(beam, n_best=4) == [*beam.items()][1:]
