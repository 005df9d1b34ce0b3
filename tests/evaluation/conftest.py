import logging
from pathlib import Path
from types import SimpleNamespace

import pytest

import mtrain
from mtrain.files import write_lines
from mtrain.translation.pipeline import Pipeline


@pytest.fixture
def texts(tmp_path, monkeypatch):
    """A test set, with a good and a bad translation of it, in the working folder."""
    monkeypatch.chdir(tmp_path)
    files = {
        "src": "one two three four five.\nsix seven eight nine.\n",
        "ref": "eins zwei drei vier fünf.\nsechs sieben acht neun.\n",
        "good": "eins zwei drei vier fünf.\nsechs sieben acht zehn.\n",
        "bad": "eins zwei drei vier.\n\n",
        "short": "eins.\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")


@pytest.fixture
def loads(monkeypatch):
    """A list that grows by one whenever a model is loaded."""
    calls, load = [], Pipeline.load
    monkeypatch.setattr(Pipeline, "load", lambda *given: calls.append(given) or load(*given))
    return calls


@pytest.fixture
def score(tmp_path, monkeypatch, caplog):
    """Write some files, and score one system in German. `notes` has what evaluate has logged.

    `warnings` is None if evaluate has found no source.
    """
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "mtrain")

    def run(files, **options):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            write_lines(Path(name), [content] if isinstance(content, str) else content)
        caplog.clear()
        (result,) = mtrain.evaluate(**{"target_lang": "de"} | options).results
        bleu = pytest.approx(result.scores["bleu"].score)
        fields = vars(result) | ({"warnings": None} if result.warnings.without_source else {})
        return SimpleNamespace(**fields, bleu=bleu, notes=caplog.text)

    return run
