from pathlib import Path

import pytest

from mtrain.config.loading import load_config
from mtrain.data.prepare import prepare_data


@pytest.fixture
def write_corpus(project):
    """Write pairs as line-aligned files, and return their common prefix."""

    def write(prefix, pairs):
        for language, side in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
            Path(f"{prefix}.{language}").write_bytes("".join(f"{s}\n" for s in side).encode())
        return prefix

    return write


@pytest.fixture
def prepare(project):
    """Prepare the tiny project's data into ./cache. Keywords are keys of the `data` section."""

    def run(overrides=(), tokenizer=None, on_event=lambda event: None, **data):
        keys = {f"data.{key}": value for key, value in data.items()} | dict(overrides)
        return prepare_data(load_config(project, keys), Path("cache"), on_event, tokenizer)

    return run
