"""A stored word table, against the one that SciPy holds."""

import shutil

import numpy as np
import pytest

import mtrain
from mtrain.storage import word_tables
from mtrain.training.word_tables import learn_table
from tests.alignment.test_word_table import made_up_pairs, stems_of


@pytest.fixture(scope="module")
def table():
    return learn_table(made_up_pairs(400))


def test_it_gives_the_same_evidence(table):
    stored = word_tables.unpack(word_tables.pack(table, 1_000_000))
    pairs = stems_of([*made_up_pairs(30, seed=1), ("never seen", "ποτέ"), ("", "α")])
    for found, expected in zip(stored.evidence(*pairs), table.evidence(*pairs), strict=True):
        assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("size", [500, 3000, 8000])
def test_it_fits_its_size_and_keeps_the_largest_counts(table, size):
    arrays = word_tables.pack(table, size)
    assert size / 4 < sum(each.nbytes for each in arrays.values()) <= size + 8
    stored = word_tables.unpack(arrays)
    whole = {(source, target): count for source, target, count in table.entries()}
    rows, columns = np.indices((len(stored.source) - 1, len(stored.target) - 1)).reshape(2, -1)
    keys = zip(stored.source.keys[rows].tolist(), stored.target.keys[columns].tolist(), strict=True)
    expected, found = np.array([whole.get(each, 0) for each in keys]), stored.counts[rows, columns]
    assert found[found > 0] == pytest.approx(expected[found > 0], rel=0.001)
    assert expected[found == 0].max() <= expected[found > 0].min()


def test_it_holds_no_words(estimating_run):
    content = (estimating_run / "model/word-table.safetensors").read_bytes()
    for word in ("three", "seven", "eight", "sechs", "zwei", "neun"):
        assert not any(word.encode(each) in content for each in ("utf-8", "utf-16-le", "utf-32-le"))


@pytest.mark.parametrize("content", [None, b"", b"other"])
def test_a_missing_or_changed_file_is_refused(estimating_run, tmp_path, refused, content):
    model = shutil.copytree(estimating_run / "model", tmp_path / "model")
    file = model / "word-table.safetensors"
    file.unlink() if content is None else file.write_bytes(content)
    assert "word-table.safetensors is damaged" in refused("translate", "--ckpt", model, "one.")
    with pytest.raises(mtrain.InputError, match="damaged"):
        mtrain.export(model, tmp_path / "export")
