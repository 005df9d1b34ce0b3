"""An evaluation as a table, and that table for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len

from mtrain.evaluation.results import Evaluation, Result
from mtrain.metrics.scores import METRIC_NAMES, Score
from mtrain.reports.visible import visible

TEXT_COLUMNS = 2  # the rest hold numbers


def score_rows(results: Sequence[Result]) -> list[list[str]]:
    """A header, and a row for each system and metric of one test set."""
    rows = [
        {"system": "" if at else result.system, "metric": METRIC_NAMES[metric]} | _figures(score)
        for result in results
        for at, (metric, score) in enumerate(result.scores.items())
    ]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def _figures(score: Score) -> dict[str, str]:
    cells = {"score": f"{score.score:.2f}"}
    if score.interval:
        cells["95% interval"] = "{:.2f} to {:.2f}".format(*score.interval)
    if score.delta is not None:
        cells["baseline"] = f"{score.score - score.delta:z.2f}"
        cells["delta"] = f"{score.delta:+z.2f}"
        cells["p-value"] = f"{score.p_value:.3f}"
    return cells


def describe_test_set(result: Result) -> str:
    against = f", against {result.baseline}" if result.baseline else ""
    plural = "" if result.segments == 1 else "s"
    return f"{result.test_set} ({result.segments:,} segment{plural}){against}"


def describe_faults(results: Sequence[Result]) -> list[str]:
    """A sentence for each system that has any."""
    return [
        f"Faulty lines from {result.system}: {', '.join(found)}."
        for result in results
        if (found := [f"{count:,} {fault}" for fault, count in result.faults.items() if count])
    ]


def describe_gates(evaluation: Evaluation) -> str | None:
    total = sum(len(result.gates) for result in evaluation.results)
    if not total:
        return None
    gates = "gate" if total == 1 else "gates"
    if evaluation.passed:
        return f"{total} of {total} {gates} passed"
    return f"{len(evaluation.failures)} of {total} {gates} failed"


def describe_evaluation(evaluation: Evaluation) -> str:
    """Plain text that is never wrapped or cut, since it mostly ends up in a log."""
    parts = []
    for title, group in groupby(evaluation.results, describe_test_set):
        results = list(group)
        lines = [*_aligned(score_rows(results)), ""]
        for metric, score in results[0].scores.items():
            lines.append(f"{METRIC_NAMES[metric]}: {score.signature}")
        lines += describe_faults(results)
        parts.append("\n".join([visible(title), *(visible(f"  {x}".rstrip()) for x in lines)]))
    return "\n\n".join(filter(None, [*parts, describe_gates(evaluation)]))


def _aligned(rows: list[list[str]]) -> list[str]:
    columns = []
    for at, column in enumerate(zip(*rows, strict=True)):
        cells = [visible(cell) for cell in column]
        width = max(map(cell_len, cells))  # a Chinese character is two cells wide
        padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        columns.append([cell + gap if at < TEXT_COLUMNS else gap + cell for cell, gap in padded])
    return ["  ".join(row) for row in zip(*columns, strict=True)]
