import pytest
import sacrebleu

from mtrain.engines.loading import find_models, load_engine
from mtrain.evaluation import ablation
from mtrain.evaluation.ablation import Effect, ablate
from mtrain.translation.options import default_options
from mtrain.translation.pipeline import Pipeline
from tests.conftest import numbers


@pytest.fixture(scope="module")
def engine(numbers_model):
    return load_engine(find_models([numbers_model], device="cpu"))


def number_pairs(count):
    return list(zip(*(text.splitlines() for text in numbers(count, 7).values()), strict=True))


def test_a_step_is_scored_on_the_lines_that_it_changes(engine, translator):
    plain = list(dict.fromkeys(number_pairs(30)))
    loud = [(source.upper(), target.upper()) for source, target in plain[:10]]
    found = ablate(Pipeline(engine), default_options(engine.card), plain + loud, seconds=600)
    assert found.pairs == len(plain) + 10 and "edges" not in found.effects
    effect, sources = found.effects["capitals"], [source for source, _ in loud]
    assert len(effect.gains) == 10 and effect.gain > 20 and not effect.is_harmful
    usual = zip(translator.translate(sources), loud, strict=True)
    assert sum(effect.gains) <= sum(sacrebleu.sentence_chrf(x, [y]).score for x, (_, y) in usual)


@pytest.mark.parametrize(
    ("gains", "is_harmful"),
    [
        ([-20, -25, -18, -30, -22], True),
        ([-20, -25, -18, -30], False),  # too few
        ([-40, 30, -35, 25, -10], False),  # by chance
        ([-1.0] * 500, False),  # too small
        ([5.0] * 500, False),
    ],
)
def test_what_is_clear_harm(gains, is_harmful):
    assert Effect(gains).is_harmful == is_harmful


@pytest.mark.parametrize("seconds", [40, 100, 1000])
def test_it_ends_in_time(monkeypatch, seconds):
    done = []  # each pair takes a second
    monkeypatch.setattr(ablation.time, "monotonic", lambda: len(done))
    for part in ablation._in_time(range(2000), seconds):
        done += part
    assert 0.8 * seconds <= len(done) <= seconds and done == list(range(len(done)))
