import importlib.util
import math
import random
from itertools import zip_longest

import pytest
from sacrebleu import BLEU, CHRF, TER

from mtrain.errors import InputError
from mtrain.metrics.scores import Scorer, score_counts


def test_bleu_by_hand():
    score = Scorer("en").score(["a b c d e"], [["a b c d x y"]])["bleu"]
    assert score.score == pytest.approx(100 * math.exp(1 - 6 / 5) * (1 / 5) ** 0.25)
    assert score.signature.startswith("nrefs:1|case:mixed|eff:no|tok:13a|")


@pytest.mark.parametrize("language", ["zh", "ZH", "zh-CN", "zh_Hans", "cmn", "zho", "yue"])
def test_chinese_gets_its_tokeniser_however_it_is_spelt(language):
    assert "tok:zh" in Scorer(language).score(["你好"], [["你好"]])["bleu"].signature


@pytest.mark.parametrize(
    ("tokeniser", "languages"),
    [
        ("char", "th th-TH tha_Thai lo km khm_Khmr my mya_Mymr shn_Mymr bo dz ii jv-Java"),
        ("zh", "hak nan gan lzh"),
        ("13a", "th-Latn jv vi am hi ar xx"),
    ],
)
def test_the_languages_script_chooses_the_tokeniser(tokeniser, languages):
    assert {Scorer(language).tokeniser for language in languages.split()} == {tokeniser}


@pytest.mark.parametrize("blank", ["", " \t", "\u00a0", "\u200b"])
def test_a_blank_reference_leaves_the_brevity_penalty_on(blank):
    scores = Scorer("en", more_metrics=["ter"]).score(["a b c d"], [[blank], ["a b c d e f g h i"]])
    assert scores["bleu"].score == pytest.approx(100 * math.exp(1 - 9 / 4))
    assert scores["ter"].score == pytest.approx(100 * 5 / 9)


@pytest.mark.skipif(importlib.util.find_spec("MeCab") is not None, reason="the extra is installed")
def test_japanese_does_not_fall_back_in_silence():
    with pytest.raises(InputError, match=r'pip install "\.\[ja\]"'):
        Scorer("ja-JP")


def test_unequal_lists_are_refused():
    with pytest.raises(ValueError, match="unequal"):
        Scorer("en").score(["a"], [["a", "b"]])


WORDS = "Der der Hund läuft 3,5 (so) (so so) &amp; . .. 猫 小猫。 İ😀 aaaa it's"


def sacrebleu_metrics(language="de", lowercase=False):
    return {
        "bleu": BLEU(lowercase=lowercase, trg_lang=language),
        "chrf": CHRF(lowercase=lowercase),
        "chrf++": CHRF(lowercase=lowercase, word_order=2),
        "ter": TER(normalized=language == "zh", asian_support=language == "zh"),
    }


@pytest.mark.parametrize("language", ["de", "zh"])
@pytest.mark.parametrize("seed", range(12))
def test_every_score_and_signature_is_sacrebleus(language, seed, monkeypatch, caplog):
    monkeypatch.setattr("mtrain.metrics.scores.SEGMENTS_AT_ONCE", 1 + 2 * seed)
    generator, lowercase = random.Random(seed), seed % 2 == 1
    words = [*WORDS.split(), "\u3000"]
    *systems, first, second, third = [
        [" ".join(generator.choices(words, k=generator.randrange(9))) for _ in range(15)]
        for _ in range(5)
    ]
    references = [first, second, third][: 1 + seed % 3]
    given = [  # for sacreBLEU, a missing reference is None
        [line if line.strip() else None for line in lines] if "".join(lines).strip() else ["", None]
        for lines in zip(*references, strict=True)
    ]
    marked = list(zip_longest(*given))
    scorer = Scorer(language, None, lowercase, ["ter", "chrf++"])
    oracles = sacrebleu_metrics(language, lowercase)
    for lines, counts in zip(systems, scorer.count(systems, references), strict=True):
        scores = scorer.score(lines, references)
        assert list(scores) == list(oracles)
        for name, oracle in oracles.items():
            assert scores[name].score == pytest.approx(oracle.corpus_score(lines, marked).score)
            assert scores[name].score == score_counts(name, counts[name].sum(0))
            assert scores[name].signature == str(oracle.get_signature())
    assert not caplog.records


@pytest.mark.parametrize("hypothesis", ["", "a", "abcdefg", "a b c d"])
@pytest.mark.parametrize("reference", ["", "a", "abcdefg", "a b c d"])
def test_lines_shorter_than_the_ngrams(hypothesis, reference):
    scores = Scorer("de", more_metrics=["chrf++", "ter"]).score([hypothesis], [[reference]])
    for name, oracle in sacrebleu_metrics().items():
        assert scores[name].score == oracle.corpus_score([hypothesis], [[reference]]).score


@pytest.mark.parametrize(("language", "tokenize"), [("zh-CN", None), ("", "zh"), ("ja", "char")])
def test_ter_counts_chinese_characters_rather_than_sentences(language, tokenize):
    score = Scorer(language, tokenize, more_metrics=["ter"]).score(["我爱小狗"], [["我爱小猫"]])
    assert score["ter"].score == 25 and "asian:yes" in score["ter"].signature
