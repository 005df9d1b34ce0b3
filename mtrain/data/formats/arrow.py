"""Parquet files, and the Arrow tables that they and Hugging Face datasets arrive in."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from mtrain.config.corpora import PathCorpus
from mtrain.data.advice import SettingNeeded, listed
from mtrain.data.formats.fields import choose_fields, field_row
from mtrain.data.rows import Reading, Row
from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES, UNPACKERS, file_bytes, open_input

BATCH_ROWS = 1000


def read_parquet(corpus: PathCorpus, languages: tuple[str, str]) -> Reading:
    tables = _parquet_tables(corpus.path)
    names = flat(next(tables)).column_names
    columns = choose_fields(names, corpus.columns, languages, str(corpus.path))
    return Reading(columns, arrow_rows(tables, columns, str(corpus.path)))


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
