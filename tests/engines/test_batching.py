import random
from unittest import mock

import pytest
import torch

from mtrain import Translator
from mtrain.config.schema import ModelConfig
from mtrain.engines.batching import Batcher
from mtrain.engines.engine import SearchOptions
from mtrain.engines.loading import find_models, load_engine
from mtrain.search.hypotheses import Request
from tests.conftest import ENGLISH

NLLB = ModelConfig(dim=1024, heads=16, decoder_layers=12)
DRAW = random.Random(0)
LINES = [" ".join(DRAW.choices(ENGLISH, k=DRAW.randint(1, 12))) + "." for _ in range(64)]


def test_a_gpu_gets_full_batches_of_a_large_model():
    on_cpu, on_gpu = (Batcher(NLLB, each).run(list, [5 * 30] * 256, 128) for each in (False, True))
    assert (len(on_cpu[0]), len(on_gpu[0])) == (18, 128)


def test_a_gpu_that_runs_out_of_memory_gets_smaller_batches_from_then_on():
    sizes, tries = [DRAW.randint(5, 300) for _ in range(500)], []

    def work(batches):
        tries.append(max(len(each) * max(sizes[n] for n in each) for each in batches))
        if tries[-1] > 2000:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return sorted(place for each in batches for place in each)

    batcher = Batcher(NLLB, on_gpu=True)
    assert batcher.run(work, sizes, 128) == batcher.run(work, sizes, 128) == list(range(500))
    assert 1000 < tries[-1] == tries[-2] <= 2000 < tries[-3]
    sizes.append(2001)
    with pytest.raises(torch.OutOfMemoryError):
        batcher.run(work, sizes, 128)


@pytest.mark.parametrize("length_penalty", [0, 1])
@pytest.mark.parametrize("beam", [1, 3])
def test_on_ctranslate2_each_sentence_keeps_its_own_limit(numbers_model, beam, length_penalty):
    engine = load_engine(find_models([numbers_model], engine="ctranslate2", threads=1))
    sources = engine.tokenizer.encode_source(LINES)
    requests = [Request(each, 1 + place % 9) for place, each in enumerate(sources)]
    options = SearchOptions(beam, length_penalty, batch_size=64)
    alone = [engine.search([each], options)[0] for each in requests]
    together = engine.search(requests, options)
    assert [[x.ids for x in each] for each in together] == [[x.ids for x in each] for each in alone]
    assert {x.ended for each in alone for x in each} == {True, False}


def test_ctranslate2_gets_sentences_of_many_lengths_in_one_batch(numbers_model):
    translator = Translator.load(numbers_model, engine="ctranslate2", threads=1)
    spy = translator._model.engine._translator = mock.Mock(
        wraps=translator._model.engine._translator
    )
    translator.translate([" ".join(ENGLISH[:count]) + "." for count in range(1, 6)], raw=True)
    assert len(spy.translate_batch.call_args_list[0].args[0]) == 5


@pytest.mark.gpu
@pytest.mark.parametrize(
    "options", [{}, {"n_best": 3}, {"glossary": {"two": "sieben"}}, {"sample": True}]
)
def test_a_gpu_translates_as_the_cpu_does(numbers_model, translator, options):
    lines = [each for each in LINES if len(each.split()) <= 5] + ["one <b>two</b> {x} three."]
    found, expected = (
        each.translate(lines, **{"n_best": 1} | options)
        for each in (Translator.load(numbers_model, device="cuda"), translator)
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert dict(ours) == pytest.approx(dict(theirs), abs=1e-3)


def test_constraints_read_only_a_few_log_probabilities(translator, monkeypatch):
    """On a GPU, each value that Python reads is copied to the host."""
    read = []
    for name in ("cpu", "numpy", "tolist"):
        method = getattr(torch.Tensor, name)
        spy = lambda tensor, method=method: read.append(tensor.shape[-1:]) or method(tensor)  # noqa: E731
        monkeypatch.setattr(torch.Tensor, name, spy)
    assert translator.translate(["one two."], glossary={"two": "neun"}) == ["eins neun."]
    assert read and (translator._model.engine.tokenizer.size,) not in read
