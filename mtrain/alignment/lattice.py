"""Dynamic programming over all ways to link the sentences of two texts, in their order.

Node (i, j) stands for "the first i source and the first j target sentences are done". A link of
a and b sentences leads from (i - a, j - b) to (i, j). Only a band of nodes is searched.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mtrain.alignment.stems import Floats, Integers, ranges, starts_of

# Log-probabilities. After one sentence without a translation, the next often has none either.
GAPS_START = -3.0
GAP = -0.9
IMPOSSIBLE = -1e9


@dataclass(frozen=True)
class Band:
    """Row i has the nodes from (i, firsts[i]) to (i, lasts[i]). They are numbered row by row."""

    firsts: Integers
    lasts: Integers

    @classmethod
    def around(cls, path: Integers, radius: int) -> Self:
        """`path` is [nodes, 2], from the first node to the last."""
        rows, (height, width) = np.arange(path[-1, 0] + 1), path[-1]
        before = np.searchsorted(path[:, 0], rows - radius) - 1
        after = np.searchsorted(path[:, 0], np.minimum(rows + radius, height), side="right")
        firsts = path[before.clip(0), 1] - radius
        lasts = path[after.clip(max=len(path) - 1), 1] + radius
        return cls(firsts.clip(0), lasts.clip(max=width))

    def __and__(self, other: "Band") -> "Band":
        return Band(np.maximum(self.firsts, other.firsts), np.minimum(self.lasts, other.lasts))

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def starts(self) -> Integers:
        """The number of each row's first node."""
        return starts_of(self.lasts - self.firsts + 1)

    @cached_property
    def nodes(self) -> tuple[Integers, Integers]:
        """Each node's i, and each node's j."""
        sizes = np.diff(self.starts)
        return np.arange(len(sizes)).repeat(sizes), ranges(self.firsts, sizes)

    def number(self, i: Integers, j: Integers) -> Integers:
        """-1 for a node outside the band."""
        rows = i.clip(0, len(self.firsts) - 1)
        is_inside = (rows == i) & (self.firsts[rows] <= j) & (j <= self.lasts[rows])
        return np.where(is_inside, (self.starts[:-1] - self.firsts)[rows] + j, -1)


class Lattice:
    """`scores` is [shapes, nodes]: the log-odds of the link of each shape that ends at a node."""

    def __init__(self, band: Band, shapes: Integers, scores: Floats) -> None:
        self._band, self._scores = band, scores
        i, j = band.nodes
        self._origins = np.stack([band.number(i - a, j - b).astype(np.int32) for a, b in shapes])
        self._above = band.number(i - 1, j)

    def probabilities(self) -> tuple[Floats, float]:
        """[shapes, nodes]: each link's share of all paths. And the log of all paths' sum."""
        forward, _ = _sweep(
            self._band.starts, self._origins, self._above, self._scores, np.logaddexp
        )
        backward = self._backward()
        result = np.empty_like(self._scores)
        for row, origins, scores in zip(result, self._origins, self._scores, strict=True):
            row[:] = np.exp((forward[origins] + scores + backward - forward[-2]).clip(-50, 0))
        return result, float(forward[-2])

    def best_path(self) -> Integers:
        """[nodes, 2], by Viterbi's algorithm. Each gap is a step of its own."""
        best, in_gaps = _sweep(
            self._band.starts, self._origins, self._above, self._scores, np.maximum
        )
        i, j = self._band.nodes
        path, is_gap = [len(self._band) - 1], False
        while node := path[-1]:
            linked = best[self._origins[:, node]] + self._scores[:, node]
            left = node - 1 if i[node - 1] == i[node] else -1
            gap = max(self._above[node], left, key=in_gaps.__getitem__)
            is_gap = in_gaps[gap] + GAP > linked.max() + GAPS_START * is_gap
            path.append(gap if is_gap else self._origins[linked.argmax(), node])
        return np.column_stack([i[path[::-1]], j[path[::-1]]])

    def _backward(self) -> Floats:
        """The same sweep from the last node, with each link turned round."""
        size = len(self._band)

        def turned(origins: Integers, values: NDArray[Any], missing: int) -> NDArray[Any]:
            result = np.full(size + 1, missing, values.dtype)
            result[origins] = values
            return result[-2::-1]

        mirrored = np.arange(size, dtype=np.int32)[::-1]
        origins = np.stack([turned(x, mirrored, -1) for x in self._origins])
        scores = np.stack([turned(*x, 0) for x in zip(self._origins, self._scores, strict=True)])
        starts, above = size - self._band.starts[::-1], turned(self._above, mirrored, -1)
        return _sweep(starts, origins, above, scores, np.logaddexp)[0][-2::-1]


def _sweep(
    starts: Integers, origins: Integers, above: Integers, scores: Floats, add: np.ufunc
) -> tuple[Floats, Floats]:
    """For each node, the score of the paths to it; and the same if gaps are already paid for.

    One more item at the end stands for the nodes outside the band.
    """
    total, in_gaps = np.full((2, starts[-1] + 1), IMPOSSIBLE)
    slope = GAP * np.arange(np.diff(starts).max())
    for first, end in pairwise(starts.tolist()):
        ways = total.take(origins[:, first:end]) + scores[:, first:end]
        linked = ways.max(axis=0)
        if add is np.logaddexp:  # its own `reduce` is much slower
            linked += np.log(np.exp((ways - linked).clip(-50)).sum(axis=0))
        if not first:
            linked[0] = 0
        gaps = add(linked + GAPS_START, in_gaps.take(above[first:end]) + GAP)
        in_gaps[first:end] = add.accumulate(gaps - slope[: end - first]) + slope[: end - first]
        total[first:end] = add(linked, in_gaps[first:end])
    return total, in_gaps
