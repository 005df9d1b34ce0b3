"""Rows are put in Unicode's form NFC, unless the tokenizer does not normalise."""

import json
import unicodedata
from pathlib import Path

import pytest

import mtrain
from mtrain.text.tokenizer import SentencePieceTokenizer


def decomposed(pair):
    return tuple(unicodedata.normalize("NFD", side) for side in pair)


PLAIN = [(f"source {n}", f"target {n}") for n in range(30)]
CAFE, TEST = ("A café.", "Ein Café."), ("A résumé.", "Ein Resümee.")
COPIES = [decomposed(CAFE), decomposed(TEST), ("At the café", *decomposed(["At the café"]))]


@pytest.fixture
def corpora(write_corpus):
    return {
        "train": write_corpus("accents", [*PLAIN, CAFE, *COPIES]),
        "valid": write_corpus("decomposed", [decomposed(("Naïve.", "Töricht."))]),
        "test": write_corpus("composed", [TEST]),
        "clean": True,
    }


def test_the_rules_find_decomposed_copies(prepare, corpora):
    data = prepare(**corpora)
    assert data.counts["train"].dropped == {"duplicate": 1, "overlap": 1, "untranslated": 1}


def test_given_and_held_out_sets_are_composed(prepare, corpora, write_corpus):
    assert prepare(**corpora).held["valid"] == [("Naïve.", "Töricht.")]
    pairs = [(f"café {n}", f"Café {n}") for n in range(20)]
    data = prepare(train=write_corpus("all", map(decomposed, pairs)), valid=3, test=3)
    assert set(data.held["valid"] + data.held["test"]) < set(pairs)


def test_a_tokenizer_that_does_not_normalise_gets_the_rows_unchanged(prepare, corpora):
    learned = prepare(**corpora)
    for normalize in (False, True, False):  # the last two come from the cache
        tokenizer = SentencePieceTokenizer(learned.tokenizer.serialised, normalize)
        data = prepare(tokenizer=tokenizer, **corpora)
        assert data.tokenizer.normalizes == normalize
        assert len(data.train) == len(learned.train) + (0 if normalize else len(COPIES))
        assert (data.held == learned.held) == normalize


def test_a_run_that_began_under_older_rules_resumes_on_its_own_pairs(
    project, prepare, corpora, write_corpus, monkeypatch
):
    tokenizer = SentencePieceTokenizer(prepare(**corpora).tokenizer.serialised, normalize=False)
    overrides = {f"data.{key}": value for key, value in corpora.items()}
    overrides["data.train"] = [corpora["train"], write_corpus("short", [("OK", "OK")])]
    with monkeypatch.context() as patch:
        patch.setattr("mtrain.training.resume.Start.data_version", 2)
        patch.setattr("mtrain.training.resume.Start.tokenizer", lambda start: tokenizer)
        mtrain.train(project, overrides=overrides | {"train.max_steps": 2})
    record = json.loads(Path("run/run.json").read_text())
    del record["normalized"], record["data_version"]  # as in a run from before these keys
    Path("run/run.json").write_text(json.dumps(record))

    mtrain.train(project, overrides=overrides | {"train.max_steps": 4})
    resumed = json.loads(Path("run/run.json").read_text())
    assert (resumed["pairs"], resumed["normalized"]) == (record["pairs"], False)
    assert resumed["pairs"] != prepare(**corpora).digests
    assert '"untranslated", "source": "OK"' in Path("run/dropped.jsonl").read_text("utf-8")
