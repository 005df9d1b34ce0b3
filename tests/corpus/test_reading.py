"""What all formats share: finding the files, unpacking, swapped sides and the digest."""

import gzip
import lzma
import os
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

from mtrain import files
from mtrain.config.corpora import PathCorpus, weight_of
from mtrain.config.parsing import dump_config, load_config
from mtrain.corpus.folders import text_files
from mtrain.corpus.reading import corpus_digest
from mtrain.errors import InputError
from mtrain.formats.registry import CORPUS_ENDINGS

ENGLISH, CHINESE = ["Hi.", "I use Linux.", "OK"], ["你好。", "我用 Linux。", "OK"]
BOTH = list(zip(ENGLISH, CHINESE, strict=True))


def test_a_prefix_may_have_a_tables_ending_and_packed_files(pairs):
    Path("corpus.txt.en").write_text("dog\n")
    Path("corpus.txt.de.gz").write_bytes(gzip.compress(b"Hund\n"))
    assert pairs("corpus.txt", "cat\tKatze\n") == pairs("corpus.txt", weight=2) == [("dog", "Hund")]
    found = text_files(Path("corpus.txt"), ("en", "de"))
    assert found == [Path("corpus.txt.en"), Path("corpus.txt.de.gz")]
    assert text_files(Path("corpus.txt"), ("en", "fr")) == [Path("corpus.txt")]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.tsv", None, {}, "Cannot read a.tsv: No such file"),
        ("a.zip", "PK", {}, "unzip an archive"),
        ("a", None, {"columns": [1, 0]}, "has no setting `columns`"),
        ("a.tmx", "", {"separator": ";"}, "is TMX, which has no setting `separator`"),
        ("a.parquet", "", {"encoding": "gbk"}, "has no setting `encoding`"),
        ("a.tsv.gz", "a\tb\n", {}, "a.tsv.gz, line 1: cut off, damaged or not a .gz file"),
        ("a.tsv.gz", gzip.compress(b"a\tb\nc\td\n", mtime=0)[:-4], {}, "line 3: cut off"),
        ("a.tmx.xz", lzma.compress(b"<tmx/>")[:-9], {}, "cut off, damaged or not a .xz file"),
        ("a.po.bz2", "BZh9 and no more", {}, "cut off, damaged or not a .bz2 file"),
    ],
)
def test_bad_files(refusal, name, content, settings, message):
    assert message in refusal(name, content, **settings)


@pytest.mark.parametrize("ending", [".tsv", ".csv", ".json", ".po"])
def test_an_empty_file_has_no_rows(rows, ending):
    assert rows(f"a{ending}", "") == rows(f"a{ending}", "\ufeff\r\n\n") == []


def test_the_limit_on_columns(rows, refusal):
    found = rows("a.tsv", "a\tb\n" + "x\t" * 1000 + "\n")
    assert [row.problem for row in found] == [None, "malformed"]
    keys = ", ".join(f'"key {number}": ""' for number in range(1001))
    assert "more than 1,000 columns or keys" in refusal("a.jsonl", f"{{{keys}}}")
    assert "over 1,000 <tuv>" in refusal("a.tmx", f"<tmx><tu>{'<tuv/>' * 1001}</tu></tmx>")


def test_a_file_that_unpacks_without_end_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(files, "ANY_RATIO_BYTES", 10_000)
    assert "unpacks to over 500 times" in refusal("a.tsv.xz", lzma.compress(b"\n" * 10**6))


SWAPPED = {
    "a.txt": "".join(f"{en}\t{zh}\n" for en, zh in BOTH),
    "a.csv": "zh,en\n" + "".join(f"{en},{zh}\n" for en, zh in BOTH),
    "a.jsonl": "".join(f'{{"source": "{en}", "target": "{zh}"}}\n' for en, zh in BOTH),
    "a.po": 'msgid ""\nmsgstr "Language: en"\n'
    + "".join(f'msgid "{en}"\nmsgstr "{zh}"\n' for en, zh in BOTH),
}


@pytest.mark.parametrize("name", SWAPPED)
def test_swapped_sides_are_refused_with_a_line_that_works(pairs, refusal, name):
    message = refusal(name, SWAPPED[name], "zh en")
    assert "the sides are swapped" in message
    advice = yaml.safe_load(re.search("`(.*)`", message)[1])
    assert pairs(advice, None, "zh en") == [(zh, en) for en, zh in BOTH]


def test_swapped_line_aligned_files(refusal):
    Path("a.en").write_text("Собака\n", "utf-8")
    Path("a.ru").write_text("A dog\n")
    assert "`{source: a.ru, target: a.en}`" in refusal("a", None, "en ru")


def test_scripts_that_prove_no_swap_are_let_through(pairs, caplog):
    assert len(pairs("a.tsv", "犬\t狗\nこれは犬\t这是狗\n", "ja zh")) == 2
    assert len(pairs("a.tsv", "The sign 狗\t狗字\nHi\t你好\nSay 好\tOK\n", "en zh")) == 3
    assert not caplog.text
    assert pairs("a.tsv", "dog\tgou\n", "en zh") == [("dog", "gou")]
    assert "read as zh is not in that language's usual script" in caplog.text


def test_the_digest_follows_content_and_settings_alone(tmp_path):
    def digest(name, content=b"a\tb\n", languages=("en", "de"), **settings):
        (tmp_path / name).write_bytes(content)
        os.utime(tmp_path / name, (0, 0))
        return corpus_digest(PathCorpus(path=tmp_path / name, **settings), "train", languages)

    same = [digest("a.tsv"), digest("b.txt", weight=2)]
    others = [digest("a.tsv", b"a\tc\n"), digest("a.csv"), digest("a.tsv", columns=(1, 0))]
    others += [digest("a.tsv", encoding="gbk"), digest("a.tsv", languages=("de", "en"))]
    assert len(set(same)) == 1 and len({*same, *others}) == 1 + len(others)


def test_every_form_survives_being_written_to_a_run(project):
    forms = [
        "a.tmx.gz",
        {"path": "a.csv", "columns": ["2", "de"], "separator": "\t", "weight": 0.5},
        {"source": "a", "target": "b", "weight": 2},
        {"dataset": "a/b", "weight": 3},
        {"builtin": "demo", "weight": "1e1"},
    ]
    config = load_config(project, {"data.train": forms})
    assert list(map(weight_of, config.data.train)) == [1, 0.5, 2, 3, 10]
    project.write_text(dump_config(config))
    assert load_config(project) == config


@pytest.mark.parametrize("setting", [{"weight": 0}, {"weight": 1001}, {"separator": "tab"}])
def test_bad_settings(project, setting):
    with pytest.raises(InputError, match=f"data.train.{next(iter(setting))}: "):
        load_config(project, {"data.train": {"path": "a.csv"} | setting})


def test_the_manual_names_every_ending():
    manual = Path(__file__).parents[2].joinpath("docs/formats.md").read_text("utf-8")
    assert [ending for ending in CORPUS_ENDINGS if f"`{ending}`" not in manual] == []


@pytest.mark.parametrize(
    ("name", "languages", "counts", "pair"),
    [
        (
            "formats/tmxvalidator_es.tmx",
            "es en",
            {None: 35},
            ("Recargar con DTD", "Reload with DTD"),
        ),
        (
            "formats/tmxvalidator_es.xlf",
            "en es",
            {None: 35},
            ("Reload with DTD", "Recargar con DTD"),
        ),
        ("formats/oasis-withMatches.xlf", "en fr", {None: 1}, ("Text", "Texte2")),
        ("formats/validators.zh_CN.xlf", "en zh", {None: 110, "fuzzy": 6}, None),
        ("formats/django-comments.de.po", "en de", {None: 67}, ("Content", "Inhalt")),
        ("formats/django-comments.zh_Hans.po", "zh_Hans en", {None: 67}, ("内容", "Content")),
        ("formats/wmt_en_ro-val.json", "en ro", {None: 16}, None),
        ("tatoeba/cmn.txt", "en zh", {None: 24_818}, ("Hi.", "嗨。")),
    ],
)
def test_real_files(rows, real_data, name, languages, counts, pair):
    found = rows(real_data / name, None, languages)
    assert Counter(row.problem for row in found) == counts
    assert all(row.source and row.target for row in found)
    assert pair in (None, found[0][:2])
