"""The page of `mtrain translate --report`: each text beside its translation."""

from collections.abc import Sequence
from pathlib import Path

from mtrain.checks.problems import LOW_QUALITY
from mtrain.documents.review import TextResult, count_results, describe_problem
from mtrain.engines.loading import ModelSpec
from mtrain.files import write_bytes
from mtrain.filesystem import Access
from mtrain.metrics.grades import GRADES
from mtrain.reports.pages import MAX_ROWS, mark_differences, mark_words, render, shortened
from mtrain.storage.directions import Direction
from mtrain.translation.options import PipelineOptions
from mtrain.translation.outlook import NO_ESTIMATE, Outlook


def write_review(
    path: Path | None,
    results: Sequence[TextResult],
    spec: ModelSpec,
    options: PipelineOptions,
    access: Access,
) -> None:
    if path:
        model = Path(*Path(spec.name).parts[-2:])  # a reviewer need not know the whole path
        write_bytes(path, review_page(results, spec.card, options, str(model)), access)


def review_page(
    results: Sequence[TextResult], card: Direction, options: PipelineOptions, model: str = ""
) -> bytes:
    places: dict[tuple[str, str], list[TextResult]] = {}
    for each in results:
        places.setdefault((each.source, each.text), []).append(each)
    rows = sorted(places.values(), key=lambda same: _trust(same[0]))
    return render(
        "review.html",
        rows=rows[:MAX_ROWS],
        left_out=max(0, len(rows) - MAX_ROWS),
        counts=count_results(results),
        languages=card.languages,
        files=list(dict.fromkeys(each.file for each in results)),
        model=model,
        estimate=card.estimate,
        no_estimate=NO_ESTIMATE.replace("`", ""),
        outlook=Outlook.of(results).sentence(card),
        min_quality=options.min_quality,
        grades=GRADES,
        low_quality=LOW_QUALITY,
        describe_problem=describe_problem,
        mark_differences=mark_differences,
        mark_words=mark_words,
        shortened=shortened,
    ).encode()


def _trust(result: TextResult) -> tuple[float, int, bool, bool, float]:
    """Without an estimate, the warnings and the model's score must do."""
    others = -len(result.problems), result.is_approved, result.origin != "model", result.score
    return result.quality or 0, *others
