"""Fixtures that write a corpus and read it, for the tests of several packages."""

import re
from pathlib import Path

import pytest
import yaml
from pydantic import TypeAdapter

from mtrain.batches.prepare import prepare_data
from mtrain.config.corpora import Corpus
from mtrain.config.parsing import load_config
from mtrain.corpus.reading import read_rows
from mtrain.errors import InputError

CORPUS = TypeAdapter(Corpus)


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


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """Write a file, if content is given, and read it as a config would name it."""
    monkeypatch.chdir(tmp_path)

    def read(name, content=None, languages="en de", **settings):
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        corpus = CORPUS.validate_python({"path": name} | settings if settings else name)
        return list(read_rows(corpus, "train", tuple(languages.split())))

    return read


@pytest.fixture
def pairs(rows):
    """The two sides of each row, and after them its problem if it has one."""

    def read(*arguments, **settings):
        found = rows(*arguments, **settings)
        return [(*row[:2], row.problem) if row.problem else row[:2] for row in found]

    return read


@pytest.fixture
def refusal(rows):
    """The message for a file that must be refused."""

    def read(*arguments, **settings):
        with pytest.raises(InputError) as raised:
            rows(*arguments, **settings)
        message = str(raised.value)
        assert message.startswith("data.train: ") and message.isprintable(), message
        return message

    return read


@pytest.fixture
def advised(pairs, refusal):
    """The pairs of a file that is refused, once the corpus is written as the message advises."""

    def read(name, content, languages="en de"):
        advice = re.findall("`(.*?)`", refusal(name, content, languages))[-1]
        return pairs(yaml.safe_load(advice), None, languages)

    return read


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    """Write files below the current folder, which is a new one."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write
