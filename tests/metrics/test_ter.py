import random

import pytest
from sacrebleu import TER

from mtrain.metrics.ter import count_edits


@pytest.mark.parametrize(
    ("length", "reference_length", "vocabulary", "times"),
    [
        (5, 6, 3, 100),
        (14, 11, 6, 20),
        (30, 30, 2, 1),  # more shifts are possible than may be tried
        (70, 60, 150, 1),  # the band is narrower than the table
        (2, 130, 20, 3),  # the band is widened
        (90, 4, 20, 3),
    ],
)
def test_the_edits_are_sacrebleus(length, reference_length, vocabulary, times):
    generator, words = random.Random(0), [f"w{number}" for number in range(vocabulary)]
    for _ in range(times):
        one, other = (generator.choices(words, k=k) for k in (length, reference_length))
        wanted = TER().sentence_score(" ".join(one), [" ".join(other)]).num_edits
        assert count_edits(one, other) == wanted


def test_a_line_of_999_words():
    reference = [f"w{number}" for number in range(999)]
    words = reference.copy()
    words[100:110] = words[104:110] + words[100:104]
    words[700:730] = words[725:730] + words[700:725]
    words[500] = "other"
    assert count_edits(words, reference) == 2 + 1
