import json
import shutil
from pathlib import Path

import pytest

import mtrain
from mtrain.config.schema import TokenizerConfig
from mtrain.storage.cards import read_card
from mtrain.text.tokenizer import SentencePieceTokenizer

STORED = Path(__file__).parent
RELEASED = STORED / "release-a0e8cba"
VERSION_1 = [
    each.parent
    for each in sorted(STORED.rglob("model.json"))
    if (card := json.loads(each.read_text("utf-8"))).get("lexicon") and card["format_version"] == 1
]


@pytest.mark.parametrize("folder", VERSION_1, ids=lambda x: str(x.relative_to(STORED)))
def test_a_list_of_words_becomes_hashes_that_know_each_word(folder):
    old, card = json.loads((folder / "model.json").read_text("utf-8")), read_card(folder)
    for before, after in zip(
        [old, *old.get("other_directions", [])], card.directions.learned, strict=True
    ):
        words = before["lexicon"]["words"].split()
        assert [after.lexicon.words.forms(each) for each in words] == [[each] for each in words]
        first, *others = before["lexicon"]["copied"]
        assert list(after.lexicon.copied) == [first, "short_number", *others]
        assert after.reads_matches == bool(before.get("memory_sha256"))


@pytest.mark.parametrize(
    ("stored", "has_memory"),
    [
        ("release-a0e8cba/run", True),
        ("release-a0e8cba/export", True),
        ("current-model/model", True),
        ("current-model/export", False),
    ],
)
def test_each_stored_version_opens_whole(stored, has_memory):
    translator = mtrain.Translator.load(STORED / stored)
    known, new = translator.translate(["Cancel", "one X200 two."], max_length=3)
    assert (known == "Abbrechen") == has_memory and "X200" in new
    assert "xkcdhorsebattery" in read_card(translator._spec.models[0].folder).lexicon.words


def test_a_new_export_of_a_released_model_holds_no_word_of_its_corpus(tmp_path):
    assert "xkcdhorsebattery" in (RELEASED / "run/model/model.json").read_text("utf-8")
    export = mtrain.export(RELEASED / "run", tmp_path / "export")
    assert not [x.name for x in export.iterdir() if b"xkcdhorsebattery" in x.read_bytes()]


@pytest.mark.parametrize("lexicon", [{"words": 5}, {}, {"copied": []}, "a", {"words": {"": "AA"}}])
@pytest.mark.parametrize("stored", ["release-a0e8cba/run/model", "current-model/model"])
def test_a_damaged_lexicon_is_named(refused, tmp_path, stored, lexicon):
    card = shutil.copytree(STORED / stored, tmp_path / "model") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text("utf-8")) | {"lexicon": lexicon}))
    assert "model.json is damaged" in refused("translate", "--ckpt", card.parent, "one.")


def test_the_subwords_tell_whether_an_old_model_reads_letters(tmp_path):
    folder = shutil.copytree(STORED / "release-a12bfe5/classic/model", tmp_path / "model")
    old = json.loads((folder / "model.json").read_text("utf-8"))
    assert "letterless_sources" not in old and not read_card(folder).letterless_sources
    sums = [f"{n} + {n * 7}" for n in range(500)]
    digits = SentencePieceTokenizer.train(sums, TokenizerConfig(vocab_size=400), seed=1)
    (folder / "tokenizer.model").write_bytes(digits.serialised)
    (folder / "model.json").write_text(json.dumps(old | {"tokenizer_sha256": digits.sha256}))
    assert read_card(folder).letterless_sources


@pytest.mark.parametrize(
    ("stored", "copying"),
    [
        ("release-a12bfe5/classic/model", "insertion"),
        ("release-92218aa-reserved", "tokens"),
        ("release-153875c-pretrained/nllb/model", "as_written"),
    ],
)
def test_an_old_model_keeps_its_way_of_copying(stored, copying):
    assert read_card(STORED / stored).copying == copying


@pytest.mark.parametrize("family", ["marian", "nllb", "flan-t5"])
def test_an_export_lists_the_prompts_where_the_manual_says(tmp_path, family):
    folder = STORED / "release-153875c-pretrained" / family / "model"
    old = json.loads((folder / "model.json").read_text("utf-8"))
    export = mtrain.export(folder, tmp_path / "export")
    new = json.loads((export / "export.json").read_text("utf-8"))["model"]
    assert new["origin"]["directions"] == old["origin"]["directions"]
    assert read_card(export).prompts == read_card(folder).prompts


def test_an_old_export_that_is_damaged_can_be_replaced(tmp_path):
    export = shutil.copytree(STORED / "release-5b2837d-export", tmp_path / "export")
    (export / "model.bin").write_bytes(b"")
    assert mtrain.Translator.load(mtrain.export(RELEASED / "run", export))
