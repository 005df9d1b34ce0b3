import numpy as np
import pytest

from mtrain.corpus import encoded
from mtrain.corpus.encoded import MappedIds, id_type


@pytest.mark.parametrize("vocab_size", [2**16, 2**16 + 1])
def test_the_highest_id_survives_the_disk(tmp_path, monkeypatch, vocab_size):
    monkeypatch.setattr(encoded, "MAX_RESIDENT_BYTES", 0)  # so that each read releases the pages
    np.arange(vocab_size).astype(id_type(vocab_size)).tofile(tmp_path / "ids")
    with (tmp_path / "ids").open("rb") as file:
        ids = MappedIds(file, vocab_size)
    for start in range(vocab_size - 3, vocab_size):
        found = ids.read(np.array([start, 1]), np.array([vocab_size - start, 2]))
        assert found.tolist() == [*range(start, vocab_size), 1, 2]
