"""Text in one language: its sentences, and the synthetic pairs that a model makes of them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

from mtrain.config.corpora import TextCorpus
from mtrain.config.parts import CorpusPart
from mtrain.errors import InputError
from mtrain.files import NotText, stream_lines
from mtrain.formats.rows import Row
from mtrain.storage.disk_cache import DiskCache, cache_key
from mtrain.text.sentences import split_sentences
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.wrapping import paragraphs
from mtrain.text.writing import Writing

CHUNK_SENTENCES = 1000  # a kill loses the work on at most so many

Checked = tuple[str, str | None]  # a translation, and the first kind of problem that it has


class Teacher(Protocol):
    """A model that translates in one direction."""

    @property
    def key(self) -> str:
        """Two teachers with the same key write the same translations."""

    def translate(self, sentences: Sequence[str]) -> list[Checked]: ...

    def unload(self) -> None:
        """Give back its memory."""


def read_sentences(part: CorpusPart) -> Iterator[Row]:
    """Each sentence as a row with one side."""
    corpus, found = part.corpus, False
    assert isinstance(corpus, TextCorpus)
    separator = Writing.of(corpus.lang).separator
    try:
        for number, lines in paragraphs(stream_lines(corpus.text, corpus.encoding)):
            for sentence in sentences_of(separator.join(lines), corpus.lang):
                found = True
                yield _with_text(Row("", "", str(corpus.text), number), sentence, part.is_backwards)
    except NotText as error:
        raise InputError(
            f"data.train: {error} Or name its encoding, as in `encoding: ITS_ENCODING`."
        ) from None
    if not found:
        raise InputError(f"data.train: {corpus.text} has no text. Check the file.")


def sentences_of(line: str, language: str) -> Iterator[str]:
    return filter(None, map(tidy_spaces, split_sentences(tidy_spaces(line), language)))


def synthesize(rows: Iterable[Row], teacher: Teacher, cache: Path) -> Iterator[Row]:
    """Give each row its missing side. One that fails a check gets that as its `problem`."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, CHUNK_SENTENCES)):
        found = _translated([row.source or row.target for row in chunk], teacher, cache)
        for row, (text, problem) in zip(chunk, found, strict=True):
            problem = f"failed_{problem}" if problem else None if text else "empty"
            yield _with_text(row._replace(problem=problem), text, as_target=not row.target)
    teacher.unload()


def _translated(sentences: list[str], teacher: Teacher, folder: Path) -> list[Checked]:
    """Each chunk has its own entry in the cache."""

    def read(entry: Path) -> list[Checked]:
        stored = zip(sentences, json.loads(entry.read_bytes()), strict=True)
        return [(text, problem) for _, (text, problem) in stored]

    cache, key = DiskCache(folder, read, suffix=".json"), cache_key(teacher.key, sentences)
    if (found := cache.get(key)) is None:
        found = teacher.translate(sentences)
        cache.put(key, lambda path: path.write_text(json.dumps(found, ensure_ascii=False), "utf-8"))
    return found


def _with_text(row: Row, text: str, as_target: bool) -> Row:
    return row._replace(target=text) if as_target else row._replace(source=text)
