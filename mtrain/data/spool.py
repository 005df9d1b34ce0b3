"""Rows kept on disk, so that a corpus is parsed once however often it is gone through."""

import json
from collections.abc import Iterable, Iterator
from typing import IO

from mtrain.data.rows import Row
from mtrain.events import Advanced, ProgressListener

CHUNK_ROWS = 2000
CHUNK_CHARACTERS = 1_000_000


class Spool:
    """A scratch file with a chunk of rows on each line. Each pass over it tells its progress."""

    def __init__(self, scratch: IO[bytes], tell: ProgressListener) -> None:
        self._scratch, self._tell = scratch, tell
        self._size = 0

    def record(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        """Add the rows, and hand them on in chunks."""
        for chunk in _in_chunks(rows):
            self._scratch.write(json.dumps(chunk, ensure_ascii=False).encode() + b"\n")
            self._size += len(chunk)
            self._tell(Advanced("Reading", self._size, None, "rows"))
            yield chunk

    def chunks(self, stage: str) -> Iterator[list[Row]]:
        self._scratch.seek(0)
        done = 0
        for line in self._scratch:
            chunk = list(map(Row._make, json.loads(line)))
            yield chunk
            done += len(chunk)
            self._tell(Advanced(stage, done, self._size, "rows"))

    def rows(self, stage: str) -> Iterator[Row]:
        for chunk in self.chunks(stage):
            yield from chunk


def _in_chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row.source) + len(row.target)
        if len(chunk) == CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
