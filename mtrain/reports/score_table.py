"""An evaluation for the terminal."""

from mtrain.evaluation.results import Evaluation
from mtrain.metrics.scores import METRIC_NAMES


def describe_evaluation(evaluation: Evaluation) -> str:
    lines = []
    for result in evaluation.results:
        lines.append(f"{result.system} ({result.segments:,} segments)")
        for metric, each in result.scores.items():
            lines.append(f"  {METRIC_NAMES[metric]} {each.score:6.2f}  {each.signature}")
    return "\n".join(lines)
