"""Tables of sinusoidal positions. They need no torch, since CTranslate2 gets them too."""

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]  # float32 would blur distant positions


def angles_of(positions: range, dim: int) -> Table:
    """pos / 10000^(2i/dim), as [positions, ceil(dim / 2)]."""
    two_i = np.arange(0, dim, 2, dtype=np.float64)
    pos = np.arange(positions.start, positions.stop, dtype=np.float64)
    return pos[:, None] / 10000 ** (two_i / dim)


def sinusoids(positions: range, dim: int) -> Table:
    """PE(pos, 2i) = sin(angle) and PE(pos, 2i+1) = cos(angle), as [positions, dim]."""
    angles = angles_of(positions, dim)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1)[:, :dim]


def marian_sinusoids(positions: range, dim: int) -> Table:
    """The same values in another order: all the sines, and then all the cosines."""
    angles = angles_of(positions, dim)
    return np.hstack([np.sin(angles), np.cos(angles)])


def fairseq_sinusoids(positions: range, dim: int) -> Table:
    """Like Marian's, but positions count from 2, and the last angle is pos / 10000."""
    pos = np.arange(positions.start + 2, positions.stop + 2, dtype=np.float64)
    angles = pos[:, None] / 10000 ** np.linspace(0, 1, dim // 2)
    return np.hstack([np.sin(angles), np.cos(angles)])


ENCODINGS = {"sinusoidal": sinusoids, "marian": marian_sinusoids, "fairseq": fairseq_sinusoids}
