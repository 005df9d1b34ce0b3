"""An evaluation as a TSV file, with a row for each test set, system and segment."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from mtrain.evaluation.scoring import Comparison, ScoredSystem
from mtrain.metrics.scores import EXPECTED_CHRF, decimals_of
from mtrain.reports.terminal import visible

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")  # a spreadsheet would compute a cell that starts so


def segment_table(comparisons: Sequence[Comparison]) -> str:
    """All test sets share the columns. A cell that does not apply is empty."""
    most = max(1, *(len(each.test_set.references) for each in comparisons))
    metrics = dict.fromkeys(x for each in comparisons for x in each.systems[0].result.scores)
    columns = ["test_set", "system", "segment", "source", *map(_reference_column, range(most))]
    columns += ["translation", *metrics, "quality", "origin", "warnings"]
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    for comparison in comparisons:
        for system in [*comparison.systems, *filter(None, [comparison.baseline])]:
            writer.writerows(_rows(comparison, system))
    return table.getvalue()


def _rows(comparison: Comparison, system: ScoredSystem) -> Iterator[dict[str, str]]:
    test_set, result = comparison.test_set, system.result
    texts = {_reference_column(n): lines for n, lines in enumerate(test_set.references)}
    texts |= {
        "source": test_set.sources or [],
        "translation": system.output.lines,
        "origin": [each.origin for each in system.output.translations],
    }
    for index in range(result.segments):
        row = {"test_set": result.test_set, "system": result.system, "segment": str(index + 1)}
        row |= {column: lines[index] for column, lines in texts.items() if lines}
        row["warnings"] = ", ".join(dict.fromkeys(x.kind for x in system.problems.get(index, ())))
        scores = {
            "quality" if metric == EXPECTED_CHRF else metric: f"{score:z.{decimals_of(metric)}f}"
            for metric, score in system.scores_of(index).items()
        }
        yield {column: _as_text(cell) for column, cell in row.items()} | scores


def _reference_column(index: int) -> str:
    return f"reference_{index + 1}" if index else "reference"


def _as_text(cell: str) -> str:
    """On one line, without a tab, and with an apostrophe before what looks like a formula."""
    return f"'{visible(cell)}" if _FORMULA.match(cell) else visible(cell)
