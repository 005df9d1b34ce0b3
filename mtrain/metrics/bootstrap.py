"""Confidence intervals and p-values by bootstrap resampling, as in sacreBLEU.

A resample is a new test set of the same size, drawn from the real one with replacement.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mtrain.metrics.scores import ROUNDING_ERROR, MetricCounts, Numbers, score_counts

RESAMPLES = 1000
SIGNIFICANT = 0.05  # reports highlight a difference with a lower p-value; no gate depends on it


def resample(
    systems: Sequence[MetricCounts], seed: int, on_progress: Callable[[int], None] = lambda _: None
) -> list[dict[str, Numbers]]:
    """For each system and metric, the score on each resample. All systems get the same ones."""
    generator = np.random.default_rng(seed)
    size = len(next(iter(systems[0].values())))
    results = [{metric: np.empty(RESAMPLES) for metric in counts} for counts in systems]
    for draw in range(RESAMPLES):  # one at a time, to save memory
        times_drawn = np.bincount(generator.choice(size, size), minlength=size).astype(float)
        for counts, scores in zip(systems, results, strict=True):
            for metric, rows in counts.items():
                # Unlike `@`, einsum starts no threads, which would cost more than the sum.
                scores[metric][draw] = score_counts(metric, np.einsum("s,sk", times_drawn, rows))
        on_progress(draw + 1)
    return results


def interval(resampled: Numbers) -> tuple[float, float]:
    """The range that holds the middle 95% of the resampled scores."""
    ordered, outside = np.sort(resampled), len(resampled) // 40
    return float(ordered[outside]), float(ordered[-1 - outside])


def p_value(system: Numbers, baseline: Numbers, delta: float) -> float:
    """The share of resamples whose difference, minus the mean difference, is at least `delta`.

    sacreBLEU counts only larger differences, so two identical systems get p = 0.001 there. Here an
    equal difference counts too, so they get p = 1.
    """
    differences = np.abs(system - baseline)
    reached = differences - differences.mean() >= abs(delta) - ROUNDING_ERROR
    return (int(reached.sum()) + 1) / (len(reached) + 1)
