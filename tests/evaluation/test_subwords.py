"""Text that is cut into subwords never passes a gate."""

import random
from pathlib import Path

import pytest

import mtrain
from mtrain import InputError
from mtrain.evaluation.subwords import cut_lines
from mtrain.evaluation.systems import JobOutput
from tests.evaluation.samples import REFERENCES

CUT = [
    "Zwei Fi@@ scher",
    "Zwei Fi@@",
    "„@@ Zwei Fischer“",
    "วัน@@ นี้",
    "▁Zwei ▁Fi scher",
    "Zwei▁Fischer",
]
PLAIN = [
    "@@ -1,3 +1,4 @@ def main():",
    "Ein Block beginnt mit „@@ -%d,%d +%d,%d @@ Titel“.",
    "@@@ -1,2 -1,2 +1,3 @@@",
    'Zeilen mit "@@" oder @@ werden übersprungen.',
    "Schreib an anna@example.org, nicht an anna@@example.org.",
    "Hallo @@first name@@ und @@name@@ !",
    "SELECT @@version zeigt die Version.",
    "Last: ▁▂▃▅▂▁ heute, ▂▁min",
    "Das Zeichen ▁ steht für eine Lücke.",
    "Frag in ##python nach.",
]
MANY = REFERENCES * 20


@pytest.mark.parametrize("line", CUT)
@pytest.mark.parametrize("marked", [{"out"}, {"ref"}, {"old"}, {"out", "ref", "old"}], ids=sorted)
def test_one_cut_line_in_any_text_is_refused(score, marked, line):
    files = {name: [*MANY, line if name in marked else "Zwei"] for name in ("out", "ref", "old")}
    with pytest.raises(InputError, match="line 61: 1 of 61 lines are cut into subwords"):
        score(files, hypothesis="out", reference="ref", baseline="old", max_drop=100)


@pytest.mark.parametrize("gate", [{"min_bleu": 0}, {"min_chrf": 0}, {"max_warned": 100}])
def test_each_gate_refuses_what_is_otherwise_scored_with_a_warning(score, gate):
    files = {"src": ["Two"] * 61, "out": [*MANY, CUT[0]]}
    options = {"source": "src", "hypothesis": "out", "reference": "out", "tokenize": "none"}
    assert "1 of 61 lines are cut into subwords" in score(files, **options).notes
    with pytest.raises(InputError, match="no gate can rely"):
        score(files, **options, **gate)


def test_a_model_that_writes_marks_is_refused(texts, numbers_model, monkeypatch):
    def translate_all(jobs, _):
        return [(job, JobOutput(["eins zw@@ ei.", "sechs."])) for job in jobs]

    monkeypatch.setattr("mtrain.evaluation.scoring.translate_all", translate_all)
    with pytest.raises(InputError, match="cut into subwords"):
        mtrain.evaluate(ckpt=numbers_model, source="src", reference="ref", min_bleu=0)


def test_a_gate_in_a_suite(texts):
    Path("cut").write_text("eins zw@@ ei drei vier fünf.\nsechs sieben acht neun.\n", "utf-8")
    Path("suite.yaml").write_text("test_sets: {news: {reference: ref, min_bleu: 1}}")
    with pytest.raises(InputError, match="cut into subwords"):
        mtrain.evaluate(suite="suite.yaml", hypothesis="cut", target_lang="de")


@pytest.mark.parametrize(
    "line", ["Zwei Fi @@scher", "Zwei Fi@@scher", "Zwei Fi @@ scher", "Zw @@ei Fi @@scher", "▁ 2"]
)
def test_a_translation_has_no_mark_that_its_reference_lacks(score, line):
    with pytest.raises(InputError, match="out, line 1"):
        score({"out": line, "ref": "Zwei Fischer"}, hypothesis="out", reference="ref", min_bleu=0)


def test_plain_text_with_the_same_signs_passes(score):
    found = score({"text": MANY + PLAIN}, hypothesis="text", reference="text", min_bleu=99)
    assert found.gates[0].passed and not found.notes


def test_a_mark_that_the_source_quotes_passes(score):
    files = {"src": 'BPE writes "fi@@ sher".', "text": "BPE schreibt „fi@@ sher“."}
    found = score(files, source="src", hypothesis="text", reference="text", min_bleu=99)
    assert found.gates[0].passed


def test_any_cut_inside_a_word_is_found():
    draw = random.Random(0)
    words = [
        "Fischer",
        "рыбак",
        "ψαράς",
        "मछुआरा",
        "ชาวประมง",
        "渔夫",
        "صياد",
        "3.14",
        "(ja)",
        "„so“",
        "E-Mail",
    ]
    for _ in range(300):
        line = draw.choices(words, k=3)
        place = draw.randrange(3)
        cut = draw.randrange(1, len(line[place]))
        line[place] = f"{line[place][:cut]}@@ {line[place][cut:]}"
        assert cut_lines([" ".join(line)]) == [1], line
