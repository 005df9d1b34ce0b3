"""The four sparse attention patterns, and two ways to attend by them.

Each pattern is defined once, in `Pattern.spans`, as the spans of keys that a query sees. The keys
that a decoding step reads and the picture in the docs follow from it, and so do both ways:

- Short sentences use a mask.
- Long ones use tiles. A tile is a few neighbouring queries with the keys that any of them sees.
  Its size does not grow with the sentence, so the cost of all tiles is linear in the length. No
  n-by-n tensor is made for them, not even a mask.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mtrain.config.schema import PatternConfig
from mtrain.devices import send
from mtrain.model.packing import Layout

Integers = NDArray[np.int64]

# The first queries each draw their own random keys. Later ones draw in runs, which keeps a long
# document's tiles small. Stored models depend on both numbers.
OWN_DRAWS = 256
SHARING_A_DRAW = 8


@dataclass(frozen=True)
class Spans:
    """For each query, the keys j with start <= j < stop in any of its spans. They may overlap."""

    starts: Integers  # [queries..., spans]
    stops: Integers

    def __getitem__(self, queries: Integers) -> "Spans":
        return Spans(self.starts[queries], self.stops[queries])

    def contain(self, keys: Integers) -> NDArray[np.bool_]:
        """Whether each query sees each of `keys`, as [queries..., keys]."""
        starts, stops, j = (each.astype(np.int32) for each in (self.starts, self.stops, keys))
        seen = np.zeros((*starts.shape[:-1], j.shape[-1]), bool)
        for span in range(starts.shape[-1]):
            seen |= (starts[..., span, None] <= j) & (j < stops[..., span, None])
        return seen

    def pooled(self) -> "Spans":
        """[tiles, queries, spans] -> [tiles, the spans of all its queries]"""
        return Spans(*(each.reshape(len(each), -1) for each in (self.starts, self.stops)))

    def union(self) -> tuple[Integers, Integers]:
        """For [rows, spans]: every row's keys once each, end to end, and how many a row has."""
        order = self.starts.argsort(axis=1)
        starts, stops = (np.take_along_axis(each, order, 1) for each in (self.starts, self.stops))
        # A span adds only what lies beyond all those that start before it.
        starts[:, 1:] = np.maximum(starts[:, 1:], np.maximum.accumulate(stops, axis=1)[:, :-1])
        sizes = (stops - starts).clip(min=0)
        return starts.ravel().repeat(sizes.ravel()) + count_within(sizes.ravel()), sizes.sum(axis=1)


@dataclass(frozen=True)
class Pattern:
    """The self-attention of one layer: a union of the patterns that its config names."""

    config: PatternConfig
    causal: bool
    seed: int
    layer: int

    def spans(self, i: Integers, lengths: Integers) -> Spans:
        """What the queries at positions `i` see, in sentences of these lengths."""
        config = self.config
        end = i + 1 if self.causal else lengths  # no pattern reaches the future or the padding
        spans = [(i, i + 1)]
        if (g := config.global_) is not None:
            spans.append((0 * i, np.where(i < g, end, g)))
        if (w := config.band) is not None:
            spans.append((i - w, i + w + 1))
        if (b := config.block) is not None:
            spans.append((i // b * b, i // b * b + b))
        for draw in range(config.random or 0):
            owner = np.where(i < OWN_DRAWS, i, i - i % SHARING_A_DRAW)
            choices = owner + 1 if self.causal else lengths
            j = _hash(self.seed, self.causal, self.layer, draw, owner, choices) % choices
            spans.append((j, j + 1))
        starts, stops = (np.stack(side, axis=-1) for side in zip(*spans, strict=True))
        return Spans(starts.clip(min=0), np.minimum(stops, end[..., None]))

    def keys_of(self, position: int) -> Integers:
        """The positions that the last token of a sentence sees."""
        keys, _ = self.spans(np.array([position]), np.array([position + 1])).union()
        return keys


def count_within(sizes: Integers) -> Integers:
    """[2, 3] -> [0, 1, 0, 1, 2]"""
    return np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)


def _hash(*parts: int | Integers) -> Integers:
    """63 bits that look random, by SplitMix64's mixing of each part in turn.

    Stored models depend on every bit of this, which is why no library's generator is used.
    """
    x: NDArray[Any] = np.zeros(1, np.uint64)
    for part in parts:
        x = x + np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
        x = x ^ (x >> 31)
    return (x >> 1).astype(np.int64)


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
