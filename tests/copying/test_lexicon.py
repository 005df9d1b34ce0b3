import random

import pytest
import regex

from mtrain.copying.finder import LiteralFinder
from mtrain.copying.lexicon import Lexicon
from mtrain.copying.recasing import is_in_capitals, recase
from mtrain.text.normalize import clean_source
from mtrain.text.word_set import WordSet
from mtrain.text.writing import Writing
from tests.directions import direction

PAIRS = [
    ("A dog plays in the park.", "Ein Hund spielt im Park."),
    ("The man sees Tom and an Asian dog on TV.", "Der Mann sieht Tom und einen Hund im TV."),
] * 50
NAMES = [f"Na{a}{b}o" for a in "klmnpr" for b in "aeiu"]


def learn(pairs, known=None):
    return direction("en", "de", pairs, known).lexicon


def literals(lexicon, text):
    found = LiteralFinder(lexicon, Writing.of("en")).find(text)
    return [text[start:end] for start, end, _ in found]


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
    assert literals(learn(PAIRS), text) == expected


@pytest.mark.parametrize(("ending", "expected"), [("", ["Zbigniew"]), ("em", [])])
def test_unknown_names_are_copied_only_if_the_corpus_copies_them(ending, expected):
    named = [
        (f"A dog sees {name}.", f"Pes vidí {name[: 9 - 5 * bool(ending)]}{ending}.")
        for name in NAMES
    ]
    assert literals(learn(PAIRS + named), "A dog sees Zbigniew.") == expected


def test_only_the_quotes_that_the_corpus_lacks_are_made_plain():
    quoting = learn(PAIRS + [("A “dog” plays.", "Ein „Hund“ spielt.")] * 20)
    assert clean_source("Tom’s “dog”", quoting.plain_forms) == "Tom's “dog”"
    assert clean_source("Tom’s “dog”", learn(PAIRS).plain_forms) == 'Tom\'s "dog"'


def test_a_fine_tuned_model_still_knows_its_earlier_words():
    assert literals(learn(PAIRS, known=Lexicon.of(["London"])), "A dog in London") == []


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
    assert recase(text, learn(PAIRS), Writing.of("en")) == expected


def test_turkish_is_recased_with_its_two_kinds_of_i():
    lexicon = learn([("Bu işlem için dosya açılamadı.", "No file.")] * 9)
    assert (
        recase("İŞLEM İÇİN DOSYA AÇILAMADI", lexicon, Writing.of("tr"))
        == "İşlem için dosya açılamadı"
    )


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
    assert literals(learn([(f"{letters} {letters}", "A dog.")] * 9), sentence) == []
    # In English it is a foreign text, which is copied with them.
    found = literals(learn(PAIRS), f"A dog sees {sentence} in the park.")
    assert " ".join(found) == sentence


def test_a_joiner_after_a_name_or_a_sign_stays_behind():
    found = literals(learn(PAIRS), "A dog sees Zorbix\u200c in.\u200c the §\u200c \u200d park")
    assert found == ["Zorbix", "§"]


def test_it_stores_no_word_and_still_knows_each():
    pairs = PAIRS + [("The code is xkcdhorsebattery.", "Der Code.")] * 2
    stored = learn(pairs).model_dump_json()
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
    assert learn(PAIRS + [pair] * times).adds_stops == expected


def found_in(text, pairs, source="en", target="de"):
    learned = direction(source, target, pairs)
    finder = LiteralFinder(learned.lexicon, learned.profile.source)
    return [
        [text[x.start : x.end] for x in find(text)] for find in (finder.find, finder.possible_names)
    ]


def test_an_unseen_first_word_is_no_name_where_words_have_many_forms():
    forms = [
        f"{a}{b}" for a in ("Wasi", "Chakra", "Mayu", "Llaqta") for b in ("pi", "manta", "man")
    ]
    pairs = [(f"{form} kan.", "She is there.") for form in forms] * 5
    assert found_in("Wasinchikpi kan.", pairs, "qu", "en") == [[], []]
    assert found_in("Zbigniew plays.", PAIRS) == [["Zbigniew"], []]


def test_a_name_after_a_prefix_is_copied_without_it():
    pairs = [(f"Inja ibona u{name} manje.", f"The dog sees {name} now.") for name in NAMES]
    pairs += [("Inja ihlala eThekwini manje.", "The dog lives in Durban now.")] * 20
    assert found_in("Inja ibona uZbigniew eThekwini.", pairs, "zu", "en") == [["Zbigniew"], []]


def test_where_nouns_have_capitals_a_novel_word_may_be_a_name():
    pairs = [(target, source) for source, target in PAIRS]
    pairs += [(f"Der Hund sieht {name}.", f"The dog sees {name}.") for name in NAMES[:10]]
    pairs += [(f"Der Hund sieht {name}ng.", "The dog sees a thing.") for name in NAMES[10:]]
    text = "Der Hund sieht Priya und Parkhund."
    assert found_in(text, pairs, "de", "en") == [[], ["Priya"]]


def test_known_words_with_capitals_in_a_row_are_a_name():
    assert found_in("The man sees Park Dog on TV.", PAIRS) == [[], ["Park Dog"]]


def test_a_known_word_with_a_frequent_ending_is_no_name():
    nouns = ["sailor", "runner", "worker", "dancer", "robe"]
    pairs = [(f"A {x} and {x}s.", "Ein Hund.") for x in nouns[1:4]] * 2
    pairs += [("A sailor in a robe.", "Ein Hund.")] * 2
    found = [found_in(f"{each} play.", PAIRS + pairs)[0] for each in ("Sailors", "Robert")]
    assert found == [[], ["Robert"]]


def test_an_acronym_in_a_script_without_capitals_is_no_line_in_capitals():
    lexicon = learn([("これは web です。", "It is the web.")] * 9)
    assert not is_in_capitals("これはWEBです。") and is_in_capitals("WEB 2.0 です")
    assert recase("これはWEBです。", lexicon, Writing.of("ja")) == "これはWEBです。"


def test_the_apostrophes_of_a_corpus_stay_even_where_they_are_letters():
    words = ["o‘qidi", "cho‘pon", "she’rni", "ko‘rdi", "ma’no", "san’at", "kiʼi"]
    pairs = [(f"{a} {b}.", "A dog.") for a in words for b in words]
    assert direction("uz", "en", pairs).clean("o‘qidi she’rni kiʼi") == "o‘qidi she’rni kiʼi"


def test_abbreviations_are_those_after_which_the_translation_goes_on():
    pairs = [("Ich sah Hrn. Tom. Er lief.", "I saw Mr Tom. He ran.")] * 3
    pairs += [("Ich sah Hrn. Tom.", "I saw Mr Tom.")] * 9
    known = direction("xx", "en", pairs).lexicon.abbreviations
    assert "Hrn." in known and "Tom." not in known


def test_long_numbers_are_copied_even_if_short_ones_are_not():
    years = [(f"In year {n} ({1600 + n}).", f"Im Jahr {1600 + n}.") for n in range(13, 40)]
    assert found_in("In year 45 (1645).", PAIRS + years)[0] == ["1645"]
