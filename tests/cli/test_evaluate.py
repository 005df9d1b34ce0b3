import json
import subprocess
import sys
from pathlib import Path

import pytest

import mtrain


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ref").write_text("Der Hund läuft über die Wiese.\nEine Katze schläft im Haus.\n", "utf-8")
    Path("hyp").write_text("der Hund läuft über die Straße.\n\n", "utf-8")
    Path("short").write_text("One.\n")
    Path("empty").write_text("\n")


def scores_of(result):
    return [
        [each["scores"][metric]["score"] for metric in ("bleu", "chrf")]
        for each in json.loads(result.out)["results"]
    ]


def sacrebleu(*arguments):
    command = [sys.executable, "-m", "sacrebleu", *map(str, arguments), "-m", "bleu", "chrf"]
    return pytest.approx(json.loads(subprocess.check_output([*command, "-b", "-w", "6"])), abs=1e-5)


def test_a_models_score_is_sacrebleus_for_the_output_of_translate(cli, trained_run):
    data, cut = trained_run / "data", ["--max-length", 4]  # so that the score is not 100
    cli("translate", "--ckpt", trained_run, "--input", data / "test.en", "--output", "out", *cut)
    (found,) = scores_of(cli("evaluate", "--ckpt", trained_run, "--json", *cut))
    assert found == sacrebleu(data / "test.de", "-i", "out")
    assert 10 < found[0] < 99


def test_files_in_order_with_an_empty_line_scored(cli):
    arguments = "--hypothesis hyp --hypothesis ref --reference ref --target-lang de --json"
    result = cli("evaluate", *arguments.split())
    assert scores_of(result) == [sacrebleu("ref", "-i", "hyp"), pytest.approx([100, 100])]
    first = json.loads(result.out)["results"][0]
    assert (first["system"], first["test_set"], first["segments"]) == ("hyp", "test", 2)


def test_scoring_options_and_two_references(cli):
    Path("other").write_text("Ein Hund läuft über die Straße.\nKatze.\n", "utf-8")
    arguments = "--hypothesis hyp --reference ref --reference other --tokenize char --lowercase"
    assert scores_of(cli("evaluate", *arguments.split(), "--json")) == [
        sacrebleu("ref", "other", "-i", "hyp", "-tok", "char", "-lc", "--chrf-lowercase")
    ]


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
@pytest.mark.parametrize(
    ("system", "floor", "code"), [("hyp", 1, 0), ("hyp", 99, 1), ("ref", 100, 0)]
)
def test_gates(cli, metric, system, floor, code):
    arguments = f"--hypothesis {system} --reference ref --target-lang de --min-{metric} {floor}"
    result = cli("evaluate", *arguments.split(), "--json")
    assert (result.code, json.loads(result.out)["passed"]) == (code, not code)
    assert (f"under --min-{metric}" in result.err) == bool(code)


def test_the_plain_report_has_signatures(cli, trained_run):
    report = cli("evaluate", "--ckpt", trained_run / "model").out
    assert "30 segments" in report and "tok:13a" in report and "nc:6" in report


def test_the_python_function(trained_run):
    data = trained_run / "data"
    keywords = {"source": data / "valid.en", "reference": str(data / "valid.de")}
    evaluation = mtrain.evaluate(ckpt=trained_run / "model", min_bleu=90, **keywords)
    assert evaluation.passed and evaluation.results[0].segments == 20
    assert not mtrain.evaluate(ckpt=trained_run, min_bleu=90, max_length=1, **keywords).passed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--hypothesis short --reference ref --target-lang de", "ref has 2 lines but short has 1"),
        ("--ckpt RUN --source short --reference ref", "ref has 2 lines but short has 1"),
        ("--hypothesis empty --reference empty --target-lang de", "empty is empty"),
        ("--hypothesis absent --reference ref --target-lang de", "Cannot read absent"),
        ("--hypothesis hyp --reference ref", "needs --target-lang"),
        ("--hypothesis hyp", "needs --reference"),
        ("--hypothesis hyp --reference ref --target-lang de --beam 2", "--beam needs --ckpt"),
        ("--hypothesis hyp --reference ref --tokenize moses", "there is no moses"),
        ("--ckpt RUN --reference ref", "--source and --reference together"),
        ("--ckpt RUN --target-lang fr", "translates into de, not fr"),
        ("--ckpt RUN --min-bleu nan", "from 0 to 100"),
        ("", "Give a model"),
    ],
)
def test_bad_input(refused, trained_run, arguments, message):
    assert message in refused("evaluate", *arguments.replace("RUN", str(trained_run)).split())


def test_models_and_files_come_in_the_order_of_the_arguments(cli, trained_run):
    arguments = "--hypothesis ref --ckpt RUN --hypothesis=hyp --source hyp --reference ref --json"
    result = cli("evaluate", *arguments.replace("RUN", str(trained_run)).split())
    systems = [each["system"] for each in json.loads(result.out)["results"]]
    assert systems == ["ref", str(trained_run), "hyp"]


def test_a_name_that_is_no_language_code_is_pointed_out(cli):
    result = cli(
        "evaluate", "--hypothesis", "hyp", "--reference", "ref", "--target-lang", "chinese"
    )
    assert result.code == 0 and "no known language code" in result.err
