"""Reading any corpus that a config can name as pairs of text."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from mtrain.config.corpora import BuiltinCorpus, Corpus, FilePair, HubCorpus, PathCorpus, text_files
from mtrain.data.hub import read_dataset
from mtrain.data.rows import Pair as Pair
from mtrain.data.rows import Row
from mtrain.errors import InputError
from mtrain.files import read_aligned
from mtrain.text.tokenizer import tidy_spaces


def read_rows(corpus: Corpus, split: str, languages: tuple[str, str]) -> Iterator[Row]:
    """The rows of one corpus of a split (`train`, `valid` or `test`)."""
    try:
        sides = _read_sides(corpus, split, languages)
    except InputError as error:
        raise InputError(f"data.{split}: {error}") from None
    paths = text_files(corpus, languages)
    name = str(paths[0]) if paths else getattr(corpus, "dataset", "demo")
    for number, (source, target) in enumerate(zip(*sides, strict=True), 1):
        yield Row.tidy(source, target, name, number)


def corpus_digest(corpus: Corpus, split: str, languages: tuple[str, str]) -> str:
    """A hash of a corpus's content and of the settings that decide how it is read."""
    digest = hashlib.sha256(repr(languages).encode())
    for row in read_rows(corpus, split, languages):
        digest.update(repr(row[:2]).encode())
    return digest.hexdigest()


def read_pairs(corpora: Sequence[Corpus], split: str, languages: tuple[str, str]) -> list[Pair]:
    """The pairs of one split (`train`, `valid` or `test`), each side on one line."""
    pairs: list[Pair] = []
    for corpus in corpora:
        try:
            sources, targets = _read_sides(corpus, split, languages)
        except InputError as error:
            raise InputError(f"data.{split}: {error}") from None
        pairs += map(Pair, map(tidy_spaces, sources), map(tidy_spaces, targets))
    if not any(map(all, pairs)):
        raise InputError(f"data.{split}: no pair has text on both sides. Check the corpus.")
    return pairs


def _read_sides(corpus: Corpus, split: str, languages: tuple[str, str]) -> list[list[str]]:
    match corpus:
        case FilePair() | PathCorpus():
            return read_aligned(text_files(corpus, languages), corpus.encoding)
        case HubCorpus():
            return read_dataset(corpus, split, languages)
        case BuiltinCorpus():
            folder = Path(__file__).with_name(corpus.builtin)
            return read_dataset(
                HubCorpus(dataset=str(folder), split=corpus.split), split, languages
            )
        case Path():
            paths = text_files(corpus, languages)
            if corpus.exists() and not any(path.exists() for path in paths):
                raise InputError(
                    f"{corpus} stands for the line-aligned files {paths[0]} and {paths[1]}, which "
                    "don't exist. Leave out the language ending, or write {source: FILE, target: "
                    "FILE}, or {dataset: FOLDER} for a Hugging Face dataset."
                )
            return read_aligned(paths)
