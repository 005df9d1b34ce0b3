"""The four sparse attention patterns, each defined once as the spans of keys that a query sees.

The mask for short sentences, the tiles for long ones, the keys that a decoding step reads and the
picture in the docs all follow from `Pattern.spans`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtrain.config.schema import PatternConfig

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
