import json
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import mtrain
from mtrain.engines.loading import find_models, load_engine
from mtrain.engines.pytorch import readable
from mtrain.reports import heat_maps
from mtrain.translation.options import check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

pytestmark = pytest.mark.slow

SIZES = {"band": 1, "block": 3, "global": 1, "random": 1}


def with_patterns(sizes):
    return {"model.encoder_attention": sizes, "model.decoder_attention": sizes}


@pytest.mark.parametrize("sizes", [*({k: v} for k, v in SIZES.items()), SIZES], ids="+".join)
def test_a_reloaded_model_answers_as_in_training_whatever_the_batch(project, sizes):
    brief = {"seed": 7, "train.max_steps": 40, "data.test": None}
    model = mtrain.train(project, overrides=with_patterns(sizes) | brief)
    validated = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])["valid_chrf"]
    for batch_size in (1, 64):
        (result,) = mtrain.evaluate(
            ckpt=model, source="valid.en", reference="valid.de", batch_size=batch_size
        ).results
        assert result.scores["chrf"].score == validated > 0


def test_documents_of_the_greatest_length_train_and_translate_unsplit(cli, project):
    for split, count in [("train", 3), ("valid", 1)]:
        Path(f"{split}.en").write_text(("one two three. " * 4096 + "\n") * count)
        Path(f"{split}.de").write_text("eins zwei\n" * count)
    overrides = {"data.max_length": 16_384, "data.test": None, "train.max_steps": 1}
    model = mtrain.train(project, overrides=overrides | with_patterns(SIZES))
    spec = find_models([model])
    assert spec.card.long_source == 16_384
    lines = ["one two three. " * 4096, "one two three. " * 6000]
    whole, split = Pipeline.load(spec).translate(as_units(lines), check_options(spec))
    assert [len(part.source) - 1 for part in whole.parts + split.parts] == [16_384, 12_000, 12_000]


def test_the_maps_are_the_models_own_weights(project):
    overrides = with_patterns({"band": 1}) | {"model.encoder_layers": 2}
    engine = load_engine(find_models([mtrain.train(project, overrides=overrides)]))
    (source,) = engine.tokenizer.encode_source(["one two three four"])
    maps = engine.attention_maps(source, engine.tokenizer.encode("eins zwei"))
    assert maps["cross"].keys == ["▁one", "▁two", "▁three", "▁four", "</s>"]
    assert maps["cross"].queries == ["▁eins", "▁zwei", "</s>"]
    assert maps["decoder"].keys == ["<s>", "▁eins", "▁zwei"]
    i, j = np.indices((5, 5))
    seen = {"encoder": [abs(i - j) <= 1] * 2, "decoder": [np.isin(i - j, [0, 1])[:3, :3]]}
    for kind, expected in (seen | {"cross": np.ones((1, 3, 5), bool)}).items():
        np.testing.assert_array_equal(maps[kind].weights > 0, expected)
        np.testing.assert_allclose(maps[kind].weights.sum(axis=2), 1, rtol=1e-5)


def test_an_ascii_byte_is_labelled_with_its_character():
    assert list(map(readable, ["▁the", "<0x24>", "<0xC3>"])) == ["▁the", "$", "<0xC3>"]


def test_three_pictures_for_each_line_with_text(cli, trained_run, tmp_path):
    folder = tmp_path / "new/plots"
    result = cli("translate", "--ckpt", trained_run, "--plot-attention", folder, "one.", "", "two.")
    assert (result.code, result.out, result.err) == (0, "eins.\n\nzwei.\n", "")
    assert sorted(path.name for path in folder.iterdir()) == [
        f"line-0{n}-{kind}.png" for n in (1, 3) for kind in ("cross", "decoder", "encoder")
    ]
    assert all(imread(path).std() > 0.05 for path in folder.iterdir())


@pytest.mark.parametrize(("label", "hints"), [(r"$\frac$", 0), ("$$", 0), ("你好", 1)])
def test_labels_stay_text_and_a_missing_font_gives_one_hint(
    cli, trained_run, tmp_path, monkeypatch, label, hints
):
    monkeypatch.setattr(heat_maps, "FONTS", ["DejaVu Sans"])
    monkeypatch.setattr("mtrain.engines.pytorch.readable", lambda _: label)
    result = cli("translate", "--ckpt", trained_run, "--plot-attention", tmp_path, "one.", "two.")
    assert result.code == 0
    assert result.err.count("\n") == result.err.count("Noto Sans CJK") == hints


@pytest.mark.parametrize(
    ("texts", "message"),
    [(["one."] * 51, "at most 50 lines"), (["", "one " * 201], "line 2 has 201")],
)
def test_too_much_to_draw(refused, trained_run, tmp_path, texts, message):
    folder = tmp_path / "plots"
    assert message in refused(
        "translate", "--ckpt", trained_run, "--plot-attention", folder, *texts
    )
    assert not folder.exists()


def test_without_matplotlib_the_extra_is_named(refused, trained_run, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, heat_maps.__name__)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    error = refused("translate", "--ckpt", trained_run, "--plot-attention", tmp_path, "one.")
    assert 'pip install ".[plot]"' in error
