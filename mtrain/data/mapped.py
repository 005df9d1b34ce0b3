"""Token ids in a file that may be larger than memory."""

import mmap
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Touching one id can map up to 2 MB around it, so this bounds the resident part to 32 MB.
READS_BETWEEN_RELEASES = 16


def id_type(vocab_size: int) -> np.dtype[np.integer]:
    """How the ids of such a vocabulary are stored."""
    return np.dtype("<u2" if vocab_size <= 2**16 else "<i4")


class MappedIds:
    """Hands out copies of slices, and leaves it to the system's file cache what stays in memory."""

    def __init__(self, path: Path, vocab_size: int) -> None:
        with path.open("rb") as stream:
            self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._ids = np.frombuffer(self._map, id_type(vocab_size))
        self._reads = 0
        self._advise("MADV_RANDOM")  # reading ahead would fetch sentences that nobody wants

    def __getitem__(self, span: slice) -> NDArray[np.int32]:
        self._reads += 1
        if self._reads % READS_BETWEEN_RELEASES == 0:
            self._advise("MADV_DONTNEED")
        return self._ids[span].astype(np.int32)

    def _advise(self, advice: str) -> None:
        if hasattr(mmap, advice):  # Windows has none
            self._map.madvise(getattr(mmap, advice))
