import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

from mtrain.text.prompts import best_language
from mtrain.text.tags import TAGS

OPUS_CHINESE = ["cmn", "cmn_Hans", "cmn_Hant", "yue", "yue_Hant", "wuu", "lzh", "nan"]
USUAL = """
de=deu_Latn de-CH=deu_Latn pt-BR=por_Latn zh=zho_Hans zh-CN=zho_Hans zh-TW=zho_Hant yue=yue_Hant
ar=arb_Arab arz=arz_Arab fa=pes_Arab no=nob_Latn nb=nob_Latn nn=nno_Latn sr=srp_Cyrl ms=zsm_Latn
sw=swh_Latn lv=lvs_Latn az=azj_Latn uz=uzn_Latn mn=khk_Cyrl sq=als_Latn ne=npi_Deva ja=jpn_Jpan
ko=kor_Hang he=heb_Hebr ks=kas_Arab tl=tgl_Latn ps=pbt_Arab yi=ydd_Hebr or=ory_Orya mg=plt_Latn
et=est_Latn hr=hrv_Latn fa-AF=prs_Arab ak=aka_Latn
"""


def test_a_usual_code_finds_nllbs_tag():
    tags = dict(pair.split("=") for pair in USUAL.split())
    assert {code: best_language(code, NLLB) for code in tags} == tags


@pytest.mark.parametrize("known", [NLLB, FAIRSEQ_LANGUAGE_CODES["m2m100"], OPUS_CHINESE])
def test_every_tag_finds_itself(known):
    assert [best_language(each, known) for each in known] == known


@pytest.mark.parametrize("wanted", ["hsb", "sr-Latn", "und", "xx"])
def test_another_language_or_script_is_not_passed_off(wanted):
    assert best_language(wanted, NLLB) is None


def test_a_macrolanguage_is_taken_only_if_nothing_is_closer():
    assert best_language("hr", ["hbs", "slv"]) == "hbs"
    assert best_language("hr", ["hbs", "hrv"]) == "hrv"
    assert best_language("nn", FAIRSEQ_LANGUAGE_CODES["m2m100"]) is None  # its `no` is Bokmål


def test_opus_mts_tag_for_brazil():
    tags = TAGS["marian"].find([">>pob<<", ">>por<<", "por"])
    found = [tags[best_language(each, tags)] for each in ("pt-BR", "pt", "pt-PT")]
    assert found == [">>pob<<", ">>por<<", ">>por<<"]


def test_opus_mts_tags_for_chinese():
    found = [best_language(each, OPUS_CHINESE) for each in ("zh-CN", "zh-Hant", "zh")]
    assert found == ["cmn_Hans", "cmn_Hant", "cmn_Hans"]
