"""Tables whose header does not simply name the two languages."""

import io
import json

import pyarrow
import pyarrow.parquet
import pytest

PAIRS = [
    ("The train is late again.", "Der Zug ist wieder zu spät."),
    ("We eat at noon.", "Wir essen mittags."),
    ("My brother repairs old bicycles in the yard.", "Mein Bruder repariert im Hof alte Räder."),
]
TOPICS = ["Travel", "Food", "Family"]


def table(header, rows):
    return "".join("\t".join(row) + "\n" for row in [header.split(","), *rows])


@pytest.mark.parametrize("first", [TOPICS, ["Translate this into German."] * 3])
@pytest.mark.parametrize(
    "header",
    ["Category,Sentence 1,Sentence 2", "instruction,input,output", "Thema,Vorlage,Übersetzung"],
)
def test_three_columns_of_text_are_refused_with_advice_that_works(advised, header, first):
    rows = [(cell, *pair) for cell, pair in zip(first, PAIRS, strict=True)]
    records = [dict(zip(header.split(","), row, strict=True)) for row in rows]
    parquet = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), parquet)
    assert advised("a.tsv", table(header, rows)) == PAIRS
    assert advised("a.json", json.dumps(records)) == PAIRS
    assert advised("a.parquet", parquet.getvalue()) == PAIRS


@pytest.mark.parametrize(
    "header",
    [
        *["Satz 1,Satz 2", "input,output", "text_a,text_b", "col1,col2", "sentence,text"],
        *["L1,L2", "sent1,sent2", "列1,列2", "Colonne 1,Colonne 2", "Satz 1,Satz 2", "set_a,set_b"],
    ],
)
def test_of_two_columns_the_first_is_the_source_with_a_warning(pairs, caplog, header):
    assert pairs("a.tsv", table(header, PAIRS)) == PAIRS
    assert f"taking {header.split(',')[0]} as en" in caplog.text


def test_a_reference_is_the_target_unless_other_text_could_be(pairs, refusal):
    rows = [(str(number), de, en) for number, (en, de) in enumerate(PAIRS)]
    assert pairs("a.tsv", table("Source,Reference", PAIRS)) == PAIRS
    assert pairs("a.tsv", table("id,ref,src", rows)) == PAIRS
    rows = [(*pair, f"See {topic}") for pair, topic in zip(PAIRS, TOPICS, strict=True)]
    assert "columns" in refusal("a.tsv", table("Source,Übersetzung,Reference", rows))


def test_two_columns_of_text_may_hint_at_their_sides(pairs, caplog):
    rows = [(f"app.{number}", de, en) for number, (en, de) in enumerate(PAIRS)]
    assert pairs("a.tsv", table("Key,Translation,Source", rows)) == PAIRS
    assert not caplog.text
    assert pairs("a.tsv", table("Key,Translated,Original", rows)) == PAIRS
    assert "taking Original as en and Translated as de" in caplog.text


def test_three_columns_of_text_without_a_header_get_a_warning(pairs, caplog):
    text = "".join(f"{en}\t{de}\tSee {en}\n" for en, de in PAIRS)
    assert pairs("a.tsv", text) == PAIRS
    assert "taking column 0 as en and column 1 as de" in caplog.text


@pytest.mark.parametrize(
    "header",
    ["Deutscher Satz,Englischer Satz", "German (reviewed),English copy", "Target term,Source term"],
)
def test_a_heading_may_have_other_words(pairs, caplog, header):
    assert pairs("a.tsv", table(header, [pair[::-1] for pair in PAIRS])) == PAIRS
    assert not caplog.text


@pytest.mark.parametrize(
    "first", [("Learn German", "Deutsch lernen"), ("Input", "Input"), ("Level 1", "Stufe 1")]
)
def test_a_short_first_pair_stays(pairs, first):
    assert pairs("a.tsv", table(",".join(first), PAIRS)) == [first, *PAIRS]


def test_a_header_that_is_too_short_is_refused_with_advice_that_works(advised):
    rows = [(str(number), *pair) for number, pair in enumerate(PAIRS)]
    assert advised("a.tsv", table("en,de", rows)) == PAIRS


@pytest.mark.parametrize(
    ("heading", "language"),
    [("isiZulu", "zu"), ("IsiXhosa", "xh"), ("text_chiShona", "sn"), ("KiSwahili text", "sw")],
)
def test_a_capital_inside_the_name_of_a_language(pairs, heading, language):
    text = table(f"{heading},English", [pair[::-1] for pair in PAIRS])
    assert pairs("a.tsv", text, f"en {language}") == PAIRS


@pytest.mark.parametrize(
    "header",
    [
        "German term,German,English",
        "German output,German,English",
        "input_en,text_de,text_en",
        "Source term,Target text,Source text",
        "src_id,Target copy,Source copy",
        "src_lang_note,Target copy,Source copy",
    ],
)
def test_the_plainest_heading_wins(pairs, header):
    rows = [(topic, de, en) for topic, (en, de) in zip(TOPICS, PAIRS, strict=True)]
    assert pairs("a.tsv", table(header, rows)) == PAIRS


@pytest.mark.parametrize("target", ["translated_text", "reference_text", "targets"])
def test_source_may_say_where_the_text_comes_from(refusal, target):
    rows = [(*pair, topic) for pair, topic in zip(PAIRS, TOPICS, strict=True)]
    assert "columns" in refusal("a.tsv", table(f"text,{target},source", rows))


def test_ids_and_one_text_are_no_pairs(refusal):
    assert "no columns for en and de" in refusal("a.csv", "id,text\n1,Open the file\n")


@pytest.mark.parametrize("first", [("Term", "Begriff", "de"), ("it", "es", "a pronoun")])
def test_numbers_keep_a_first_pair_whatever_stands_beside_it(pairs, first):
    text = table(",".join(first), [(*pair, first[2]) for pair in PAIRS])
    assert pairs("a.tsv", text, columns=[0, 1]) == [first[:2], *PAIRS]
