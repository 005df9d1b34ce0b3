"""An evaluation's scores as a table for the terminal, as Markdown and as JUnit XML."""

import html
import re
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mtrain.evaluation.results import Evaluation, Gate, SystemResult, Warnings
from mtrain.evaluation.scoring import Comparison
from mtrain.metrics.scores import METRIC_NAMES, Score
from mtrain.reports.terminal import visible
from mtrain.reports.text_tables import markdown_table, plain_table

TEXT_COLUMNS = 2  # the other columns hold numbers
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]|~$#@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # between two letters an underscore does nothing
    r"|:(?! )|(?<=www)\.",  # these would start an emoji or a link
    re.IGNORECASE,
)


def describe_evaluation(evaluation: Evaluation) -> str:
    """The table as plain text. Its lines are never wrapped or cut, as it often goes to a log."""
    parts = []
    for title, group in groupby(evaluation.results, _describe_test_set):
        results = list(group)
        lines = [*plain_table(_score_rows(results), TEXT_COLUMNS).split("\n"), ""]
        lines += [f"{METRIC_NAMES[name]}: {x.signature}" for name, x in results[0].scores.items()]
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
    """A header, and a row for each system and metric of one test set."""
    rows = [
        {"system": "" if i else result.system, "metric": METRIC_NAMES[metric]} | _cells(score)
        for result in results
        for i, (metric, score) in enumerate(result.scores.items())
    ]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def _cells(score: Score) -> dict[str, str]:
    cells = {"score": f"{score.score:.2f}"}
    if score.interval:
        cells["95% interval"] = "{:.2f} to {:.2f}".format(*score.interval)
    if score.delta is not None:
        cells["baseline"] = f"{score.score - score.delta:z.2f}"
        cells["delta"] = f"{score.delta:+z.2f}"
        cells["p-value"] = f"{score.p_value:.3f}"
    return cells


def _describe_test_set(result: SystemResult) -> str:
    against = f", against {result.baseline}" if result.baseline else ""
    return f"{result.test_set} ({result.segments:,} segment{'s' * (result.segments != 1)}){against}"


def _notes(results: Sequence[SystemResult]) -> list[str]:
    reused = [
        f"Lines of {result.system} that are from a memory: {result.origins['memory']:,}."
        for result in results
        if result.origins and result.origins["memory"]
    ]
    return reused + list(filter(None, map(_describe_warnings, results)))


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
    notes += [f"{METRIC_NAMES[name]}: `{x.signature}`" for name, x in results[0].scores.items()]
    return [
        f"### {_escape(_describe_test_set(results[0]))}",
        markdown_table(rows, TEXT_COLUMNS),
        "\n".join(f"- {note}" for note in notes),
    ]


def _escape(text: str) -> str:
    """Escape Markdown and HTML. The result must not stand at the start of a line."""
    return html.escape(_MARKDOWN_SYNTAX.sub(r"\\\g<0>", visible(text)), quote=False)


def junit_report(comparisons: Sequence[Comparison]) -> str:
    root = Element("testsuites", name="mtrain evaluate")
    for comparison in comparisons:
        suite = SubElement(root, "testsuite", name=visible(comparison.test_set.request.name))
        properties = SubElement(suite, "properties")
        for result in comparison.results:
            for metric, score in result.scores.items():
                name = visible(f"{result.system}: {metric}")
                SubElement(properties, "property", name=name, value=f"{score.score:.4f}")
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
