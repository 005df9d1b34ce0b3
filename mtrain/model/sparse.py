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

from mtrain.devices import send
from mtrain.model.packing import Layout
from mtrain.model.patterns import Integers, Pattern, Spans, count_within

TILES_FROM = 512  # tokens in the longest sentence; below it, the mask is faster
TILE_QUERIES = 64
GROUP_KEYS = {"cpu": 2**13, "gpu": 2**20}  # a CPU is fastest on what fits in its cache


def grid_mask(pattern: Pattern, layout: Layout, device: torch.device) -> Tensor:
    """Which key each query sees, as [sentences, 1, width, width]."""
    lengths, columns = layout.lengths, np.arange(layout.width)
    # Padding repeats its sentence's last query, so that no row of the softmax is empty.
    queries = np.minimum(columns, lengths[:, None] - 1)
    spans = pattern.spans(queries, np.broadcast_to(lengths[:, None], queries.shape))
    return send(torch.from_numpy(spans.contain(columns)[:, None]), device)


@dataclass(frozen=True)
class Tiles:
    """Tiles with about equally many keys. Queries and keys are numbers of packed tokens."""

    queries: Tensor  # [tiles, queries]
    keys: Tensor  # [tiles, keys]
    mask: Tensor  # [tiles, 1, queries, keys]


def cut_tiles(
    pattern: Pattern, lengths: Integers, device: torch.device
) -> tuple[list[Tiles], Tensor]:
    """Groups of tiles, and for each token its place among all their queries."""
    i = count_within(lengths)
    within = pattern.spans(i, lengths.repeat(lengths))
    offsets = (np.arange(len(i)) - i)[:, None]  # from places in a sentence to packed tokens
    spans = Spans(within.starts + offsets, within.stops + offsets)

    # A tile also ends with its sentence, and with the global queries, which need all the keys.
    starts = np.flatnonzero((i % TILE_QUERIES == 0) | (i == (pattern.config.global_ or 0)))
    sizes = np.diff(starts, append=len(i))
    # A short tile repeats its last query.
    queries = starts[:, None] + np.minimum(np.arange(TILE_QUERIES), sizes[:, None] - 1)
    keys, key_counts = spans[queries].pooled().union()
    key_starts = key_counts.cumsum() - key_counts

    groups, order = [], []
    for tiles in _alike(key_counts, GROUP_KEYS["cpu" if device.type == "cpu" else "gpu"]):
        rows = queries[tiles, : sizes[tiles].max()]
        columns = np.arange(key_counts[tiles].max())
        is_key = columns < key_counts[tiles, None]
        padded = keys[key_starts[tiles, None] + columns * is_key]
        mask = spans[rows].contain(padded[:, None]) & is_key[:, None]
        arrays = (rows, padded, mask[:, None])
        groups.append(Tiles(*(send(torch.from_numpy(each), device) for each in arrays)))
        order.append(rows.ravel())
    _, places = np.unique(np.concatenate(order), return_index=True)
    return groups, send(torch.from_numpy(places), device)


def _alike(key_counts: Integers, group_keys: int) -> Iterator[Integers]:
    """Tiles in groups of about `group_keys` keys, whose counts differ by at most a tenth.

    A global query's tile has the whole sentence as its keys. The others must not be padded to that.
    """
    classes = (np.log(key_counts) / np.log(1.1)).astype(np.int64)
    for each in np.unique(classes):
        tiles = np.flatnonzero(classes == each)
        yield from np.array_split(tiles, min(len(tiles), -(-key_counts[tiles].sum() // group_keys)))
