import json
from pathlib import Path

import pytest

import mtrain
from mtrain.storage.cards import read_card

LEARNED = ["train.max_steps=150", "model.dropout=0", "model.norm=pre", "data.augment=false"]


@pytest.fixture
def train(cli, project):
    def run(*settings):
        result = cli("train", project, *(part for each in settings for part in ("--set", each)))
        assert result.code == 0, result.err
        return result.err

    return run


def edit(name, change):
    Path(name).write_text("".join(f"{change(x)}\n" for x in Path(name).read_text().splitlines()))


def test_a_step_that_harms_the_model_is_turned_off(train):
    edit("valid.en", lambda line: line.rstrip("."))  # but the translators have written a stop
    edit("train.en", lambda line: line if len(line) % 8 else line.rstrip("."))
    assert "The step `stops` is turned off for this model" in train(*LEARNED)
    assert "stops" in read_card(Path("run/model")).skipped_steps
    (found,) = json.loads(Path("run/run.json").read_text())["result"]["safety_net"].values()
    assert found["steps"]["stops"]["turned_off"] and found["steps"]["stops"]["chrf_gain"] < 0
    assert mtrain.Translator.load("run").translate(["one two"]) == ["eins zwei."]


def test_a_model_that_the_rules_suit_keeps_them_all(train):
    assert "The checks warn about 0.0% of the validation pairs." in train()
    card = read_card(Path("run/model"))
    assert card.skipped_steps == card.profile.unchecked == ()


def test_a_check_that_cries_wolf_is_turned_off_in_that_direction(train):
    edit("valid.de", lambda line: line.replace(" ", " → ", 1))
    said = train("data.both_directions=true")
    assert "from en to de. People wrote those, so these checks are turned off: name (" in said
    assert read_card(Path("run/model")).profile.unchecked == ("name",)
