"""Confidence intervals and p-values from scoring resamples of the test set, as sacreBLEU does."""

from collections.abc import Callable, Sequence

import numpy as np

from mtrain.metrics.scores import ROUNDING_ERROR, Counts, Numbers, Scorer

RESAMPLES = 1000
SIGNIFICANT = 0.05  # reports highlight a difference with a lower p-value; no gate depends on it


def resample(
    scorer: Scorer,
    systems: Sequence[Counts],
    seed: int,
    advance: Callable[[int], None] = lambda done: None,
) -> list[dict[str, Numbers]]:
    """For each system and metric, its scores on the same resamples.

    A resample is kept as how often each segment was drawn, and only one at a time.
    """
    generator = np.random.default_rng(seed)
    size = len(systems[0]["bleu"])
    scores = [{metric: np.empty(RESAMPLES) for metric in counts} for counts in systems]
    for draw in range(RESAMPLES):
        times_drawn = np.bincount(generator.choice(size, size), minlength=size).astype(float)
        for counts, found in zip(systems, scores, strict=True):
            for metric, rows in counts.items():
                # Unlike `@`, einsum starts no threads, which would cost more than the sum.
                found[metric][draw] = scorer.value(metric, np.einsum("s,sk", times_drawn, rows))
        advance(draw + 1)
    return scores


def interval(resampled: Numbers) -> tuple[float, float]:
    """The range of the middle 95%."""
    ordered, outside = np.sort(resampled), len(resampled) // 40
    return float(ordered[outside]), float(ordered[-1 - outside])


def p_value(system: Numbers, baseline: Numbers, delta: float) -> float:
    """How often the resamples' differences, centred on zero, reach the real one.

    sacreBLEU counts only those that exceed it. Between identical systems none does, so it calls
    them different with p = 0.001. Here a tie counts, and they get p = 1.
    """
    differences = np.abs(system - baseline)
    reached = differences - differences.mean() >= abs(delta) - ROUNDING_ERROR
    return (int(reached.sum()) + 1) / (len(reached) + 1)
