"""Reading any corpus that a config can name as pairs of text."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mtrain.config.corpora import BuiltinCorpus, Corpus, FilePair, HubCorpus, text_files
from mtrain.data.hub import read_dataset
from mtrain.errors import InputError
from mtrain.files import read_aligned
from mtrain.text.tokenizer import tidy_spaces


class Pair(NamedTuple):
    source: str
    target: str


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
        case FilePair():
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
