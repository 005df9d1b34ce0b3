import itertools
import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
import torch

from mtrain.search.beam import Sampler, Step, beam_search, most_probable
from mtrain.search.hypotheses import SpecialTokens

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


def search_all(sentences, limits, beam, alpha=1.0, **selector):
    special, cpu = SpecialTokens(START, END, banned=[START]), torch.device("cpu")
    return beam_search(TableDecoder(sentences), special, limits, beam, alpha, cpu, **selector)


def search(*arguments, **selector):
    return [hypotheses[0] for hypotheses in search_all(*arguments, **selector)]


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


def test_the_alternatives_are_the_best_that_finished():
    for sentence, found in enumerate(search_all(range(20), [6] * 20, 3)):
        expected = finished_by_the_rule(sentence, 3, 6)
        expected.sort(key=lambda ids: -log_p(sentence, ids) / len(ids))
        assert [(*each.ids, *[END] * each.ended) for each in found] == expected[:3]


@pytest.mark.parametrize(("temperature", "top_p"), [(1, 1), (0.5, 1), (3, 1), (2, 0.6)])
def test_samples_follow_the_tempered_and_truncated_distribution(temperature, top_p):
    weights = {word: math.exp(table(3, ())[word] / temperature) for word in WORDS}
    kept = {}
    for word in sorted(weights, key=weights.get, reverse=True):
        if sum(kept.values()) < top_p * sum(weights.values()):
            kept[word] = weights[word]
    sampler = Sampler([[seed] for seed in range(3000)], temperature, top_p)
    drawn = Counter(each.ids[0] for each in search([3] * 3000, [1] * 3000, 1, select=sampler))
    expected = {word: weight / sum(kept.values()) for word, weight in kept.items()}
    assert {word: count / 3000 for word, count in drawn.items()} == pytest.approx(
        expected, abs=0.03
    )


def test_a_sample_has_the_models_own_score_and_ignores_its_batch():
    def draw(sentences):
        sampler = Sampler([[each] for each in sentences], 2, 0.9)
        return search(sentences, [8] * len(sentences), 1, select=sampler)

    for sentence, found in enumerate(draw(range(30))):
        assert_is_best_of(found, sentence, [(*found.ids, *[END] * found.ended)], 1)
        assert draw([sentence]) == [found]


@pytest.mark.parametrize("vocabulary", [3, 63, 64, 65, 128, 1000])
@pytest.mark.parametrize(("width", "count"), [(1, 2), (1, 10), (5, 10), (2, 200)])
def test_the_best_candidates_by_blocks_are_the_best_of_all(vocabulary, width, count):
    generator = torch.Generator().manual_seed(vocabulary)
    log_probs = torch.randn(4, width, vocabulary, generator=generator, dtype=torch.float64)
    log_probs[0, :, -3:] += 5  # all in the last block, which may be short
    sums = torch.randn(4, width, generator=generator, dtype=torch.float64)
    best, places = (log_probs + sums[:, :, None]).flatten(1).topk(min(count, width * vocabulary))
    found = most_probable(Step([0, 1, 2, 3], None, sums, log_probs), count)
    torch.testing.assert_close(tuple(found), (best, places // vocabulary, places % vocabulary))
