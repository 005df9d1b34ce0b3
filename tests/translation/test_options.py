import inspect
from pathlib import Path

import pytest
import typer

import mtrain
from mtrain.cli.main import build_app
from mtrain.evaluation.suites import Settings
from mtrain.translation.options import TranslateOptions


@pytest.mark.parametrize("name", TranslateOptions.model_fields)
def test_an_option_is_a_flag_with_help_a_keyword_and_a_suite_key(name):
    commands = typer.main.get_command(build_app()).commands
    for command in ("translate", "evaluate"):
        (flag,) = (each for each in commands[command].params if each.name == name)
        assert flag.opts == ["--" + name.replace("_", "-")] and flag.help.endswith(".")
    for function in (
        mtrain.evaluate,
        mtrain.Translator.translate,
        mtrain.Translator.translate_file,
    ):
        assert name in inspect.signature(function).parameters
    assert name in Settings.model_fields


def test_an_unknown_keyword_of_evaluate_is_a_type_error():
    with pytest.raises(TypeError, match="bean"):
        mtrain.evaluate(bean=1)


def test_false_and_null_undo_a_suites_option(numbers_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.yaml").write_text(
        f"ckpt: {numbers_run}\nlowercase: true\nmax_length: 1\n"
        "test_sets:\n  short:\n  whole: {max_length: null, beam: null}\n"
    )
    short, whole = mtrain.evaluate(suite="suite.yaml", lowercase=False).results
    assert short.scores["bleu"].score < 10 and whole.scores["bleu"].score > 90
    assert "case:mixed" in whole.scores["bleu"].signature
