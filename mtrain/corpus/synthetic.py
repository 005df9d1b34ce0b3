"""Text in one language: its sentences, and the synthetic pairs that a model makes of them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Protocol

import regex

from mtrain.config.corpora import TextCorpus
from mtrain.config.parts import CorpusPart
from mtrain.errors import InputError
from mtrain.files import NotText, stream_lines
from mtrain.formats.rows import Row
from mtrain.languages import sentence_separator
from mtrain.storage.disk_cache import DiskCache, cache_key
from mtrain.text.sentences import split_sentences
from mtrain.text.tokenizer import tidy_spaces

CHUNK_SENTENCES = 1000  # a kill loses the work on at most so many
LINES_INSPECTED = 200
WRAPPED_BYTES = range(40, 250)  # a shorter line is a heading or ends its paragraph
_ENDS_A_SENTENCE = regex.compile(r"\p{Sentence_Terminal}\p{P}*$")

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
    try:
        for number, line in _paragraphs(stream_lines(corpus.text, corpus.encoding), corpus.lang):
            for sentence in sentences_of(line, corpus.lang):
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


def _paragraphs(lines: Iterator[str], language: str) -> Iterator[tuple[int, str]]:
    """Each line with its number or, if the text is wrapped, each paragraph as one line."""
    first = list(islice(lines, LINES_INSPECTED))
    is_wrapped, separator = _is_wrapped(first), sentence_separator(language)
    paragraph, start = list[str](), 1
    for number, line in enumerate(map(str.strip, chain(first, lines, [""])), 1):
        paragraph.append(line)
        if not (is_wrapped and _is_full(line) and len(paragraph) < LINES_INSPECTED):
            yield start, separator.join(paragraph)
            paragraph, start = [], number + 1


def _is_wrapped(lines: list[str]) -> bool:
    """Whether a sentence mostly ends where a blank line follows, but not where a line is full."""
    ends = {True: list[bool](), False: list[bool]()}  # by whether text follows
    for line, following in pairwise(map(str.strip, [*lines, ""])):
        if line and (_is_full(line) or not following):
            ends[bool(following)].append(bool(_ENDS_A_SENTENCE.search(line)))
    inside, last = ends[True], ends[False]
    return 2 * sum(inside) <= len(inside) and 2 * sum(last) > len(last) > 1


def _is_full(line: str) -> bool:
    return len(line.encode()) in WRAPPED_BYTES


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
