import json

import pytest


def record(names):
    return json.dumps([{name: f"under {name}" for name in names}])


@pytest.mark.parametrize(
    ("names", "wanted", "expected"),
    [
        (["id", "DE", "EN"], None, ["EN", "DE"]),
        (["German", "english"], None, ["english", "German"]),
        (["deu_Latn", "en-US"], None, ["en-US", "deu_Latn"]),
        (["Target", "Source"], None, ["Source", "Target"]),
        (["idx", "src", "tgt"], None, ["src", "tgt"]),
        (["a", "b", "c"], ("2", 0), ["c", "a"]),
    ],
)
def test_columns_are_found(pairs, names, wanted, expected):
    assert pairs("a.json", record(names), columns=wanted) == [tuple(f"under {x}" for x in expected)]


@pytest.mark.parametrize(
    "names", [["en", "fr"], ["fr", "es"], ["text"], ["id", "a", "b"], ["en", "de-DE", "de-AT"]]
)
def test_columns_are_not_guessed_against_their_headings(refusal, names):
    message = refusal("a.json", record(names))
    assert f"it has {', '.join(names)}." in message and "columns:" in message


def test_one_role_in_its_place_confirms_the_first_two_columns(pairs, refusal):
    assert pairs("a.jsonl", '{"input_text": "A dog", "answer": "Ein Hund"}') == [
        ("A dog", "Ein Hund")
    ]
    assert "has no columns" in refusal("a.jsonl", '{"answer": "Ein Hund", "input_text": "A dog"}')


@pytest.mark.parametrize(
    ("header", "languages"),
    [
        ("ko-KR\ten-US", "eng_Latn kor_Hang"),
        ("qu\ten", "eng_Latn quy_Latn"),
        ("quy_Latn\teng_Latn", "en qu"),
        ("ckb_Arab\teng_Latn", "en ku"),
    ],
)
def test_flores_tags_match_their_short_forms(pairs, header, languages):
    assert pairs("a.tsv", f"{header}\n1\tone\n", languages) == [("one", "1")]


def test_the_usual_variety_is_preferred_to_a_dialect(pairs):
    text = "eng_Latn\tarz_Arab\tarb_Arab\nHow\tازاي\tكيف\n"
    assert pairs("a.tsv", text, "en ar") == [("How", "كيف")]
