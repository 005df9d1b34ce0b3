import codecs
import re
from pathlib import Path

import pytest

from mtrain.batches.prepare import prepare_data
from mtrain.config.parsing import load_config
from mtrain.reports.advice import Ending, advise, share_with_close_match
from tests.conftest import numbers


@pytest.fixture
def advice(project):
    def sentences(losses=(3, 2), ending=("max_steps", 5, 1.8), **keys):
        config = load_config(project, {f"data.{key}": value for key, value in keys.items()})
        data = prepare_data(config, Path("cache"), lambda _: None)
        records = [{"step": step, "valid_loss": each} for step, each in enumerate([0.1, *losses])]
        return advise(config, data, records, Ending(*ending, ending[0] == "patience"))

    return sentences


@pytest.mark.parametrize(
    ("losses", "ending", "expected"),
    [
        ((3, 2), ("max_steps", 5, 1.8), "still improving.*--set train.max_steps=18."),
        ((3, 2), ("max_steps", 0.5, 0.5), "still improving"),  # the gap is one of domains
        ((3, 2), ("max_steps", 5, 0.5), "overfits.*0.50 on training pairs and 2.00 on new ones"),
        ((3, 2, 2.5), ("max_steps", 5, 2), "overfits: its validation loss rose from 2.00 to 2.50"),
        ((3, 2, 2.01), ("patience", 5, 2), "learned all that it can"),
    ],
)
def test_the_advice_follows_the_losses(advice, losses, ending, expected):
    assert re.search(expected, advice(losses, ending)[0])


def test_a_low_loss_on_a_small_part_of_the_data_is_no_overfitting(advice):
    corpora = ["test", {"path": "train", "source_lang": "de", "target_lang": "en"}]
    assert "still improving" in advice((3, 2), ("max_steps", 5, 0.5), train=corpora, test=None)[0]


def test_a_validation_set_that_is_small_or_close(advice):
    _, small, close = advice()
    assert "on 20 pairs" in small and "close to the training set" in close
    for language, text in numbers(400, 5).items():
        Path(f"other.{language}").write_text(codecs.encode(text, "rot13"), "utf-8")
    assert len(advice(valid="other")) == 1


def test_a_close_match_may_differ_in_a_word():
    text = "Two young dogs play with a red ball in the snow."
    changed, shuffled = text.replace("red", "big"), " ".join(sorted(text.split()))
    assert share_with_close_match([changed, shuffled, text[:14], "OK"], [text, "ok"]) == 0.5
