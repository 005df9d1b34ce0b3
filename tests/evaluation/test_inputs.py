import gzip
import json
import math
import re
import shlex
from pathlib import Path

import pytest

import mtrain
from mtrain.errors import InputError
from tests.evaluation.samples import (
    BLEU,
    PAIRS,
    REFERENCES,
    SOURCES,
    TRANSLATED,
    TRANSLATIONS,
    jsonl,
    po,
    table,
    tmx,
    xliff,
)
from tests.formats.test_excel import workbook

BACKWARDS = [pair[::-1] for pair in PAIRS]
LABELLED = [("eng", "fra", "Yes, gladly.", "Oui."), *(("deu", "eng", *pair) for pair in BACKWARDS)]
THREE_LANGUAGES = [("Le bac part.", *pair) for pair in PAIRS]


@pytest.mark.parametrize("option", ["source", "reference"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.tsv", table(PAIRS)),
        ("test.TSV.gz", table([("German", "English"), *BACKWARDS])),
        ("test.txt", table(PAIRS)),
        ("test.csv", table([("fr", "de"), *PAIRS], ";")),
        ("test.csv", table([("en", "de"), *PAIRS], ", ")),
        ("test.csv", table([("fr", "en", "de"), *THREE_LANGUAGES], ",")),
        ("test.csv", table([("Deutscher Satz", "Englischer Satz"), *BACKWARDS], ",")),
        ("test.csv", table([("source", "reference"), *PAIRS], ",")),
        ("test.tsv", table(LABELLED)),
        ("test.jsonl", jsonl(BACKWARDS, ("de", "nl"))),
        ("test.tmx", tmx(BACKWARDS, ("de-DE", "fr-FR"))),
        ("test.tmx.xz", tmx(THREE_LANGUAGES, ("fr", "en", "de"))),
        ("test.xlf", xliff(PAIRS)),
        ("test.po", po(PAIRS)),
    ],
)
def test_a_corpus_is_a_whole_test_set(score, option, name, content):
    found = score({name: content, "out": TRANSLATIONS}, hypothesis="out", **{option: name})
    assert (found.segments, found.bleu) == (3, BLEU)
    assert found.warnings is not None and "WARNING" not in found.notes


@pytest.mark.parametrize(
    "corpus",
    [
        "test",
        {"source": "test.en", "target": Path("test.de")},
        {"path": "bars.csv", "separator": "|", "columns": [1, 0]},
        "{path: bars.csv, separator: '|', columns: [1, 0]}",
    ],
)
def test_the_forms_of_a_config(score, corpus):
    files = {"test.en": SOURCES, "test.de": REFERENCES, "bars.csv": table(BACKWARDS, "|")}
    assert score(files | {"out": TRANSLATIONS}, hypothesis="out", reference=corpus).bleu == BLEU


@pytest.mark.parametrize("corpus", ["locale", "locale/*/de.po"])
def test_a_folder_or_a_pattern(score, corpus):
    files = {"locale/a/de.po": po(PAIRS[:2]), "locale/b/de.po": po(PAIRS[2:]), "out": TRANSLATIONS}
    files["locale/a/fr.po"] = po([("Yes", "Oui")])
    found = score(files, hypothesis="out", reference=corpus)
    assert found.bleu == BLEU and "data.test" not in found.notes


def test_a_spreadsheet(score):
    Path("test.xlsx").write_bytes(workbook(Test=[("Deutsch", "English"), *BACKWARDS]))
    assert score({"out": TRANSLATIONS}, hypothesis="out", reference="test.xlsx").bleu == BLEU


@pytest.mark.parametrize(("source", "target"), [("fr", "de"), ("de", "en")])
def test_a_prefix_needs_a_source_language_other_than_english(score, source, target):
    files = {f"test.{source}": SOURCES, f"test.{target}": REFERENCES, "out": TRANSLATIONS}
    options = {"hypothesis": "out", "reference": "test", "target_lang": target}
    assert score(files, **options, source_lang=source).bleu == BLEU
    with pytest.raises(InputError, match="--source-lang"):
        score(files, **options)


def test_a_suites_corpora_start_at_its_folder(score):
    suite = "test_sets: {news: {hypothesis: out.gz, reference: {path: t.tsv, columns: [1, 0]}}}"
    files = {"ci/suite.yaml.gz": suite, "ci/t.tsv": table(BACKWARDS), "ci/out.gz": TRANSLATIONS}
    assert score(files, suite="ci/suite.yaml.gz").bleu == BLEU


def test_a_model_translates_a_corpus_and_outputs_are_compressed(score, numbers_model):
    pairs = [("eins zwei drei vier.", "one two three four."), ("fünf sechs.", "five six.")]
    files = {"test.tmx": tmx(pairs, ("de", "en"))}
    outputs = {key: f"{key}.gz" for key in ("output", "junit", "markdown", "html")}
    assert score(files, ckpt=numbers_model, reference="test.tmx", **outputs).bleu == 100
    written = {key: gzip.decompress(Path(name).read_bytes()) for key, name in outputs.items()}
    assert written.pop("output").decode().splitlines() == [german for german, _ in pairs]
    assert all(b"100.00" in report for report in written.values())


def test_the_source_language_chooses_among_several(score):
    rows = [("Il a 7 ans.", "Hij is 8 jaar.", "Er ist 7 Jahre alt.")]
    files = {"test.tmx": tmx(rows, ("fr", "nl", "de")), "out": "Er ist 7 Jahre alt."}
    options = {"hypothesis": "out", "reference": "test.tmx"}
    assert score(files, **options, source_lang="fr").warnings.kinds == {}
    assert score(files, **options, source_lang="nl").warnings.kinds == {"number": 1}
    with pytest.raises(InputError, match=r"fr, nl, de\..*--source-lang"):
        score(files, **options)


def test_another_source_language_than_the_models_is_refused(score, numbers_model):
    with pytest.raises(InputError, match="translates from en, not fr"):
        score({"test.po": po(PAIRS)}, ckpt=numbers_model, reference="test.po", source_lang="fr")


def test_a_readers_advice_works_on_the_command_line(score, cli, refused):
    rows = [(str(number), *pair) for number, pair in enumerate(PAIRS)]
    score({"test.tsv": table(rows), "out": TRANSLATIONS}, hypothesis="out", reference="out")
    command = shlex.split("evaluate --json --target-lang de --hypothesis out --reference")
    message = refused(*command, "{path: test.tsv, columns: [id, text]}")
    assert "data.test" not in message and "--source-lang" not in message
    advised = re.search(r"`(\{.*\})`", refused(*command, "test.tsv"))[1]
    (result,) = json.loads(cli(*command, advised).out)["results"]
    assert result["scores"]["bleu"]["score"] == pytest.approx(BLEU)


def test_a_tsv_file_with_another_separator_is_not_plain_lines(score):
    files = {"test.tsv": table(PAIRS, ";"), "out": TRANSLATIONS}
    with pytest.raises(InputError, match="separator") as error:
        score(files, hypothesis="out", reference="test.tsv")
    advised = re.search(r"`(\{.*\})`", str(error.value))[1]
    assert score({}, hypothesis="out", reference=advised).bleu == BLEU


@pytest.mark.parametrize("name", ["out.txt", "out.tsv", "out.csv", "out.xml", "out.sgm", "out.mo"])
def test_plain_lines_may_have_any_ending(score, name):
    lines = ['{"name": 1} ist JSON', "Ja, gern, wenn es heute noch geht.", "<b>Nein</b>"]
    found = score({name: lines}, hypothesis=name, reference=name, target_lang="mo")
    assert (found.segments, found.bleu, found.warnings, found.notes) == (3, 100, None, "")


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("strings.xml", '<resources>\n<string name="a">Ja</string>\n</resources>', "XML"),
        ("page.html", "<!DOCTYPE html>\n<HTML>\n<p>Ja</p>\n</HTML>", "HTML"),
        ("memory.de", tmx(PAIRS), "XML"),
        ("records.de", jsonl(PAIRS), "JSON"),
        ("menu.pot", po(PAIRS, "# A comment"), "gettext"),
        ("film.srt", "1\n00:00:01,000 --> 00:00:02,000\nJa", "subtitles"),
        ("film.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nJa", "subtitles"),
    ],
)
def test_markup_is_never_scored_as_text(score, name, content, kind):
    with pytest.raises(InputError, match=f"{name} holds .*{kind}"):
        score({name: content}, hypothesis=name, reference=name)


def test_a_report_does_not_replace_a_file_of_a_corpus(score):
    files = {"test.en": SOURCES, "test.de": REFERENCES, "out.po": po(TRANSLATED)}
    for name in files:
        with pytest.raises(InputError, match=f"would replace {name}"):
            score(files, hypothesis="out.po", reference="test", html=name)


@pytest.mark.parametrize("option", ["hypothesis", "reference", "ckpt"])
@pytest.mark.parametrize("bad", [None, math.nan, "a\ud800"], ids=ascii)
def test_a_bad_item_is_named_by_its_index(option, bad):
    with pytest.raises(InputError, match=rf"--{option}\[1\]: .* a path"):
        mtrain.evaluate(**{option: ("good", bad)})


def test_so_is_a_lists_only_item():
    with pytest.raises(InputError, match=r"--hypothesis\[0\]"):
        mtrain.evaluate(hypothesis=[None])
