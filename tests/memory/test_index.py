import random

import pytest

from mtrain.memory.index import NearestIndex

ALPHABETS = {"latin": "abcdeéfghiklmnorstuv", "chinese": "".join(map(chr, range(0x4E00, 0x4E50)))}


def ratio(one, other):
    """Twice the longest common subsequence over both lengths, by the textbook's table."""
    row = [0] * (len(other) + 1)
    for letter in one.lower():
        above, row = row, [0]
        for at, theirs in enumerate(other.lower()):
            row.append(above[at] + 1 if letter == theirs else max(row[-1], above[at + 1]))
    return 2 * row[-1] / (len(one) + len(other))


def sentences(count, alphabet, seed):
    draw = random.Random(seed)
    words = ["".join(draw.choices(alphabet, k=draw.randint(3, 6))) for _ in range(150)]
    return [" ".join(draw.choices(words, k=4)).capitalize() for _ in range(count)]


@pytest.mark.parametrize("script", ALPHABETS)
def test_the_match_is_that_of_an_exhaustive_search(script):
    texts = sentences(60, ALPHABETS[script], 0)
    index = NearestIndex.build(texts)
    for text in texts[:15]:
        query = f"{text[3:]}xy".upper()
        found = index.nearest(query, 0.6)
        assert found.similarity == pytest.approx(max(ratio(query, each) for each in texts))
        assert found.similarity == pytest.approx(ratio(query, texts[found.index]))


@pytest.mark.parametrize("script", ALPHABETS)
def test_a_few_votes_and_candidates_find_an_edited_text_among_many(script, monkeypatch):
    for name, value in {"VOTES": 1500, "CANDIDATES": 5, "TEXTS_AT_ONCE": 700}.items():
        monkeypatch.setattr(f"mtrain.memory.index.{name}", value)
    texts = sentences(5000, ALPHABETS[script], 1)
    index = NearestIndex.build(texts)
    for text in texts[::50]:
        query = f"{text[:8]}x{text[9:]}"
        assert index.nearest(query, 0.6).similarity >= ratio(query, text) - 1e-9


def test_a_text_can_be_left_out_and_a_poor_match_is_none():
    index = NearestIndex.build(["Open the file", "Open the files", "Close all"])
    assert index.nearest("Open the file", 0.6).index == 0
    assert index.nearest("Open the file", 0.6, but=0).index == 1
    assert index.nearest("Close all", 0.6, but=2) is None


@pytest.mark.parametrize("texts", [[], [""], ["a"], ["same"] * 6000, ["x" * 100_000, "🎉"]])
def test_odd_texts_find_themselves(texts):
    index = NearestIndex.build(texts)
    assert index.nearest("nothing like it", 0.6) is None
    assert all(index.nearest(each, 0.6).similarity == 1 for each in set(texts))
