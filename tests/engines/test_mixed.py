import os
import pickle
import shutil
import subprocess
import sys
from random import Random
from unittest import mock

import pytest

from mtrain import Translator
from mtrain.engines import mixed
from mtrain.engines.engine import SearchOptions
from mtrain.engines.loading import find_models, load_engine
from mtrain.engines.pytorch import TorchEngine
from mtrain.search.hypotheses import Request

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there, torch does all the work")

WORDS = ["one", "two", "three", "four", "five", "ten", "wörds", "7", "."]


@pytest.fixture
def on_torch(monkeypatch):
    """The number of sentences in each search that torch gets."""
    counts, search = [], TorchEngine.search

    def counting(engine, requests, options):
        counts.append(len(requests))
        return search(engine, requests, options)

    monkeypatch.setattr(TorchEngine, "search", counting)
    return counts


def assert_same_hypotheses(folder, options, count):
    default, torch = (
        load_engine(find_models([folder], device="cpu", engine=each)) for each in (None, "torch")
    )
    assert isinstance(default, mixed.MixedEngine)
    random = Random(options.beam)
    lines = [" ".join(random.choices(WORDS, k=random.randint(1, 6))) for _ in range(count)]
    requests = [Request(x, random.randint(1, 12)) for x in torch.tokenizer.encode_source(lines)]
    found, expected = default.search(requests, options), torch.search(requests, options)
    for ours, theirs in zip(found, expected, strict=True):
        assert [(x.ids, x.ended) for x in ours] == [(x.ids, x.ended) for x in theirs]
        assert [x.score for x in ours] == pytest.approx([x.score for x in theirs], abs=1e-5)
    return found


@pytest.mark.parametrize(("beam", "length_penalty"), [(1, 1), (2, 0.6), (5, 1)])
def test_ctranslate2_finds_all_that_torch_finds(numbers_model, on_torch, beam, length_penalty):
    found = assert_same_hypotheses(numbers_model, SearchOptions(beam, length_penalty, 64), 40)
    assert sum(on_torch[:-1]) < 20
    assert max(map(len, found)) == beam


@pytest.mark.parametrize("options", [SearchOptions(3, 0, 64), SearchOptions(400, 1, 64)])
def test_unusual_searches_are_left_to_torch(numbers_model, on_torch, options):
    assert_same_hypotheses(numbers_model, options, 2)
    assert on_torch == [2, 2]


@pytest.mark.parametrize(
    "options", [{"glossary": {"two": "sieben"}}, {"sample": True}, {"max_length": 2000}]
)
def test_what_ctranslate2_cannot_do_needs_no_option(numbers_model, on_torch, options):
    found = Translator.load(numbers_model, device="cpu").translate(["one two."], **options)
    assert on_torch == [1]
    assert found == Translator.load(numbers_model, engine="torch").translate(
        ["one two."], **options
    )


def test_a_large_job_needs_no_torch_either(numbers_model, on_torch):
    translator = Translator.load(numbers_model, device="cpu")
    assert translator.translate(["one.", "two."] * 100, beam=1) == ["eins.", "zwei."] * 100
    assert not on_torch


def test_both_engines_have_the_weights_that_were_loaded(numbers_model, tmp_path):
    folder = shutil.copytree(numbers_model, tmp_path / "model")
    translator = Translator.load(folder, device="cpu")
    shutil.rmtree(folder)
    assert translator.translate(["one two."]) == ["eins zwei."]
    assert translator.translate(["one two."], length_penalty=0) == ["eins zwei."]
    assert pickle.loads(pickle.dumps(translator)).translate(["one two."]) == ["eins zwei."]


def test_without_the_extra_or_with_a_gpu_torch_does_all(numbers_model, monkeypatch):
    with mock.patch.object(mixed, "may_have_gpu", return_value=True):
        assert isinstance(load_engine(find_models([numbers_model])), TorchEngine)
    with mock.patch.object(mixed, "version", return_value="3.24.0"):
        assert isinstance(load_engine(find_models([numbers_model], device="cpu")), TorchEngine)
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    assert Translator.load(numbers_model).translate(["one two."]) == ["eins zwei."]


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_sentence_needs_no_torch_and_no_new_file_even_after_a_fork(numbers_run, tmp_path):
    code = """
import os, sys, mtrain
translator = mtrain.Translator.load(sys.argv[1], device="cpu")
print(*translator.translate(["one two."], beam=1), flush=True)
if os.fork():
    os.wait()
print(*translator.translate(["two."], beam=1), "torch" in sys.modules)
"""
    before = set(numbers_run.rglob("*"))
    printed = subprocess.check_output(
        [sys.executable, "-Wignore", "-c", code, numbers_run],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        timeout=120,
    )
    assert printed == b"eins zwei.\nzwei. False\nzwei. False\n"
    assert set(numbers_run.rglob("*")) == before and not list(tmp_path.iterdir())
