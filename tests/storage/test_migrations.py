import json
import shutil
from pathlib import Path

import pytest

import mtrain
from mtrain.storage.cards import read_card

STORED = Path(__file__).parent
RELEASED = STORED / "release-a0e8cba"
VERSION_1 = [
    each.parent
    for each in sorted(STORED.rglob("model.json"))
    if json.loads(each.read_text("utf-8")).get("lexicon") and each.parent.parent.name != "model-2"
]


@pytest.mark.parametrize("folder", VERSION_1, ids=lambda x: str(x.relative_to(STORED)))
def test_a_list_of_words_becomes_hashes_that_know_each_word(folder):
    old, card = json.loads((folder / "model.json").read_text("utf-8")), read_card(folder)
    for before, after in zip([old, *old.get("other_directions", [])], card.directions, strict=True):
        words = before["lexicon"]["words"].split()
        assert [after.lexicon.words.forms(each) for each in words] == [[each] for each in words]
        assert list(after.lexicon.copied) == before["lexicon"]["copied"]
        assert after.reads_matches == bool(before.get("memory_sha256"))


@pytest.mark.parametrize(
    ("stored", "has_memory"),
    [
        ("release-a0e8cba/run", True),
        ("release-a0e8cba/export", True),
        ("model-2/model", True),
        ("model-2/export", False),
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
@pytest.mark.parametrize("stored", ["release-a0e8cba/run/model", "model-2/model"])
def test_a_damaged_lexicon_is_named(refused, tmp_path, stored, lexicon):
    card = shutil.copytree(STORED / stored, tmp_path / "model") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text("utf-8")) | {"lexicon": lexicon}))
    assert "model.json is damaged" in refused("translate", "--ckpt", card.parent, "one.")
