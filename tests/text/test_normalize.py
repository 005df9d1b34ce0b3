import pytest

from mtrain.text.normalize import clean_source
from mtrain.text.writing import Writing


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("two\xa0chil\xaddren\u2009\u200bplay\u200e", "two children play"),
        ("a man’s “dog”", "a man's “dog”"),
        ("man&#39;s caf&eacute;, doesn&rsquo;t, gar&shy;den", "man's café, doesn't, garden"),
        ("a &amp; b &#39;c&#39; &nosuch; &#99999999;", None),
        ("می\u200cخواهم 👩\u200d🔬", None),  # joiners are a part of the spelling
    ],
)
def test_cleaning_a_source(written, clean):
    assert clean_source(written) == (clean or written)
    assert clean_source(clean or written) == (clean or written)


@pytest.mark.parametrize(
    ("text", "language", "capitals"), [("Straße", "de", "STRAẞE"), ("iki ılık", "tr", "İKİ ILIK")]
)
def test_capitals_lose_no_letter(text, language, capitals):
    assert Writing.of(language).upper(text) == capitals
