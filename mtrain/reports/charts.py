"""The curves of a run's page, as the points and the ticks that its template draws."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from mtrain.reports.metrics_log import Record

WIDTH, HEIGHT = 420, 180  # of a chart, in pixels
MAX_POINTS = 400  # a longer curve is averaged down to this many points


class Chart(NamedTuple):
    title: str
    curves: dict[str, list[tuple[float, float]]]  # by label; in pixels, with y downwards
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def make_chart(title: str, keys: Mapping[str, str], records: Sequence[Record]) -> Chart:
    """`keys` maps the label of each curve to its key in the records."""
    curves = {
        label: _downsample([(row["step"], row[key]) for row in records if row.get(key) is not None])
        for label, key in keys.items()
    }
    xs = _ticks(max(records[-1]["step"], 5))
    ys = _ticks(max((y for points in curves.values() for _, y in points), default=0))

    def to_pixels(x: float, y: float) -> tuple[float, float]:
        return round(WIDTH * x / xs[-1], 1), round(HEIGHT * (1 - y / ys[-1]), 1)

    return Chart(
        title,
        {label: [to_pixels(*point) for point in points] for label, points in curves.items()},
        [(to_pixels(x, 0)[0], f"{x:,.0f}") for x in xs],
        [(to_pixels(0, y)[1], f"{y:,.7g}") for y in ys],
    )


def _downsample(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    size = max(1, math.ceil(len(points) / MAX_POINTS))
    groups = (points[start : start + size] for start in range(0, len(points), size))
    return [(fmean(x for x, _ in group), fmean(y for _, y in group)) for group in groups]


def _ticks(highest: float) -> list[float]:
    """Up to seven round numbers from 0 to at least `highest`: 9 gives 0, 2, 4, 6, 8, 10."""
    highest = highest if highest > 0 else 1
    power = 10 ** math.floor(math.log10(highest / 6))
    step = next(size * power for size in (1, 2, 5, 10) if 6 * size * power >= highest)
    return [index * step for index in range(math.ceil(highest / step) + 1)]
