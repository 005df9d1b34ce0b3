import random

import pytest

from mtrain.memory.hints import MAX_HINT, hint
from mtrain.memory.markup import adapt, shapes
from mtrain.memory.reuse import put_right
from mtrain.storage.cards import load_tokenizer, read_card
from mtrain.text.tokenizer import RESERVED


def reused(*texts):
    adapted = adapt(*texts)
    return adapted and put_right(*adapted[:3])


@pytest.mark.parametrize(
    ("old", "translation", "new", "expected"),
    [
        ("Page 1 of 2", "Von 2 Seite 1", "Page 2 of 1", "Von 1 Seite 2"),
        ("1,250.5 kg", "1.250,5 kg", "3,400.75 kg", "3.400,75 kg"),
        ("On 12/24/2025", "Am 24.12.2025", "On 11/30/2026", "Am 30.11.2026"),
        ("5 files", "5个文件", "12 files", "12个文件"),
        ("Only 5km", "Nur 5km", "Only 8km", "Nur 8km"),
        ("Hi {name}", "Hallo {name}", "Hi %(user)s", "Hallo %(user)s"),
        ("<b>Stop</b>", "<b>Halt</b>", "<i>Stop</i>", "<i>Halt</i>"),
        ("{a} in {b}", "{b} hat {a}", "{x} in {y}", "{y} hat {x}"),
        ("%s in %d, 5", "%2$d hat %1$s, 5", "%s in %d, 6", "%2$d hat %1$s, 6"),
        ("3 days, 7 hours", "Drei Tage, 7 Std.", "3 days, 9 hours", "Drei Tage, 9 Std."),
        # It is not clear what to do:
        ("3 days", "Drei Tage", "4 days", None),
        ("1 of 1", "1 von 1", "1 of 2", None),
        ("1,250 kg", "1250 kg", "1,300 kg", None),
        ("At 5:30 pm", "Um 17:30", "At 6:30 pm", None),
        ("Der 1. Tag", "The 1st day", "Der 2. Tag", None),
        ("{a} in {b}", "{b} hat {a}", "%s in %d", None),  # the program would swap the two
    ],
)
def test_values_are_put_right_only_where_that_is_clear(old, translation, new, expected):
    assert shapes(old)[0] == shapes(new)[0]
    assert reused(old, translation, new) == expected


@pytest.mark.parametrize(
    "pair", [("5 kg", "%d kg"), ("1,250", "1250"), ("<b>a", "</b>a"), ("<b>a", "{b}a"), ("a", "A")]
)
def test_values_of_different_kinds_are_no_match(pair):
    assert reused(pair[0], pair[0], pair[1]) is None


def test_a_pattern_filled_with_other_values_is_put_right():
    draw = random.Random(0)
    kinds = ["{}", "{{n{}}}", "%(n{})s", "%{}$s", "https://a.example/{}"]
    for _ in range(300):
        chosen = draw.choices(kinds, k=draw.randint(1, 5))
        old, new = (list(map(str.format, chosen, draw.sample(range(1, 9), 5))) for _ in "ab")
        order = draw.sample(range(len(chosen)), len(chosen))
        before, after = (" und ".join(values[n] for n in order) for values in (old, new))
        assert reused(" and ".join(old), before, " and ".join(new)) == after


def test_a_hint_has_the_values_and_the_reserved_tokens_of_the_new_source(numbers_model):
    tokenizer = load_tokenizer(numbers_model, read_card(numbers_model))

    def shown(old, translation, new, **tokens):
        *ids, end = hint(old, translation, new, tokens, tokenizer)
        assert end == tokenizer.end and len(ids) <= MAX_HINT
        return tokenizer.decode(ids)

    assert shown("one 5 {a}", "{a} eins 5", "two 7") == "eins 7"
    assert shown("%s one %s", "%s eins %s", "%d two %d") == "%d eins %d"
    assert shown("one {a}", "eins {a}", "two {b}", **{RESERVED[0]: "{b}"}) == f"eins {RESERVED[0]}"
    assert shown("one", "eins " * 1000, "two").startswith("eins eins")
