"""Reads any corpus of a config as a stream of rows."""

import hashlib
import logging
import os
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, filterfalse, islice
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
    name_of,
    text_files,
)
from mtrain.corpus.sides import (
    ROWS_CHECKED_FOR_SCRIPTS,
    are_swapped,
    swapped_error,
    warn_about_scripts,
)
from mtrain.corpus.translated import PairedFiles, are_documents, check_documents, pair_documents
from mtrain.errors import InputError, some_of
from mtrain.files import NotText, UnequalLines, corpus_hash, format_suffix, stream_aligned
from mtrain.filesystem import real_path
from mtrain.formats.arrow import read_dataset
from mtrain.formats.hub_datasets import dataset_files, split_of
from mtrain.formats.registry import BY_ENDING, CORPUS_ENDINGS, TEXT, TSV, Format, function
from mtrain.formats.rows import OneLanguage, OtherLanguages, Row, RowStream, SettingNeeded
from mtrain.formats.structures import LINES_LOOKED_AT, by_name, check_plain_lines
from mtrain.updating.state import entry_for

log = logging.getLogger(__name__)

_ENDINGS = " ".join(CORPUS_ENDINGS)
_WITH_TRANSLATION = (
    "Name a folder that also has its translation, or both files as source and target."
)

_Resolved = PathCorpus | FilePair | HubCorpus  # here a PathCorpus is always one file
Pairer = Callable[[Sequence[FilePair]], list[PairedFiles]]


def read_rows(
    corpus: Corpus,
    split: str,
    languages: tuple[str, str],
    without: Container[Path] = (),
    pair: Pairer | None = None,
) -> Iterator[Row]:
    """The rows of one corpus of a split such as `train`.

    A folder is read `without` some files: see `named_files`. A caller that has more corpora can
    `pair` the documents of all together.
    """
    pair = pair or partial(pair_documents, languages=languages)
    with _with_config_key(split):
        if folder := as_folder(corpus, languages):
            rows = _folder_rows(folder, split, languages, without, pair)
        else:
            rows = _single_rows(corpus, split, languages, pair)
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        warn_about_scripts([row for row in first if row.is_usable], languages)
        yield from first
        yield from rows


def corpus_digest(
    corpus: Corpus, split: str, languages: tuple[str, str], without: Container[Path] = ()
) -> str:
    """A hash of a corpus's content and of the settings that decide how it is read."""
    with _with_config_key(split):
        if folder := as_folder(corpus, languages):
            listing = list_corpora(folder, languages)
            members = _members(folder, listing, without)
            parts: list[object] = [_digest_parts(each, split, languages) for each in members]
            parts.append(len(listing.skipped[UNPAIRED]))  # a new one must get its warning
        else:
            parts = _digest_parts(corpus, split, languages)
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def corpora_in(
    corpus: Corpus, languages: tuple[str, str], without: Container[Path]
) -> list[Corpus]:
    """Those of a folder, or else the corpus itself. A prefix becomes its two files."""
    if folder := as_folder(corpus, languages):
        return list(_members(folder, list_corpora(folder, languages), without))
    return [corpus if isinstance(corpus, BuiltinCorpus) else _resolve(corpus, languages)]


def checked_rows(corpus: Corpus, split: str, languages: tuple[str, str]) -> Iterator[Row]:
    """The rows of one file, two line-aligned files or a dataset, unless the sides are swapped."""
    resolved = _resolve(corpus, languages)
    columns, rows, _ = _read(resolved, split, languages, isinstance(corpus, BuiltinCorpus))
    first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
    pairs = [row for row in first if row.is_usable]
    if are_swapped(pairs, languages):
        raise swapped_error(resolved, pairs[0].file, languages, [columns[1], columns[0]])
    return chain(first, rows)


def _single_rows(
    corpus: Corpus, split: str, languages: tuple[str, str], pair: Pairer
) -> Iterator[Row]:
    """For a corpus that is no folder. If it needs a setting, show how to write it with that."""
    try:
        if are_documents(files := _resolve(corpus, languages), languages):
            (found,) = pair([files])
            if found.failure:
                raise found.failure
            check_documents([found], files, languages)
            yield from found.rows(for_memory=split == "memory")
        else:
            yield from checked_rows(corpus, split, languages)
    except InputError as error:
        error = _with_encoding_advice(error)
        if isinstance(error, SettingNeeded) and "source" in error.settings:  # a whole corpus
            error.with_example(error.settings)
        elif isinstance(error, SettingNeeded) and isinstance(corpus, Path):
            error.with_example({"path": str(corpus)} | error.settings)
        raise error from None


def _folder_rows(
    folder: PathCorpus | FilePair,
    split: str,
    languages: tuple[str, str],
    without: Container[Path],
    pair: Pairer,
) -> Iterator[Row]:
    members = _members(folder, listing := list_corpora(folder, languages), without)
    documents = [each for each in members if are_documents(each, languages)]
    usable, mismatch = len(listing.corpora), ""
    for member in filterfalse(set(documents).__contains__, members):
        may_skip = bool(documents) and isinstance(member, PathCorpus)  # as a website's robots.txt
        try:
            rows = checked_rows(member, split, languages)
            may_skip = False
            yield from rows
        except (OtherLanguages, OneLanguage) as error:
            reason = UNPAIRED if isinstance(error, OneLanguage) else OTHER_LANGUAGES
            listing.skipped[reason] += text_files(member, languages)
            usable, mismatch = usable - 1, mismatch or str(_in_folder(error, member, folder))
        except InputError as error:
            if not may_skip:
                raise _in_folder(error, member, folder) from None
            log.warning(f"Left out, as it is no corpus: {error.problem}")
    if not usable:
        raise listing.no_corpus_error(folder, languages, mismatch)
    listing.warn_about_skipped(folder)
    if documents:
        check_documents(found := pair(documents), folder, languages)
        for each in found:
            yield from each.rows(for_memory=split == "memory")
    if split == "train" and listing.test_sets:
        log.warning(
            f"data.train: by their names, some files of {name_of(folder)} are for validation or "
            f"testing ({some_of(listing.test_sets)}). The model learns them too, unless data.valid "
            "or data.test names them. A pattern such as `train*` can leave them out."
        )


def _members(
    folder: PathCorpus | FilePair, listing: Listing, without: Container[Path]
) -> list[PathCorpus | FilePair]:
    """The corpora in a folder. Each has those settings of the folder that its format can use."""
    members, used = list[PathCorpus | FilePair](), set[str]()
    for first, *second in listing.corpora:
        usable = {"encoding", "align"} if second else set(_format_of(first).settings.split())
        settings = folder.model_dump(include={"weight", *usable}, exclude_none=True)
        used |= usable
        if real_path(first) in without:
            continue
        if second:
            members.append(FilePair(source=first, target=second[0], **settings))
        else:
            members.append(PathCorpus(path=first, **settings))
    if used and isinstance(folder, PathCorpus):
        _check_settings(folder, "a set of files", used)
    return members


def _in_folder(
    error: InputError, member: PathCorpus | FilePair, folder: PathCorpus | FilePair
) -> InputError:
    """Advice for one file must leave the other files of its folder as they are."""
    error = _with_encoding_advice(error)
    if isinstance(folder, FilePair):
        return error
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
    elif are_documents(resolved, languages):  # a name shows the format, and the kind of JSON
        settings["documents"] = [path.name.lower() for path in paths]
        if entry := entry_for(resolved.target):  # it says which texts a person wrote
            settings["state"] = entry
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
                f"with both languages must end in one of {_ENDINGS}.",
                _WITH_TRANSLATION if structure.paired_by else "",
            )
        raise InputError(
            f"{corpus.path} means the line-aligned files {paths[0]} and {paths[1]}, which "
            "don't exist. Leave out the language extension, or write {source: FILE, target: FILE}. "
            f"A file with both languages must end in one of {_ENDINGS}: unzip an archive "
            "first."
        )
    _check_settings(corpus, "the prefix of two line-aligned files", {"encoding", "align"})
    settings = corpus.model_dump(include={"encoding", "align"}, exclude_none=True)
    return FilePair(source=paths[0], target=paths[1], **settings)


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


@contextmanager
def _with_config_key(split: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if isinstance(error, UnequalLines) and split == "train":
            error.remedy = "If they are a text and its translation, add `align: true`."
        raise error.at(f"data.{split}") from None


def _with_encoding_advice(error: InputError) -> InputError:
    if isinstance(error, NotText):
        return SettingNeeded(str(error), "Or name its encoding, as in", encoding="ITS_ENCODING")
    return error
