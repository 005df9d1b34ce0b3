"""Rows are put in Unicode's form NFC, unless the tokenizer does not normalise."""

import unicodedata

import pytest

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
        tokenizer = SentencePieceTokenizer(learned.tokenizer.serialised)
        tokenizer.normalizes = normalize
        data = prepare(tokenizer=tokenizer, **corpora)
        assert len(data.train) == len(learned.train) + (0 if normalize else len(COPIES))
        assert (data.held == learned.held) == normalize
