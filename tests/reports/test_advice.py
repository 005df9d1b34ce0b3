import codecs
from pathlib import Path

from mtrain.batches.prepare import prepare_data
from mtrain.config.parsing import load_config
from mtrain.reports.advice import doubts_about_validation, share_with_close_match
from tests.conftest import numbers


def test_a_validation_set_that_is_small_or_close(project):
    def doubts(valid):
        config = load_config(project, {"data.valid": valid})
        return list(doubts_about_validation(prepare_data(config, Path("cache"), lambda _: None), 0))

    small, close = doubts("valid")
    assert "on 20 pairs" in small and "close to the training set" in close
    for language, text in numbers(400, 5).items():
        Path(f"other.{language}").write_text(codecs.encode(text, "rot13"), "utf-8")
    assert doubts("other") == []


def test_a_close_match_may_differ_in_a_word():
    text = "Two young dogs play with a red ball in the snow."
    changed, shuffled = text.replace("red", "big"), " ".join(sorted(text.split()))
    assert share_with_close_match([changed, shuffled, text[:14], "OK"], [text, "ok"]) == 0.5
