import csv
from pathlib import Path

import pytest
from sacrebleu import CHRF, sentence_bleu, sentence_chrf, sentence_ter

import mtrain
from mtrain.files import write_lines
from tests.evaluation.samples import OTHER_REFERENCES, REFERENCES, SOURCES, TRANSLATIONS


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda **files: [write_lines(Path(name), lines) for name, lines in files.items()]


def read(path="out.tsv"):
    with Path(path).open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def test_each_segment_has_sacrebleus_sentence_scores(write):
    old = ["Die Fähre", "", "Äpfel und 12 Birnen sind billig."]
    write(src=SOURCES, a=REFERENCES, b=OTHER_REFERENCES, new=TRANSLATIONS, old=old)
    files = {"source": "src", "reference": ["a", "b"], "hypothesis": "new", "baseline": "old"}
    mtrain.evaluate(**files, target_lang="de", metric="ter,chrf++", segments="out.tsv")
    rows = read()
    assert [(x["system"], x["segment"]) for x in rows] == [
        (x, n) for x in ("new", "old") for n in "123"
    ]
    assert [x["translation"] for x in rows] == TRANSLATIONS + old
    oracles = {"bleu": sentence_bleu, "chrf": sentence_chrf, "ter": sentence_ter}
    oracles["chrf++"] = CHRF(word_order=2).sentence_score
    for row in rows:
        for metric, oracle in oracles.items():
            wanted = oracle(row["translation"], [row["reference"], row["reference_2"]])
            assert row[metric] == f"{wanted.score:.2f}"
    assert [x["warnings"] for x in rows[4:]] == ["length", "number"]


def test_test_sets_share_the_columns(write, numbers_model):
    write(
        src=["one two.", "", "three."],
        ref=["eins zwei.", "", "vier."],
        **{"tm.tsv": ["three.\tvier."]},
    )
    Path("suite.yaml").write_text(
        "source: src\nsegments: out.tsv\n"
        "test_sets:\n  live: {memory: tm.tsv}\n  known: {reference: ref}\n"
    )
    mtrain.evaluate(suite="suite.yaml", ckpt=numbers_model)
    columns = ["test_set", "source", "translation", "origin", "chrf"]
    assert [[row[x] for x in columns] for row in read()[:4]] == [
        ["live", "one two.", "eins zwei.", "model", ""],
        ["live", "", "", "copy", ""],
        ["live", "three.", "vier.", "memory", ""],
        ["known", "one two.", "eins zwei.", "model", "100.00"],
    ]


def test_text_stays_text_and_on_its_line(write):
    cells = {
        "=1+1": "'=1+1",
        " @SUM(A1)": "' @SUM(A1)",
        "-h, --help": "'-h, --help",
        "+49 30": "'+49 30",
        "\t=1": "'\\t=1",
        '"Open quote': '"Open quote',
        "a\tb\rc\u2028d": "a\\tb\\rc\\u2028d",
        "ไทย 'ɨ+ 日本語 می‌روم": "ไทย 'ɨ+ 日本語 می‌روم",
    }
    write(**{"=name": list(cells)})
    files = dict.fromkeys(["source", "reference", "hypothesis"], "=name")
    mtrain.evaluate(**files, tokenize="char", segments="out.tsv")
    for column in ("source", "reference", "translation"):
        assert [row[column] for row in read()] == list(cells.values())
    lines = Path("out.tsv").read_text("utf-8").splitlines()
    assert len({line.count("\t") for line in lines}) == 1 and read()[0]["system"] == "'=name"


def test_it_is_as_private_as_its_inputs_and_replaces_none(write, refused):
    write(ref=REFERENCES, hyp=TRANSLATIONS)
    Path("ref").chmod(0o600)
    mtrain.evaluate(hypothesis="hyp", reference="ref", target_lang="de", segments="out.tsv")
    assert Path("out.tsv").stat().st_mode & 0o777 == 0o600
    command = ["evaluate", "--hypothesis", "hyp", "--reference", "ref", "--target-lang", "de"]
    Path("link.tsv").symlink_to("hyp")
    assert "would replace link.tsv" in refused(*command, "--segments", "link.tsv")
    assert "the same file" in refused(*command, "--segments", "x", "--html", "x")
