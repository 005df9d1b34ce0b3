"""The minutes that a trainer needs to reach a BLEU.

A run is planned for its time, so a point on its way says little. Each try is a run of its own.
"""

from collections.abc import Callable
from itertools import pairwise

from scripts.results import Figures

Curve = dict[float, float]  # BLEU by the minutes of the run


def around(
    goal: float, known: Curve, bleu_after: Callable[[float], float], shortest: float, longest: float
) -> Curve:
    """Add runs of half or twice the time, until one is below the goal and one is not."""
    curve = dict(known)
    while curve[min(curve)] >= goal and (minutes := min(curve) / 2) >= shortest:
        curve[minutes] = bleu_after(minutes)
    while max(curve.values()) < goal and (minutes := max(curve) * 2) <= longest:
        curve[minutes] = bleu_after(minutes)
    return dict(sorted(curve.items()))


def minutes_to(goal: float, curve: Curve) -> str:
    """Between two runs, BLEU is taken to grow with the logarithm of the time."""
    if curve[min(curve)] >= goal:
        return f"at most {min(curve):g}"
    for (short, low), (long, high) in pairwise(sorted(curve.items())):
        if high >= goal:
            return f"{short * (long / short) ** ((goal - low) / (high - low)):.1f}"
    return f"over {max(curve):g}"


def race_figures(case: dict[str, str], goal: float, curve: Curve) -> Figures:
    values = {
        "BLEU to reach": f"{goal:.1f}",
        "minutes": minutes_to(goal, curve),
        "BLEU of its runs": ", ".join(f"{bleu:.1f} in {n:g} min" for n, bleu in curve.items()),
    }
    return Figures("peers-minutes", case, values)
