"""The kinds of file that are all saved as .tsv or .txt."""

import csv
import io
import random

import pytest

PAIRS = [("The lid is loose.", "Der Deckel ist locker."), ("Yes, it is.", "Ja, das ist er.")]
WORDFAST = "%20240101~090000\t%User ID,AA\t%TU=00000002\t%EN-US\t%Wordfast TM\t%DE-DE\t%---\n"


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_cells_that_a_spreadsheet_quoted_come_back(pairs, caplog, quoting):
    for seed in range(40):
        generator = random.Random(seed)
        pieces = ["word", '"hi"', '5"', "a,b", generator.choice(["two\nlines", "a\ttab"])]
        written = [("a", "b")] * generator.choice([3, 150])  # the first quote may come late
        written += [(" ".join(generator.sample(pieces, 3)), "Text") for _ in range(2)]
        text = io.StringIO()
        csv.writer(text, "excel-tab", quoting=quoting).writerows([("en", "de"), *written])
        expected = [(" ".join(en.split()), de) for en, de in written]
        assert pairs("a.tsv", text.getvalue()) == expected, seed
    assert not caplog.text


@pytest.mark.parametrize("sign", ",;")
def test_excel_also_quotes_the_separator_of_lists(pairs, sign):
    text = f'A dog\tEin Hund\n"Yes{sign} do"\tJa\n'
    assert pairs("a.txt", text) == [("A dog", "Ein Hund"), (f"Yes{sign} do", "Ja")]


@pytest.mark.parametrize(
    "text",
    [
        'a\tb\n"Go."\t"Geh."\n',
        'a, b\tc\n"Go, now."\t"Geh, jetzt."\n',
        'a\tb\n"Why?""Because."\t"Warum?""Darum."\n',
        'a\tb\n"Wait\tWarte\nGo\tGeh\nnow"\tjetzt\n',
        'a\tb\nc\t"Warte\nnow"\tjetzt\n',
    ],
)
def test_the_quotes_of_speech_stay(pairs, caplog, text):
    assert pairs("a.tsv", text) == [tuple(line.split("\t")) for line in text.splitlines()]
    assert not caplog.text


def test_quotes_of_both_kinds_stay_and_are_pointed_out(pairs, caplog):
    text = 'A 5" disk\tb\n"Say ""no"""\tSag nein\n'
    assert pairs("a.tsv", text)[1] == ('"Say ""no"""', "Sag nein")
    assert "a.tsv, line 2: cells seem to be quoted" in caplog.text
    assert pairs("a.csv", text) == [('A 5" disk', "b"), ('Say "no"', "Sag nein")]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("row", ["{} ||| {}\n", "{}|||{}\r\n", "{} ||| {} ||| 0-0 1-2\n"])
def test_three_bars_divide_cells(pairs, caplog, name, row):
    written = [*PAIRS, ('"A | B', '"A | B')]
    assert pairs(name, "".join(row.format(*pair) for pair in written)) == written
    assert not caplog.text


def test_a_wordfast_memory(pairs, caplog):
    units = [
        ("EN-US", "The&tA;lid is loose.&tB;", "DE-DE", "Der Deckel ist locker."),
        ("DE-DE", "Ja, das ist er.", "EN-US", "Yes, it is.", "an attribute"),
        ("EN-US", "Bread", "FR-FR", "Pain"),
        ("EN-US", "Tom&'92;s", "DE-DE", "Toms"),
    ]
    text = WORDFAST + "".join("\t".join(["20240101~090100\tAA\t0", *u]) + "\n" for u in units)
    expected = [*PAIRS, ("Bread", "Pain", "other_language"), ("Tom’s", "Toms")]
    assert pairs("a.txt", text) == pairs("a.txt", columns=[4, 6]) == expected
    assert pairs("a.txt", text.encode("utf-16"), "de en", encoding="utf-16")[0] == PAIRS[0][::-1]
    assert not caplog.text
