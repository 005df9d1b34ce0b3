import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import sacrebleu
import yaml
from markdown_it import MarkdownIt

import mtrain
from mtrain.metrics.grades import Scale
from mtrain.storage.cards import Origin, read_card
from mtrain.storage.estimates import Estimate
from mtrain.storage.readmes import is_generated, write_readme
from mtrain.training import ending

STORED = Path(__file__).parent


def readme(folder):
    return Path(folder, "README.md").read_text("utf-8")


def train(cli, project, *keys):
    keys = ["data.test=null", "decode.max_length=8", *keys]
    return cli("train", project, *(x if x[0] == "-" else f"--set={x}" for x in keys))


@pytest.mark.slow
def test_the_scores_are_sacrebleu_s_and_travel_with_the_model(cli, project, tmp_path):
    cli("train", project, "--set", "train.max_steps=40")
    copy = shutil.copytree("run/model", "elsewhere")
    shutil.rmtree("run")
    cards = [readme(copy), readme(mtrain.export(copy, "out", int8=True))]
    for split, name in [("valid", "validation"), ("test", "test")]:
        sources, references = (
            Path(f"{split}.{x}").read_text("utf-8").splitlines() for x in ("en", "de")
        )
        output = mtrain.Translator.load(copy).translate(sources)
        metrics = sacrebleu.BLEU(), sacrebleu.CHRF()
        bleu, chrf = (each.corpus_score(output, [references]).score for each in metrics)
        for card in cards:
            assert f"| {name} | en to de | {bleu:.2f} | {chrf:.2f} |" in card
            assert all(str(each.get_signature()) in card for each in metrics)
    for card in cards:
        assert "| training pairs | 1,500 |" in card and f"mtrain {mtrain.__version__}" in card
        assert tmp_path.name not in card and sources[0] not in card and "not finished" not in card
    assert ["scores of the float32 model" in card for card in cards] == [False, True]


def test_its_command_works(cli, numbers_model, tmp_path, monkeypatch):
    write_readme(model := shutil.copytree(numbers_model, tmp_path / "model"), read_card(model))
    for folder in (model, mtrain.export(model, tmp_path / "out")):
        monkeypatch.chdir(folder)
        assert cli(*shlex.split(re.search("```sh\nmtrain (.*)", readme(folder))[1])).code == 0


@pytest.mark.slow
def test_it_says_whether_the_folder_holds_the_training_pairs(cli, project):
    train(cli, project, "data.fuzzy_matches=true")
    exports = [mtrain.export("run", str(x), with_memory=x) for x in (True, False)]
    cards = list(map(readme, ["run/model", *exports]))
    assert ["training pairs in clear text" in each for each in cards] == [True, True, False]
    assert "measured with the model's memory" in cards[2]


@pytest.mark.slow
def test_a_run_that_goes_on_loses_its_earlier_scores(cli, project, monkeypatch):
    train(cli, project, "data.test=test")
    assert "| test |" in readme("run/model")
    monkeypatch.setattr(ending, "finish", lambda *_: None)  # as if it were killed there
    train(cli, project, "data.test=test", "train.max_steps=30")
    for card in (readme("run/model"), readme(mtrain.export("run", "out"))):
        assert "| test |" not in card and "| validation |" in card
        assert "not finished. This is the best model up to step 30" in card
    assert "Not finished" in Path("run/report.html").read_text("utf-8")


@pytest.mark.slow
def test_training_never_replaces_what_a_user_wrote(cli, project):
    train(cli, project)
    edited = readme("run/model").replace("## Data", "Made by me.\n\n## Data")
    Path("run/model/README.md").write_text(edited, "utf-8")
    for keys in (["train.max_steps=8"], ["--overwrite"]):
        assert "README.md is yours" in train(cli, project, *keys).err
        assert readme("run/model") == edited and is_generated(Path("run/model/README.mtrain.md"))
    assert "Made by me" not in readme(mtrain.export("run", "out"))
    Path("run/model/README.md").unlink()
    train(cli, project, "train.max_steps=8")
    assert [each.name for each in Path("run/model").glob("README*")] == ["README.md"]


def test_an_export_is_not_replaced_if_its_readme_was_edited(refused, numbers_model, tmp_path):
    folder = mtrain.export(numbers_model, tmp_path / "out")
    (folder / "README.md").write_bytes(readme(folder).replace("\n", "\r\n").encode())  # as by git
    mtrain.export(numbers_model, folder)
    (folder / "README.md").write_text(edited := readme(folder) + "Mine.", "utf-8")
    assert "holds README.md" in refused("export", "--ckpt", numbers_model, "--output", folder)
    assert readme(folder) == edited


def test_a_link_a_folder_and_other_encodings_are_the_user_s(numbers_model, tmp_path):
    card, path = read_card(numbers_model), tmp_path / "README.md"
    for make, remove in [
        (lambda: path.symlink_to("absent"), path.unlink),
        (path.mkdir, path.rmdir),
        (lambda: path.write_text("Meins", "utf-16"), path.unlink),
    ]:
        make()
        assert write_readme(tmp_path, card).name == "README.mtrain.md"
        remove()


def test_an_export_of_a_release_s_run_has_what_the_run_knows(tmp_path):
    run = STORED / "release-a12bfe5/classic"
    test = json.loads((run / "run.json").read_text())["result"]["test"]
    card = readme(mtrain.export(run, tmp_path / "out"))
    assert f"| {test['bleu']['score']:.2f} |" in card and test["chrf"]["signature"] in card
    assert "| validation | en to de |" in card
    alone = shutil.copytree(run / "model", tmp_path / "model")
    assert "scores are not known" in readme(mtrain.export(alone, tmp_path / "out"))


def test_names_stay_text_and_an_estimate_is_described(numbers_model, tmp_path):
    name = "*a* [b](c) <img src=x> www.example.com\n---\n# `d` &amp;"
    estimate = Estimate.model_construct(
        pairs=500, chrf=61, error=9.5, correlation=0.7, scale=Scale(chance=17, word_length=6)
    )
    changes = {"origin": Origin(name=name, revision="1", family="t5"), "estimate": estimate}
    (tmp_path / "word-table.safetensors").touch()
    write_readme(tmp_path, read_card(numbers_model).model_copy(update=changes))
    _, header, body = re.split("(?m)^---\n", readme(tmp_path))
    assert yaml.safe_load(header)["base_model"] == name
    spans = (x.children for x in MarkdownIt().parse(body) if x.content.startswith("Base model"))
    assert [(x.type, x.content) for x in next(spans)] == [
        ("text", f"Base model: {' '.join(name.split())}")
    ]
    assert "**good**" in body and "500 pairs" in body and "off by 9.5" in body
    assert "hashes of word stems" in body
