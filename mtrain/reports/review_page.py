"""The page of `mtrain translate --report`: each text beside its translation."""

from collections.abc import Sequence
from pathlib import Path

from mtrain.documents.review import TextResult, count_results, describe_problem
from mtrain.files import write_bytes
from mtrain.filesystem import Access
from mtrain.languages import LanguagePair
from mtrain.reports.pages import MAX_ROWS, mark_differences, render, shortened


def write_review(
    path: Path | None, results: Sequence[TextResult], languages: LanguagePair, access: Access
) -> None:
    if not path:
        return
    first_of_each: dict[tuple[str, str], TextResult] = {}
    for each in results:
        first_of_each.setdefault((each.source, each.text), each)
    rows = sorted(first_of_each.values(), key=_trust)
    page = render(
        "review.html",
        rows=rows[:MAX_ROWS],
        left_out=max(0, len(rows) - MAX_ROWS),
        counts=count_results(results),
        languages=languages,
        has_several_files=len({each.file for each in results}) > 1,
        describe_problem=describe_problem,
        mark_differences=mark_differences,
        shortened=shortened,
    )
    write_bytes(path, page.encode(), access)


def _trust(result: TextResult) -> tuple[int, bool, bool, float]:
    return -len(result.problems), result.is_approved, result.origin != "model", result.score
