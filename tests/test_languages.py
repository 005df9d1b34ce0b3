import pytest

from mtrain.languages import Fit, best_tags, fit, has_script, scripts_of, tag_for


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
