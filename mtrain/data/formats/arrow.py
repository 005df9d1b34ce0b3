"""Reads Parquet files and Hugging Face datasets. Both give their rows as Arrow tables."""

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

from mtrain.config.corpora import Columns, HubCorpus, PathCorpus
from mtrain.data.formats.columns import choose_fields, field_row
from mtrain.data.rows import Row, RowStream, SettingNeeded, listed
from mtrain.errors import InputError, RunError
from mtrain.files import CHUNK_BYTES, UNPACKERS, file_bytes, open_input

BATCH_ROWS = 1000
_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}


def read_parquet(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    return _read_tables(_parquet_tables(corpus.path), corpus.columns, languages, str(corpus.path))


def read_dataset(corpus: HubCorpus, split: str, languages: tuple[str, str], name: str) -> RowStream:
    return _read_tables(_dataset_tables(corpus, split), corpus.columns, languages, name)


def dataset_files(corpus: HubCorpus, split: str) -> list[Path]:
    """The files that a split is read from. A dataset on the hub is downloaded first."""
    with _builder(corpus) as builder, _dataset_errors(corpus):
        if not _is_local(corpus):
            builder.download_and_prepare()
            cached = builder.as_dataset(split_of(corpus, split)).cache_files
            return [Path(each["filename"]) for each in cached]
        by_split = builder.config.data_files or {}
        # A split such as `train[:10%]` or `train+test` is not a key, so we take all files.
        files = by_split.get(split_of(corpus, split)) or chain(*by_split.values())
        card = Path(corpus.dataset).expanduser() / "README.md"
        return [*map(Path, files), *filter(Path.is_file, [card])]


def split_of(corpus: HubCorpus, split: str) -> str:
    """The dataset's name for a split, such as `validation` for `valid`."""
    return corpus.split or _HUB_SPLITS[split]


def _read_tables(
    tables: Iterator[Any], wanted: Columns | None, languages: tuple[str, str], name: str
) -> RowStream:
    """The first table has no rows. It gives the column names, even if the corpus is empty."""
    columns = choose_fields(_flatten(next(tables)).column_names, wanted, languages, name)
    return RowStream(columns, _rows(tables, columns, name))


def _flatten(table: Any) -> Any:
    """`translation` becomes `translation.en` and `translation.de`, at any depth."""
    flatter = table.flatten()
    return table if flatter.column_names == table.column_names else _flatten(flatter)


def _rows(tables: Iterable[Any], columns: tuple[str, str], name: str) -> Iterator[Row]:
    numbers = count(1)
    for table in tables:
        sides = [_flatten(table)[column].to_pylist() for column in columns]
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
    """An empty table with the file's columns, and then the file in batches of rows."""
    import pyarrow.parquet  # slow to import, and other formats do not need it

    with _seekable(path) as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=CHUNK_BYTES, pre_buffer=False)
            yield file.schema_arrow.empty_table()
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                batch.validate(full=True)  # finds invalid UTF-8 now, and not later
                yield pyarrow.Table.from_batches([batch])
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, MemoryError):
                raise
            raise InputError(
                f"{path} is cut off, damaged or not Parquet ({' '.join(str(error).split())!a}). "
                "Download it again, or correct its extension."
            ) from None


@contextmanager
def _seekable(path: Path) -> Iterator[Any]:
    """A Parquet reader starts at the end of the file, so a compressed one is unpacked first."""
    is_compressed = path.suffix.lower() in UNPACKERS
    with tempfile.TemporaryFile() if is_compressed else open_input(path) as stream:
        if is_compressed:
            stream.writelines(file_bytes(path))
        yield stream


def _dataset_tables(corpus: HubCorpus, split: str) -> Iterator[Any]:
    """An empty table with the split's columns, and then the split in batches of rows."""
    with _builder(corpus) as builder:
        with _dataset_errors(corpus):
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

    import datasets  # takes seconds to import, and plain files do not need it

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # otherwise even local files cause a request
    if is_local or not sys.stderr.isatty():
        datasets.disable_progress_bars()
    # A local folder gets a temporary cache, because the shared cache does not notice all edits.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        open_builder = partial(
            datasets.load_dataset_builder,
            str(Path(corpus.dataset).expanduser().resolve()) if is_local else corpus.dataset,
            corpus.name,
            revision=corpus.revision,
            cache_dir=temporary if is_local else None,
        )
        with _dataset_errors(corpus):
            builder = open_builder()
            # By default, pandas reads `null` as a missing cell, and `"` in TSV as a quote.
            if builder.name == "csv":
                quoting = csv.QUOTE_NONE if builder.config.sep == "\t" else builder.config.quoting
                builder = open_builder(na_filter=False, quoting=quoting)
        yield builder


@contextmanager
def _dataset_errors(corpus: HubCorpus) -> Iterator[None]:
    from huggingface_hub.errors import LocalEntryNotFoundError  # an interrupted download

    try:
        yield
    except Exception as error:  # each file format and library has its own error types
        reason = error.__cause__ or error
        if isinstance(reason, MemoryError) or getattr(reason, "errno", None) == errno.ENOSPC:
            raise reason from None
        problem = f"cannot load the dataset {corpus.dataset}: {str(reason).strip().rstrip('.')}."
        is_wrong_request = isinstance(error, FileNotFoundError | ValueError | RuntimeError)
        is_offline = isinstance(reason, LocalEntryNotFoundError)
        if _is_local(corpus) or (is_wrong_request and not is_offline):
            raise InputError(f"{problem} Check `dataset`, `name` and `split`.") from None
        raise RunError(f"data: {problem} Check the network, or use a local folder.") from None
