"""Line charts over the steps of a run, as coordinates for a template to draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from mtrain.reports.metrics_file import Record

WIDTH, HEIGHT = 420, 180
MAX_POINTS = 400  # a longer curve is averaged down to this


@dataclass(frozen=True)
class Chart:
    title: str
    curves: dict[str, list[tuple[float, float]]]  # by label; in pixels, with y downwards
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def chart(title: str, keys: Mapping[str, str], records: Sequence[Record]) -> Chart:
    """A curve for each label, through the records that have its key."""
    curves = {
        label: _thinned([(row["step"], row[key]) for row in records if row.get(key) is not None])
        for label, key in keys.items()
    }
    xs = _ticks(max(records[-1]["step"], 5))
    ys = _ticks(max((y for points in curves.values() for _, y in points), default=0))

    def place(x: float, y: float) -> tuple[float, float]:
        return round(WIDTH * x / xs[-1], 1), round(HEIGHT * (1 - y / ys[-1]), 1)

    return Chart(
        title,
        {label: [place(*point) for point in points] for label, points in curves.items()},
        [(place(x, 0)[0], f"{x:,.0f}") for x in xs],
        [(place(0, y)[1], f"{y:,.7g}") for y in ys],
    )


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    size = max(1, math.ceil(len(points) / MAX_POINTS))
    groups = (points[start : start + size] for start in range(0, len(points), size))
    return [(fmean(x for x, _ in group), fmean(y for _, y in group)) for group in groups]


def _ticks(highest: float) -> list[float]:
    """Up to seven round numbers from 0, of which the last is no less than `highest`."""
    highest = highest if highest > 0 else 1
    power = 10 ** math.floor(math.log10(highest / 6))
    step = next(size * power for size in (1, 2, 5, 10) if 6 * size * power >= highest)
    return [index * step for index in range(math.ceil(highest / step) + 1)]
