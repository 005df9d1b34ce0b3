"""The four sparse attention patterns, and two ways to attend by them.

Each pattern is defined once, in `Pattern.spans`, as the spans of keys that a query sees. The keys
that a decoding step reads and the picture in the docs follow from it, and so do both ways:

- Short sentences use a mask.
- Long ones use tiles. A tile is a few neighbouring queries with the keys that any of them sees.
  Its size does not grow with the sentence, so the cost of all tiles is linear in the length. No
  n-by-n tensor is made for them, not even a mask.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mtrain.config.schema import PatternConfig
from mtrain.devices import send
from mtrain.model.packing import Integers, Layout, count_within

Result = TypeVar("Result")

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

    def contain(self, keys: Tensor) -> Tensor:
        """Whether each query sees each of `keys`, as [queries..., keys] on their device."""
        ends = torch.from_numpy(np.stack([self.starts, self.stops]).astype(np.int32))
        (starts, stops), j = send(ends, keys.device), keys.int()
        seen = (starts[..., :1] <= j) & (j < stops[..., :1])
        for span in range(1, starts.size(-1)):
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

    def spans_in(self, lengths: Integers, starts: Integers) -> Spans:
        """For every token of sentences whose first tokens have the numbers `starts`."""
        within = self.spans(count_within(lengths), lengths.repeat(lengths))
        offsets = starts.repeat(lengths)[:, None]
        return Spans(within.starts + offsets, within.stops + offsets)

    def keys_of(self, position: int) -> Integers:
        """The positions that the last token of a sentence sees."""
        keys, _ = self.spans(np.array([position]), np.array([position + 1])).union()
        return keys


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


def _once_for_a_batch(
    work_out: Callable[[Pattern, Layout, torch.device], Result],
) -> Callable[[Pattern, Layout, torch.device], Result]:
    """The layers of a stack share one result, unless each draws random keys of its own."""

    @wraps(work_out)
    def remembering(pattern: Pattern, layout: Layout, device: torch.device) -> Result:
        draws = pattern.config.random and (pattern.seed, pattern.layer)
        key = work_out, *pattern.config, pattern.causal, draws
        if key not in layout.cache:
            layout.cache[key] = work_out(pattern, layout, device)
        return layout.cache[key]

    return remembering


@_once_for_a_batch
def grid_mask(pattern: Pattern, layout: Layout, device: torch.device) -> Tensor:
    """Which key each query sees, as [rows, 1, width, width]."""
    spans = pattern.spans_in(layout.lengths, layout.starts % layout.width)
    # Padding repeats its row's last query, so that no row of the softmax is empty.
    return layout.pad(spans.contain(torch.arange(layout.width, device=device)))[:, None]


@dataclass(frozen=True)
class Tiles:
    """Tiles with about equally many keys. Queries and keys are numbers of packed tokens."""

    queries: Tensor  # [tiles, queries]
    keys: Tensor  # [tiles, keys]
    mask: Tensor  # [tiles, 1, queries, keys]


@_once_for_a_batch
def cut_tiles(pattern: Pattern, layout: Layout, device: torch.device) -> tuple[list[Tiles], Tensor]:
    """Groups of tiles, and for each token its place among all their queries."""
    lengths = layout.lengths
    i, spans = count_within(lengths), pattern.spans_in(lengths, lengths.cumsum() - lengths)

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
        own_queries, own_keys, is_real = (
            send(torch.from_numpy(each), device) for each in (rows, padded, is_key)
        )
        mask = spans[rows].contain(own_keys[:, None]) & is_real[:, None]
        groups.append(Tiles(own_queries, own_keys, mask[:, None]))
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
