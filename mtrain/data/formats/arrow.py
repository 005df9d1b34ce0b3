"""Parquet files, and the Arrow tables that they and Hugging Face datasets arrive in."""

import csv
import errno
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from mtrain.config.corpora import HubCorpus, PathCorpus
from mtrain.data.formats.columns import choose_fields, field_row
from mtrain.data.rows import Row, RowStream, SettingNeeded, listed
from mtrain.errors import InputError, RunError
from mtrain.files import CHUNK_BYTES, UNPACKERS, file_bytes, open_input

BATCH_ROWS = 1000


def read_parquet(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    tables = _parquet_tables(corpus.path)
    names = flat(next(tables)).column_names
    columns = choose_fields(names, corpus.columns, languages, str(corpus.path))
    return RowStream(columns, arrow_rows(tables, columns, str(corpus.path)))


def flat(table: Any) -> Any:
    """`translation` becomes `translation.en` and `translation.de`, at any depth."""
    flatter = table.flatten()
    return table if flatter.column_names == table.column_names else flat(flatter)


def arrow_rows(tables: Iterable[Any], columns: tuple[str, str], name: str) -> Iterator[Row]:
    numbers = count(1)
    for table in tables:
        sides = [flat(table)[column].to_pylist() for column in columns]
        for source, target, number in zip(*sides, numbers, strict=False):
            for column, cell in zip(columns, (source, target), strict=True):
                if not isinstance(cell, str | None):
                    raise SettingNeeded(
                        f"{name}, row {number}: column {listed([column])} holds {cell!r:.60}, "
                        "which is not text. Name the two text columns, as in",
                        columns=["SOURCE", "TARGET"],
                    )
            yield field_row(source, target, name, number)


def _parquet_tables(path: Path) -> Iterator[Any]:
    """The file in batches of rows. The first has none, so that even an empty file shows columns."""
    import pyarrow.parquet  # takes a while, and other formats don't need it

    with _seekable(path) as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=CHUNK_BYTES, pre_buffer=False)
            yield file.schema_arrow.empty_table()
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                batch.validate(full=True)  # or bytes that are no UTF-8 would fail later
                yield pyarrow.Table.from_batches([batch])
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, MemoryError):
                raise
            raise InputError(
                f"{path} is cut off, damaged or not Parquet ({' '.join(str(error).split())!a}). "
                "Fetch it again, or correct its ending."
            ) from None


@contextmanager
def _seekable(path: Path) -> Iterator[Any]:
    """Parquet is read from its end first, so a packed file is unpacked to the disk."""
    is_packed = path.suffix.lower() in UNPACKERS
    with tempfile.TemporaryFile() if is_packed else open_input(path) as stream:
        if is_packed:
            stream.writelines(file_bytes(path))
        yield stream


_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}


def split_of(corpus: HubCorpus, split: str) -> str:
    """What the dataset calls the split that is to be read."""
    return corpus.split or _HUB_SPLITS[split]


def read_dataset(corpus: HubCorpus, split: str, languages: tuple[str, str], name: str) -> RowStream:
    tables = _tables(corpus, split)
    columns = choose_fields(flat(next(tables)).column_names, corpus.columns, languages, name)
    return RowStream(columns, arrow_rows(tables, columns, name))


def dataset_files(corpus: HubCorpus, split: str) -> list[Path]:
    """The files that decide a split's rows. A dataset on the hub is downloaded for this."""
    with _builder(corpus) as builder, _explained(corpus):
        if not _is_local(corpus):
            builder.download_and_prepare()
            cached = builder.as_dataset(split_of(corpus, split)).cache_files
            return [Path(each["filename"]) for each in cached]
        by_split = builder.config.data_files or {}
        # A split such as `train[:10%]` or `train+test` is no key, so all files count.
        files = by_split.get(split_of(corpus, split)) or chain(*by_split.values())
        card = Path(corpus.dataset).expanduser() / "README.md"
        return [*map(Path, files), *filter(Path.is_file, [card])]


def _tables(corpus: HubCorpus, split: str) -> Iterator[Any]:
    """The split in batches of rows, from its files on the disk. The first batch has no rows."""
    with _builder(corpus) as builder:
        with _explained(corpus):
            builder.download_and_prepare()
            dataset = builder.as_dataset(split_of(corpus, split)).with_format("arrow")
        yield dataset.data.schema.empty_table()
        yield from dataset.iter(BATCH_ROWS)


def _is_local(corpus: HubCorpus) -> bool:
    folder = Path(corpus.dataset).expanduser()
    is_local = folder.is_dir()
    if not is_local and (
        folder.exists()
        or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", corpus.dataset)
        or folder.parent.is_dir()
    ):
        raise InputError(
            f"there is no dataset folder {corpus.dataset}. Check the path. A dataset on the hub is "
            "written OWNER/NAME, where OWNER is not a folder here."
        )
    if is_local and corpus.revision:
        raise InputError(f"{corpus.dataset} is a local folder, so it has no revision. Remove it.")
    return is_local


@contextmanager
def _builder(corpus: HubCorpus) -> Iterator[Any]:
    is_local = _is_local(corpus)

    import datasets  # takes seconds, and plain files don't need it

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # or even local files are reported online
    if is_local or not sys.stderr.isatty():
        datasets.disable_progress_bars()
    # A local folder gets a cache of its own: the shared one would miss some edits to it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        open_builder = partial(
            datasets.load_dataset_builder,
            str(Path(corpus.dataset).expanduser().resolve()) if is_local else corpus.dataset,
            corpus.name,
            revision=corpus.revision,
            cache_dir=scratch if is_local else None,
        )
        with _explained(corpus):
            builder = open_builder()
            if (
                builder.name == "csv"
            ):  # pandas takes `null` for no text, and a TSV's `"` for quoting
                quoting = csv.QUOTE_NONE if builder.config.sep == "\t" else builder.config.quoting
                builder = open_builder(na_filter=False, quoting=quoting)
        yield builder


@contextmanager
def _explained(corpus: HubCorpus) -> Iterator[None]:
    from huggingface_hub.errors import LocalEntryNotFoundError  # a download that broke off

    try:
        yield
    except Exception as error:  # each file format and each library beneath has kinds of its own
        reason = error.__cause__ or error
        if isinstance(reason, MemoryError) or getattr(reason, "errno", None) == errno.ENOSPC:
            raise reason from None
        problem = f"cannot load the dataset {corpus.dataset}: {str(reason).strip().rstrip('.')}."
        is_wrong_request = isinstance(error, FileNotFoundError | ValueError | RuntimeError)
        is_away = isinstance(reason, LocalEntryNotFoundError)
        if _is_local(corpus) or (is_wrong_request and not is_away):
            raise InputError(f"{problem} Check `dataset`, `name` and `split`.") from None
        raise RunError(f"data: {problem} Check the network, or use a local folder.") from None
