import random
import re

import pytest

from mtrain.reports.pages import mark_differences


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Der [große braune] Hund läuft[.]", "Der [kleine] Hund läuft[!]"),
        ("我[很]喜欢[小猫]和 [iPhone]。", "我喜欢[狗]和[iPad]。"),
        ("", "[alles neu]"),
        ("a  b", "a b"),
    ],
)
def test_differences_are_whole_words_or_chinese_characters(one, other):
    found = mark_differences(*(re.sub(r"[\[\]]", "", text) for text in (one, other)))
    drawn = ["".join(f"[{x.text}]" if x.differs else x.text for x in spans) for spans in found]
    assert drawn == [one, other]


@pytest.mark.parametrize("seed", range(5))
def test_marking_loses_no_character(seed):
    generator = random.Random(seed)
    texts = ["".join(generator.choices("ab 猫。,\t\r\u3000\u0301_", k=60)) for _ in range(2)]
    assert ["".join(x.text for x in spans) for spans in mark_differences(*texts)] == texts
