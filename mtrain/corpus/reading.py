"""Reads any corpus of a config as a stream of rows, and checks that its sides are not swapped."""

import hashlib
import logging
import os
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import cast

from mtrain.config.corpora import (
    BuiltinCorpus,
    Corpus,
    FilePair,
    HubCorpus,
    InBraces,
    PathCorpus,
)
from mtrain.corpus.folders import (
    OTHER_LANGUAGES,
    UNPAIRED,
    Listing,
    as_folder,
    list_corpora,
    text_files,
)
from mtrain.errors import InputError, some_of
from mtrain.files import NotText, corpus_hash, format_suffix, stream_aligned
from mtrain.filesystem import real_path
from mtrain.formats.arrow import read_dataset
from mtrain.formats.hub_datasets import dataset_files, split_of
from mtrain.formats.registry import BY_ENDING, CORPUS_ENDINGS, TEXT, TSV, Format, function
from mtrain.formats.rows import OtherLanguages, Row, RowStream, SettingNeeded
from mtrain.formats.structures import LINES_LOOKED_AT, by_name, check_plain_lines
from mtrain.languages import has_script, scripts_of
from mtrain.text.words import has_letters

log = logging.getLogger(__name__)

ROWS_CHECKED_FOR_SCRIPTS = 300
_CHARACTERS_CHECKED = 100  # at the start of each text

_ENDINGS = " ".join(CORPUS_ENDINGS)

_Resolved = PathCorpus | FilePair | HubCorpus  # here a PathCorpus is always one file


def read_rows(
    corpus: Corpus, split: str, languages: tuple[str, str], without: Container[Path] = ()
) -> Iterator[Row]:
    """The rows of one corpus of a split such as `train`.

    A folder is read `without` some files: see `named_files`.
    """
    with _with_config_key(split):
        if folder := as_folder(corpus, languages):
            rows = _folder_rows(folder, split, languages, without)
        else:
            rows = _single_rows(corpus, split, languages)
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        _warn_about_scripts([row for row in first if row.is_usable], languages)
        yield from first
        yield from rows


def corpus_digest(
    corpus: Corpus, split: str, languages: tuple[str, str], without: Container[Path] = ()
) -> str:
    """A hash of a corpus's content and of the settings that decide how it is read."""
    with _with_config_key(split):
        if folder := as_folder(corpus, languages):
            listing = list_corpora(folder.path, languages)
            members = _members(folder, listing, without)
            parts: list[object] = [_digest_parts(each, split, languages) for each in members]
            parts.append(len(listing.skipped[UNPAIRED]))  # a new one must get its warning
        else:
            parts = _digest_parts(corpus, split, languages)
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def are_swapped(rows: Sequence[Row], languages: tuple[str, str]) -> bool:
    """Whether the scripts show that the sides are swapped, such as Chinese text under `en`."""
    source, target = map(scripts_of, languages)
    # Latin letters prove nothing, because names and program code appear in every language.
    only_source, only_target = source - target - {"Latn"}, target - source - {"Latn"}

    def target_score(text: str) -> int:
        start = text[:_CHARACTERS_CHECKED]
        return has_script(start, only_target) - has_script(start, only_source)

    if not (source and target and only_source | only_target):
        return False
    votes = [target_score(row.source) - target_score(row.target) for row in rows]
    swapped, correct = sum(vote > 0 for vote in votes), sum(vote < 0 for vote in votes)
    return swapped > max(len(votes) / 3, 4 * correct)


def _checked_rows(corpus: Corpus, split: str, languages: tuple[str, str]) -> Iterator[Row]:
    """The rows of one file, two line-aligned files or a dataset, unless the sides are swapped."""
    resolved = _resolve(corpus, languages)
    columns, rows, _ = _read(resolved, split, languages, isinstance(corpus, BuiltinCorpus))
    first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
    pairs = [row for row in first if row.is_usable]
    if are_swapped(pairs, languages):
        raise _swapped_error(resolved, pairs[0].file, [columns[1], columns[0]], languages)
    return chain(first, rows)


def _single_rows(corpus: Corpus, split: str, languages: tuple[str, str]) -> Iterator[Row]:
    """For a corpus that is no folder. If it needs a setting, show how to write it with that."""
    try:
        yield from _checked_rows(corpus, split, languages)
    except InputError as error:
        error = _with_encoding_advice(error)
        if isinstance(error, SettingNeeded) and "source" in error.settings:  # a whole corpus
            error.with_example(error.settings)
        elif isinstance(error, SettingNeeded) and isinstance(corpus, Path):
            error.with_example({"path": str(corpus)} | error.settings)
        raise error from None


def _folder_rows(
    folder: PathCorpus, split: str, languages: tuple[str, str], without: Container[Path]
) -> Iterator[Row]:
    listing = list_corpora(folder.path, languages)
    usable, mismatch = len(listing.corpora), ""
    for member in _members(folder, listing, without):
        try:
            yield from _checked_rows(member, split, languages)
        except OtherLanguages as error:
            listing.skipped[OTHER_LANGUAGES] += text_files(member, languages)
            usable, mismatch = usable - 1, mismatch or str(_in_folder(error, member, folder))
        except InputError as error:
            raise _in_folder(error, member, folder) from None
    skipped = listing.describe_skipped()
    if not usable:
        raise _no_corpus_error(folder.path, skipped, mismatch, languages)
    if skipped:
        log.warning(f"Not all of {folder.path} is read. Left out: {skipped}.")
    if split == "train" and listing.test_sets:
        log.warning(
            f"data.train: by their names, some files of {folder.path} are for validation or "
            f"testing ({some_of(listing.test_sets)}). The model learns them too, unless data.valid "
            "or data.test names them. A pattern such as `train*` can leave them out."
        )


def _no_corpus_error(
    path: Path, skipped: str, mismatch: str, languages: tuple[str, str]
) -> InputError:
    """`mismatch` is the message for the first file that declares other languages."""
    found = f"Not read: {skipped}." if skipped else "It has or matches no file."
    remedy = (
        f"Check the path. Line-aligned files must end in .{' and .'.join(languages)}, and a file "
        f"with both languages in one of {_ENDINGS}."
    )
    problem = f"{path} has no corpus for {' and '.join(languages)}. {found}"
    return InputError(problem, mismatch or remedy)


def _members(
    folder: PathCorpus, listing: Listing, without: Container[Path]
) -> list[PathCorpus | FilePair]:
    """The corpora in a folder. Each has those settings of the folder that its format can use."""
    members, used = list[PathCorpus | FilePair](), set[str]()
    for first, *second in listing.corpora:
        usable = {"encoding"} if second else set(_format_of(first).settings.split())
        settings = folder.model_dump(include={"weight", *usable}, exclude_none=True)
        used |= usable
        if real_path(first) in without:
            continue
        if second:
            members.append(FilePair(source=first, target=second[0], **settings))
        else:
            members.append(PathCorpus(path=first, **settings))
    if used:
        _check_settings(folder, "a set of files", used)
    return members


def _in_folder(error: InputError, member: PathCorpus | FilePair, folder: PathCorpus) -> InputError:
    """Advice for one file must leave the other files of its folder as they are."""
    error = _with_encoding_advice(error)
    if not isinstance(error, SettingNeeded):
        return InputError(f"{error} It was found in {folder.path}; a pattern can leave it out.")
    whole, one = (each.model_dump(mode="json", exclude_defaults=True) for each in (folder, member))
    more = f"A setting that every file needs can go to {folder.path} instead."
    return error.with_example([whole, one | error.settings], more)


def _digest_parts(corpus: Corpus, split: str, languages: tuple[str, str]) -> list[object]:
    resolved = _resolve(corpus, languages)
    settings = resolved.model_dump(include={"columns", "encoding", "separator", "name"})
    paths = text_files(corpus, languages)
    if isinstance(resolved, PathCorpus):
        format = _format_of(resolved.path)
        settings["format"] = (TSV if format is TEXT else format).name
    elif isinstance(resolved, HubCorpus):
        settings["split"] = split_of(resolved, split)
        if isinstance(corpus, BuiltinCorpus):  # avoids the slow import of `datasets`
            paths = sorted(Path(resolved.dataset).glob("*.parquet"))
        else:
            paths = dataset_files(resolved, split)
    return [tuple(languages), sorted(settings.items()), *map(file_digest, paths)]


def file_digest(path: Path) -> bytes:
    if os.path.lexists(path) and path.is_fifo():  # a pipe can be read only once
        return os.urandom(32)
    return bytes.fromhex(corpus_hash(path))


def _resolve(corpus: Corpus, languages: tuple[str, str]) -> _Resolved:
    """Expand the short forms of a corpus: a plain path, a prefix and a built-in corpus."""
    if isinstance(corpus, BuiltinCorpus):
        return HubCorpus(dataset=str(Path(__file__).with_name(corpus.builtin)), split=corpus.split)
    if isinstance(corpus, Path):
        corpus = PathCorpus(path=corpus)
    if not isinstance(corpus, PathCorpus):
        return corpus
    paths = text_files(corpus, languages)
    if len(paths) == 1:
        format = _format_of(corpus.path)
        _check_settings(corpus, format.name, set(format.settings.split()))
        return corpus
    if os.path.lexists(corpus.path) and not any(map(os.path.exists, paths)):
        if structure := by_name(corpus.path, languages):
            raise InputError(
                f"{corpus.path} is {structure.name}, which mtrain can't read as a corpus. A file "
                f"with both languages must end in one of {_ENDINGS}."
            )
        raise InputError(
            f"{corpus.path} means the line-aligned files {paths[0]} and {paths[1]}, which "
            "don't exist. Leave out the language extension, or write {source: FILE, target: FILE}. "
            f"A file with both languages must end in one of {_ENDINGS}: unzip an archive "
            "first."
        )
    _check_settings(corpus, "the prefix of two line-aligned files", {"encoding"})
    return FilePair(source=paths[0], target=paths[1], encoding=corpus.encoding or "UTF-8")


def _format_of(path: Path) -> Format:
    """For a file that is known to be a corpus."""
    return BY_ENDING[format_suffix(path)]


def _check_settings(corpus: PathCorpus, kind: str, usable: set[str]) -> None:
    allowed = {"path", *InBraces.model_fields, *usable}
    if others := list(corpus.model_dump(exclude=allowed, exclude_none=True)):
        problem = f"{corpus.path} is {kind}, which has no setting `{others[0]}`."
        raise InputError(problem, "Remove it.")


def _read(corpus: _Resolved, split: str, languages: tuple[str, str], is_builtin: bool) -> RowStream:
    match corpus:
        case PathCorpus():
            return cast(RowStream, function(_format_of(corpus.path).reader)(corpus, languages))
        case HubCorpus():
            name = Path(corpus.dataset).name if is_builtin else corpus.dataset
            return read_dataset(corpus, split, languages, name)
        case FilePair():
            name = str(corpus.source)
            lines = enumerate(_aligned_lines(corpus, languages), 1)
            return RowStream((0, 1), (Row.tidy(one, other, name, at) for at, (one, other) in lines))


def _aligned_lines(corpus: FilePair, languages: tuple[str, str]) -> Iterator[tuple[str, ...]]:
    paths = [corpus.source, corpus.target]
    for path in paths:  # by its name, before a document fails as text or by its number of lines
        check_plain_lines(path, [], languages)
    lines = stream_aligned(paths, corpus.encoding)
    first = list(islice(lines, LINES_LOOKED_AT))
    for side, path in enumerate(paths):
        check_plain_lines(path, [each[side] for each in first], languages)
    return chain(first, lines)


def _swapped_error(
    corpus: _Resolved, name: str, columns: list[str | int], languages: tuple[str, str]
) -> InputError:
    problem = (
        f"{name}: the sides are swapped. The side that is read as {languages[0]} is in the "
        f"script of {languages[1]}, and the reverse."
    )
    advice = "To swap them back, write"
    if isinstance(corpus, FilePair):
        return SettingNeeded(problem, advice, source=str(corpus.target), target=str(corpus.source))
    return SettingNeeded(problem, advice, columns=columns)


@contextmanager
def _with_config_key(split: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.at(f"data.{split}") from None


def _with_encoding_advice(error: InputError) -> InputError:
    if isinstance(error, NotText):
        return SettingNeeded(str(error), "Or name its encoding, as in", encoding="ITS_ENCODING")
    return error


def _warn_about_scripts(rows: Sequence[Row], languages: tuple[str, str]) -> None:
    """Warn if a side is not in its language's script. It is no error: it may be transliterated."""
    for side, language in enumerate(languages):
        scripts = scripts_of(language)
        starts = (str(row[side])[:_CHARACTERS_CHECKED] for row in rows)
        texts = list(filter(has_letters, starts))
        if scripts and sum(has_script(text, scripts) for text in texts) < len(texts) / 10:
            log.warning(
                f"{rows[0].file}: the side that is read as {language} is not in that language's "
                "usual script. Check the two languages and the columns."
            )
