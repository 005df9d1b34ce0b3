import random

import pytest

from mtrain.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Dr. Smith paid $3.50 in the U.S. on Jan. 5.| Why?| J. K. Rowling 🦉 knows."),
        ("en", 'He said: "Go home.| Sleep."| "Why?" she asked.| (It was late.)| The end'),
        ("en", 'A 5" nail.| The dogs\' toy.| A 6" nail.'),
        ("en-GB", "Press button A twice to save.| Select the option This computer only."),
        ("en", "Press the A key.| My blood type is A positive."),
        ("en", "He is cooking…| Two dogs run...| Well… maybe not."),
        ("de-AT", "Am 3. Oktober kam z. B. Prof. Müller.| „Er ging.“| Gut."),
        ("de", "Im 19. Jahrhundert war das.| Es war 1850.| Gut."),
        ("cmn", "他说：“好。|走吧。”|“真的吗？”|是的！|价格是3.5元。"),
        ("ja", "彼は生まれた。|1951年に卒業した。|iPhoneを買った。"),
        ("no-such-language", "One here.| Two here."),
    ],
)
def test_sentences_end_where_a_reader_ends_them(language, marked):
    assert split_sentences(marked.replace("|", ""), language) == marked.split("|")


@pytest.mark.parametrize("sentence", ["我们走了。", " Then Dr. Smith left."])
def test_no_end_is_lost_or_made_where_two_windows_meet(sentence):
    assert split_sentences(sentence * 1500, "en") == [sentence] * 1500


def test_the_sentences_joined_are_the_line():
    generator = random.Random(0)
    for size in [*range(40), 3000, 9000]:
        line = "".join(generator.choices("aB中🦉é  ..。?!\"“”()[]'", k=size))
        assert "".join(split_sentences(line, "en")) == line
