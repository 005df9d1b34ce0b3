import shutil
from pathlib import Path

import pytest

import mtrain

SOURCE = ["one two. three {x} four.", "six seven eight nine."]


@pytest.fixture
def document(texts):
    Path("src").write_text("\n".join(SOURCE))
    Path("terms.tsv").write_text("six\tzehn\n")
    return {"source": "src", "reference": "ref", "output": "out"}


@pytest.mark.parametrize(
    "options",
    [
        {"split_sentences": True, "glossary": "terms.tsv", "keep_placeholders": True},
        {"sample": True, "temperature": 2, "top_p": 0.9},
        {"sample": True, "temperature": 2, "seed": 3},
    ],
)
def test_it_scores_what_translate_gives(trained_run, document, options):
    mtrain.evaluate(ckpt=trained_run, **document, **options)
    translator = mtrain.Translator.load(trained_run)
    assert Path("out").read_text().splitlines() == translator.translate(SOURCE, **options)
    assert translator.translate(SOURCE, **options) != translator.translate(SOURCE)


def test_the_options_are_suite_keys(cli, model_without_tokens, document, loads):
    Path("ci").mkdir()
    Path("ci/suite.yaml").write_text(
        "source: ../src\nreference: ../ref\noutput: ../{test_set}\nsplit_sentences: true\n"
        "test_sets:\n  terms: {glossary: ../terms.tsv}\n"
        "  fast: {engine: ctranslate2, int8: true, keep_placeholders: true}\n"
    )
    assert cli("evaluate", "--suite", "ci/suite.yaml", "--ckpt", model_without_tokens).code == 0
    assert Path("terms").read_text().endswith("\nzehn sieben acht neun.\n")
    assert Path("fast").read_text() == "eins zwei. drei {x} vier.\nsechs sieben acht neun.\n"
    assert [(spec.engine, spec.int8) for (spec,) in loads] == [
        (None, False),
        ("ctranslate2", True),
    ]


def test_an_exported_model_is_a_system(cli, refused, trained_run, document):
    mtrain.export(trained_run, "shipped")
    files = ["--source", "src", "--reference", "ref"]
    gate = ["--baseline", trained_run, "--max-drop", 0]
    assert cli("evaluate", "--ckpt", "shipped", *files, *gate).code == 0
    message = refused("evaluate", "--ckpt", "shipped")
    assert "has no test set" in message and "or those keys in a suite" in message
    terms = ["--glossary", "terms.tsv", "--output", "terms.tsv"]
    assert "terms.tsv" in refused("evaluate", "--ckpt", trained_run, *files, *terms)
    assert "--int8 needs --ckpt" in refused("evaluate", "--hypothesis", "good", *files, "--int8")


def test_no_report_replaces_the_runs_record(refused, trained_run, tmp_path):
    run = shutil.copytree(trained_run, tmp_path / "run")
    assert "run.json" in refused("evaluate", "--ckpt", run, "--html", run / "run.json")
    assert (run / "run.json").read_bytes() == (trained_run / "run.json").read_bytes()
