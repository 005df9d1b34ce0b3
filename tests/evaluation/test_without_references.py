import json
from pathlib import Path

import pytest

import mtrain
from tests.evaluation.samples import po

pytestmark = pytest.mark.usefixtures("texts")


def test_a_model_without_an_estimate_is_still_checked(cli, model_without_tokens):
    command = ["evaluate", "--ckpt", model_without_tokens, "--source", "src", "--html", "h"]
    result = cli(*command, "--json", "--max-length", 1, "--max-warned", 50, "--metric", "ter")
    (found,) = json.loads(result.out)["results"]
    assert result.code == 1 and found["warnings"]["segments"] == 2
    assert (found["scores"], found["quality"]) == ({}, {"expected_chrf": None})
    assert found["origins"] == {"model": 2, "memory": 0} and "--metric does nothing" in result.err
    assert "has no estimate" in cli(*command, "--markdown", "m", "--junit", "j").out
    assert "low_quality" not in Path("h").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("new.po", [*po([("one.", ""), ("two.", "")]), '#~ msgid "six."\n#~ msgstr "sechs."']),
        ("fuzzy.po", po([("one.", "zehn."), ("two.", "zehn.")], "#, fuzzy")),
        ("new.tsv", ["en\tde", "one.\t", "two.\t"]),
        (
            "src.sgm",
            [
                '<srcset><doc docid="a">',
                '<seg id="1">one.</seg>',
                '<seg id="2">two.</seg>',
                "</doc></srcset>",
            ],
        ),
    ],
)
def test_a_corpus_that_is_not_translated_is_a_source(numbers_model, name, lines):
    Path(name).write_text("\n".join(lines))
    (result,) = mtrain.evaluate(ckpt=numbers_model, source=name, output="out").results
    assert result.scores == {} and Path("out").read_text() == "eins.\nzwei.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--source src --min-bleu 0", "--min-bleu 0 needs --reference"),
        ("--source src --min-chrf 30", "--min-chrf 30 needs --reference"),
        ("--source src --baseline good --max-drop 1", "--max-drop 1 needs --reference"),
        ("--source src --hypothesis good", "--hypothesis needs --reference"),
        ("--source src --min-quality 0", "has no estimate"),
        ("--source src --min-quality 101", "from 0 to 100"),
        ("--source src --reference ref --hypothesis good --min-quality 30", "a file has none"),
    ],
)
def test_gates_that_cannot_be_checked(refused, model_without_tokens, loads, arguments, message):
    assert message in refused("evaluate", "--ckpt", model_without_tokens, *arguments.split())
    assert not loads
