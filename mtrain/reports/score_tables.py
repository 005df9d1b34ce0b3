"""An evaluation's scores as a table for the terminal, as Markdown and as JUnit XML."""

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mtrain.evaluation.results import Evaluation, Gate, SystemResult, Warnings
from mtrain.evaluation.scoring import Comparison
from mtrain.metrics.scores import EXPECTED_CHRF, Score, decimals_of, metric_name
from mtrain.reports.terminal import visible
from mtrain.reports.text_tables import markdown_table, plain_table
from mtrain.text.markdown import escape_markdown

COLUMNS = ("system", "metric", "score", "95% interval", "baseline", "delta", "p-value")
TEXT_COLUMNS = 2  # the other columns hold numbers
ESTIMATE_NOTE = "The expected chrF is the model's own estimate, made without a reference."


def describe_evaluation(evaluation: Evaluation) -> str:
    """The table as plain text. Its lines are never wrapped or cut, as it often goes to a log."""
    parts = []
    for title, group in groupby(evaluation.results, _describe_test_set):
        results = list(group)
        rows = _score_rows(results)
        lines = [*plain_table(rows, TEXT_COLUMNS).split("\n"), ""] if rows else []
        lines += [f"{metric_name(name)}: {x.signature}" for name, x in results[0].scores.items()]
        lines += _notes(results)
        parts.append("\n".join([visible(title), *(visible(f"  {x}".rstrip()) for x in lines)]))
    return "\n\n".join(filter(None, [*parts, describe_gates(evaluation)]))


def describe_gates(evaluation: Evaluation) -> str | None:
    """For example "1 of 2 gates failed", or None if there are no gates."""
    total = sum(len(result.gates) for result in evaluation.results)
    verdict = "passed" if evaluation.passed else "failed"
    count = len(evaluation.failures) or total
    return f"{count} of {total} gate{'s' * (total != 1)} {verdict}" if total else None


def _score_rows(results: Sequence[SystemResult]) -> list[list[str]]:
    """A header, and a row for each system and metric of one test set. Empty if it has no score."""
    rows = [
        {"system": "" if i else result.system} | score_cells(metric, score)
        for result in results
        for i, (metric, score) in enumerate(_with_estimate(result).items())
    ]
    header = [column for column in COLUMNS if any(column in row for row in rows)]
    return [header, *([row.get(x, "") for x in header] for row in rows)] if rows else []


def _with_estimate(result: SystemResult) -> dict[str, Score]:
    """An estimate gets no interval or p-value: they would leave out its own error."""
    if (expected := result.expected_chrf) is None:
        return result.scores
    before = result.baseline_quality.expected_chrf if result.baseline_quality else None
    delta = None if before is None else expected - before
    return result.scores | {EXPECTED_CHRF: Score(expected, "", delta=delta)}


def score_cells(metric: str, score: Score) -> dict[str, str]:
    """A score as text, by those of the COLUMNS that it has."""
    form = f"z.{decimals_of(metric)}f"
    cells = {"metric": metric_name(metric), "score": f"{score.score:{form}}"}
    if score.interval:
        cells["95% interval"] = " to ".join(f"{bound:{form}}" for bound in score.interval)
    if score.delta is not None:
        cells["baseline"] = f"{score.score - score.delta:{form}}"
        cells["delta"] = f"{score.delta:+{form}}"
    if score.p_value is not None:
        cells["p-value"] = f"{score.p_value:.3f}"
    return cells


def _describe_test_set(result: SystemResult) -> str:
    against = f", against {result.baseline}" if result.baseline else ""
    return f"{result.test_set} ({result.segments:,} segment{'s' * (result.segments != 1)}){against}"


def _notes(results: Sequence[SystemResult]) -> list[str]:
    notes = [ESTIMATE_NOTE] if any(x.expected_chrf is not None for x in results) else []
    notes += [
        f"{result.system} has no estimate of its quality, so only a reference can give it a score."
        for result in results
        if not _with_estimate(result)
    ]
    notes += [
        f"Lines of {result.system} that are from a memory: {result.origins['memory']:,}."
        for result in results
        if result.origins and result.origins["memory"]
    ]
    return notes + list(filter(None, map(_describe_warnings, results)))


def _describe_warnings(result: SystemResult) -> str | None:
    warnings, baseline = result.warnings, result.baseline_warnings
    if warnings.without_source and not warnings.segments:
        return None  # too few checks were made to say "none"
    line = f"Warnings for {result.system}: {_count(warnings, result.segments)}."
    if baseline:
        line += f" The baseline: {_count(baseline, result.segments)}."
    if warnings.without_source:
        line += " Without a source, only empty lines and repetition are found."
    return line


def _count(warnings: Warnings, total: int) -> str:
    """For example "12 segments, 1.2% (9 number, 3 length)"."""
    if not (warned := warnings.segments):
        return "none"
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in warnings.kinds.items())
    return f"{warned:,} segment{'s' * (warned != 1)}, {warned / total:.1%} ({kinds})"


def job_summary(comparisons: Sequence[Comparison]) -> str:
    """The gates and the tables as Markdown."""
    evaluation = Evaluation.of([result for each in comparisons for result in each.results])
    gates = [gate for result in evaluation.results for gate in result.gates]
    verdicts = [
        f"- {'✅ Passed:' if gate.passed else '❌ **Failed:**'} {_escape(gate.message)}"
        for gate in sorted(gates, key=lambda gate: gate.passed)
    ]
    title = f"## Translation quality: {describe_gates(evaluation) or 'no gates set'}"
    blocks = [title, "\n".join(verdicts)]
    for comparison in comparisons:
        blocks += _markdown_section(comparison.results)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_section(results: Sequence[SystemResult]) -> list[str]:
    rows = [list(map(_escape, row)) for row in _score_rows(results)]
    notes = list(map(_escape, _notes(results)))
    scores = results[0].scores
    notes += [f"{_escape(metric_name(name))}: `{x.signature}`" for name, x in scores.items()]
    return [
        f"### {_escape(_describe_test_set(results[0]))}",
        markdown_table(rows, TEXT_COLUMNS) if rows else "",
        "\n".join(f"- {note}" for note in notes),
    ]


def _escape(text: str) -> str:
    return escape_markdown(visible(text))


def junit_report(comparisons: Sequence[Comparison]) -> str:
    root = Element("testsuites", name="mtrain evaluate")
    for comparison in comparisons:
        suite = SubElement(root, "testsuite", name=visible(comparison.test_set.request.name))
        properties = SubElement(suite, "properties")
        for result in comparison.results:
            values = {metric: each.score for metric, each in result.scores.items()}
            for metric, value in [*values.items(), ("expected_chrf", result.expected_chrf)]:
                if value is not None:
                    name = visible(f"{result.system}: {metric}")
                    SubElement(properties, "property", name=name, value=f"{value:.4f}")
            _add_tests(suite, result)
        _add_totals(suite)
    _add_totals(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_tests(suite: Element, result: SystemResult) -> None:
    """One test for each gate. Its name has no score in it, so that CI can track it over time."""
    table = describe_evaluation(Evaluation.of([result]))
    gates: list[Gate | None] = [*result.gates] or [None]  # some CI systems require a test
    for gate in gates:
        name = visible(f"{result.system}: {gate.name if gate else 'scored'}")
        test = SubElement(suite, "testcase", classname=visible(result.test_set), name=name)
        if gate and not gate.passed:
            message = visible(gate.message)
            SubElement(test, "failure", type=gate.name, message=message).text = message
        SubElement(test, "system-out").text = table


def _add_totals(element: Element) -> None:
    for total, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]:
        element.set(total, str(len(element.findall(f".//{tag}"))))
