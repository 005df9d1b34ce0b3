"""An evaluation as GitHub-flavoured Markdown, for a job summary or a pull request's comment."""

import html
import re
from collections.abc import Sequence

from mtrain.evaluation.comparison import Comparison
from mtrain.evaluation.results import Evaluation, Result
from mtrain.metrics.scores import METRIC_NAMES
from mtrain.reports.score_table import (
    TEXT_COLUMNS,
    describe_faults,
    describe_gates,
    describe_test_set,
    score_rows,
)
from mtrain.reports.visible import visible

_MARKUP = re.compile(
    r"[\\`*\[\]|~$#@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # between two letters an underscore does nothing
    r"|:(?! )|(?<=www)\.",  # these make an emoji, or a link of a bare address
    re.IGNORECASE,
)


def job_summary(comparisons: Sequence[Comparison]) -> str:
    evaluation = Evaluation.of([result for each in comparisons for result in each.results])
    gates = [gate for result in evaluation.results for gate in result.gates]
    verdicts = [
        f"- {'✅ Passed:' if gate.passed else '❌ **Failed:**'} {_text(gate.message)}"
        for gate in sorted(gates, key=lambda gate: gate.passed)
    ]
    blocks = [f"## Translation quality: {describe_gates(evaluation) or 'no gates set'}"]
    blocks.append("\n".join(verdicts))
    for comparison in comparisons:
        blocks += _test_set(comparison.results)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _test_set(results: Sequence[Result]) -> list[str]:
    header, *rows = [list(map(_text, row)) for row in score_rows(results)]
    alignment = [":--" if at < TEXT_COLUMNS else "--:" for at in range(len(header))]
    notes = [_text(sentence) for sentence in describe_faults(results)]
    notes += [f"{METRIC_NAMES[name]}: `{x.signature}`" for name, x in results[0].scores.items()]
    return [
        f"### {_text(describe_test_set(results[0]))}",
        "\n".join(f"| {' | '.join(row)} |" for row in [header, alignment, *rows]),
        "\n".join(f"- {note}" for note in notes),
    ]


def _text(text: str) -> str:
    """Text that stays text anywhere but at the start of a line."""
    return html.escape(_MARKUP.sub(r"\\\g<0>", visible(text)), quote=False)
