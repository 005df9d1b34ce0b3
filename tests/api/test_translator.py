import json
import math
import shutil

import pytest
import safetensors.torch
import torch

from mtrain import InputError, Translator
from mtrain.model.packing import pack
from mtrain.storage.models import load_model

LINES = ["one.", "", "five four three two one.", "Unknown wörds 中", "ten nine.", "six " * 20]


@pytest.mark.parametrize("beam", [1, 4])
def test_a_translation_does_not_depend_on_its_batch(translator, beam):
    alone = [translator.translate([line], beam=beam)[0] for line in LINES]
    assert alone[:3] == ["eins.", "", "fünf vier drei zwei eins."]
    for batch_size in (2, 64):
        assert translator.translate(iter(LINES), beam=beam, batch_size=batch_size) == alone


@pytest.mark.parametrize("alpha", [0, 0.7])
def test_the_score_is_what_a_full_pass_gives(translator, numbers_model, alpha):
    cpu = torch.device("cpu")
    _, tokenizer, model, _ = load_model(numbers_model, cpu)
    ((found,),) = translator.translate(["two six one."], n_best=1, length_penalty=alpha)
    source, target = ([*tokenizer.encode(s), tokenizer.end] for s in ("two six one.", found[0]))
    states = model(pack([source], cpu), pack([[tokenizer.start, *target[:-1]]], cpu))
    total = model.logits(states).log_softmax(1)[range(len(target)), target].sum().item()
    assert found.score == pytest.approx(total / len(target) ** alpha, abs=1e-4)


def test_a_long_line_is_translated_whole_with_a_warning(translator, caplog):
    found = translator.translate(["one.", "two three four. " * 40], split_sentences=False)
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
    with pytest.raises(TypeError, match="bean"):
        translator.translate(["one."], bean=2)
    with pytest.raises(InputError, match="1 lines but 2 translations"):
        translator.score(["one."], ["eins.", "zwei."])


@pytest.mark.parametrize("bad", [None, math.nan, 7, b"one.", ["one."], "one \ud83d"])
def test_what_is_no_text_is_named_by_its_index(translator, bad):
    with pytest.raises(InputError, match=r"^lines\[1\] "):
        translator.translate(iter(["one.", bad]))
    with pytest.raises(InputError, match=r"^translations\[0\] "):
        translator.score(["one."], [bad])


def test_a_paragraph_is_its_sentences_joined(translator, caplog):
    lines = ["one two. three four five.  six.", " ", "ten."]
    found = translator.translate(lines, split_sentences=True)
    assert found == ["eins zwei. drei vier fünf. sechs.", "", "zehn."] and not caplog.text


def test_chinese_sentences_are_joined_without_a_blank(numbers_run, tmp_path):
    card = shutil.copytree(numbers_run / "model", tmp_path / "zh") / "model.json"
    card.write_text(card.read_text().replace('"de"', '"zh-CN"'))
    found = Translator.load(card.parent).translate(["one. two."], split_sentences=True)
    assert found == ["eins.zwei."]


def test_a_paragraphs_alternatives_are_the_best_mixtures(translator):
    first, second = translator.translate(["one two.", "six."], n_best=3)
    mixed = sorted(((a.score + b.score) / 2, f"{a[0]} {b[0]}") for a in first for b in second)
    (found,) = translator.translate(["one two. six."], n_best=3, split_sentences=True)
    assert [each.translation for each in found] == [text for _, text in mixed[:-4:-1]]


def test_n_best_with_sampling_gives_so_many_draws(translator):
    options = {"sample": True, "temperature": 2, "max_length": 5}
    (drawn,) = translator.translate(["one two."], n_best=8, **options)
    assert len(drawn) == 8 and len(set(drawn)) > 4
    assert [drawn[0].translation] == translator.translate(["one two."], **options)


def test_an_ensemble_averages_probabilities(translator, numbers_run, tmp_path):
    other = shutil.copytree(numbers_run / "model", tmp_path / "other")
    weights = safetensors.torch.load_file(other / "model.safetensors")
    weights["embedding"] = weights["embedding"] * 0.7
    safetensors.torch.save_file(weights, other / "model.safetensors")
    card = json.loads((other / "model.json").read_text())
    (other / "model.json").write_text(json.dumps(card | {"has_checksum": False}))
    both = Translator.load([numbers_run, other])
    ending_at_once = ["one."], [""]  # one token, so the score is one log p
    alone = [each.score(*ending_at_once)[0] for each in (translator, Translator.load(other))]
    assert abs(alone[0] - alone[1]) > 0.1
    mean = math.log(sum(map(math.exp, alone)) / 2)
    assert both.score(*ending_at_once) == pytest.approx([mean], abs=1e-4)
    ((best,),) = both.translate(["two six."], n_best=1)
    assert best.translation.startswith("zwei sechs")
    assert both.score(["two six."], [best.translation]) == pytest.approx([best.score], abs=1e-4)


def test_scoring_makes_unlearned_quotes_plain_as_translating_does(numbers_model):
    sources, targets = ["one “two”.", 'one "two".'], ["eins zwei."] * 2
    curly, plain = Translator.load(numbers_model).score(sources, targets)
    assert curly == pytest.approx(plain, abs=1e-5)
