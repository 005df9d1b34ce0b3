import random

import pytest
import regex

from mtrain.copying.lexicon import Lexicon
from mtrain.text.normalize import clean_source
from mtrain.text.word_set import WordSet

PAIRS = [
    ("A dog plays in the park.", "Ein Hund spielt im Park."),
    ("The man sees Tom and an Asian dog on TV.", "Der Mann sieht Tom und einen Hund im TV."),
] * 50
NAMES = [f"Na{a}{b}o" for a in "klmnpr" for b in "aeiu"]


def literals(lexicon, text):
    return [text[start:end] for start, end, _ in lexicon.find_literals(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A zebra sees Tom and 12 Dog.", []),
        ("Zbigniew sees Ada Lovelace and Jean-Luc.", ["Zbigniew", "Ada Lovelace", "Jean-Luc"]),
        ("A dog 4817 in 2024-05-01 on 21st 1.5 17:45", ["4817", "2024-05-01"]),
        ("A dog on 31.december in 2024.pdf", ["31", "2024.pdf"]),
        (
            "The X200 and iPhone in /etc/hosts and server_id",
            ["X200", "iPhone", "/etc/hosts", "server_id"],
        ),
        ("A dog 👩\u200d🔬 sees 出口 and Zorbix™ → α", ["👩\u200d🔬", "出口", "Zorbix™", "→", "α"]),
    ],
)
def test_what_is_copied(text, expected):
    assert literals(Lexicon.learn(PAIRS), text) == expected


@pytest.mark.parametrize(("ending", "expected"), [("", ["Zbigniew"]), ("em", [])])
def test_unknown_names_are_copied_only_if_the_corpus_copies_them(ending, expected):
    named = [
        (f"A dog sees {name}.", f"Pes vidí {name[: 9 - 5 * bool(ending)]}{ending}.")
        for name in NAMES
    ]
    assert literals(Lexicon.learn(PAIRS + named), "A dog sees Zbigniew.") == expected


def test_only_the_quotes_that_the_corpus_lacks_are_made_plain():
    quoting = Lexicon.learn(PAIRS + [("A “dog” plays.", "Ein „Hund“ spielt.")] * 20)
    assert clean_source("Tom’s “dog”", quoting.quotes) == "Tom's “dog”"
    assert clean_source("Tom’s “dog”", Lexicon.learn(PAIRS).quotes) == 'Tom\'s "dog"'


def test_a_fine_tuned_model_still_knows_its_earlier_words():
    assert literals(Lexicon.learn(PAIRS, known=Lexicon.of(["London"])), "A dog in London") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("THE MAN SEES TOM AND AN ASIAN DOG ON TV.", "The man sees Tom and an Asian dog on TV."),
        ("A Dog Plays in the Park.", "A dog plays in the park."),
        ("THE DOG SEES X200 AND ADA.", "The dog sees X200 and Ada."),
        ("A Dog Plays In The Dog-friendly Park.", "A dog plays in the dog-friendly park."),
        ("TV", "TV"),
        ("The Dog Plays With USB And Ada.", "The dog plays With USB and Ada."),
        ("Tom plays in the Dog Park.", "Tom plays in the Dog Park."),
    ],
)
def test_recasing(text, expected):
    assert Lexicon.learn(PAIRS).recase(text) == expected


def test_turkish_is_recased_with_its_two_kinds_of_i():
    lexicon = Lexicon.learn([("Bu işlem için dosya açılamadı.", "No file.")] * 9)
    assert lexicon.recase("İŞLEM İÇİN DOSYA AÇILAMADI") == "İşlem için dosya açılamadı"


@pytest.mark.parametrize(
    "sentence",
    [
        "ผู้หญิงซื้อน้ำผึ้ง",  # Thai
        "ຜູ້ຍິງຊື້ນ້ຳເຜິ້ງ",  # Lao
        "ស្ត្រីទិញទឹកឃ្មុំ",  # Khmer
        "ကျွန်ုပ်ပျားရည်ဝယ်",  # Burmese
        "སྤྲེའུ་སྒྲོལ་མ་བརྒྱུད",  # Tibetan
        "زن می\u200cخرد کتاب\u200cها\u200c را",  # Persian
        "ශ්\u200dරී ලංකා අවന്\u200d",  # Sinhala and Malayalam
    ],
)
def test_marks_and_joiners_are_never_copied_alone(sentence):
    letters = " ".join(regex.sub(r"[\p{M}\p{Cf}]", "", sentence))  # a corpus that lacks them all
    assert literals(Lexicon.learn([(f"{letters} {letters}", "A dog.")] * 9), sentence) == []
    # In English it is a foreign text, which is copied with them.
    found = literals(Lexicon.learn(PAIRS), f"A dog sees {sentence} in the park.")
    assert " ".join(found) == sentence


def test_a_joiner_after_a_name_or_a_sign_stays_behind():
    found = literals(
        Lexicon.learn(PAIRS), "A dog sees Zorbix\u200c in.\u200c the §\u200c \u200d park"
    )
    assert found == ["Zorbix", "§"]


def test_it_stores_no_word_and_still_knows_each():
    pairs = PAIRS + [("The code is xkcdhorsebattery.", "Der Code.")] * 2
    stored = Lexicon.learn(pairs).model_dump_json()
    assert not any(word in stored for word in ("xkcd", "park", "Asian"))
    lexicon = Lexicon.model_validate_json(stored)
    assert "XKCDhorsebattery" in lexicon.words and "xkcdhorse" not in lexicon.words


def test_a_word_set_spells_each_word_as_it_was_given():
    draw = random.Random(0)
    words = ["".join(draw.choices("abABıIiİßẞσΣǅǆᏣ", k=draw.randint(1, 9))) for _ in range(2000)]
    stored = WordSet.model_validate_json(WordSet.of(words).model_dump_json())
    assert all(word in stored.forms(word) for word in words)
    assert {form for word in words for form in stored.forms(word)} == set(words)
    assert WordSet.of(["iPhone"]).forms("IPHONE") == ["iPhone"]


@pytest.mark.parametrize(
    ("pair", "times", "expected"),
    [
        (("a dog runs", "Ein Hund rennt."), 100, True),
        (("a dog runs", "Ein Hund rennt."), 5, False),
        (("Open file", "Datei öffnen"), 100, False),
    ],
)
def test_it_learns_whether_targets_have_a_stop_that_sources_lack(pair, times, expected):
    assert Lexicon.learn(PAIRS + [pair] * times).adds_stops == expected
