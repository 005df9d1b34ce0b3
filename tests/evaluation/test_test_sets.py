import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from unicodedata import normalize

import pytest

import mtrain

pytestmark = pytest.mark.usefixtures("texts")

MODEL = "--ckpt run --source src --reference ref"


@pytest.fixture(autouse=True)
def run(texts, trained_run):
    shutil.copytree(trained_run, "run")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{MODEL} --max-drop 1", "--max-drop needs --baseline"),
        (f"{MODEL} --baseline good --max-drop -1", "from 0 to 100"),
        (f"{MODEL} --baseline short", "but short has 1"),
        ("--ckpt run --baseline good", "has 30 lines but good has 2"),
        (f"{MODEL} --baseline absent", "Cannot read absent"),
        (f"{MODEL} --baseline run/data", "is not an mtrain model"),
        (f"{MODEL} --ckpt broken", "model.safetensors is damaged"),
        (f"{MODEL} --reference blank --reference ref", "blank is empty"),
        (f"{MODEL} --metric comet", "there is no comet"),
        (f"{MODEL} --hypothesis long --metric ter", "long, line 2: TER takes at most"),
        (f"{MODEL} --seed -1", "--seed"),
        ("--hypothesis good --reference ref --baseline run", "needs --source"),
        ("--hypothesis good --reference ref --target-lang de --output out", "needs --ckpt"),
        (f"{MODEL} --junit absent/out", "--junit: cannot write absent/out"),
        (f"{MODEL} --html run", "it is a folder"),
        (f"{MODEL} --markdown {'x' * 300}", "--markdown: cannot write"),
        (f"{MODEL} --output ref", "--output would replace ref"),
        (f"{MODEL} --html link", "--html would replace link"),
        (f"{MODEL} --baseline good --output run/../good", "would replace"),
        (f"{MODEL} --junit run/model/model.json", "would replace"),
        ("--ckpt run --output run/data/test.de", "would replace"),
        (f"{MODEL} --junit out --html run/../out", "--junit and --html would be the same file"),
        (f"{MODEL} --ckpt copy --output out", "Put {system} or {test_set} in the name"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_loaded(refused, loads, arguments, message):
    Path("blank").write_text("\n\n")
    Path("long").write_text("eins\n" + "zwei " * 1001)
    Path("link").symlink_to("src")
    shutil.copytree("run/model", "copy")
    shutil.copytree("run/model", "broken", ignore=shutil.ignore_patterns("*.safetensors"))
    before = set(Path().iterdir())
    assert message in refused("evaluate", *arguments.split())
    assert not loads and set(Path().iterdir()) == before


def test_runs_with_the_same_test_set_share_it_and_its_baseline(cli):
    shutil.copytree("run", "other")
    arguments = "--ckpt run --ckpt other --baseline run/model --output {system}.de --junit out.xml"
    results = json.loads(cli("evaluate", *arguments.split(), "--json").out)["results"]
    assert [(x["system"], x["baseline"]) for x in results] == [
        ("run", "run/model"),
        ("other", "run/model"),
    ]
    assert sorted(path.name for path in Path().glob("*.de")) == ["other.de", "run.de"]
    assert Path("out.xml").read_text("utf-8").count("<testsuite ") == 1


def test_runs_with_different_test_sets_are_each_scored_on_their_own(cli):
    shutil.copytree("run", "other")
    shutil.copy("src", "other/data/test.en")
    shutil.copy("ref", "other/data/test.de")
    result = cli("evaluate", "--ckpt=run", "--ckpt=other", "--ckpt=run/model", "--json")
    assert [each["segments"] for each in json.loads(result.out)["results"]] == [30, 2, 30]
    assert "can't be compared" in result.err


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        ("今天的天气很好。", "--target-lang de", "mostly Chinese"),
        ("今天的天气很好。", "--target-lang zh --tokenize 13a", "mostly Chinese"),
        ("今天的天气很好。", "--tokenize none", "mostly Chinese"),
        ("今日はいい天気です。", "--target-lang zh", "mostly Japanese"),
        ("今天的天气很好。", "--target-lang cmn", None),
        ("今天 的 天气 很 好 。", "--tokenize none", None),
        ("今日はいい天気です。", "--target-lang ja --tokenize char", None),
        ("Es ist schön .\n" * 100, "--target-lang de", "look tokenised"),
        ("Es ist schön .\n" * 100, "--tokenize none", None),
    ],
)
def test_a_misleading_tokeniser_gets_a_warning(cli, text, options, warning):
    Path("text").write_text(text, "utf-8")
    result = cli("evaluate", "--hypothesis", "text", "--reference", "text", *options.split())
    assert result.code == 0
    assert warning in result.err if warning else "Warning" not in result.err


def test_accents_that_only_look_alike_get_a_warning(cli):
    Path("decomposed").write_text(normalize("NFD", Path("ref").read_text("utf-8")), "utf-8")
    for system, reference in product(["ref", "decomposed"], repeat=2):
        result = cli("evaluate", "--hypothesis", system, "--reference", reference, "--tokenize=13a")
        assert ("Unicode normal form" in result.err) == (system != reference)


def test_the_warnings_command_repairs_a_models_decomposed_reference(cli):
    Path("src").write_text("one two five.\n")
    Path("ref").write_text("eins zwei.\n")
    Path("OLD").write_text(normalize("NFD", "eins zwei fünf.\n"), "utf-8")
    before = cli("evaluate", *MODEL.split(), "--reference", "OLD", "--min-chrf", 100)
    assert before.code == 1 and "converted copy of OLD" in before.err
    command = shlex.quote(sys.executable) + re.search(r": python( .* > NEW)", before.err)[1]
    subprocess.run(command, shell=True, check=True)
    after = cli("evaluate", *MODEL.split(), "--reference", "NEW", "--min-chrf", 100)
    assert after.code == 0 and "Warning" not in after.err


def copy_model(name, **languages):
    card = Path(shutil.copytree("run/model", name), "model.json")
    card.write_text(json.dumps(json.loads(card.read_text("utf-8")) | languages), "utf-8")


@pytest.mark.parametrize(
    ("one", "other", "base"),
    [("zh-Hans", "zh-Hant", "zh"), ("zh-CN", "zh-TW", "zh"), ("sr-Latn", "sr-Cyrl", "sr")],
)
def test_another_script_is_another_target_language(refused, one, other, base):
    for language in (one, other, base):
        copy_model(language, target_lang=language)
    for arguments in [
        f"--ckpt {other} --target-lang {one}",
        f"--ckpt {one} --baseline {other}",
        f"--ckpt {one} --ckpt {other} --target-lang {base}",
        f"--ckpt {base} --ckpt {one} --ckpt {other}",
    ]:
        error = refused("evaluate", "--source=src", "--reference=ref", *arguments.split())
        assert f"{other} translates into {other}, not {one}." in error


@pytest.mark.parametrize(
    ("model", "given"), [("zh-Hans", "zh"), ("zh", "zh-TW"), ("de-AT", "de-CH"), ("nb", "no")]
)
def test_another_code_for_the_target_language_is_accepted(model, given):
    copy_model("copy", target_lang=model)
    assert mtrain.evaluate(ckpt="copy", source="src", reference="ref", target_lang=given).passed


@pytest.mark.parametrize(
    ("one", "other", "warns"),
    [("en", "fr", True), ("zh-Hans", "zh-Hant", True), ("en", "en-GB", False)],
)
def test_models_of_different_source_languages_get_a_warning(cli, one, other, warns):
    for language in (one, other):
        copy_model(language, source_lang=language)
    result = cli("evaluate", "--ckpt", one, "--ckpt", other, "--source=src", "--reference=ref")
    assert result.code == 0 and (f"read {one} and {other}" in result.err) == warns
