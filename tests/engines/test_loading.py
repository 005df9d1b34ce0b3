import shutil
from pathlib import Path

import pytest

from mtrain import InputError, Translator


def test_an_ensemble_needs_one_tokenizer_and_one_direction(aligned_run, tmp_path):
    with pytest.raises(InputError, match="tokenizers differ"):
        Translator.load([aligned_run, Path(__file__).parents[1] / "storage/format-1/classic"])
    card = shutil.copytree(aligned_run / "model", tmp_path / "fr") / "model.json"
    card.write_text(card.read_text().replace('"de"', '"fr"'))
    with pytest.raises(InputError, match="en to de and the other en to fr"):
        Translator.load([aligned_run, card.parent])
