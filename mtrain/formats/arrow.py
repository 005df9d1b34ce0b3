"""Reads Parquet files and Hugging Face datasets. Both give their rows as Arrow tables."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice, tee
from pathlib import Path
from typing import Any

from mtrain.config.corpora import HubCorpus, PathCorpus
from mtrain.errors import InputError
from mtrain.files import CHUNK_BYTES, UNPACKERS, file_bytes, open_input
from mtrain.formats.columns import MAX_COLUMNS, Wanted, field_row
from mtrain.formats.hub_datasets import open_split
from mtrain.formats.labels import find_labels
from mtrain.formats.rows import Row, RowStream, SettingNeeded, listed
from mtrain.formats.samples import FIRST_RECORDS, Sample
from mtrain.formats.sides import choose_sides

BATCH_ROWS = 1000


def read_parquet(corpus: PathCorpus, wanted: Wanted) -> RowStream:
    return _read_tables(_parquet_tables(corpus.path), wanted, str(corpus.path))


def read_dataset(corpus: HubCorpus, split: str, wanted: Wanted, name: str) -> RowStream:
    return _read_tables(_dataset_tables(corpus, split), wanted, name)


def _read_tables(tables: Iterator[Any], wanted: Wanted, name: str) -> RowStream:
    """The first table has no rows. It gives the column names, even if the corpus is empty."""
    tables = map(_flatten, tables)
    first = list(islice(tables, 2))
    names, start = first[0].column_names, first[-1].slice(0, FIRST_RECORDS)
    sample = Sample(names, [_strings(column) for column in start.columns[:MAX_COLUMNS]])
    source, target = choose_sides(sample, wanted, name)
    columns, tables = (names[source], names[target]), chain(first, tables)
    if labels := find_labels(sample, (source, target), wanted, name):
        tables, again = tee(tables)
        cells = (zip(*map(_strings, each.select(labels.columns)), strict=True) for each in again)
        labelled = zip(_rows(tables, columns, name), chain.from_iterable(cells), strict=True)
        return RowStream(columns, labels.apply(labelled, name))
    return RowStream(columns, _rows(tables, columns, name))


def _strings(column: Any) -> list[str]:
    """The cells of a column. Those that are not text are empty."""
    has_strings = str(column.type).startswith(("string", "large_string", "dictionary"))
    cells = column.to_pylist() if has_strings else [""] * len(column)
    return [cell if isinstance(cell, str) else "" for cell in cells]


def _flatten(table: Any) -> Any:
    """`translation` becomes `translation.en` and `translation.de`, at any depth."""
    flatter = table.flatten()
    return table if flatter.column_names == table.column_names else _flatten(flatter)


def _rows(tables: Iterable[Any], columns: tuple[str, str], name: str) -> Iterator[Row]:
    numbers = count(1)
    for table in tables:
        sides = [table[column].to_pylist() for column in columns]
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
                f"{path} is cut off, damaged or not Parquet ({' '.join(str(error).split())!a}). "
                "Download it again, or correct its extension."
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
