"""Warnings about escaped, mixed-script and twice-encoded corpora."""

import html
import random

import pytest

from mtrain.corpus.inspection import Inspection
from mtrain.corpus.reading import read_rows
from mtrain.formats.rows import Row


def warnings(pairs, languages="en de"):
    rows = [Row.tidy(source, target, "a.tsv", n) for n, (source, target) in enumerate(pairs, 1)]
    inspection = Inspection(tuple(languages.split()))
    for start in range(0, len(rows), 500):
        inspection.add(rows[start : start + 500])
    return list(inspection.warnings())


def made_up_sides(generator, size):
    """Sentences that agree only in their rough length."""
    lengths = [generator.randint(2, 20) for _ in range(size)]
    sources = ["word " * length for length in lengths]
    return sources, ["Wörter " * (length + generator.randint(-1, 1)) for length in lengths]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (html.escape("It's salt & pepper."), 'looks escaped: see "&#x27;"'),
        (ascii("Schön."), 'looks escaped: see "\\xf6"'),
        ("Sch\\u00f6n.", 'looks escaped: see "\\u00f6"'),
        ("Ja , so ist es .", 'looks tokenised: see "Ja , so"'),
        ("It &apos;s well @-@ known", "looks escaped and tokenised"),
        ("Hunde@@ hütte", "looks cut into subwords"),
        ("▁Hunde hütte", "looks cut into subwords"),
    ],
)
def test_text_that_another_tool_has_processed(text, verdict):
    [warning] = warnings([("Good.", "Gut."), ("One.", text), ("Two.", text)])
    assert verdict in warning and "de text of a.tsv, line 2" in warning


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Schöne Grüße"),
        ("ru", "Доброе утро"),
        ("zh", "我们明天见。"),
        ("pl", "Dzień już był"),
    ],
)
@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "cp1251", "mac_roman", "gbk"])
def test_text_that_is_encoded_twice(language, text, encoding):
    clean = [("Hello there", text)] * 20
    assert warnings(clean, f"en {language}") == []
    damaged = [("Hello there", text.encode().decode(encoding, "replace"))] * 3
    [warning] = warnings(clean + damaged, f"en {language}")
    assert f"13% of the {language} text is encoded twice: a.tsv, line 21" in warning


def test_two_scripts_on_one_side():
    pairs = [("The river is wide.", "Река је широка.")] * 3 + [("It is old.", "Kuća je stara.")] * 2
    [warning] = warnings(pairs, "en sr")
    assert "60% Cyrillic (a.tsv, line 1) and 40% Latin (a.tsv, line 4)" in warning


@pytest.mark.parametrize(
    ("language", "pairs"),
    [
        ("ru", [("Open it", "Открыть"), ("git commit failed", "git commit"), ("A file", "PDF")]),
        ("ja", [("Dog", "犬小屋"), ("Thanks", "ありがとう"), ("Computer", "コンピューター")]),
        ("zh-TW", [("Keyword", "關鍵字"), ("Missing", "缺少"), ("Laos", "寮國")]),
        ("pt", [("No", "NÃO"), ("Scope", "Âmbito")]),
        ("fr", [("Really? Yes: no", "Vraiment ? Oui : «\xa0non\xa0»")]),
        ("de", [("<b>Q&amp;A</b>", "<b>F&amp;A</b>"), ("R&D; more", "F&E; mehr")]),
    ],
)
def test_right_text_that_looks_odd(language, pairs):
    assert warnings(pairs * 5, f"en {language}") == []


def test_a_few_odd_lines_in_a_large_corpus_are_no_reason_to_warn():
    pairs = list(zip(*made_up_sides(random.Random(0), 5000), strict=True))
    pairs[:15] = [("a &amp; b", "schÃ¶n"), ("no", "нет нет"), ("a , b", "a@@ b")] * 5
    assert warnings(pairs) == []


def test_a_run_from_the_cache_gets_the_warnings_too(prepare, write_corpus, caplog):
    write_corpus("odd", [("It&apos;s", "Es ist"), ("He&apos;s", "Er ist"), ("Yes", "Ja")])
    assert prepare(train="odd", test="odd").dropped == prepare(train="odd", test="odd").dropped
    for split in ("train", "test"):
        assert caplog.text.count(f"data.{split}: the corpus looks escaped") == 2


@pytest.mark.parametrize(
    ("name", "languages"),
    [
        ("multi30k/val", "en de"),
        ("software/valid.tsv", "en de"),
        ("markup/dev-eurlex", "en de"),
        ("sorbian/upper-valid", "hsb de"),
        ("tatoeba/cmn.txt", "en zh"),
    ],
)
def test_clean_corpora_get_no_warning(real_data, name, languages):
    rows = read_rows(real_data / name, "train", tuple(languages.split()))
    assert warnings((row[:2] for row in rows), languages) == []
