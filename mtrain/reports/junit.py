"""An evaluation as JUnit XML: a suite for each test set, and a test for each gate."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mtrain.evaluation.comparison import Comparison
from mtrain.evaluation.results import Evaluation, Gate, Result
from mtrain.reports.score_table import describe_evaluation
from mtrain.reports.visible import visible


def junit_report(comparisons: Sequence[Comparison]) -> str:
    root = Element("testsuites", name="mtrain evaluate")
    for comparison in comparisons:
        suite = SubElement(root, "testsuite", name=visible(comparison.trial.request.name))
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


def _add_tests(suite: Element, result: Result) -> None:
    """A test's name holds no figure, so that CI can follow it from one job to the next."""
    table = describe_evaluation(Evaluation.of([result]))
    # Some CI systems reject a report without a test.
    gates: list[Gate | None] = [*result.gates] or [None]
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
