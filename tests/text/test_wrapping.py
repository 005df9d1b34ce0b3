import random
import textwrap

import pytest

from mtrain.text.wrapping import paragraphs
from tests.stories import document, story


def joined(lines):
    return [(number, " ".join(own)) for number, own in paragraphs(iter(lines)) if own[0]]


@pytest.mark.parametrize("seed", range(10))
def test_wrapping_is_undone_and_other_lines_stay_apart(seed):
    texts = document(story(20, seed), "en", "txt").strip().split("\n\n")
    assert joined(texts) == list(enumerate(texts, 1))
    width = random.Random(seed).randint(60, 100)
    lines = "\n\n".join(textwrap.fill(text, width) for text in texts).split("\n")
    found = joined(lines)
    assert [text.strip() for _, text in found] == texts
    assert all(text.startswith(lines[number - 1]) for number, text in found)


def test_one_long_paragraph_shows_its_wrapping_by_its_width():
    text = " ".join(document(story(10, seed=0), "en", "txt").split())
    assert [each.strip() for _, each in joined(textwrap.wrap(text, 70))] == [text]
