import pytest
from babel.numbers import parse_decimal

from mtrain.text.number_formats import misread_numbers, with_numbers_replaced
from mtrain.text.profile import Profile


@pytest.mark.parametrize(
    ("number", "source", "target"),
    [("12,000", "en", "de"), ("1.500", "de", "en"), ("1,250", "en", "fr"), ("1,250", "ja", "tr")],
)
def test_a_rewritten_number_has_the_same_value(number, source, target):
    written = with_numbers_replaced(number, misread_numbers(f"a {number}.", (source, target)))
    assert parse_decimal(written, target) == parse_decimal(number, source)


@pytest.mark.parametrize(
    ("text", "target"),
    [("1,500", "ja"), ("1,500", "hch"), ("1.500", "de"), ("1,500,000 v1,500 0,500 1,5000", "de")],
)
def test_other_numbers_stay(text, target):
    assert not misread_numbers(text, ("en", target))


@pytest.mark.parametrize(("written", "keeps"), [("1,500", True), ("1500", False)])
def test_a_corpus_may_keep_the_separators(written, keeps):
    pairs = [("It has 1,500 pages.", f"Tiene {written} páginas.")] * 3
    assert Profile.learn(pairs, ("en", "es")).keeps_separators == keeps
