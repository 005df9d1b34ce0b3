"""Reads Parquet files and Hugging Face datasets. Both give their rows as Arrow tables."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from mtrain.config.corpora import HubCorpus, PathCorpus
from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES, UNPACKERS, file_bytes, open_input
from mtrain.formats.columns import Wanted
from mtrain.formats.hub_datasets import open_split
from mtrain.formats.rows import RowStream, SettingNeeded, listed
from mtrain.formats.tables import FIRST_ROWS, TableRow, read_keyed

BATCH_ROWS = 1000


def read_parquet(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    wanted = Wanted(languages, corpus.columns)
    return _read_tables(_parquet_tables(corpus.path), wanted, str(corpus.path))


def read_dataset(corpus: HubCorpus, split: str, languages: tuple[str, str], name: str) -> RowStream:
    return _read_tables(_dataset_tables(corpus, split), Wanted(languages, corpus.columns), name)


def _read_tables(tables: Iterator[Any], wanted: Wanted, name: str) -> RowStream:
    """The first table has no rows. It gives the column names, even if the corpus is empty."""
    tables = map(_flatten, tables)
    first = list(islice(tables, 2))
    keys, start = first[0].column_names, first[-1].slice(0, FIRST_ROWS)
    cells = zip(*map(_strings, start.columns), strict=True)
    tables = chain(first, tables)
    return read_keyed(keys, cells, lambda used: _select(tables, used, name), name, wanted)


def _strings(column: Any) -> list[str]:
    """The cells of a column. Those that are not text are empty."""
    has_strings = str(column.type).startswith(("string", "large_string", "dictionary"))
    cells = column.to_pylist() if has_strings else [""] * len(column)
    return [cell if isinstance(cell, str) else "" for cell in cells]


def _flatten(table: Any) -> Any:
    """`translation` becomes `translation.en` and `translation.de`, at any depth."""
    flatter = table.flatten()
    return table if flatter.column_names == table.column_names else _flatten(flatter)


def _select(tables: Iterable[Any], keys: list[str], name: str) -> Iterator[TableRow]:
    """The first two keys are the source and the target, which must be text."""
    numbers = count(1)
    for table in tables:
        columns = [table[key].to_pylist() for key in keys]
        for cells, number in zip(zip(*columns, strict=True), numbers, strict=False):
            row = TableRow.of_values(number, cells)
            if row.is_broken:
                _check_types(dict(zip(keys[:2], cells, strict=False)), f"{name}, row {number}")
            yield row


def _check_types(cells: dict[str, object], row: str) -> None:
    for key, cell in cells.items():
        if not isinstance(cell, str | None):
            raise SettingNeeded(
                f"{row}: column {listed([key])} holds {cell!r:.60}, which is not text.",
                "Name the two text columns, as in",
                columns=["SOURCE", "TARGET"],
            )


def _parquet_tables(path: Path) -> Iterator[Any]:
    """An empty table with the file's columns, and then the file in batches of rows."""
    import pyarrow.parquet  # slow to import, and other formats do not need it

    with seekable(path) as stream:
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
                f"{path} is cut off, damaged or not Parquet ({' '.join(str(error).split())!a}).",
                "Download it again, or correct its extension.",
            ) from None


@contextmanager
def seekable(path: Path) -> Iterator[Any]:
    """Open a file that is read from its end, such as Parquet. A compressed one is unpacked."""
    is_compressed = path.suffix.lower() in UNPACKERS
    with tempfile.TemporaryFile() if is_compressed else open_input(path) as stream:
        if is_compressed:
            stream.writelines(file_bytes(path))
        yield stream


def _dataset_tables(corpus: HubCorpus, split: str) -> Iterator[Any]:
    """An empty table with the split's columns, and then the split in batches of rows."""
    with open_split(corpus, split) as dataset:
        yield dataset.data.schema.empty_table()
        yield from dataset.with_format("arrow").iter(BATCH_ROWS)
