import pytest
import torch

from mtrain import InputError, Translator
from mtrain.config.schema import DecodeConfig, Hardware
from mtrain.model.packing import pack
from mtrain.translation.pipeline import Pipeline

LINES = ["one.", "", "five four three two one.", "Unknown wörds 中", "ten nine.", "six " * 20]


@pytest.fixture(scope="module")
def translator(trained_run):
    return Translator.load(str(trained_run), device="cpu")


@pytest.mark.parametrize("beam", [1, 4])
def test_a_translation_does_not_depend_on_its_batch(translator, beam):
    alone = [translator.translate([line], beam=beam)[0] for line in LINES]
    assert alone[:3] == ["eins.", "", "fünf vier drei zwei eins."]
    for batch_size in (2, 64):
        assert translator.translate(iter(LINES), beam=beam, batch_size=batch_size) == alone


@pytest.mark.parametrize("alpha", [0, 0.7])
def test_the_score_is_what_a_full_pass_gives(trained_run, alpha):
    pipeline = Pipeline.load(trained_run / "model", Hardware(device="cpu"))
    model, tokenizer, cpu = (
        pipeline.model.transformer,
        pipeline.model.tokenizer,
        torch.device("cpu"),
    )
    (found,) = pipeline.translate(["two six one."], DecodeConfig(length_penalty=alpha))
    source, target = ([*tokenizer.encode(s), tokenizer.end] for s in ("two six one.", found.text))
    states = model(pack([source], cpu), pack([[tokenizer.start, *target[:-1]]], cpu))
    total = model.logits(states).log_softmax(1)[range(len(target)), target].sum().item()
    assert found.score == pytest.approx(total / len(target) ** alpha, abs=1e-4)


def test_a_long_line_is_translated_whole_with_a_warning(translator, caplog):
    found = translator.translate(["one.", "two three four. " * 40])
    assert found[1] == " ".join(["zwei drei vier."] * 40)
    assert caplog.messages[0].startswith("Line 2: much longer")


def test_the_length_limit_is_obeyed_and_reported(translator, caplog):
    assert translator.translate(["one two three."], max_length=2) == ["eins zwei"]
    assert "cut off" in caplog.text


def test_torchs_thread_count_is_left_as_it_was(translator):
    before = torch.get_num_threads()
    translator.translate(LINES, batch_size=1)
    assert torch.get_num_threads() == before


def test_edge_cases_and_misuse(translator):
    assert translator.translate([]) == []
    with pytest.raises(TypeError, match="list of lines"):
        translator.translate("one.")
    with pytest.raises(InputError, match="beam"):
        translator.translate(["one."], beam=0)
