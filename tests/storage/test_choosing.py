"""Choosing a direction, which is the same for models of ours and for pretrained ones."""

import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from mtrain import InputError
from mtrain.storage.directions import Direction, Directions
from mtrain.text.prompts import PromptRow, PromptTable

LENGTHS = {"median_source": 9, "long_source": 9, "longest_target": 9, "length_ratio": 1}


def direction(source, target, tag=None):
    return Direction(source_lang=source, target_lang=target, tag=tag, **LENGTHS)


def ours(*pairs):
    return Directions([direction(*x, tag=f"<2{x[1]}>") for x in pairs], PromptTable())


def pretrained(*pairs):
    rows = [PromptRow(source=x, target=y, prompt=[f"<2{y}>"]) for x, y in pairs]
    return Directions([direction(*pairs[0])], PromptTable(rows=rows, style="target_tag"))


PAIRS = [("en", "de"), ("fr", "de"), ("de", "en"), ("de", "pt-BR")]
NLLB = Directions(
    [direction("und", "und")],
    PromptTable(
        rows=[PromptRow(target=each, prompt=[each]) for each in FAIRSEQ_LANGUAGE_CODES],
        style="both_tags",
    ),
)


@pytest.mark.parametrize("kind", [ours, pretrained])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((None, None), ("en", "de")),
        (("fr", None), ("fr", "de")),
        ((None, "en"), ("de", "en")),
        (("de", "pt-BR"), ("de", "pt-BR")),
    ],
)
def test_a_language_that_is_left_out_is_the_default_or_the_only_one(kind, given, expected):
    directions = kind(*PAIRS)
    assert directions.choose(*given, "it").languages == expected
    assert directions.prompts(expected).source == (f"<2{expected[1]}>",)
    assert list(directions.pairs()) == PAIRS


@pytest.mark.parametrize("kind", [ours, pretrained])
@pytest.mark.parametrize(
    ("given", "message"),
    [
        (("de", None), "Choose one with --target-lang: en, pt-BR."),
        ((None, "ja"), "it translates into de, en, pt-BR, not ja. Correct --target-lang"),
        (("ja", "de"), "it translates from en, fr, de, not ja. Correct --source-lang"),
        (("fr", "en"), "does not translate fr to en. It translates en to de, fr to de, "),
    ],
)
def test_a_direction_that_is_open_or_absent_is_explained(kind, given, message):
    with pytest.raises(InputError, match=message):
        kind(*PAIRS).choose(*given, "it")


def test_only_a_code_that_the_user_chose_for_training_serves_another_region():
    assert ours(*PAIRS).choose("de", "pt-PT", "it").languages == ("de", "pt-BR")
    with pytest.raises(InputError, match="into pt-BR, de, en, not pt-PT"):
        pretrained(*PAIRS).choose("de", "pt-PT", "it")


def test_a_model_with_one_direction_reads_a_member_of_its_group():
    assert ours(("nor", "de")).choose("nn", None, "it").languages == ("nor", "de")


def test_with_tags_on_both_sides_any_two_languages_are_a_direction():
    assert NLLB.choose("de-CH", "zh-TW", "it").languages == ("de-CH", "zh-TW")
    assert NLLB.prompts(("de-CH", "zh-TW")) == (("deu_Latn",), ("zho_Hant",))
    count = len(FAIRSEQ_LANGUAGE_CODES)
    assert len(set(NLLB.pairs())) == count * (count - 1)
    for given, flag in [
        ((None, None), "target"),
        (("de", None), "target"),
        ((None, "de"), "source"),
    ]:
        with pytest.raises(InputError, match=f"Choose one with --{flag}-lang: ace_Arab, "):
            NLLB.choose(*given, "it")


def test_the_nearest_codes_are_named_first():
    with pytest.raises(InputError, match=r"into srp_Cyrl, .* more, not sr-Latn"):
        NLLB.choose("de", "sr-Latn", "it")
