"""`mtrain evaluate` as a function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtrain.evaluation.results import Evaluation
from mtrain.evaluation.scoring import Comparison, score_test_sets
from mtrain.evaluation.suites import Settings, make_requests
from mtrain.evaluation.test_sets import check_destinations, prepare_test_sets
from mtrain.files import PathLike, write_bytes
from mtrain.filesystem import Access
from mtrain.reports.evaluation_page import evaluation_page
from mtrain.reports.score_tables import job_summary, junit_report
from mtrain.reports.segment_table import segment_table
from mtrain.reports.terminal import StageDisplay, say, visible
from mtrain.translation.options import takes_options

_REPORTS = {
    "junit": junit_report,
    "markdown": job_summary,
    "html": evaluation_page,
    "segments": segment_table,
}
_QUOTING = ("html", "segments")  # these hold the texts, so they are as private as the inputs


@takes_options(Settings)
def evaluate(
    *,
    suite: PathLike | None = None,
    _order: Sequence[str] = (),  # how the command line mixed --ckpt and --hypothesis
    **options: Any,
) -> Evaluation:
    """Score as `mtrain evaluate` does. A failed gate makes `passed` false and raises nothing.

    Each flag is a keyword, such as `ckpt="runs/base"` or `min_bleu=30`. A repeated flag is a list.
    """
    given = {key: value for key, value in options.items() if _is_given(value)}
    suite_file = None if suite is None else Path(suite)
    test_sets = []
    for request in make_requests(suite_file, given):
        with request.explaining():
            test_sets += prepare_test_sets(request, _order)
    check_destinations(test_sets, suite_file)
    with StageDisplay() as display:
        comparisons = score_test_sets(test_sets, display.show)
    _say_outlooks(comparisons)
    _write_reports(comparisons)
    return Evaluation.of([result for each in comparisons for result in each.results])


def _is_given(value: object) -> bool:
    is_empty = isinstance(value, list | tuple) and not value
    return value is not None and not is_empty


def _say_outlooks(comparisons: list[Comparison]) -> None:
    for comparison in comparisons:
        request = comparison.test_set.request
        for system in comparison.with_baseline:
            if system.output.outlook:
                say(visible(f"{request.subject(system.result.system)}: {system.output.outlook}"))


def _write_reports(comparisons: list[Comparison]) -> None:
    """Each file reports on the test sets that name it, which is usually all of them."""
    for kind, make_report in _REPORTS.items():
        by_file: dict[Path, tuple[Path, list[Comparison]]] = {}
        for comparison in comparisons:
            if path := getattr(comparison.test_set.request.settings, kind):
                by_file.setdefault(path.resolve(), (path, []))[1].append(comparison)
        for path, covered in by_file.values():
            quoted = [file for each in covered for file in each.test_set.inputs if kind in _QUOTING]
            write_bytes(path, make_report(covered).encode(), Access.of(quoted))
