"""Translating each test set with its models, and scoring every system against the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mtrain.evaluation.checking import Problems, check_translations
from mtrain.evaluation.misleading import warn_about_system
from mtrain.evaluation.pairing import NamedText
from mtrain.evaluation.results import SystemResult, Warnings, check_gates
from mtrain.evaluation.systems import JobOutput, TranslationJob, translate_all
from mtrain.evaluation.test_sets import TestSet, output_files
from mtrain.events import ProgressListener, StageEvent
from mtrain.files import write_lines
from mtrain.filesystem import Access
from mtrain.metrics.bootstrap import RESAMPLES, interval, p_value, resample
from mtrain.metrics.scores import MetricCounts, Score, score_counts


@dataclass(frozen=True, eq=False)
class ScoredSystem:
    """A system's result, with the details of each segment for the HTML page."""

    result: SystemResult
    translations: list[str]
    counts: MetricCounts
    problems: Problems


@dataclass(frozen=True)
class Comparison:
    """All systems, scored on one test set."""

    test_set: TestSet
    systems: list[ScoredSystem]
    baseline: ScoredSystem | None

    @property
    def results(self) -> list[SystemResult]:
        return [system.result for system in self.systems]


def score_test_sets(test_sets: Sequence[TestSet], on_event: ProgressListener) -> list[Comparison]:
    systems = [system for test_set in test_sets for system in test_set.systems]
    jobs = [
        system.translations for system in systems if isinstance(system.translations, TranslationJob)
    ]
    outputs = {path: job for test_set in test_sets for path, job in output_files(test_set)}
    translated, access = {}, Access.of(path for each in test_sets for path in each.inputs)
    for job, output in translate_all(jobs, on_event):
        translated[job] = output
        for path in (path for path in outputs if outputs[path] == job):
            write_lines(path, output.lines, access)  # now, or a later failure would lose them
    return [_compare(test_set, translated, on_event) for test_set in test_sets]


def _compare(
    test_set: TestSet, translated: Mapping[TranslationJob, JobOutput], on_event: ProgressListener
) -> Comparison:
    request, baseline, size = test_set.request, test_set.baseline, len(test_set.references[0])
    given = (system.translations for system in test_set.systems)
    outputs = [
        translated[each] if isinstance(each, TranslationJob) else JobOutput(each) for each in given
    ]
    texts = [each.lines for each in outputs]
    for system, lines in zip(test_set.systems, texts, strict=True):
        test_set.check_output(NamedText(system.name, lines))
        warn_about_system(NamedText(system.name, lines), test_set.named_references, test_set.scorer)
    counts = test_set.scorer.count(
        texts,
        test_set.references,
        lambda done: on_event(StageEvent(f"Scoring {request.name}", done, size, "segments")),
    )
    scores = _scores(test_set, counts, on_event)
    problems = check_translations(texts, test_set)
    warnings = [Warnings.of(each.values(), test_set.sources is not None) for each in problems]
    scored = []
    for i, system in enumerate(test_set.systems):
        result = SystemResult(
            system=system.name,
            test_set=request.name,
            segments=size,
            scores=scores[i],
            baseline=baseline.name if baseline and system is not baseline else None,
            gates=[],
            warnings=warnings[i],
            baseline_warnings=warnings[-1] if baseline and system is not baseline else None,
            origins=outputs[i].origins,
        )
        if system is not baseline:
            result = replace(result, gates=check_gates(result, request))
        scored.append(ScoredSystem(result, texts[i], counts[i], problems[i]))
    scored_baseline = scored.pop() if baseline else None
    return Comparison(test_set, scored, scored_baseline)


def _scores(
    test_set: TestSet, counts: list[MetricCounts], on_event: ProgressListener
) -> list[dict[str, Score]]:
    """The scores of each system, with intervals and p-values where they are needed."""
    settings = test_set.request.settings
    has_intervals = settings.confidence or settings.html is not None
    resampled, resampling = [], {}
    if has_intervals or test_set.baseline:
        resampling = {"bs": RESAMPLES, "seed": settings.seed}  # for the signature
        resampled = resample(
            counts,
            settings.seed,
            lambda done: on_event(StageEvent("Resampling", done, RESAMPLES, "times")),
        )

    def score(i: int, metric: str) -> Score:
        value = score_counts(metric, counts[i][metric].sum(0))
        signature = test_set.scorer.signature(metric, test_set.references, **resampling)
        bounds = interval(resampled[i][metric]) if has_intervals else None
        if not test_set.baseline or test_set.systems[i] is test_set.baseline:
            return Score(value, signature, bounds)
        delta = value - score_counts(metric, counts[-1][metric].sum(0))  # the baseline is last
        p = p_value(resampled[i][metric], resampled[-1][metric], delta)
        return Score(value, signature, bounds, delta, p)

    return [{metric: score(i, metric) for metric in each} for i, each in enumerate(counts)]
