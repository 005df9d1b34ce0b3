import random

import pytest
import torch

import mtrain
from mtrain.search.hypotheses import Hypothesis, Request
from mtrain.search.whole_characters import with_whole_characters
from mtrain.storage.models import load_model, model_files, write_model
from mtrain.text.tokenizer import spell


@pytest.fixture(scope="module")
def tokenizer(numbers_model):
    return load_model(numbers_model).tokenizer


def in_bytes(tokenizer, spelt):
    pieces = tokenizer.vocabulary()
    return [pieces.index(f"<0x{byte:02X}>") for byte in spelt]


def chosen(tokenizer, *texts, ended=True, source=""):
    ranked = [Hypothesis(in_bytes(tokenizer, text), -n, ended) for n, text in enumerate(texts)]
    (found,) = with_whole_characters([Request(tokenizer.encode(source), 9)], [ranked], tokenizer)
    return [(spell(tokenizer, each.ids).decode(), each.score) for each in found]


def test_a_broken_hypothesis_loses_against_a_whole_one(tokenizer):
    texts = [b"a\xe1\x88", "ሀ".encode(), b"\x88b", b"c"]
    assert chosen(tokenizer, *texts) == [("ሀ", -1), ("c", -3)]
    assert chosen(tokenizer, *texts, ended=False) == [("a", 0), ("ሀ", -1), ("c", -3)]
    assert chosen(tokenizer, *texts[::2], b"\xff") == [("a", 0), ("b", -1), (" ", -2)]


def test_a_replacement_character_is_only_copied(tokenizer):
    assert chosen(tokenizer, "a\ufffd".encode()) == [("a", 0)]
    assert chosen(tokenizer, "a\ufffd".encode(), source="\ufffd") == [("a\ufffd", 0)]


def test_only_the_bytes_that_form_no_character_are_lost(tokenizer):
    draw, words = random.Random(0), tokenizer.encode("one fünf.")
    parts = [in_bytes(tokenizer, x.encode()) for x in "aéሀ🙂"] + [[token] for token in words]
    parts += [[token] for token in in_bytes(tokenizer, b"\x80\xa0\xbf\xc0\xc3\xe0\xe1\xed\xf0\xf4")]
    for _ in range(2000):
        ids = [token for part in draw.choices(parts, k=draw.randint(1, 8)) for token in part]
        ranked = [Hypothesis(ids, 0, draw.random() < 0.5)]
        ((found,),) = with_whole_characters([Request([], 9)], [ranked], tokenizer)
        expected = spell(tokenizer, ids).decode(errors="ignore")
        assert spell(tokenizer, found.ids).decode() == (expected or " ")


@pytest.fixture(scope="module")
def babbler(numbers_model, tmp_path_factory):
    """A model that likes bytes as much as its words."""
    model, folder = load_model(numbers_model), tmp_path_factory.mktemp("babbler")
    rows, generator = model.transformer.embedding.data, torch.Generator().manual_seed(0)
    words = model.tokenizer.encode("eins zwei drei vier sechs sieben acht neun zehn")
    for n, token in enumerate(in_bytes(model.tokenizer, range(128, 256))):
        noise = torch.randn(rows.size(1), generator=generator)
        rows[token] = rows[words[n % len(words)]] + 0.1 * rows.std() * noise
    write_model(model_files(model), folder)
    return folder


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_no_translation_holds_a_broken_character(babbler, engine, monkeypatch):
    translator = mtrain.Translator.load(babbler, device="cpu", engine=engine)
    sources = ["one two three.", "six <b>ten</b> {name} nine.", "Four", "seven eight. two ten."]
    settings = [{}, {"raw": True}, {"beam": 1}, {"beam": 4, "n_best": 4}, {"max_length": 1}]
    if engine == "torch":
        settings += [{"glossary": {"two": "ሀለ"}, "max_length": n} for n in (2, 3, 12)]
        settings += [{"sample": True, "temperature": 2, "seed": seed} for seed in range(5)]

    def is_broken(options):
        return "\ufffd" in str(translator.translate(sources, **options))

    assert not any(map(is_broken, settings))
    module = {"torch": "pytorch", "ctranslate2": "ct2"}[engine]
    monkeypatch.setattr(f"mtrain.engines.{module}.with_whole_characters", lambda _, x, __: x)
    assert is_broken({"raw": True})  # so the model does try
