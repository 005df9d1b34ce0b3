import re

import pytest
from sacrebleu import corpus_bleu

from tests.evaluation.samples import (
    BLEU,
    OTHER_REFERENCES,
    PAIRS,
    REFERENCES,
    SOURCES,
    TRANSLATIONS,
    table,
)


@pytest.mark.parametrize("option", ["hypothesis", "reference"])
@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("Zwei Fi@@ scher flicken Netze.", "subwords"),
        ("▁Zwei ▁Fi scher ▁flicken ▁Netze .", "subwords"),
        ("Zwei Fi ##scher flicken Netze.", "subwords"),
        ("Zwei ĠFi scher Ġflicken Ġihre ĠNetze .", "subwords"),
        ("Zwei Fi￭ scher flicken Netze ￭.", "subwords"),
        ("<pad> Zwei Fischer flicken Netze.</s>", "special tokens"),
        ("-0.31\tZwei Fischer flicken Netze.", "a tab inside"),
        ("<s>Zwei Fischer flicken Netze.</s>", "inside a tag"),
        ("fishermen.label=Zwei Fischer flicken Netze.", "follow a key"),
        ("Schreib an @anna, oder gib @@name@@. ## Ende", None),
        ("Ġorġ u Ġanni marru Għawdex.", None),
    ],
)
def test_text_that_is_not_plain_gets_a_warning(score, option, line, warning):
    options = {"hypothesis": "plain", "reference": "plain", option: "odd"}
    notes = score({"plain": REFERENCES[1], "odd": line}, **options).notes
    assert re.search(f"odd, line 1: 1 of 1 lines .*{warning}", notes) if warning else not notes


def test_a_rare_sign_gets_no_warning(score):
    files = {"text": REFERENCES * 10 + ["Das Zeichen ▁ steht\tfür eine Lücke."]}
    assert not score(files, hypothesis="text", reference="text").notes


def test_a_blank_second_reference_is_none(score):
    halves = [" ".join(line.split()[:4]) for line in REFERENCES]
    files = {"out": halves, "a": REFERENCES, "b": ["", "", OTHER_REFERENCES[2]]}
    found = score(files, hypothesis="out", reference=["a", "b"])
    assert found.bleu == corpus_bleu(halves, [REFERENCES, [None, None, OTHER_REFERENCES[2]]]).score
    assert "b, line 1: 2 of 3 lines are blank" in found.notes


def test_a_translation_without_any_reference_gets_a_warning(score):
    files = {"out": TRANSLATIONS, "ref": [REFERENCES[0], "", REFERENCES[2]]}
    assert "out, line 2: 1 of 3" in score(files, hypothesis="out", reference="ref").notes


@pytest.mark.parametrize(
    ("language", "script", "line"),
    [("th", "Thai", "วันนี้อากาศดีมากจริงๆ"), ("km", "Khmer", "ថ្ងៃនេះអាកាសធាតុល្អណាស់")],
)
def test_a_script_without_spaces(score, language, script, line):
    files, options = {"out": line[:-3], "ref": line}, {"hypothesis": "out", "reference": "ref"}
    wanted = corpus_bleu([line[:-3]], [[line]], tokenize="char").score
    assert f"in {script} script" in score(files, **options, target_lang="en").notes
    for right in [{"target_lang": language}, {"target_lang": "en", "tokenize": "char"}]:
        found = score(files, **options, **right)
        assert found.bleu == wanted and not found.notes
    assert "rely on chrF" in score(files, **options, target_lang=language, metric="ter").notes


@pytest.mark.parametrize(
    ("rows", "warns"),
    [
        (PAIRS, False),
        ([pair[::-1] for pair in PAIRS], True),
        (list(zip(TRANSLATIONS, REFERENCES, strict=True)), True),
        ([("gsw", "de"), *zip(TRANSLATIONS, REFERENCES, strict=True)], False),
    ],
)
def test_a_table_without_a_header_may_start_with_the_target_language(score, rows, warns):
    files = {"test.tsv": table(rows), "out": TRANSLATIONS}
    notes = score(files, hypothesis="out", reference="test.tsv").notes
    assert ("seems to be in the target language" in notes) == warns


def test_a_table_of_results_is_not_scored_against_itself_in_silence(score):
    rows = [("en", "de", "new"), *zip(SOURCES, REFERENCES, TRANSLATIONS, strict=True)]
    found = score({"all.tsv": table(rows)}, hypothesis="all.tsv", reference="all.tsv")
    advised = re.search(r"`(\{.*\})`", found.notes)[1]
    hypothesis = advised.replace("SOURCE", "en").replace("TRANSLATION", "new")
    found = score({}, hypothesis=hypothesis, reference="all.tsv")
    assert found.bleu == BLEU and not found.notes
