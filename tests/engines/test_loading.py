import shutil
from pathlib import Path

import pytest

from mtrain import InputError, Translator


def test_an_ensemble_needs_one_tokenizer_and_one_direction(numbers_run, tmp_path):
    with pytest.raises(InputError, match="tokenizers differ"):
        Translator.load(
            [numbers_run, Path(__file__).parents[1] / "storage/release-a12bfe5/classic"]
        )
    card = shutil.copytree(numbers_run / "model", tmp_path / "fr") / "model.json"
    card.write_text(card.read_text().replace('"de"', '"fr"'))
    with pytest.raises(InputError, match="en to de and the other en to fr"):
        Translator.load([numbers_run, card.parent])


@pytest.mark.parametrize(
    ("one", "other", "fits"),
    [
        ("zh-Hans", "zh-Hant", False),
        ("sr-Latn", "sr-Cyrl", False),
        ("zh-CN", "zh-Hans", True),
        ("de", "de-AT", True),
    ],
)
def test_an_ensemble_and_fine_tuning_tell_scripts_apart(
    cli, project, numbers_model, one, other, fits
):
    for language in (one, other):
        card = shutil.copytree(numbers_model, Path(language)) / "model.json"
        card.write_text(card.read_text().replace('"de"', f'"{language}"'))
    result = cli("translate", "--ckpt", one, "--ckpt", other, "one.")
    assert (result.code, "can't be an ensemble" in result.err) == (0 if fits else 2, not fits)
    Path("tune.yaml").write_text(
        f"data:\n  source_lang: en\n  target_lang: {other}\n"
        "  train: {source: train.en, target: train.de}\n"
        f"train: {{init_from: {one}}}\n"
    )
    assert ("may fit the new text badly" in cli("train", "tune.yaml", "--dry-run").err) != fits
