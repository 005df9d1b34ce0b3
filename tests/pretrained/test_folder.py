"""Pretrained models in our Transformer, against transformers on the same files."""

import json
import pickle
import random
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

from mtrain import InputError, Translator
from mtrain.copying.placeholders import mask
from mtrain.engines.finding import FoundModel
from mtrain.model.packing import pack
from mtrain.translation.options import PipelineOptions
from mtrain.translation.preparation import Preparer
from mtrain.translation.segments import Source
from tests.families import (
    ENGLISH,
    FAMILIES,
    GERMAN,
    LANGUAGES,
    OTHER,
    SOURCES,
    TARGETS,
    Oracle,
    renamed,
)

CPU = torch.device("cpu")
EN_DE = {"source_lang": "en", "target_lang": "de"}


def load(folder):
    found = FoundModel.find(folder)
    card = found.card.towards("en", "de", folder)
    return found.load().transformer, found.tokenizer().with_prompts(card.prompts)


def edit_config(folder, **keys):
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


@pytest.mark.parametrize("family", FAMILIES)
def test_tokens_logits_and_search_agree_with_transformers(saved, family):
    oracle = Oracle(saved(family), family, **LANGUAGES.get(family, {}))
    model, tokenizer = load(saved(family))
    draw = random.Random(0)
    sources, targets = (
        [*given, *(" ".join(draw.choices(words.split(), k=n)) for n in (1, 9, 40))]
        for given, words in [(SOURCES, f"{ENGLISH} {OTHER}"), (TARGETS, f"{GERMAN} {OTHER}")]
    )
    sources.append("one… ｔｗｏ")  # which SentencePiece normalises
    targets.append("eins")
    read, written = tokenizer.encode_source(sources), tokenizer.encode_target(targets)
    assert read == oracle.tokenizer([oracle.prompt + each for each in sources]).input_ids
    assert written == oracle.tokenizer(text_target=targets).input_ids
    assert list(map(tokenizer.decode, written)) == targets

    with torch.no_grad():
        states = model(pack(read, CPU), pack([[tokenizer.start, *x[:-1]] for x in written], CPU))
        expected, labels = oracle.logits(sources, targets)
        torch.testing.assert_close(model.logits(states), expected, atol=1e-4, rtol=0)

    translator, given = Translator.load(saved(family), **EN_DE), len(tokenizer.target_prefix)
    log_probs = expected.log_softmax(1).gather(1, labels[:, None]).split(list(map(len, written)))
    scores = [each[given:].mean().item() for each in log_probs]
    assert translator.score(sources, targets) == pytest.approx(scores, abs=1e-4)

    forced = {"forced_bos_token_id": tokenizer.target_prefix[0]} if given else {}
    limits = {
        "max_new_tokens": 15 + given,
        "min_new_tokens": 1 + given,
        "forced_eos_token_id": None,
    }
    theirs = oracle.translate(
        SOURCES, bad_words_ids=[[oracle.tokenizer.pad_token_id]], **limits, **forced
    )
    assert translator.translate(SOURCES, raw=True, beam=1, max_length=15) == theirs


def test_a_direction_is_chosen_at_loading_or_in_each_call(cli, saved):
    translator, options = Translator.load(saved("nllb")), {"max_length": 8}
    german, french = (
        translator.translate(SOURCES, source_lang="en", target_lang=each, **options)
        for each in ("de", "fr")
    )
    assert german != french
    assert Translator.load(saved("nllb"), **EN_DE).translate(SOURCES, **options) == german
    flags = ["--source-lang", "eng_Latn", "--target-lang", "DE-at", "--max-length", 8]
    assert cli("translate", "--ckpt", saved("nllb"), *flags, *SOURCES).out.splitlines() == german


@pytest.mark.parametrize(
    ("family", "flags", "message"),
    [
        ("t5", "", "Choose one with --target-lang: de, fr."),
        ("t5", "--target-lang cs", "translates into de, fr, not cs."),
        ("t5", "--source-lang de --target-lang fr", "translates from en, not de"),
        ("nllb", "--target-lang de", "Choose one with --source-lang"),
        ("nllb", "--source-lang hsb --target-lang de", "more, not hsb"),
        ("marian", "--target-lang fr", "translates into de, not fr"),
        ("marian-multi", "", "--target-lang: deu, nld, swe"),
        ("madlad", "--target-lang ../x", "is not a language code"),
    ],
)
def test_a_direction_that_is_open_or_absent_is_refused(refused, saved, family, flags, message):
    assert message in refused("translate", "--ckpt", saved(family), *flags.split(), "one")


def test_a_trained_model_has_one_direction(cli, refused, numbers_model):
    translate = ["translate", "--ckpt", numbers_model, "one.", "--target-lang"]
    assert cli(*translate, "de-CH").out == "eins.\n"
    assert "translates into de, not fr" in refused(*translate, "fr")


def test_a_baseline_takes_the_other_models_direction(cli, saved, numbers_run, tmp_path):
    suite = tmp_path / "suite.yaml"
    suite.write_text(f"ckpt: {numbers_run}\nbaseline: {saved('nllb')}\ntest_sets:\n  own:\n")
    result = cli("evaluate", "--suite", suite, "--max-length", 8, "--max-drop", 0, "--json")
    (ours,) = json.loads(result.out)["results"]
    assert result.code == 0 and ours["scores"]["bleu"]["delta"] > 50


@pytest.mark.parametrize("family", ["marian", "nllb", "flan-t5"])
def test_terms_and_placeholders_come_through_a_random_model(saved, family):
    translator = Translator.load(saved(family), **EN_DE)
    lines = ["the dog plays %s", "a {name} cat", "one Ελλάς two"]
    found = translator.translate(lines, glossary={"dog": "Hund"}, max_length=12, beam=2)
    assert "Hund" in found[0] and found[0].count("%s") == 1
    assert found[1].count("{name}") == 1  # its tokenizer has no braces
    assert "Ελλάς" in found[2]


def test_marked_words_are_read_without_their_tags(saved, monkeypatch):
    engine = Translator.load(saved("marian"), **EN_DE)._model.engine
    monkeypatch.setattr(engine.tokenizer, "can_copy", lambda *_: True)
    preparer = Preparer(engine, PipelineOptions())
    lines = ["the <b>dog</b> plays", "the dog plays %s", "the dog<sub>a</sub> plays"]
    read = [preparer.prepare(Source(*mask(each))).protected.text for each in lines]
    assert read == ["the dog plays", *lines[1:]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model_type": "bart"}, "is a model of the type bart. mtrain reads Marian"),
        ({"model_type": None}, "has no model_type"),
        ({"auto_map": {"AutoConfig": "evil.Config"}}, "needs code of its own"),
        ({"activation_function": "tanh"}, "its activation is tanh"),
        ({"share_encoder_decoder_embeddings": False}, "separate vocabularies"),
        ({"decoder_ffn_dim": 8}, "differ in their ffn_dim"),
        ({"encoder_ffn_dim": 8, "decoder_ffn_dim": 8}, "don't have the shapes"),
        ({"encoder_layers": 3}, "its weights lack model.encoder.layers.2"),
        ({"d_model": "wide"}, "Cannot use"),
        ({"d_model": 65_536, "encoder_layers": 200}, "GB of memory, and this machine has"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(refused, saved, tmp_path, keys, message):
    folder = shutil.copytree(saved("marian"), tmp_path / "model")
    (folder / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_config(folder, **keys)
    assert message in refused("translate", "--ckpt", folder, "one")
    assert not (tmp_path / "ran").exists()


def test_weights_that_hold_code_are_not_run(refused, saved, tmp_path):
    class Code:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    folder = shutil.copytree(saved("marian"), tmp_path / "model")
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps({"weight": Code()}, protocol=2))
    assert "holds more than tensors" in refused("translate", "--ckpt", folder, "one")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("family", ["marian", "m2m100", "nllb"])
def test_any_missing_or_cut_file_is_explained(saved, tmp_path, family):
    needless = ("README.md", "generation_config.json", "tokenizer_config.json")
    for name in (each.name for each in saved(family).iterdir() if each.name not in needless):
        folder = shutil.copytree(saved(family), tmp_path / name)
        (folder / name).write_bytes((folder / name).read_bytes()[:100])
        for _ in ("cut", "missing"):
            with pytest.raises(
                InputError, match=r"Cannot use|can't be read|config.json|not an mtrain"
            ):
                Translator.load(folder)
            (folder / name).unlink(missing_ok=True)


def test_half_precision_weights_and_an_embedding_under_another_name(saved, tmp_path):
    folder = shutil.copytree(saved("madlad"), tmp_path / "model")
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    weights["decoder.embed_tokens.weight"] = weights.pop("shared.weight")
    halves = {name: each.bfloat16() for name, each in weights.items()}
    safetensors.torch.save_file(halves, folder / "model.safetensors")
    one, other = (load(each)[0].state_dict() for each in (folder, saved("madlad")))
    torch.testing.assert_close(one, other, atol=0, rtol=0.01)


@pytest.mark.parametrize("family", ["marian", "marian-multi"])
def test_an_untrained_output_matrix_in_a_tied_model_is_left_out(saved, tmp_path, caplog, family):
    folder = shutil.copytree(saved(family), tmp_path / "model")
    weights = Oracle(folder, family).model.state_dict()
    weights["lm_head.weight"] = torch.ones_like(weights["lm_head.weight"])
    copies = {name: each.clone() for name, each in weights.items()}
    safetensors.torch.save_file(copies, tmp_path / "weights")
    (tmp_path / "weights").replace(folder / "model.safetensors")
    torch.testing.assert_close(*(load(each)[0].state_dict() for each in (folder, saved(family))))
    assert "lm_head.weight is left out" in caplog.text


def test_a_script_that_the_model_does_not_tell_apart_gets_a_warning(cli, saved):
    translate = ["translate", "one", "--max-length", 3, "--source-lang", "en", "--target-lang"]
    assert "usually not in the script" in cli(*translate, "zh-TW", "--ckpt", saved("m2m100")).err
    assert "script" not in cli(*translate, "zh-TW", "--ckpt", saved("nllb")).err


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tokenizer_that_is_followed_exactly_gets_no_warning(saved, caplog, family):
    FoundModel.find(saved(family))
    assert "splits text" not in caplog.text


def test_a_tokenizer_with_a_step_of_its_own_gets_a_warning(saved, caplog, monkeypatch):
    monkeypatch.setattr("transformers.MarianTokenizer._tokenize", lambda _, text: list(text))
    FoundModel.find(saved("marian-big"))
    assert "splits text" in caplog.text


@pytest.mark.parametrize(("own", "member", "other"), [("nor", "nn", "sv"), ("hbs", "hr", "sl")])
def test_a_macrolanguage_takes_its_members(saved, tmp_path, caplog, own, member, other):
    folder = renamed(saved("marian"), tmp_path / "model", source_lang=own, target_lang=own)
    card = FoundModel.find(folder).card
    assert card.towards(member, None, "it").source_lang == member and not caplog.text
    assert card.towards(None, member, "it") and f"{own}, which is not always" in caplog.text
    assert not card.translates((other, own)) and not card.translates((own, other))


def test_a_missing_extra_is_named(refused, saved, monkeypatch):
    folder = saved("marian")
    monkeypatch.setattr("mtrain.pretrained.folder.find_spec", lambda name: None)
    for ckpt in (folder, "hf:owner/model"):
        assert 'pip install ".[pretrained]"' in refused("translate", "--ckpt", ckpt, "one")
