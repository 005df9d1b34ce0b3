"""Datasets on the hub."""

import datasets
import pytest

from mtrain.config.corpora import HubCorpus
from mtrain.corpus.reading import read_rows
from mtrain.errors import InputError, RunError
from tests.hub_server import COMMIT, serve

FILES = {
    "README.md": b"# Pairs\n",
    "train.csv": b'en,de\nzero,null\n"Yes, do",Ja\n',
    "validation.csv": b"en,de\none,eins\n",
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    yield from serve(FILES, tmp_path, monkeypatch)


def read(dataset="owner/pairs", **keys):
    return [row[:2] for row in read_rows(HubCorpus(dataset=dataset, **keys), "train", ("en", "de"))]


def test_a_dataset_is_opened_once_and_then_works_offline(hub, prepare, monkeypatch, caplog):
    corpus = {"dataset": "owner/pairs"}
    online = prepare(train=corpus, valid=corpus)
    assert hub.asked.count(f"/datasets/owner/pairs/resolve/{COMMIT}/pairs.py") == 1

    hub.state, hub.asked = "down", []
    assert prepare(train=corpus, valid=corpus).dropped == online.dropped  # the same cache entry
    assert len(hub.asked) == 1
    assert "503, so the newest cached copy of owner/pairs is read (commit c0ffee0)" in caplog.text

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    assert read() == read(revision=COMMIT) == [("zero", "null"), ("Yes, do", "Ja")]
    with pytest.raises(RunError, match=r"HF_HUB_OFFLINE .* the cache has no copy"):
        read(revision="a" * 40)
    assert len(hub.asked) == 1


@pytest.mark.parametrize(
    ("state", "cause"),
    [("down", "answers with the error 503"), ("silent", "did not answer in 0.3 seconds")],
)
def test_an_unreachable_hub_is_asked_once_and_the_cause_is_named(hub, monkeypatch, state, cause):
    hub.state = state
    if state == "silent":
        monkeypatch.setattr("mtrain.network.ANSWER_SECONDS", 0.3)
    with pytest.raises(RunError, match=f"owner/pairs: http://127.0.0.1:[0-9]+ {cause}"):
        read()
    assert len(hub.asked) <= 1


def test_an_absent_dataset_is_bad_input(hub):
    with pytest.raises(InputError, match=r"owner/absent.*doesn't exist"):
        read("owner/absent")
