import itertools
import random

import pytest

from mtrain.translation.translations import best_picks


@pytest.mark.parametrize("seed", range(10))
def test_best_picks_equal_trying_every_one(seed):
    generator = random.Random(seed)
    scores = [sorted(generator.random() for _ in range(generator.randint(1, 6))) for _ in range(4)]
    scores = [each[::-1] for each in scores]
    sums = [
        sum(s[picks.get(n, 0)] for n, s in enumerate(scores)) for picks in best_picks(scores, 6)
    ]
    assert sums == pytest.approx(sorted(map(sum, itertools.product(*scores)), reverse=True)[:6])
