import random

import pytest

from mtrain.data.memory import Memory, as_line, find_match
from mtrain.data.rows import Row
from mtrain.errors import InputError


def memory_of(*entries):
    rows = (Row(*each[:2], "memory", 1, None, *each[2:]) for each in entries)
    return Memory.build(map(as_line, rows), "it")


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
            fitting = [each for each in own if context and each[2] == context] or own
            votes = [each[1] for each in fitting]
            chosen = reused(source, memory, context=context)
            assert votes.count(chosen) == max(map(votes.count, votes))


def test_spaces_accents_and_apostrophes_do_not_hide_a_match():
    memory = memory_of(("It's a café", "A"), ("It's a café", "A"), ("It’s a café", "B", "x"))
    assert reused("  It's\xa0a  cafe\u0301 ", memory) == "A"
    assert reused("It’s a café", memory) == "B"  # its own spelling comes before the count
    assert reused("It's a café", memory, context="x") == "B"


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
    assert find_match([memory_of(spelled)], "13 days") == (*spelled, pytest.approx(6 / 7), None)


def test_a_text_without_words_is_not_put_right():
    assert reused("{n} 42", memory_of(("%s 7", "%s 7"))) is None


def test_in_training_a_source_is_never_its_own_match():
    memory = memory_of(("It's red", "A"), ("It’s red", "B"), ("It's read", "C"), ("Other", "D"))
    assert memory.entry(memory.nearest_other("It's red")).translation == "C"
    assert memory.nearest_other("Other") == -1


def test_a_memory_may_be_empty_but_not_endless(monkeypatch):
    assert find_match([memory_of()], "Page 1") is None
    monkeypatch.setattr("mtrain.data.memory.MAX_PAIRS", 2)
    with pytest.raises(InputError, match="more than 2 pairs"):
        memory_of(*[("a", "b")] * 3)
