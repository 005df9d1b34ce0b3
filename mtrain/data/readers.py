"""Reading any corpus that a config can name, as a stream of rows."""

import hashlib
import logging
import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from mtrain.config.corpora import (
    FORMATS,
    BuiltinCorpus,
    Corpus,
    FilePair,
    HubCorpus,
    PathCorpus,
    format_of,
    text_files,
)
from mtrain.data.formats.arrow import dataset_files, read_dataset, read_parquet, split_of
from mtrain.data.formats.delimited import read_delimited
from mtrain.data.formats.json import read_json
from mtrain.data.formats.po import read_catalogue
from mtrain.data.formats.xliff import read_xliff
from mtrain.data.formats.xml import read_tmx
from mtrain.data.rows import Reading, Row, SettingNeeded, as_yaml
from mtrain.errors import InputError
from mtrain.files import NotText, corpus_hash, stream_aligned
from mtrain.languages import scripts_of

# Each format's reader, and the settings that it can use.
_READERS = {
    "TSV": (read_delimited, {"columns", "encoding", "separator"}),
    "CSV": (read_delimited, {"columns", "encoding", "separator"}),
    "JSON": (read_json, {"columns", "encoding"}),
    "Parquet": (read_parquet, {"columns"}),
    "TMX": (read_tmx, {"columns", "encoding"}),
    "XLIFF": (read_xliff, {"columns", "encoding"}),
    "PO": (read_catalogue, {"columns", "encoding"}),
}

Resolved = PathCorpus | FilePair | HubCorpus  # here a PathCorpus is always one file


def read_rows(corpus: Corpus, split: str, languages: tuple[str, str]) -> Iterator[Row]:
    """The rows of one corpus of a split (`train`, `valid` or `test`)."""
    with _explained(corpus, split):
        resolved = _resolve(corpus, languages)
        columns, rows = _read(resolved, split, languages, isinstance(corpus, BuiltinCorpus))
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        pairs = [row for row in first if row.source and row.target and not row.problem]
        if are_swapped(pairs, languages):
            raise _swapped(resolved, pairs[0].file, [columns[1], columns[0]], languages)
        warn_of_missing_scripts(pairs, languages)
        yield from first
        yield from rows


def corpus_digest(corpus: Corpus, split: str, languages: tuple[str, str]) -> str:
    """A hash of a corpus's content and of the settings that decide how it is read."""
    with _explained(corpus, split):
        resolved = _resolve(corpus, languages)
        settings = resolved.model_dump(include={"columns", "encoding", "separator", "name"})
        paths = text_files(corpus, languages)
        if isinstance(resolved, PathCorpus):
            settings["format"] = format_of(resolved.path)
        elif isinstance(resolved, HubCorpus):
            settings["split"] = split_of(resolved, split)
            if isinstance(corpus, BuiltinCorpus):  # which spares importing datasets
                paths = sorted(Path(resolved.dataset).glob("*.parquet"))
            else:
                paths = dataset_files(resolved, split)
        parts = [languages, sorted(settings.items()), *map(_file_digest, paths)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def _file_digest(path: Path) -> bytes:
    if os.path.lexists(path) and path.is_fifo():  # reading it would use it up
        return os.urandom(32)
    return bytes.fromhex(corpus_hash(path))


def _resolve(corpus: Corpus, languages: tuple[str, str]) -> Resolved:
    """Spell out the short forms: a bare path, a prefix and a built-in corpus."""
    if isinstance(corpus, BuiltinCorpus):
        return HubCorpus(dataset=str(Path(__file__).with_name(corpus.builtin)), split=corpus.split)
    if isinstance(corpus, Path):
        corpus = PathCorpus(path=corpus)
    if not isinstance(corpus, PathCorpus):
        return corpus
    paths = text_files(corpus, languages)
    if len(paths) == 1:
        kind = str(format_of(corpus.path))
        _check_settings(corpus, f"a {kind} file", _READERS[kind][1])
        return corpus
    if os.path.lexists(corpus.path) and not any(map(os.path.exists, paths)):
        raise InputError(
            f"{corpus.path} stands for the line-aligned files {paths[0]} and {paths[1]}, which "
            "don't exist. Leave out the language ending, or write {source: FILE, target: FILE}, "
            "or {dataset: FOLDER} for a Hugging Face dataset. A file with both languages must "
            f"end in one of {' '.join(FORMATS)}: unzip an archive, and save a spreadsheet as CSV."
        )
    _check_settings(corpus, "the prefix of two line-aligned files", {"encoding"})
    return FilePair(source=paths[0], target=paths[1], encoding=corpus.encoding or "UTF-8")


def _check_settings(corpus: PathCorpus, kind: str, usable: set[str]) -> None:
    for key in corpus.model_dump(exclude={"path", "weight", *usable}, exclude_none=True):
        raise InputError(f"{corpus.path} is {kind}, for which `{key}` means nothing. Remove it.")


def _read(corpus: Resolved, split: str, languages: tuple[str, str], is_builtin: bool) -> Reading:
    match corpus:
        case PathCorpus():
            reader, _ = _READERS[str(format_of(corpus.path))]
            return reader(corpus, languages)
        case HubCorpus():
            name = Path(corpus.dataset).name if is_builtin else corpus.dataset
            return read_dataset(corpus, split, languages, name)
        case FilePair():
            name = str(corpus.source)
            lines = enumerate(stream_aligned([corpus.source, corpus.target], corpus.encoding), 1)
            return Reading((0, 1), (Row.tidy(one, other, name, at) for at, (one, other) in lines))


def _swapped(
    corpus: Resolved, name: str, columns: list[str | int], languages: tuple[str, str]
) -> InputError:
    problem = (
        f"{name}: the sides are swapped. By their scripts, what is read as {languages[0]} is "
        f"{languages[1]}, and the other way round. To turn them round, write"
    )
    if isinstance(corpus, FilePair):
        turned = {"source": str(corpus.target), "target": str(corpus.source)}
        return InputError(f"{problem} `{as_yaml(turned)}`.")
    return SettingNeeded(problem, columns=columns)


@contextmanager
def _explained(corpus: Corpus, split: str) -> Iterator[None]:
    """Put an error in terms of the config: which key it is about, and how to write the corpus."""
    try:
        yield
    except InputError as error:
        if isinstance(error, NotText):
            error = SettingNeeded(f"{error} Or name its encoding, as in", encoding="ITS_ENCODING")
        message = str(error)
        if isinstance(error, SettingNeeded) and isinstance(corpus, Path):
            message = error.for_bare_path(corpus)
        raise InputError(f"data.{split}: {message}") from None


log = logging.getLogger(__name__)

ROWS_CHECKED_FOR_SCRIPTS = 300
_CHARACTERS_LOOKED_AT = 100


def are_swapped(rows: Sequence[Row], languages: tuple[str, str]) -> bool:
    """Whether most pairs have one language's script on the other's side, and hardly any don't."""
    source, target = map(scripts_of, languages)
    # Latin letters tell nothing: names and program code bring them into every language.
    only_source, only_target = source - target - {"LATIN"}, target - source - {"LATIN"}

    def leaning(text: str) -> int:
        scripts = _scripts_in(text)
        return bool(scripts & only_target) - bool(scripts & only_source)

    if not (source and target and only_source | only_target):
        return False
    votes = [leaning(row.source) - leaning(row.target) for row in rows]
    swapped, straight = sum(vote > 0 for vote in votes), sum(vote < 0 for vote in votes)
    return swapped > max(len(votes) / 3, 4 * straight)


def warn_of_missing_scripts(rows: Sequence[Row], languages: tuple[str, str]) -> None:
    """This is no error, since people do train on transliterated text."""
    for side, language in enumerate(languages):
        expected = scripts_of(language)
        found = [scripts for row in rows if (scripts := _scripts_in(str(row[side])))]
        if expected and sum(bool(scripts & expected) for scripts in found) < len(found) / 10:
            log.warning(
                f"{rows[0].file}: the side that is read as {language} is not in that language's "
                "usual script. Check the two languages and the columns."
            )


def _scripts_in(text: str) -> set[str]:
    letters = filter(str.isalpha, set(text[:_CHARACTERS_LOOKED_AT]))
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
