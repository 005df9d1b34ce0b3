"""Two ways to attend by a pattern: a mask for short sentences, and tiles for long ones.

A tile is a few neighbouring queries with the keys that any of them sees. It is a small attention
problem of its own, whose size does not grow with the sentence, and so the cost of all tiles is
linear in the length. No n-by-n tensor is made for them, not even a mask.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mtrain.model.patterns import Integers, Pattern, Spans, count_within

TILES_FROM = 512  # tokens in the longest sentence; below it, the mask is faster
TILE_QUERIES = 32
GROUP_KEYS = {"cpu": 2**13, "gpu": 2**20}  # a CPU is fastest on what fits in its cache


def grid_mask(pattern: Pattern, lengths: Integers, device: torch.device) -> Tensor:
    """Which key each query sees, as [sentences, 1, width, width]."""
    columns = np.arange(lengths.max())
    # Padding repeats its sentence's last query, so that no row of the softmax is empty.
    queries = np.minimum(columns, lengths[:, None] - 1)
    spans = pattern.spans(queries, np.broadcast_to(lengths[:, None], queries.shape))
    return torch.from_numpy(spans.contain(columns)[:, None]).to(device)


@dataclass(frozen=True)
class Tiles:
    """Tiles with about equally many keys. Queries and keys are numbers of packed tokens."""

    queries: Tensor  # [tiles, TILE_QUERIES]
    keys: Tensor  # [tiles, keys]
    mask: Tensor  # [tiles, 1, TILE_QUERIES, keys]


def cut_tiles(
    pattern: Pattern, lengths: Integers, device: torch.device
) -> tuple[list[Tiles], Tensor]:
    """Groups of tiles, and for each token its place among all their queries."""
    firsts = lengths.cumsum() - lengths  # each sentence's first token
    within = pattern.spans(count_within(lengths), lengths.repeat(lengths))
    offsets = firsts.repeat(lengths)[:, None]
    spans = Spans(within.starts + offsets, within.stops + offsets)

    # A tile never crosses a sentence's end: a short one repeats the last query.
    tile_counts = -(-lengths // TILE_QUERIES)
    starts = firsts.repeat(tile_counts) + count_within(tile_counts) * TILE_QUERIES
    lasts = (firsts + lengths - 1).repeat(tile_counts)
    queries = np.minimum(starts[:, None] + np.arange(TILE_QUERIES), lasts[:, None])

    of_tile = spans[queries]  # [tiles, TILE_QUERIES, spans]
    keys, key_counts = of_tile.pooled().union()
    key_starts = key_counts.cumsum() - key_counts
    groups, order = [], []
    for tiles in _alike(key_counts, GROUP_KEYS["cpu" if device.type == "cpu" else "gpu"]):
        columns = np.arange(key_counts[tiles].max())
        is_key = columns < key_counts[tiles, None]
        padded = keys[key_starts[tiles, None] + columns * is_key]
        mask = of_tile[tiles].contain(padded[:, None]) & is_key[:, None]
        arrays = (queries[tiles], padded, mask[:, None])
        groups.append(Tiles(*(torch.from_numpy(each).to(device) for each in arrays)))
        order.append(queries[tiles].ravel())
    _, places = np.unique(np.concatenate(order), return_index=True)
    return groups, torch.from_numpy(places).to(device)


def _alike(key_counts: Integers, group_keys: int) -> Iterator[Integers]:
    """Tiles in groups of about `group_keys` keys, whose counts are within a factor of two.

    A global query's tile has the whole sentence as its keys. The others must not be padded to that.
    """
    classes = np.log2(key_counts).astype(np.int64)
    for each in np.unique(classes):
        tiles = np.flatnonzero(classes == each)
        yield from np.array_split(tiles, min(len(tiles), -(-key_counts[tiles].sum() // group_keys)))
