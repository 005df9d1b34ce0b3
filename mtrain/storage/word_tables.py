"""The word tables in a model's folder, one for each direction that has an estimate.

A table holds hashes of stems, and counts. It has no text.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from mtrain.alignment.stems import Floats, Integers
from mtrain.alignment.table import HashedCounts, Vocabulary, WordTable
from mtrain.storage.cards import WORD_TABLES, ModelCard, damaged, read_file

if TYPE_CHECKING:
    from mtrain.alignment.learning import LearnedTable

MAX_BYTES = 1_800_000  # of all directions together
STEM_BYTES, ENTRY_BYTES = 10, 4
SIDES = ("source", "target")

Arrays = dict[str, NDArray[Any]]


def pack(table: "LearnedTable", size: int) -> Arrays:
    """In at most `size` bytes. The rarest stems and the smallest counts are left out."""
    room = min(size // (5 * STEM_BYTES), np.iinfo(np.uint16).max)  # for each side's stems
    arrays, kept = Arrays(), []
    for side, vocabulary in zip(SIDES, (table.source, table.target), strict=True):
        kept.append(ids := _largest(vocabulary.frequencies[:-1], room))
        arrays[f"{side}_keys"] = vocabulary.keys[ids]
        arrays[f"{side}_frequencies"] = vocabulary.frequencies[[*ids, -1]]
    counts = table.counts[kept[0]][:, kept[1]].sorted_indices()
    chosen = _largest(counts.data, (size - STEM_BYTES * sum(map(len, kept))) // ENTRY_BYTES)
    return arrays | {
        "row_sizes": np.diff(chosen.searchsorted(counts.indptr)).astype(np.uint16),
        "columns": counts.indices[chosen].astype(np.uint16),
        "counts": counts.data[chosen].clip(max=np.finfo(np.float16).max).astype(np.float16),
    }


def _largest(values: Floats, count: int) -> Integers:
    """Their places, in order."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def unpack(arrays: Arrays) -> WordTable:
    def vocabulary(side: str, other: str) -> Vocabulary:
        keys = arrays[f"{side}_keys"]
        is_shared = np.append(np.isin(keys, arrays[f"{other}_keys"], assume_unique=True), False)
        return Vocabulary(keys, arrays[f"{side}_frequencies"], is_shared.astype(np.int8))

    source, target = vocabulary(*SIDES), vocabulary(*SIDES[::-1])
    rows = np.arange(len(arrays["row_sizes"])).repeat(arrays["row_sizes"])
    columns, counts = arrays["columns"], arrays["counts"]
    sums = np.bincount(columns, counts, len(target)), np.bincount(rows, counts, len(source))
    return WordTable(source, target, HashedCounts(rows, columns, counts, sums))


def serialise(tables: Sequence[Arrays]) -> tuple[bytes, str]:
    """The file's content, and its checksum."""
    named = {f"{n}.{name}": x for n, arrays in enumerate(tables) for name, x in arrays.items()}
    content = safetensors.numpy.save(named)
    return content, xxh3_128_hexdigest(content)


def read_checked(folder: Path, card: ModelCard) -> bytes:
    content = read_file(folder / WORD_TABLES)
    if xxh3_128_hexdigest(content) != card.word_tables_xxh3:
        raise damaged(folder / WORD_TABLES, "it is not the file that the model was stored with")
    return content


def read_tables(folder: Path, card: ModelCard) -> list[WordTable]:
    """An estimate has the number of its own."""
    if not card.word_tables_xxh3:
        return []
    tables = defaultdict[int, Arrays](dict)
    for key, array in safetensors.numpy.load(read_checked(folder, card)).items():
        number, _, name = key.partition(".")
        tables[int(number)][name] = array
    return [unpack(tables[number]) for number in sorted(tables)]
