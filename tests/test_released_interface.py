"""Programs written against a release keep working: names may be added, and none may be lost.

released-interface.txt has one line for each name that a release has published. When a release
adds names, append the lines that `describe_interface` gives for them.
"""

import dataclasses
import inspect
import json
import re
import shutil
from pathlib import Path

import pytest
import typer

import mtrain
from mtrain.cli.main import build_app
from mtrain.config.schema import Config

RELEASED = set((Path(__file__).parent / "released-interface.txt").read_text().splitlines())
TRANSLATOR_KEYWORDS = [
    {"beam": 2, "batch_size": 8, "length_penalty": 0.5, "max_length": 30},
    {"sample": True, "temperature": 0.5, "top_p": 0.9, "seed": 3},
    {"split_sentences": True, "keep_placeholders": True, "glossary": {"one": "eins"}},
]


def describe_commands():
    main = typer.main.get_command(build_app())
    for name, command in {"mtrain": main, **main.commands}.items():
        for each in command.params:
            is_option = each.param_type_name == "option"
            for spelling in each.opts if is_option else [f"argument {each.name}"]:
                value = "" if getattr(each, "is_flag", False) else " VALUE"
                yield f"command {name} {spelling}{value * is_option}"
                if each.multiple or each.nargs == -1:
                    yield f"command {name} {spelling} can be repeated"
                if each.required:
                    yield f"required: command {name} {spelling}"


def describe_config(schema, definitions, path):
    schema = definitions[schema["$ref"].split("/")[-1]] if "$ref" in schema else schema
    for value in [*schema.get("enum", []), *filter(None, [schema.get("const")])]:
        yield f"config {path} = {value}"
    for key, inner in schema.get("properties", {}).items():
        yield f"config {path}.{key}".replace(" .", " ")
        if key in schema.get("required", []) and path.count(".") == 0:
            yield f"required: config {path}.{key}".replace(" .", " ")
        yield from describe_config(inner, definitions, f"{path}.{key}".lstrip("."))
    for inner in [*schema.get("anyOf", []), *schema.get("oneOf", []), schema.get("items")]:
        yield from describe_config(inner, definitions, path) if inner else ()


def describe_json(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            if key not in ("config", "files"):  # the config has its own lines; files are paths
                yield from describe_json(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from describe_json(inner, f"{path}[]")


def describe_signature(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.VAR_KEYWORD or each.name.startswith("_"):
            continue
        yield f"python {name}({each.name}=)"
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"python {name}({each.name}) at position {position}"
        if each.default is each.empty:
            yield f"required: python {name}({each.name})"


def describe_attributes(value):
    names = [name for name in dir(value) if not name.startswith("_") and name not in dir(tuple)]
    yield from (f"python {type(value).__name__}.{name}" for name in names)
    if isinstance(value, tuple):
        yield f"python {type(value).__name__} unpacks as {', '.join(value._fields)}"


def describe_python(run):
    yield from (f"python mtrain.{name}" for name in mtrain.__all__ if getattr(mtrain, name))
    for name in ("train", "evaluate", "export"):
        yield from describe_signature(name, getattr(mtrain, name))
    for name in ("load", "translate", "score", "translate_po"):
        yield from describe_signature(f"Translator.{name}", getattr(mtrain.Translator, name))
    for error in (mtrain.MtrainError, mtrain.InputError, mtrain.RunError):
        yield from (f"python {error.__name__} is a {base.__name__}" for base in error.__mro__[1:])
        yield f"python {error.__name__}.exit_code = {error.exit_code}"
    evaluation = mtrain.evaluate(ckpt=run, min_bleu=1)
    (result,) = evaluation.results
    assert dataclasses.is_dataclass(result)
    alternative = mtrain.Translator.load(run).translate(["one."], n_best=1)[0][0]
    for value in (evaluation, result, result.gates[0], result.scores["bleu"], alternative):
        yield from describe_attributes(value)


def describe_outputs(cli, run):
    source, reference = run / "data/test.en", run / "data/test.de"
    translate = ["translate", "--ckpt", run, "--json", "--input", source]
    evaluate = ["evaluate", "--json", "--ckpt", run, "--baseline", reference, "--confidence"]
    evaluate += ["--metric", "ter,chrf++", "--max-drop", "100", "--min-bleu", "1"]
    printed = {
        "translate": cli(*translate).out.splitlines(),
        "translate --n-best": cli(*translate, "--n-best", "2").out.splitlines(),
        "translate --score": cli(*translate, "--score", reference).out.splitlines(),
        "evaluate": [cli(*evaluate).out],
    }
    for name, texts in printed.items():
        yield from describe_json(list(map(json.loads, texts)), f"json of {name}: ")

    mtrain.export(run, "exported")
    Path("train.en").write_text(Path("train.en").read_text() + "one.\n")  # for a dropped row
    Path("train.de").write_text(Path("train.de").read_text() + "\n")
    new = mtrain.train("tiny.yaml", overrides={"data.clean.empty": True}).parent
    for path in [*new.glob("*.json*"), new / "model/model.json", Path("exported/export.json")]:
        texts = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
        yield from describe_json(list(map(json.loads, texts)), f"json of {path.name}: ")

    Path("suite.yaml").write_text("test_sets:\n  news:\n    zzzzzzzz: 1\n")
    keys = re.search(r"The keys here are (.*)\.", cli("evaluate", "--suite", "suite.yaml").err)
    yield from (f"suite {key}" for key in keys[1].split(", "))


def describe_interface(cli, run):
    schema = Config.model_json_schema()
    return {
        *describe_commands(),
        *describe_config(schema, schema["$defs"], ""),
        *describe_python(run),
        *describe_outputs(cli, run),
    }


def test_no_released_name_is_lost_and_nothing_new_is_required(cli, project, trained_run):
    today = describe_interface(cli, shutil.copytree(trained_run, Path("trained")))
    required = {line for line in today | RELEASED if line.startswith("required: ")}
    assert RELEASED - required - today == set()
    released_commands = {line.split()[1] for line in RELEASED if line.startswith("command ")}
    newly_required = {
        line
        for line in required - RELEASED
        if not line.startswith("required: command ") or line.split()[2] in released_commands
    }
    assert newly_required == set()


@pytest.mark.parametrize("keywords", TRANSLATOR_KEYWORDS)
def test_the_translator_takes_the_released_keywords(aligned_model, tmp_path, keywords):
    translator = mtrain.Translator.load(aligned_model)
    assert translator.translate(["one two."], **keywords) == ["eins zwei."]
    (tmp_path / "in.pot").write_text('msgid "one two."\nmsgstr ""\n')
    assert translator.translate_po(tmp_path / "in.pot", tmp_path / "out.po", **keywords) == 1
