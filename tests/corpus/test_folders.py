"""A folder or a pattern as a corpus."""

import gzip
import re
from pathlib import Path

import polib
import pytest
import yaml

from mtrain.batches.prepare import prepare_data
from mtrain.config.parsing import load_config
from mtrain.corpus import folders
from mtrain.corpus.folders import data_files


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        content = content.encode() if isinstance(content, str) else content
        Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)


def catalogue(source, target, language=""):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "{source}"\nmsgstr "{target}"\n'


def compiled(*arguments):
    return polib.pofile(catalogue(*arguments)).to_binary()


def pairs_of(rows):
    return [row[:2] for row in rows]


DOG, CAT, COW = ("dog", "Hund"), ("cat", "Katze"), ("cow", "Kuh")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("locale/*/de.po", [DOG, CAT]),
        ("locale/[b]???/de.po", [CAT]),
        ("locale/**/de.*", [DOG, CAT, COW]),
        ("locale/*/*.po", [DOG, CAT]),
        ("locale/sh*", [COW]),
        ("locale", [DOG, CAT, COW]),
    ],
)
def test_a_pattern_gives_its_files_in_our_languages_in_order(pairs, pattern, expected):
    write({"locale/blog/de.po": catalogue(*CAT), "locale/app/de.po": catalogue(*DOG)})
    write({"locale/app/fr.po": catalogue("dog", "chien"), "locale/app/de.mo": compiled(*DOG)})
    write({"locale/shop/old/de.mo.gz": compiled(*COW)})
    assert pairs(pattern) == expected


def test_a_folder_may_mix_formats_and_line_aligned_files(rows, caplog):
    write({"c/a.en": "dog\n", "c/a.de.gz": "Hund\n", "c/b.CSV.gz": "de,en\nKatze,cat\n"})
    write({"c/de/x.txt": "Kuh\n", "c/en/x.txt": "cow\n", "c/README.txt": "Our corpus\n"})
    write(
        {"c/.git/a.tsv": "a\tb\n", "c/~$b.xlsx": "", "c/run/run.json": "", "c/run/config.yaml": ""}
    )
    Path("c/loop").symlink_to(".")
    found = [(*row[:2], Path(row.file).as_posix()) for row in rows("c")]
    assert found == [(*DOG, "c/a.en"), (*CAT, "c/b.CSV.gz"), (*COW, "c/en/x.txt")]
    assert pairs_of(rows("c/[a]")) == [DOG]
    assert not caplog.text


def test_only_a_file_is_a_note(pairs, caplog):
    write({"c/license/a.tsv": "cat\tKatze\n", "c/Credits/a.tsv": "dog\tHund\n", "c/LICENSE": "MIT"})
    assert pairs("c") == pairs("c/*/a.tsv") == [DOG, CAT] and not caplog.text


@pytest.mark.parametrize("pattern", ["c", "c/**", "c/**/*.tsv", "c/*/**/a.tsv"])
def test_a_linked_folder_is_read_once(pairs, pattern):
    write({"c/a/a.tsv": "dog\tHund\n", "shared/more/a.tsv": "cat\tKatze\n"})
    for link, folder in {"c/a/b": "shared", "c/again": "shared", "shared/loop": "c"}.items():
        Path(link).symlink_to(Path(folder).absolute())
    assert pairs(pattern) == [DOG, CAT]


def test_a_link_may_give_a_folder_its_language(pairs, caplog):
    write({"c/1/x.txt": "cow\n", "c/version 2/x.txt": "Kuh\n", "beside.tsv": "cat\tKatze\n"})
    for link, folder in {"c/en": "1", "c/de": "version 2", "c/up": ".."}.items():
        Path(link).symlink_to(folder)
    assert pairs("c") == [COW] and "Left out: 1 file of another kind (c/up)." in caplog.text


def test_every_file_that_is_left_out_is_named(pairs, caplog):
    write({"c/a.tsv": "dog\tHund\n", "c/b.po": catalogue("cat", "chat", "fr"), "c/c.en": "cow\n"})
    write({"c/d.csv": "en,fr\ncat,chat\n", "c/e.doc": ""})
    assert pairs("c") == [DOG]
    assert "1 file without a file for the other language (c/c.en)" in caplog.text
    assert "1 file of another kind (c/e.doc)" in caplog.text
    assert "2 files in other languages (c/b.po, c/d.csv)" in caplog.text


def test_a_name_that_only_looks_like_a_language_or_a_pattern(pairs):
    write({"c/it/a.tsv": "dog\tHund\n", "c/hr/a.tsv": "cat\tKatze\n", "c[1].tsv": "cow\tKuh\n"})
    write({"c1.tsv": "a\tb\n", "ro/a.mo": compiled("dog", "caine", "ro")})
    assert pairs("c") == [CAT, DOG]
    assert pairs("c[1].tsv") == [COW]
    assert pairs("ro", None, "en ro") == [("dog", "caine")]


def test_a_prefix_comes_before_a_folder_of_its_name(pairs):
    write({"c/a.tsv": "cat\tKatze\n", "c.en": "dog\n", "c.de": "Hund\n"})
    assert pairs("c") == [DOG]


def test_test_sets_in_a_training_folder_get_a_warning(pairs, caplog):
    write({"c/test.tsv": "dog\tHund\n", "c/contest.tsv": "cat\tKatze\n"})
    assert pairs("c") == [CAT, DOG] and not caplog.text
    write({"c/train.tsv": "cow\tKuh\n"})
    assert len(pairs("c")) == 3 and "for validation or testing (c/test.tsv)" in caplog.text


def test_refusals(refusal, monkeypatch):
    write({"c/a.po": catalogue("cat", "chat", "fr"), "d/a.tmx": "<tmx", "e/dataset_info.json": ""})
    assert "c/*.tsv has no corpus for en and de" in refusal("c/*.tsv")
    assert "c/a.po translates en into fr" in refusal("c")
    assert "has no setting `separator`" in refusal("c", separator=";")
    assert re.search("d/a.tmx, line 1.* found in d;", refusal("d"))
    assert "`{dataset: e}`" in refusal("e")
    monkeypatch.setattr(folders, "MAX_FILES", 1)
    assert "has over 1 files" in refusal("c")


def test_advice_for_one_file_works_and_leaves_the_others_alone(prepare, refusal):
    write({"c/a.tsv": "dog\tHund\n", "c/b.tsv": "1\tcat\t2\tKatze\n3\tcow\t4\tKuh\n"})
    advice = yaml.safe_load(re.search("`(.*)`", refusal("c"))[1])
    stats = prepare(train=advice).stats
    assert pairs_of(row for row, _ in stats.first_rows) == [DOG, CAT, COW]
    assert stats.counts["train"].read == 3


def test_the_cache_follows_the_files_of_a_folder(prepare):
    write({"c/a.tsv": "dog\tHund\n"})
    first = prepare(train="c")
    write({"c/train.log": "step 1"})
    assert prepare(train="c").dropped == first.dropped
    write({"c/b.tsv": "cat\tKatze\n"})
    assert len(prepare(train="c").train) == 2


def test_a_cache_inside_a_corpus_folder_is_not_read(project):
    write({"c/a.tsv": "".join(f"dog {n}\tHund {n}\n" for n in range(30))})
    config = load_config(project, {"data.train": "c"})
    before = data_files(config.data)
    prepare_data(config, Path("c/cache"), lambda _: None)
    assert data_files(config.data) == before
