"""Pretrained models exported for transformers and for CTranslate2."""

import json

import pytest
import torch

import mtrain
from mtrain import Translator
from tests.families import FAMILIES, LANGUAGES, SOURCES, TARGETS, Oracle

EN_DE = {"source_lang": "en", "target_lang": "de"}


@pytest.mark.parametrize("family", FAMILIES)
def test_transformers_gets_back_the_same_model(saved, tmp_path, family):
    folder = mtrain.export(saved(family), tmp_path / "back", format="transformers")
    before, after = (
        Oracle(each, family, **LANGUAGES.get(family, {})).logits(SOURCES, TARGETS)
        for each in (saved(family), folder)
    )
    torch.testing.assert_close(after, before, atol=1e-4, rtol=0)
    one, other = (
        Translator.load(x, **EN_DE).score(SOURCES, TARGETS) for x in (saved(family), folder)
    )
    assert one == pytest.approx(other, abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_ctranslate2_searches_and_scores_as_torch_does(saved, tmp_path, family):
    exported = Translator.load(mtrain.export(saved(family), tmp_path / "out"), **EN_DE)
    original = Translator.load(saved(family), **EN_DE)
    assert exported.score(SOURCES, TARGETS) == pytest.approx(
        original.score(SOURCES, TARGETS), abs=1e-3
    )
    for beam in (1, 3):
        found, expected = (
            each.translate(SOURCES, raw=True, beam=beam, max_length=9, n_best=1)
            for each in (exported, original)
        )
        assert found == [[(text, pytest.approx(score, abs=0.01))] for ((text, score),) in expected]


def test_an_earlier_export_is_replaced_unless_it_was_edited(cli, refused, saved, tmp_path):
    export = ["export", "--ckpt", saved("marian"), "--output", tmp_path / "out"]
    for format in ("transformers", "ctranslate2", "Transformers", "transformers"):
        assert cli(*export, "--format", format).code == 0
    assert json.loads((tmp_path / "out/config.json").read_text())["model_type"] == "marian"
    (tmp_path / "out/README.md").write_text("My own words.")
    assert "holds README.md, which would be lost" in refused(*export, "--format", "transformers")


def test_what_cannot_be_exported_is_refused(refused, saved, numbers_model, tmp_path):
    export = ["export", "--output", tmp_path / "out", "--format"]
    assert "trained from scratch" in refused(*export, "transformers", "--ckpt", numbers_model)
    assert "--int8 is for" in refused(*export, "transformers", "--int8", "--ckpt", saved("t5"))
    assert "ctranslate2 or transformers" in refused(*export, "onnx", "--ckpt", saved("t5"))
    assert not (tmp_path / "out").exists()
