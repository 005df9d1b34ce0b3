"""Translating each test set with its models, and scoring every system against the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mtrain.evaluation.checking import Problems, check_translations
from mtrain.evaluation.gates import check_gates
from mtrain.evaluation.misleading import warn_about_system
from mtrain.evaluation.pairing import NamedText
from mtrain.evaluation.results import SystemResult, Warnings
from mtrain.evaluation.systems import JobOutput, TranslationJob, translate_all
from mtrain.evaluation.test_sets import TestSet, output_files
from mtrain.events import ProgressListener, StageEvent, ticking
from mtrain.files import write_lines
from mtrain.filesystem import Access
from mtrain.metrics.bootstrap import RESAMPLES, interval, p_value, resample
from mtrain.metrics.counts import count_mean
from mtrain.metrics.scores import EXPECTED_CHRF, MetricCounts, Score, score_counts, score_segment


@dataclass(frozen=True, eq=False)
class ScoredSystem:
    """A system's result, with the details of each segment for the reports."""

    result: SystemResult
    output: JobOutput
    counts: MetricCounts
    problems: Problems

    def scores_of(self, index: int) -> dict[str, float]:
        """One segment's score by each metric, and its expected chrF if it has one."""
        scores = {name: score_segment(name, rows[index]) for name, rows in self.counts.items()}
        quality = self.output.translations[index].quality if self.output.translations else None
        return scores if quality is None else scores | {EXPECTED_CHRF: quality}


@dataclass(frozen=True)
class Comparison:
    """All systems, scored on one test set."""

    test_set: TestSet
    systems: list[ScoredSystem]
    baseline: ScoredSystem | None

    @property
    def results(self) -> list[SystemResult]:
        return [system.result for system in self.systems]

    @property
    def with_baseline(self) -> list[ScoredSystem]:
        """The baseline comes first."""
        return [self.baseline, *self.systems] if self.baseline else self.systems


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
    request, baseline = test_set.request, test_set.baseline
    given = (system.translations for system in test_set.systems)
    outputs = [
        translated[each] if isinstance(each, TranslationJob) else JobOutput(each) for each in given
    ]
    for system, output in zip(test_set.systems, outputs, strict=True):
        text = NamedText(system.name, output.lines)
        test_set.check_output(text)
        if test_set.scorer:
            warn_about_system(text, test_set.named_references, test_set.scorer)
    counts = _count(test_set, [each.lines for each in outputs], on_event)
    scores = _scores(test_set, counts, on_event)
    problems = check_translations(outputs, test_set)
    warnings = [Warnings.of(each.values(), test_set.sources is not None) for each in problems]
    scored = []
    for i, system in enumerate(test_set.systems):
        against = None if system is baseline else baseline
        result = SystemResult(
            system=system.name,
            test_set=request.name,
            segments=test_set.size,
            scores=scores[i],
            baseline=against.name if against else None,
            gates=[],
            warnings=warnings[i],
            baseline_warnings=warnings[-1] if against else None,
            origins=outputs[i].origins,
            quality=outputs[i].quality,
            baseline_quality=outputs[-1].quality if against else None,
        )
        if system is not baseline:
            result = replace(result, gates=check_gates(result, request))
        scored.append(ScoredSystem(result, outputs[i], counts[i], problems[i]))
    scored_baseline = scored.pop() if baseline else None
    return Comparison(test_set, scored, scored_baseline)


def _count(
    test_set: TestSet, texts: list[list[str]], on_event: ProgressListener
) -> list[MetricCounts]:
    """Each system's counts for our metrics, and then for the outside ones."""
    stage, references = f"Scoring {test_set.request.name}", test_set.references
    counts: list[MetricCounts] = [{} for _ in texts]
    if test_set.scorer:
        counts = test_set.scorer.count(
            texts,
            references,
            lambda done: on_event(StageEvent(stage, done, test_set.size, "segments")),
        )
    for scorer in test_set.outside_scorers:
        with ticking(f"{stage} with {scorer.name}", on_event):
            distinct = dict.fromkeys(map(tuple, texts))  # equal translations are scored once
            found = {lines: scorer.score(lines, test_set.sources, references) for lines in distinct}
        for lines, own in zip(texts, counts, strict=True):
            own[scorer.name] = np.array(count_mean(found[tuple(lines)]))
    return counts


def _scores(
    test_set: TestSet, counts: list[MetricCounts], on_event: ProgressListener
) -> list[dict[str, Score]]:
    """The scores of each system, with intervals and p-values where they are needed."""
    settings = test_set.request.settings
    has_intervals = settings.confidence or settings.html is not None
    resampled, resampling = [], {}
    if counts[0] and (has_intervals or test_set.baseline):
        resampling = {"bs": RESAMPLES, "seed": settings.seed}  # for the signature
        resampled = resample(
            counts,
            settings.seed,
            lambda done: on_event(StageEvent("Resampling", done, RESAMPLES, "times")),
        )

    signatures = {each.name: each.signature(**resampling) for each in test_set.outside_scorers}
    if own := test_set.scorer:
        for metric in counts[0].keys() - signatures.keys():
            signatures[metric] = own.signature(metric, test_set.references, **resampling)

    def score(i: int, metric: str) -> Score:
        value, signature = score_counts(metric, counts[i][metric].sum(0)), signatures[metric]
        bounds = interval(resampled[i][metric]) if has_intervals else None
        if not test_set.baseline or test_set.systems[i] is test_set.baseline:
            return Score(value, signature, bounds)
        delta = value - score_counts(metric, counts[-1][metric].sum(0))  # the baseline is last
        p = p_value(resampled[i][metric], resampled[-1][metric], delta)
        return Score(value, signature, bounds, delta, p)

    return [{metric: score(i, metric) for metric in each} for i, each in enumerate(counts)]
