from pathlib import Path

import pytest

import mtrain

NO_LETTERS = ["2024", "***", "12:30", "---", "3.14", "?", "+49 000 1234", "§ 7", "😀"]


@pytest.mark.parametrize(
    "options", [{}, {"sample": True}, {"split_sentences": True}, {"raw": True}]
)
def test_a_line_without_letters_is_copied(translator, trained_run, options):
    for each in (translator, mtrain.Translator.load(trained_run)):  # an older card, and a new one
        assert each.translate(NO_LETTERS, **options) == NO_LETTERS


def test_a_model_that_learned_from_digits_translates_them(project):
    for split in ("train", "valid"):
        Path(f"{split}.en").write_text("".join(f"{n} {n + 1}\n" for n in range(10, 60)))
        Path(f"{split}.de").write_text("".join(f"{n + 1} + {n}\n" for n in range(10, 60)))
    model = mtrain.train(project, overrides={"data.test": None, "train.max_steps": 40})
    (found,) = mtrain.Translator.load(model).translate(["12 13"])
    assert found != "12 13"
