import itertools
import math
from functools import cache

import numpy as np
import pytest
import torch

from mtrain.search.beam import Symbols, beam_search

START, END, VOCABULARY = 0, 1, 5
WORDS = range(2, VOCABULARY)


@cache
def table(sentence, prefix):
    """log p of the next token: arbitrary, and different after every prefix."""
    logits = np.random.default_rng([sentence, len(prefix), *prefix]).normal(size=VOCABULARY) * 1.5
    return (logits - np.logaddexp.reduce(logits)).tolist()


class TableDecoder:
    def __init__(self, sentences):
        self.rows = [(sentence, [()]) for sentence in sentences]

    def step(self, ids):
        for (_, prefixes), newest in zip(self.rows, ids.tolist(), strict=True):
            prefixes[:] = [(*prefix, i) for prefix, i in zip(prefixes, newest, strict=True)]
        return torch.tensor([[table(s, prefix[1:]) for prefix in row] for s, row in self.rows])

    def reorder(self, sentences, parents):
        self.rows = [
            (self.rows[row][0], [self.rows[row][1][parent] for parent in chosen])
            for row, chosen in zip(sentences.tolist(), parents.tolist(), strict=True)
        ]


def search(sentences, limits, beam, alpha=1.0):
    symbols = Symbols(START, END, banned=[START])
    return beam_search(TableDecoder(sentences), symbols, limits, beam, alpha, torch.device("cpu"))


def log_p(sentence, ids):
    return sum(table(sentence, ids[:at])[token] for at, token in enumerate(ids))


def assert_is_best_of(found, sentence, outputs, alpha):
    score, best = max((log_p(sentence, ids) / len(ids) ** alpha, ids) for ids in outputs)
    assert (*found.ids, *[END] * found.ended) == best
    assert found.score == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize("alpha", [0, 0.6, 1, 2])
def test_a_wide_beam_equals_exhaustive_search(alpha):
    ended = [(*ids, END) for n in (1, 2, 3) for ids in itertools.product(WORDS, repeat=n)]
    cut_off = list(itertools.product(WORDS, repeat=4))
    for sentence, found in enumerate(search(range(20), [4] * 20, 200, alpha)):
        assert_is_best_of(found, sentence, ended + cut_off, alpha)


def finished_by_the_rule(sentence, beam, limit):
    alive, finished = [()], []
    for length in range(1, limit + 1):
        tokens = [*WORDS, END] if length > 1 else WORDS
        candidates = [(*ids, token) for ids in alive for token in tokens]
        best = sorted(candidates, key=lambda ids: -log_p(sentence, ids))[: 2 * beam]
        finished += [ids for ids in best[:beam] if ids[-1] == END or length == limit]
        alive = [ids for ids in best if ids[-1] != END][:beam]
        if len(finished) >= beam:
            break
    return finished


@pytest.mark.parametrize("beam", [1, 2, 3, 5])
def test_a_batch_follows_the_stopping_rule_sentence_by_sentence(beam):
    limits = [1 + sentence % 9 for sentence in range(40)]
    for sentence, found in enumerate(search(range(40), limits, beam)):
        assert_is_best_of(
            found, sentence, finished_by_the_rule(sentence, beam, limits[sentence]), 1
        )
        assert found.ids and math.isfinite(found.score)
