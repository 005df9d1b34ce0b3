import string
from types import SimpleNamespace

import pytest

from mtrain.pretrained.missing_characters import UNKNOWN, MissingCharacters

KNOWN = f"{string.printable}äöçé”"
SUBWORDS = [" änder", " öl", "ät", " ça"]


@pytest.fixture
def missing():
    pieces = [each.encode() for each in [*KNOWN, *SUBWORDS]]
    return MissingCharacters(SimpleNamespace(can_copy=KNOWN.__contains__, token_bytes=pieces))


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("Ça va ?", "ça va ?"),
        ("Señor Núñez in a café", "Senor Nunez in a café"),
        ("Ẹ́kọ́", "Eko"),
        ("Ørsted and Łødź", "?rsted and ?dz"),
    ],
)
def test_a_word_is_read_with_the_nearest_letters_and_gets_its_own_back(missing, source, read):
    assert missing.readable(source) == read.replace("?r", f"{UNKNOWN}r").replace(
        "?d", f"{UNKNOWN}d"
    )
    assert missing.restored(missing.readable(source), source) == source


def test_only_words_that_are_mostly_missing_are_copied(missing):
    text = "Ørsted sees αβγ and ø"
    assert [text[slice(*each)] for each in missing.unreadable_words(text)] == ["αβγ", "ø"]


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("The word año, or sí.", "Das Wort ano oder si.", "Das Wort año oder sí."),
        ("Type Å and type A.", "Typ A und Typ A.", "Typ Å und Typ A."),
        ("He has type Å.", "Il a le type A.", "Il a le type Å."),
        ("Ça, he says.", "ça, il dit ça.", "Ça, il dit ça."),
        ("Ça, he says.", "Il dit ça.", "Il dit ça."),
        ("We see Çelik.", "Wir sehen çelik.", "Wir sehen Çelik."),
        ("He says só.", "Er sagt so, so.", "Er sagt so, so."),
    ],
)
def test_only_a_copied_word_gets_the_source_s_letters(missing, source, written, expected):
    assert missing.restored(written, source) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [("?nderungen", "Änderungen"), ("?l", "Öl"), ("?tna", "?tna"), ("?uvre", "?uvre")],
)
def test_a_missing_capital_is_found_in_the_vocabulary(missing, written, expected):
    found = missing.restored(f"Die {written.replace('?', UNKNOWN)}.", "The changes.")
    assert found == f"Die {expected.replace('?', UNKNOWN)}."


def test_only_missing_quotes_and_dashes_become_plain(missing):
    text = "„a” «b» ‹c› 「d」 it’s 1–2 −5 e‐f g—h §"
    assert missing.with_plain_signs(text) == '"a” "b" \'c\' "d" it\'s 1-2 −5 e-f g - h §'
