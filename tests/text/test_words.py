import unicodedata

import pytest
import regex

from mtrain.text.sentences import cut_to_fit
from mtrain.text.words import (
    find_whole,
    is_unspaced,
    is_unspaced_script,
    pieces,
    unspaced_language,
    word_spans,
    words,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("किताब, „schön“ 小猫cat。", ["किताब", "schön", "小", "猫", "cat"]),
        ("約翰·史密斯", ["約", "翰", "史", "密", "斯"]),
        ("人々のコーヒー・ｶﾌｪ", ["人", "々", "の", "コ", "ー", "ヒ", "ー", "ｶ", "ﾌ", "ｪ"]),
        ("ሰላም። Բարև։ a+b=c", ["ሰላም", "Բարև", "a", "b", "c"]),
        ("می\u200cروم", ["می\u200cروم"]),
    ],
)
def test_words_lose_punctuation_in_any_script_and_keep_their_marks(text, expected):
    assert words(text) == expected
    assert "".join(pieces(text)) == text


def test_a_term_is_found_only_as_whole_words():
    assert list(find_whole("cat", "cat, category, 小cat猫")) == [0, 16]
    assert list(find_whole("猫", "小猫咪")) == [1]


def test_word_spans_cover_the_text():
    text = "Ein Hund, 小猫"
    spans = [text[start:end] for start, end in word_spans(text)]
    assert spans == ["Ein", " ", "Hund", ",", " ", "小", "猫"]


@pytest.mark.parametrize(
    ("lines", "language"),
    [
        (["我的 iPhone Professional 坏了。", "", ""], "zh"),
        (["東京は日本の首都です。"], "ja"),
        (["Peking (北京) ist die Hauptstadt.", "Gut.", "你好"], None),
        (["안녕하세요 여러분"], None),
        ([""], None),
    ],
)
def test_which_text_has_no_spaces(lines, language):
    assert unspaced_language(lines) == language


@pytest.mark.parametrize("text", ["ผู้หญิงซื้อน้ำผึ้ง" * 3, "སྤྲེའུསྒྲོལམབརྒྱུད" * 3, "ကျွန်ုပ်ပျားရည်" * 3])
def test_no_cut_takes_a_mark_from_its_letter(text):
    parts = [text[start:end] for start, end in word_spans(text)]
    parts += cut_to_fit(text, lambda part: len(part) < 9)
    assert not any(unicodedata.category(x[0])[0] == "M" or x[0] == "ำ" for x in parts)


def test_the_letters_without_spaces_are_those_that_unicode_names():
    letters = "".join(filter(str.isalpha, map(chr, range(0xFFA0))))
    may_break = r"\p{lb=Complex_Context}\p{lb=Aksara}\p{lb=Ideographic}\p{lb=CJ}"
    expected = set(regex.findall(rf"(?!\p{{Hangul}})[{may_break}\p{{Tibetan}}]", letters))
    found = set(filter(is_unspaced, letters))
    assert expected <= found
    assert not regex.search(r"[\p{Hangul}\p{Devanagari}\p{Ethiopic}]", "".join(found))
    assert len(found - expected) < 100  # such as the signs that repeat a letter
    scripts = ["Thai", "Latn", "Tibt", "Java", "Deva", "Yiii", "Hang", "Lana"]
    assert list(filter(is_unspaced_script, scripts)) == ["Thai", "Tibt", "Java", "Yiii", "Lana"]
