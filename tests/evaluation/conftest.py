from pathlib import Path

import pytest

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
