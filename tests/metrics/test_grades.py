"""The grades of chrF, against references in which a share of the words really is replaced."""

import random
from statistics import fmean

import pytest
from sacrebleu import sentence_chrf

from mtrain.metrics.grades import GRADES, Scale

LETTERS = {"latin": "aeinrstdhulg", "chinese": [chr(0x4E00 + n) for n in range(500)]}


@pytest.mark.parametrize(("script", "size", "gap"), [("latin", 5, " "), ("chinese", 2, "")])
def test_a_grade_starts_where_that_share_of_the_words_is_right(script, size, gap):
    draw = random.Random(0)
    words = ["".join(draw.choices(LETTERS[script], k=size)) for _ in range(3000)]
    sentences = [draw.choices(words, k=16) for _ in range(200)]
    scale = Scale.of([gap.join(each) for each in sentences])
    for grade in GRADES[:-1]:
        scores = []
        for sentence in sentences:
            wrong = [
                x if draw.random() < grade.right_words else draw.choice(words) for x in sentence
            ]
            scores.append(sentence_chrf(gap.join(wrong), [gap.join(sentence)]).score)
        assert scale.lowest(grade) == pytest.approx(fmean(scores), abs=5)
        assert scale.grade(scale.lowest(grade)) == grade != scale.grade(scale.lowest(grade) - 0.1)


@pytest.mark.parametrize("references", [[], [""], ["a"], ["\u200b"], ["same"] * 500])
def test_any_references_give_a_scale(references):
    scale = Scale.of(references)
    assert (scale.grade(100), scale.grade(0)) == (GRADES[0], GRADES[-1])
