import csv
import importlib.util
import math

import pytest

from mtrain.errors import InputError
from mtrain.files import read_lines
from mtrain.metrics.scores import Scorer


def test_bleu_by_hand():
    score = Scorer("en").score(["a b c d e"], [["a b c d x y"]])["bleu"]
    assert score.score == pytest.approx(100 * math.exp(1 - 6 / 5) * (1 / 5) ** 0.25)
    assert score.signature.startswith("nrefs:1|case:mixed|eff:no|tok:13a|")


@pytest.mark.parametrize("language", ["zh", "ZH", "zh-CN", "zh_Hans", "cmn", "zho", "yue"])
def test_chinese_gets_its_tokeniser_however_it_is_spelt(language):
    assert "tok:zh" in Scorer(language).score(["你好"], [["你好"]])["bleu"].signature


@pytest.mark.skipif(importlib.util.find_spec("MeCab") is not None, reason="the extra is installed")
def test_japanese_does_not_fall_back_in_silence():
    with pytest.raises(InputError, match=r'pip install "\.\[ja\]"'):
        Scorer("ja-JP")


def test_unequal_lists_are_refused():
    with pytest.raises(ValueError, match="unequal"):
        Scorer("en").score(["a"], [["a", "b"]])


@pytest.mark.parametrize("language", ["de", "zh"])
def test_a_published_wmt22_score(real_data, language):
    folder = real_data / "wmt22"
    if not folder.is_dir():
        pytest.skip("MTRAIN_DATA has no wmt22/")
    with (folder / "published.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    published = {
        row["metric"]: float(row["published"])
        for row in rows
        if (row["pair"], row["system"]) == (f"en-{language}", "Online-B")
    }
    found, reference = (
        read_lines(folder / f"en-{language}/{name}.{language}")
        for name in ("hyp.Online-B", "ref.A")
    )
    scores = Scorer(language).score(found, [reference])
    assert scores["bleu"].score == pytest.approx(published["bleu-A"], abs=0.01)
    assert scores["chrf"].score == pytest.approx(published["chrf-A"], abs=0.01)
