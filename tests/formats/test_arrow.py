import os
import socket
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from mtrain.config.corpora import BuiltinCorpus, HubCorpus
from mtrain.corpus.reading import corpus_digest, read_rows
from mtrain.errors import InputError

CARD = """---
configs:
- config_name: de-en
  data_files:
  - {split: train, path: de-en/train.parquet}
  - {split: validation, path: de-en/validation.parquet}
---
"""


@pytest.fixture(autouse=True)
def no_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = []

    def refuse(*arguments, **options):
        calls.append(arguments)
        raise OSError("a test tried to use the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert calls == []


def write_dataset(rows, folder="corpus"):
    Path(folder, "de-en").mkdir(parents=True, exist_ok=True)
    Path(folder, "README.md").write_text(CARD)
    for split, part in [("train", rows), ("validation", rows[:1])]:
        path = Path(folder, f"de-en/{split}.parquet")
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(part), path)
        os.utime(path, (0, 0))


def read(split="train", dataset="corpus", **keys):
    return [row[:2] for row in read_rows(HubCorpus(dataset=dataset, **keys), split, ("en", "de"))]


def test_the_translation_layout():
    cells = [{"de": "null", "en": "zero"}, {"de": "a\nb", "en": "007"}, {"de": None, "en": "x"}]
    write_dataset([{"id": n, "translation": each} for n, each in enumerate(cells)])
    assert read(name="de-en") == [("zero", "null"), ("007", "a b"), ("x", "")]
    assert read("valid") == read(split="valid", columns=["en", "de"]) == [("zero", "null")]


@pytest.mark.parametrize(
    ("ending", "text", "first"),
    [
        ("tsv", 'en\tde\n"Wait\tWarte\nzero\tnull\nnow"\tNA\n', '"Wait'),
        ("csv", 'en,de\n"Wait, you",Warte\nzero,null\n"now""",NA\n', "Wait, you"),
    ],
)
def test_a_folder_of_tables_keeps_its_cells_as_typed(ending, text, first):
    Path("corpus").mkdir()
    Path(f"corpus/train.{ending}").write_text(text)
    assert read() == [(first, "Warte"), ("zero", "null"), ('now"', "NA")]


def test_columns_chosen_by_place_alone_are_announced(caplog):
    write_dataset([{"text": "a", "translation": "b"}])
    assert read() == [("a", "b")]
    assert "taking text as en and translation as de" in caplog.text


def test_an_edit_that_keeps_the_files_time_is_seen():
    for word in ("alt", "neu"):
        write_dataset([{"de": word, "en": "word"}])
        assert read() == [("word", word)]


def test_the_demo_corpus_is_found_from_any_folder():
    rows = list(read_rows(BuiltinCorpus(builtin="demo"), "test", ("en", "de")))
    assert (len(rows), rows[-1].file, rows[-1].line) == (500, "demo", 500)


def test_the_digest_follows_the_rows_and_the_split():
    def digest(word, split="train"):
        write_dataset([{"de": "a", "en": "b"}, {"de": word, "en": "word"}], folder=word)
        Path(word, "config.yaml").write_text(str(os.urandom(8)))  # no part of the dataset
        return corpus_digest(HubCorpus(dataset=word), split, ("en", "de"))

    assert digest("alt") == digest("alt") not in (digest("neu"), digest("alt", "valid"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": "test"}, r"Unknown split .*validation"),
        ({"name": "fr-en"}, "'fr-en' not found.*de-en"),
        ({"dataset": "./corpsu"}, "no dataset folder ./corpsu"),
        ({"dataset": "corpus/typo"}, "no dataset folder corpus/typo"),
        ({"columns": ["id", "de"]}, "row 1: column id holds 7, which is not text"),
        ({"revision": "main"}, "local folder, so it has no revision"),
    ],
)
def test_mistakes(keys, message):
    write_dataset([{"id": 7, "de": "a", "en": "b"}])
    with pytest.raises(InputError, match=message):
        read(**keys)


def test_a_cut_off_file_is_bad_input():
    write_dataset([{"de": "a", "en": "b"}])
    path = Path("corpus/de-en/train.parquet")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"cannot load the dataset corpus: .*Parquet"):
        read()


def test_parquet_rows_are_numbered_across_batches(rows):
    sides = {"de": [None, *map(str, range(2499))], "en": pyarrow.array(["a"] * 2500)}
    sides["en"] = sides["en"].dictionary_encode()
    pyarrow.parquet.write_table(pyarrow.table(sides), "a.parquet")
    found = rows("a.parquet")
    assert found[0][:5] == ("a", "", "a.parquet", 1, None)
    assert [(row.line, row.target) for row in found[1:]] == [(n + 2, str(n)) for n in range(2499)]


def test_bad_parquet(refusal):
    pyarrow.parquet.write_table(pyarrow.table({"en": ["a"], "de": [7]}), "a.parquet")
    assert "a.parquet, row 1: column de holds 7, which is not text" in refusal("a.parquet")
    assert "it has en, de" in refusal("a.parquet", languages="en fr")
    assert "cut off, damaged or not Parquet" in refusal("a.parquet", "en,de\na,b\n")
