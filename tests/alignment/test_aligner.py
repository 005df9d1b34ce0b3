"""Aligning sentences: the search against all paths, and whole texts against known links."""

import math
import random

import numpy as np
import pytest

from mtrain.alignment import aligner
from mtrain.alignment.aligner import SHAPES, align_documents
from mtrain.alignment.lattice import GAP, GAPS_START, Band, Lattice
from mtrain.alignment.links import Sentence
from scripts.aligning import Gold, scores_of
from scripts.corpora import Bitext
from tests.made_up import made_up_pairs


def gold(count, seed=0, **options):
    return Gold.made_of(
        Bitext(*map(list, zip(*made_up_pairs(count, seed, **options), strict=True)))
    )


def aligned(sources, targets, known=()):
    document = list(map(Sentence, sources)), list(map(Sentence, targets))
    return align_documents([document], known)[0]


def right_share(alignment, links):
    kept = {(tuple(each.source), tuple(each.target)) for each in alignment.links if each.kept}
    return len(kept & links) / len(kept | links)


def all_paths(i, j, scores, band, is_gap=False):
    """Each path that ends at this node, as its score and its nodes."""
    if not (i or j):
        yield GAPS_START * is_gap, [(0, 0)]
    for shape, (a, b) in enumerate([*SHAPES.tolist(), (1, 0), (0, 1)]):
        if a <= i and b <= j:
            node = band.number(np.array(i), np.array(j))
            own = scores[shape, node] + GAPS_START * is_gap if a and b else GAP
            for score, nodes in all_paths(i - a, j - b, scores, band, not (a and b)):
                yield score + own, [*nodes, (i, j)]


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_of_all_paths(seed):
    band = Band(np.zeros(5, int), np.full(5, 3))
    scores = np.random.default_rng(seed).normal(-4, 3, (len(SHAPES), len(band)))
    paths, lattice = list(all_paths(4, 3, scores, band)), Lattice(band, SHAPES, scores)
    by_nodes = {tuple(nodes): score for score, nodes in paths}
    assert by_nodes[tuple(map(tuple, lattice.best_path()))] == pytest.approx(max(paths)[0])
    total = math.log(sum(math.exp(score) for score, _ in paths))
    assert lattice.probabilities()[1] == pytest.approx(total, abs=0.2)


@pytest.mark.parametrize("script", ["greek", "thai", "chinese"])
def test_merged_and_deleted_sentences_are_found(script):
    sources, targets, links = gold(250, script=script)
    assert right_share(aligned(sources, targets), links) > 0.9


def test_a_long_gap_is_found_by_the_search_through_groups(monkeypatch):
    monkeypatch.setattr(aligner, "NODES", 0)
    sources, targets, links = gold(300)
    others = [target for _, target in made_up_pairs(80, seed=1)]
    moved = {(ours, tuple(n + 80 for n in theirs)) for ours, theirs in links}
    assert right_share(aligned(sources, others + targets, made_up_pairs(200, seed=2)), moved) > 0.9


def test_known_pairs_help_where_lengths_say_nothing():
    pairs = made_up_pairs(12, lengths=(8, 8))
    sources, targets = zip(*pairs, strict=True)
    found = aligned(sources, targets[:4] + targets[7:], made_up_pairs(500, seed=1))
    assert [each.source[0] for each in found.links if each.kept] == [0, 1, 2, 3, 7, 8, 9, 10, 11]


def test_texts_that_are_no_translations_give_no_pairs():
    found = aligned(gold(150).sources, gold(150, seed=1).targets[::-1])
    assert not found.is_translation and not any(each.kept for each in found.links)


@pytest.mark.parametrize("seed", range(6))
def test_each_sentence_is_in_one_link_in_order(seed):
    draw, texts = random.Random(seed), ["", "?", "a b 12.", "我们。", "word " * 30]
    documents = [
        tuple([Sentence(draw.choice(texts)) for _ in range(draw.randrange(7))] for _ in range(2))
        for _ in range(3)
    ]
    for document, alignment in zip(documents, align_documents(documents), strict=True):
        for side, sentences in enumerate(document):
            assert [n for link in alignment.links for n in link[side]] == [*range(len(sentences))]
        assert all(0 <= link.score <= 1 for link in alignment.links)


def test_a_real_yearbook(real_data):
    paths = (real_data / f"alignment/textberg-dev.{each}" for each in ("de", "fr", "defr"))
    assert float(scores_of([Gold.read(*paths)])["strict F1"]) >= 0.88
