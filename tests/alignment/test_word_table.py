"""Stems, and the word table that is learned from them."""

import math
import random

import numpy as np
import pytest

from mtrain.alignment import table as table_module
from mtrain.alignment.learning import Learning, learnable
from mtrain.alignment.stems import KeyIndex, Stems
from tests.made_up import made_up_pairs, vocabulary


def keys(text):
    return Stems.of([text]).keys.tolist()


def stems_of(pairs):
    return [Stems.distinct_of(side) for side in zip(*pairs, strict=True)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Häuser", "HAUSERN"),
        ("café", "cafe\u0301"),
        ("१२", "12"),
        ("«Ja»", '"ja"'),
        ("Ｗｏｒｔ？", "wort ?"),
        ("我们", "我 们"),
    ],
)
def test_forms_of_a_word_have_one_stem(one, other):
    assert keys(one) == keys(other)


def test_other_words_and_numbers_have_other_stems():
    assert len(set(keys("house horse 120 210 12 我 们 , ."))) == 9


def test_a_word_is_found_inside_a_text_without_blanks():
    assert keys("โรงเรียน")[0] in keys("ฉันไปโรงเรียนทุกวัน")


@pytest.mark.parametrize("seed", range(5))
def test_a_text_has_the_same_stems_alone_as_among_others(seed):
    draw = random.Random(seed)
    texts = [
        "".join(draw.choices("ab 1.\u0301กา我😀\ud800", k=draw.randrange(9))) for _ in range(40)
    ]
    together = Stems.of(texts)
    assert [together[n : n + 1].keys.tolist() for n in range(40)] == list(map(keys, texts))
    assert together.distinct().keys.tolist() == [x for y in texts for x in dict.fromkeys(keys(y))]


@pytest.mark.parametrize("size", [0, 1, 500])
def test_keys_are_found_even_if_their_last_bits_are_equal(size):
    draw = np.random.default_rng(size)
    known, wanted = (draw.integers(0, 900, n, np.uint32) << 11 for n in (size, 300))
    places = {key: place for place, key in enumerate(np.unique(known))}
    expected = [places.get(key, len(places)) for key in wanted]
    assert KeyIndex(np.unique(known)).places(wanted).tolist() == expected


@pytest.mark.parametrize("script", ["greek", "chinese"])
def test_it_learns_the_dictionary(script):
    table, best = Learning(*stems_of(made_up_pairs(1000, script=script))).table(), {}
    for source, target, _ in sorted(table.entries(), key=lambda entry: entry[2]):
        best[source] = target
    words = zip(vocabulary("latin"), vocabulary(script), strict=True)
    assert np.mean([[best.get(keys(one)[0])] == keys(other) for one, other in words]) > 0.95


def test_the_evidence_follows_the_formula():
    """Each stem's probability is the mean over the other side's stems, weighted by nearness."""
    table = Learning(*stems_of(made_up_pairs(200))).table()
    (source, target), counts = stems_of(made_up_pairs(1, seed=1)), table.counts.toarray()
    given, wanted, expected = table.known(source, 0), table.known(target, 1), []
    for j, place in enumerate(target.places):
        weights = [math.exp(-3 * abs(each - place)) for each in source.places]
        probabilities = [
            (counts[row, wanted.ids[j]] + (key == target.keys[j]) / 2 + wanted.frequencies[j] / 2)
            / (counts[row].sum() + 0.5 + (key in table.target.keys) / 2)
            for row, key in zip(given.ids, source.keys, strict=True)
        ]
        expected.append(np.average(probabilities, weights=weights))
    found = table.evidence(source, target)
    assert found.target == pytest.approx(wanted.evidence(np.array(expected)), abs=1e-4)
    assert found.source == pytest.approx(table.reversed().evidence(target, source).target, abs=1e-4)


def test_a_table_without_a_pair_knows_nothing_of_its_own_words():
    pairs = [*made_up_pairs(300), ("qqq www eee rrr", "ψψψ ωωω ξξξ ζζζ")]
    table = Learning(*stems_of(pairs)).table(without=np.array([300]))
    assert table.evidence(*stems_of(pairs[-1:])).target == pytest.approx(0, abs=1e-3)
    assert table.evidence(*stems_of(made_up_pairs(50, seed=1))).target.mean() > 1


def test_the_size_of_a_batch_has_no_effect(monkeypatch):
    stems = stems_of([*made_up_pairs(60), ("", "α"), ("a", "")])
    whole = Learning(*stems).table().counts.toarray()
    monkeypatch.setattr(table_module, "BATCH_CELLS", 300)
    assert Learning(*stems).table().counts.toarray() == pytest.approx(whole, abs=1e-4)


def test_a_very_long_pair_is_not_learned_from():
    long = " ".join(vocabulary("latin"))
    assert learnable(*stems_of([("a b", "c d"), (long, long), ("e", "f")])).tolist() == [0, 2]


@pytest.mark.parametrize("discount", [0, 0.3])
def test_a_hashed_table_has_the_counts_and_the_totals_of_the_matrix(discount):
    table = Learning(*stems_of(made_up_pairs(200))).table()
    dense, hashed = table.counts.toarray(), table.hashed(discount).counts
    rows, columns = np.indices(dense.shape).reshape(2, -1)
    assert (dense > discount).any()
    assert np.array_equal(hashed[rows, columns], (dense - discount).clip(0).ravel())
    assert np.allclose(hashed.sum(axis=0), dense.sum(axis=0))
    assert np.allclose(hashed.sum(axis=1), dense.sum(axis=1))
