"""Real weights and vocabularies from the hub, against transformers."""

from pathlib import Path

import pytest
import torch

from mtrain import InputError, Translator
from mtrain.engines.finding import FoundModel
from mtrain.model.packing import pack
from tests.families import Oracle

pytestmark = pytest.mark.slow

SOURCES = [
    "The house is wonderful.",
    "Could not open “%s”: permission denied…",
    "The lake covers 12 km² and freezes in January.",
    "Two young men are playing football in a park, while their dog watches them.",
]


def load(name):
    try:
        return Translator.load(f"hf:{name}", target_lang="de", device="cpu")
    except InputError as error:
        if not str(error).startswith(f"hf:{name} "):  # as all errors of the download do
            raise
        pytest.skip(str(error))


def test_t5_small_reads_and_writes_what_its_vocabulary_lacks():
    translator = load("google-t5/t5-small")
    expected = {
        "Press {{key}} again to close the window.": "Drücken Sie {{key}} erneut",
        "The changes were saved.": "Die Änderungen wurden gespeichert.",
        "Save the changes to <b>{name}</b>.": "Änderungen",  # { is missing too, so it takes slots
        "The café is naïve.": "naiv",
        "Señor Núñez lives in São Paulo.": "Señor Núñez lebt in São Paulo.",
        "A well‐known dog runs.": "Ein bekannter Hund",
    }
    for found, wanted in zip(translator.translate(expected), expected.values(), strict=True):
        assert wanted in found


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_logits_and_translations_agree_with_transformers(name):
    translator = load(name)
    found = FoundModel.find(Path(f"hf:{name}"))
    oracle = Oracle(found.folder, "t5")
    targets = oracle.translate(SOURCES, max_new_tokens=40)
    assert translator.translate(SOURCES, raw=True, beam=1, max_length=40) == targets

    tokenizer = found.tokenizer().with_prompts(found.card.towards("en", "de", name).prompts)
    written = [[tokenizer.start, *ids[:-1]] for ids in tokenizer.encode_target(targets)]
    model, cpu = found.load().transformer, torch.device("cpu")
    with torch.no_grad():
        states = model(pack(tokenizer.encode_source(SOURCES), cpu), pack(written, cpu))
        expected, _ = oracle.logits(SOURCES, targets)
        torch.testing.assert_close(model.logits(states), expected, atol=1e-4, rtol=0)
