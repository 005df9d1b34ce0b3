"""Token ids in a file that may be larger than memory."""

import mmap
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAX_RESIDENT_BYTES = 32 * 2**20
BYTES_MAPPED_BY_A_READ = 2 * 2**20  # at worst: the system maps the pages around it as well


def id_type(vocab_size: int) -> np.dtype[np.integer]:
    """How the ids of such a vocabulary are stored."""
    return np.dtype("<u2" if vocab_size <= 2**16 else "<i4")


class MappedIds:
    """Hands out copies of slices, and leaves it to the system's file cache what stays in memory."""

    def __init__(self, path: Path, vocab_size: int) -> None:
        with path.open("rb") as stream:
            self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._ids = np.frombuffer(self._map, id_type(vocab_size))
        self._resident = 0  # bytes, at most
        self._advise("MADV_RANDOM")  # reading ahead would fetch sentences that nobody wants

    def __getitem__(self, span: slice) -> NDArray[np.int32]:
        self._resident = min(self._resident + BYTES_MAPPED_BY_A_READ, len(self._map))
        if self._resident > MAX_RESIDENT_BYTES:
            self._advise("MADV_DONTNEED")
            self._resident = 0
        return self._ids[span].astype(np.int32)

    def _advise(self, advice: str) -> None:
        if hasattr(mmap, advice):  # Windows has none
            self._map.madvise(getattr(mmap, advice))
