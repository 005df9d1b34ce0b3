import langcodes
import pytest

from mtrain.languages import Fit, best_tags, fit, has_script, scripts_of, standard_tag, tag_for


@pytest.mark.parametrize(
    ("tag", "wanted", "expected"),
    [
        ("EN_us", "en-US", Fit.EXACT),
        ("cmn", "zh", Fit.EXACT),
        ("ger", "de", Fit.EXACT),
        ("iw", "he", Fit.EXACT),
        ("de_DE.UTF-8@euro", "de-DE", Fit.EXACT),
        ("sr@latin", "sr-Latn", Fit.EXACT),
        ("zh-CHT", "zh-Hant", Fit.EXACT),
        ("de-AT", "de", Fit.NARROWER),
        ("zh_CN", "zh-Hans", Fit.NARROWER),
        ("nb-NO", "no", Fit.NARROWER),
        ("zh", "zh-Hant", Fit.WIDER),
        ("zh-Hant", "zh-TW", Fit.WIDER),
        ("pt-PT", "pt-BR", Fit.SIBLING),
        ("yue", "zh", Fit.SIBLING),
        ("zh-HK", "zh-Hans", Fit.NONE),
        ("zh-TW", "zh-CN", Fit.NONE),
        ("ko-KR", "kor_Hang", Fit.NARROWER),
        ("cmn_Hani", "zh-TW", Fit.WIDER),
        ("quy_Latn", "qu", Fit.WIDER),
        ("ps-AF", "pbt_Arab", Fit.WIDER),
        ("arb_Arab", "ar", Fit.NARROWER),
        ("arz_Arab", "ar", Fit.SIBLING),
        ("arz_Arab", "arb_Arab", Fit.NONE),
        ("quy_Latn", "quz_Latn", Fit.NONE),
        ("azb_Arab", "az-AZ", Fit.NONE),
        ("ind_Latn", "ms", Fit.NONE),
        ("nn", "nor", Fit.NONE),  # or a corpus's column in Nynorsk would be read for Bokmål
        ("hr", "hbs", Fit.NONE),
        ("fr", "mul", Fit.NONE),
        ("nl", "de", Fit.NONE),
        ("No.", "no", Fit.NONE),
        ("", "de", Fit.NONE),
        pytest.param("de" + "-abcde" * 5000, "de", Fit.NONE, id="endless"),
    ],
)
def test_how_a_tag_fits(tag, wanted, expected):
    assert fit(tag, wanted) == expected


def test_one_tag_never_serves_both_sides():
    assert best_tags(["en", "en-GB"], ("en-US", "en-GB")) == (["en"], ["en-GB"])
    assert best_tags(["en"], ("en-US", "en-GB")) == (["en"], [])


def test_names_of_languages():
    names = ["Chinese", "中文", "英语", "Chinese (Traditional)", "French (Canada)", "dog"]
    names += ["Français", "Русский", "德文", "中文（简体）"]
    tags = ["zh", "zh", "en", "zh-Hant", "fr", "dog", "fr", "ru", "de", "zh"]
    assert [tag_for(name, ("zh", "en")) for name in names] == tags


def test_scripts():
    found = [scripts_of(code) for code in ["ru", "sr-Latn", "ko", "bn", "noisy"]]
    assert found == [{"Cyrl"}, {"Latn"}, {"Hang"}, {"Beng"}, set()]
    assert scripts_of("de-Latf") == set()  # Unicode has no script for Fraktur


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [("zh", "用 Linux", True), ("ja", "ｶﾅ", True), ("iu", "ᐃᓄᒃ", True), ("ar", "٣ dogs", False)],
)
def test_only_letters_show_a_script(code, text, expected):
    assert has_script(text, scripts_of(code)) == expected


@pytest.mark.parametrize(
    ("code", "tag"),
    [
        ("eng", "en"),
        ("deu_Latn", "de"),
        ("arb_Arab", "ar"),
        ("kor_Hang", "ko"),
        ("jpn_Jpan", "ja"),
        ("pbt_Arab", "ps"),
        ("prs_Arab", "fa-AF"),
        ("pt_br", "pt-BR"),
        ("iw", "he"),
        ("tgl_Latn", "tl"),
        ("hbs", "sh"),
        ("zho_Hans", "zh-Hans"),
        ("cmn_Hant", "zh-Hant"),
        ("zh_TW", "zh-TW"),
        ("srp_Cyrl", "sr"),
        ("srp_Latn", "sr-Latn"),
        ("sr-Cyrl-ME", "sr-Cyrl-ME"),
        ("ace_Arab", "ace-Arab"),
        ("kor_Hani", "ko-Hani"),
        ("ca_ES_valencia", "ca-ES-valencia"),
        ("de-x-easy", "de-x-easy"),
        *[(same, same) for same in ["ROMANCE", "mul", "und", "src_1", "", "de" + "-abcde" * 5000]],
    ],
    ids=lambda text: text[:20],
)
def test_standard_tags(code, tag):
    assert standard_tag(code) == tag == standard_tag(tag)


def test_each_language_of_nllb_and_m2m100_keeps_a_standard_tag_of_its_own():
    m2m100 = pytest.importorskip("transformers.models.m2m_100.tokenization_m2m_100")
    nllb = pytest.importorskip("transformers.models.nllb.tokenization_nllb")
    for codes in [nllb.FAIRSEQ_LANGUAGE_CODES, m2m100.FAIRSEQ_LANGUAGE_CODES["m2m100"]]:
        tags = {standard_tag(code): code for code in codes}
        assert len(tags) == len(codes) >= 100
        assert all(langcodes.tag_is_valid(tag) or tag == code for tag, code in tags.items())


def test_tagalog_is_a_name_of_its_code():
    assert fit(tag_for("Tagalog", ("en", "tl")), "tl") == 0
