import random

import pytest

from mtrain.errors import InputError
from mtrain.languages import LanguagePair
from mtrain.memory.store import MemoryEntry, TranslationMemory, find_match


def memory_of(*entries, target="de", is_own=False):
    """An entry is a source, a translation and perhaps a msgctxt."""
    lines = (MemoryEntry(a, b, "".join(rest), any(rest)).as_line() for a, b, *rest in entries)
    return TranslationMemory.build(lines, "it").used_for(LanguagePair("en", target), is_own)


def reused(text, *memories, context=""):
    match = find_match(memories, text, context)
    return match and match.reusable


def test_the_context_wins_and_then_the_most_frequent():
    draw = random.Random(0)
    sources, contexts = ["Open", "open", "Close", "Page 0", "Page 1"], ["", "menu", "state"]
    for _ in range(40):
        entries = [tuple(map(draw.choice, (sources, "ABC", contexts))) for _ in range(30)]
        memory = memory_of(*entries)
        for source, _, context in {*entries, (entries[0][0], "", "unknown")}:
            own = [each for each in entries if each[0] == source]
            fitting = [x for x in own if x[2] == context] or [x for x in own if not x[2]] or own
            votes = [each[1] for each in fitting]
            chosen = reused(source, memory, context=context)
            assert votes.count(chosen) == max(map(votes.count, votes))


def test_spaces_accents_and_apostrophes_do_not_hide_a_match():
    memory = memory_of(
        ("It's a café", "A"), ("It's a café", "A"), ("It’s a café", "B"), ("It’s a café", "C", "x")
    )
    assert reused("  It's\xa0a  cafe\u0301 ", memory) == "A"
    assert reused("It’s a café", memory) == "B"  # its own spelling comes before the count
    assert reused("It's a café", memory, context="x") == "C"
    assert reused('"Go"', memory_of(('"Go"', "A"), ("“Go”", "B"))) == "A"


@pytest.mark.parametrize("text", ['Tap "Go"', "Tap <b>“Go”</b>", "กด „ไป“ 2 ครั้ง"])
def test_other_double_quotes_are_an_exact_match(text):
    for quote in '"“”„':
        stored = "".join(quote if each in '"“”„' else each for each in text)
        translation = "<b>A</b>" if "<" in text else "A 2"
        match = find_match([memory_of((stored, translation))], text)
        assert (match.reusable, match.percent, match.is_approved) == (translation, 100, True)


def test_an_exact_match_wins_and_then_the_first_memory():
    first = memory_of(("Page 1", "Blatt 1"), ("Open", "Auf"), ("Open the door", "Tür auf"))
    second = memory_of(("Page 2", "Seite 2"), ("Open", "Öffnen"), ("Open the doors", "Türen auf"))
    found = [reused(text, first, second) for text in ("Page 2", "Page 3", "Page 0", "Open")]
    assert found == ["Seite 2", "Blatt 3", "Blatt 0", "Auf"]
    near = find_match([first, second], "Open the doors!")
    assert (near.translation, near.reusable) == ("Türen auf", None)


def test_a_source_whose_values_cannot_be_put_right_gives_way_to_another():
    spelled, in_digits = ("12 days", "Zwölf Tage"), ("7 days", "7 Tage")
    assert reused("13 days", memory_of(spelled, in_digits)) == "13 Tage"
    assert find_match([memory_of(spelled)], "13 days")[:4] == (*spelled, pytest.approx(6 / 7), None)


def test_a_text_without_words_is_not_put_right():
    assert reused("{n} 42", memory_of(("%s 7", "%s 7"))) is None


def test_in_training_a_source_is_never_its_own_match():
    memory = memory_of(("It's red", "A"), ("It’s red", "B"), ("It's read", "C"), ("Other", "D"))
    assert memory.entry(memory.nearest_other("It's red", 0.6)).translation == "C"
    assert memory.nearest_other("Other", 0.6) == memory.nearest_other("It's red", 0.95) == -1


def test_a_memory_may_be_empty_but_not_endless(monkeypatch):
    assert find_match([memory_of()], "Page 1") is None
    monkeypatch.setattr("mtrain.memory.store.MAX_PAIRS", 2)
    with pytest.raises(InputError, match="more than 2 pairs"):
        memory_of(*[("a", "b")] * 3)


@pytest.mark.parametrize(
    ("target", "old", "translation", "new", "expected"),
    [
        ("de", "5 miles", "5 Meilen (8 km)", "50 miles", None),
        ("de", "5 miles", "5 Meilen (acht km)", "50 miles", None),
        ("de", "30 minutes", "30 Minuten (eine halbe Stunde)", "10 minutes", None),
        ("es", "2 tablets", "2 (dos) comprimidos", "4 tablets", None),
        ("de", "2 files", "2 Datei(en)", "4 files", "4 Datei(en)"),
        ("de", "Take 2 tablets", "Nimm 2 (zwei) Tabletten", "Take 4 tablets", None),
        ("zh", "Take 2 tablets", "服用2（两）片", "Take 4 tablets", None),
        ("th", "Born in 1990", "เกิดปี 1990 (พ.ศ. ๒๕๓๓)", "Born in 1991", None),
        ("de", "After 1 day(s)", "Nach 1 Tag", "After 7 day(s)", None),
        ("de", "2 million euros", "2 Millionen Euro", "1 million euros", None),
        ("ru", "2 files", "2 файла", "5 files", None),
        ("de", "Closes at 12 pm", "Schließt um 12 Uhr", "Closes at 6 pm", None),
        ("de", "Due on 5/6", "Fällig am 5.6.", "Due on 12/24", None),
        ("ru", "2 files", "2 файла", "23 files", "23 файла"),
        ("de", "2 million euros", "2 Millionen Euro", "3 million euros", "3 Millionen Euro"),
        ("de", "Page 1 of 3", "Seite 1 von 3", "Page 2 of 3", "Seite 2 von 3"),
        ("de", "Enable 5 keys", "5 Tasten aktivieren", "Enable 6 keys", "6 Tasten aktivieren"),
        ("de", "Two rows, 5 keys", "2 Zeilen, 5 Tasten", "Two rows, 6 keys", "2 Zeilen, 6 Tasten"),
        ("de", "A row of 5", "Ein Satz von 5", "A row of 6", "Ein Satz von 6"),
        ("de", "{a}: 5 miles", "{a}: 5 mi (8 km)", "{b}: 5 miles", "{b}: 5 mi (8 km)"),
    ],
)
def test_new_numbers_go_only_where_the_rest_stays_right(target, old, translation, new, expected):
    assert reused(new, memory_of((old, translation), target=target)) == expected


def test_a_match_for_the_same_context_wins_over_an_earlier_memory():
    first, second = memory_of(("Open", "Offen", "state")), memory_of(("Open", "Öffnen", "menu"))
    found = [find_match([first, second], "Open", each) for each in ("menu", "door", "")]
    assert [(x.reusable, x.is_approved) for x in found] == [
        ("Öffnen", True),
        ("Offen", False),
        ("Offen", False),
    ]


def test_in_a_test_a_models_own_memory_gives_only_another_source():
    own = memory_of(("Show 5 rows", "A 5"), ("Show the rows", "B"), is_own=True)
    found = [find_match([own], f"Show {n} rows", is_test=True) for n in (5, 6)]
    assert [(x.translation, x.reusable) for x in found] == [("B", None), ("A 5", None)]
