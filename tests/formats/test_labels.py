"""Records that name their own languages."""

import csv
import io
import json

import pyarrow
import pyarrow.parquet
import pytest

RECORDS = [
    ("en", "fr", "The door is red.", "La porte est rouge."),
    ("en", "de", "The window is open.", "Das Fenster ist offen."),
    ("de", "en", "Der Tee ist heiß.", "The tea is hot."),
    ("es", "it", "El pan está duro.", "Il pane è duro."),
]
EXPECTED = [
    ("The door is red.", "La porte est rouge.", "other_language"),
    ("The window is open.", "Das Fenster ist offen."),
    ("The tea is hot.", "Der Tee ist heiß."),
    ("El pan está duro.", "Il pane è duro.", "other_language"),
]
SPELLINGS = {
    "short": ["en", "de", "fr", "es", "it"],
    "regions": ["EN-us", "de_AT", "fr-FR", "es-MX", "it-IT"],
    "FLORES": ["eng_Latn", "deu_Latn", "fra_Latn", "spa_Latn", "ita_Latn"],
    "names": ["English", "Deutsch", "French", "Spanish", "Italian"],
}


def written(ending, records):
    if ending == "jsonl":
        return "\n".join(map(json.dumps, records))
    if ending == "parquet":
        file = io.BytesIO()
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
        return file.getvalue()
    text = io.StringIO()
    csv.writer(text).writerows([records[0], *(each.values() for each in records)])
    return text.getvalue()


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    "keys",
    [
        "source_lang target_lang source target",
        "srcLang tgtLang src tgt",
        "lang1 lang2 sentence1 sentence2",
        "from to input output",
        "SOURCELANG TARGETLANG input output",
        "fromlang tolang L1 L2",
        "srccode tgtcode source target",
    ],
)
def test_each_record_is_turned_round_or_counted(pairs, caplog, ending, keys):
    records = [dict(zip(keys.split(), each, strict=True)) for each in RECORDS]
    assert pairs(f"a.{ending}", written(ending, records)) == EXPECTED
    backwards = [dict(reversed(each.items())) for each in records]
    assert pairs(f"a.{ending}", written(ending, backwards)) == EXPECTED
    assert not caplog.text


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("row", ["{0}\t{1}\t{2}\t{3}", "{0}\t{2}\t{1}\t{3}", "{2}\t{3}\t{0}\t{1}"])
def test_labels_take_the_place_of_a_header(pairs, spelling, row):
    tags = dict(zip(SPELLINGS["short"], SPELLINGS[spelling], strict=True))
    lines = [row.format(tags[one], tags[other], *texts) for one, other, *texts in RECORDS]
    assert pairs("a.txt", "\n".join(lines)) == EXPECTED


@pytest.mark.parametrize("between", ["-", "2", " -> "])
def test_one_cell_may_name_both_languages(pairs, between):
    records = [{"lp": between.join(each[:2]), "src": each[2], "tgt": each[3]} for each in RECORDS]
    assert pairs("a.jsonl", written("jsonl", records)) == EXPECTED


def test_each_side_may_be_an_object_with_its_language(pairs):
    records = [
        {"source": {"lang": one, "text": source}, "target": {"lang": other, "text": target}}
        for one, other, source, target in RECORDS
    ]
    assert pairs("a.jsonl", written("jsonl", records)) == EXPECTED


@pytest.mark.parametrize("columns", [None, [2, 3], [3, 2]])
def test_no_order_of_columns_swaps_the_languages(pairs, columns):
    text = "deu\teng\tWo liegt er?\tWhere is it?\ndeu\teng\tHier.\tHere.\n"
    expected = [("Where is it?", "Wo liegt er?"), ("Here.", "Hier.")]
    assert pairs("a.txt", text, columns=columns) == expected


def test_a_file_without_the_two_languages_says_what_it_has(refusal):
    message = refusal("a.txt", "\n".join(map("\t".join, RECORDS)), "en ja")
    assert "no record in en and ja; its records say en and fr, en and de" in message


@pytest.mark.parametrize(
    "more", [{"origlang": "fr"}, {"country": "FR"}, {"language": "python"}, {"checked": "no"}]
)
def test_other_short_cells_are_not_labels(pairs, more):
    records = [{"source": "A dog", "target": "Ein Hund"} | more] * 3
    assert pairs("a.jsonl", written("jsonl", records)) == [("A dog", "Ein Hund")] * 3


def test_joined_words_tell_which_label_is_the_sources(pairs):
    record = {"TGTCODE": "de", "SRCCODE": "en", "source": "A red door", "target": "Eine rote Tür"}
    assert pairs("a.jsonl", json.dumps(record)) == [("A red door", "Eine rote Tür")]


def test_slovenian_is_not_the_source_language(pairs):
    record = {"text": "A red door", "content_sl": "Rdeča vrata", "lp": "en-sl"}
    assert pairs("a.jsonl", json.dumps(record), "en sl") == [("A red door", "Rdeča vrata")]


def test_a_column_named_pair_need_not_hold_languages(pairs):
    text = "source,target,pair\nA red door,Eine rote Tür,yes\n"
    assert pairs("a.csv", text) == [("A red door", "Eine rote Tür")]


def test_labels_beside_short_codes_are_no_header(pairs):
    text = "MP3\tMP3\ten-US\tde-DE\nH2O\tWasser\ten-US\tde-DE\n"
    assert pairs("a.tsv", text, columns=[0, 1]) == [("MP3", "MP3"), ("H2O", "Wasser")]
