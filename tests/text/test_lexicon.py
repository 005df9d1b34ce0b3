import pytest

from mtrain.text.lexicon import Lexicon
from mtrain.text.normalize import clean_source
from mtrain.text.stutter import usual_doubles, without_doubles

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
    assert literals(Lexicon.learn(PAIRS, known="London"), "A dog in London") == []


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


@pytest.mark.parametrize("text", ["वह लड़का काम करता है", "--no-labels Labels", "--type=TYP Typ"])
def test_these_are_no_doubles(text):
    assert without_doubles(text, ()) == text


def test_only_doubles_that_the_corpus_lacks_are_removed():
    usual = usual_doubles(["Kinder, die die Straße sehen."] + ["Ein Hund."] * 99)
    text = "Hunde Hunde, die die Datendatendaten der der der ID-ID 10 10 für sie für sie"
    assert without_doubles(text, usual) == "Hunde, die die Daten der ID 10 10 für sie"
    assert usual_doubles(["anak-anak bermain", "anjing"]) is None  # its grammar doubles words
