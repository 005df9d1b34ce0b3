"""Fitting the estimate of quality: on made-up signals, and at the end of a run."""

import json
from pathlib import Path

import numpy as np
import pytest
import regex
from sacrebleu import sentence_chrf

import mtrain
from mtrain.copying.placeholders import mask
from mtrain.languages import LanguagePair
from mtrain.storage.cards import read_card
from mtrain.text.profile import Profile
from mtrain.training.harder_pairs import Hardener
from mtrain.training.quality_regressions import Examples, cross_validate, fit
from mtrain.translation.signals import SIGNALS, Signals
from tests.conftest import numbers


def examples(count, seed, shift, formula):
    """Signal 0 decides the score, and signal 1 shows the kind of text. All others are noise."""
    draw = np.random.default_rng(seed)
    values = draw.normal(size=(count, len(SIGNALS)))
    values[:, 1] += shift
    shares = np.tile([1.0, 0, 0], (count, 1))
    chrf = formula(values[:, 0]) + draw.normal(size=count)
    return Examples(Signals(values, shares), np.arange(count), np.ones(count), chrf)


def near(seed):
    return examples(1000, seed, 0, lambda x: 60 + 10 * x)


def far(seed):
    return examples(500, seed, 8, lambda x: 20 + 3 * x)


def test_each_kind_of_text_gets_its_own_formula():
    regressions = fit(near(0), far(1))
    for unseen in (near(2), far(3)):
        assert np.median(abs(unseen.expected(regressions) - unseen.chrf)) < 2  # the noise has 0.7


def test_cross_validation_finds_nothing_in_noise():
    noise = examples(60, 0, 0, lambda x: 50 + 20 * np.random.default_rng(9).normal(size=len(x)))
    fitted, unseen = noise.expected(fit(noise, far(1))), cross_validate(noise, far(1))
    assert np.corrcoef(unseen, noise.chrf)[0, 1] < 0.25 < np.corrcoef(fitted, noise.chrf)[0, 1]


def test_signals_that_never_vary_or_are_missing_do_no_harm():
    ours, theirs = near(0), far(1)
    for each in (ours, theirs):
        each.signals.values[:, 2:4] = [np.nan, 7]
        each.signals.values[::3, 4] = np.nan
    assert abs(ours.expected(fit(ours, theirs)) - ours.chrf).mean() < 2


@pytest.mark.parametrize(
    ("language", "target"),
    [
        ("de", "Öffne {name} mit %s und warte."),
        ("th", "เปิด {name} ด้วย %s แล้วรอสักครู่"),
        ("ja", "{name}を%sで開いて待ちます。"),
    ],
)
def test_harder_pairs_keep_their_script_and_placeholders(language, target):
    pair = ("Open {name} with %s and wait.", target)
    hardener = Hardener([pair], Profile.of(LanguagePair("en", language)))
    harder = [hardener.harder(pair, pair) for _ in range(100)]
    assert len(set(harder)) > 80
    for one, other in harder:
        assert mask(one).placeholders == mask(other).placeholders and one and other
        assert language == "de" or not regex.search(r"\p{Latin}", mask(other).text)


def test_the_card_has_the_validation_set_s_true_score(estimating_run):
    sources, references = (
        (estimating_run / f"data/valid.{each}").read_text("utf-8").splitlines()
        for each in ("en", "de")
    )
    records = mtrain.Translator.load(estimating_run).translate(sources, json=True)
    both = zip(records, references, strict=True)
    true = np.mean([sentence_chrf(each["translation"], [x]).score for each, x in both])
    estimate = read_card(estimating_run / "model").estimate
    assert (estimate.pairs, estimate.chrf) == (150, pytest.approx(true, abs=0.01))
    assert np.mean([each["quality"] for each in records]) == pytest.approx(true, abs=2)


def with_validation_pairs(project, count):
    for language, text in numbers(count, seed=7).items():
        (project.parent / f"valid.{language}").write_text(text, "utf-8")


def test_too_few_pairs_give_none_and_training_says_why(project, cli):
    with_validation_pairs(project, 49)
    assert "takes 50 validation pairs, and it has 49" in cli("train", project).err
    assert json.loads(cli("translate", "--ckpt", "run", "--json", "one.").out)["quality"] is None
    assert not Path("run/model/word-table.safetensors").exists()


def test_each_direction_gets_one_and_a_run_that_goes_on_new_ones(project):
    with_validation_pairs(project, 50)
    cards = []
    for steps in (6, 40):
        overrides = {"data.both_directions": True, "train.max_steps": steps}
        model = mtrain.train(project, overrides=overrides)
        cards.append(read_card(model))
    assert [each.estimate.table for each in cards[1].directions.learned] == [0, 1]
    assert cards[0].estimate != cards[1].estimate
    back = mtrain.Translator.load(model, target_lang="en")
    assert 0 <= back.translate(["eins zwei."], json=True)[0]["quality"] <= 99


def test_fine_tuning_does_not_inherit_an_estimate(estimating_run, project):
    config = project.read_text()
    project.write_text(regex.sub(r"(?m)^(model|tokenizer):\n(  .*\n)+", "", config))
    overrides = {"train.init_from": str(estimating_run), "train.learning_rate": 0.001}
    assert read_card(mtrain.train(project, overrides=overrides)).estimate is None
