import pytest

from mtrain.languages import LanguagePair
from mtrain.storage.guessing import lexicon_from_words, profile_from_vocabulary

ALL = ("number", "code", "name", "first_name", "foreign")


def test_long_words_show_that_a_first_word_is_no_name():
    def copied(words):
        return lexicon_from_words(words, ALL, LanguagePair("qu", "en")).copied

    assert "first_name" in copied("a man in the park")
    assert "first_name" not in copied("wasiykimanta hamun llaqtanchikpi kan")


@pytest.mark.parametrize(("target", "carries"), [("en", True), ("ru", False)])
def test_names_that_are_not_copied_must_arrive_in_the_same_script(target, carries):
    lexicon = lexicon_from_words("ein Hund", ("number",), LanguagePair("de", target))
    assert lexicon.carries_names == carries


@pytest.mark.parametrize(
    ("subwords", "zero"), [("a1१2२३", "०"), ("a1234567890१", "0"), ("a٧1", "0"), ("a", "0")]
)
def test_the_vocabulary_shows_the_digits_of_the_target(subwords, zero):
    assert profile_from_vocabulary(subwords, True, LanguagePair("en", "mr")).target.zero == zero


def test_where_codes_were_not_copied_they_are_words():
    profile = profile_from_vocabulary("abc", False, LanguagePair("mix", "en"))
    assert profile.source.as_letters("ka3xi14").isalpha() and profile.has_prefixes
