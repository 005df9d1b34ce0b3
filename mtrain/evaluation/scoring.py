"""Scoring the systems of each test_set, alone and against the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mtrain.evaluation.results import Result, judge
from mtrain.evaluation.systems import Job, translate_all
from mtrain.evaluation.test_sets import System, TestSet, kept_translations, warn_about_system
from mtrain.events import ProgressListener, StageEvent
from mtrain.files import write_lines
from mtrain.metrics.bootstrap import RESAMPLES, interval, p_value, resample
from mtrain.metrics.faults import find_faults
from mtrain.metrics.ngrams import Numbers
from mtrain.metrics.scores import Counts, Score, score_counts
from mtrain.text.words import words


@dataclass(frozen=True, eq=False)
class Scored:
    """A system's result, with the detail behind it."""

    result: Result
    translations: list[str]
    counts: Counts
    faults: dict[str, list[int]]  # the indices of the segments


@dataclass(frozen=True)
class Comparison:
    test_set: TestSet
    systems: list[Scored]
    baseline: Scored | None

    @property
    def results(self) -> list[Result]:
        return [system.result for system in self.systems]


def score_test_sets(test_sets: Sequence[TestSet], on_event: ProgressListener) -> list[Comparison]:
    ways = [system.translations for test_set in test_sets for system in test_set.all_systems]
    kept = dict(pair for test_set in test_sets for pair in kept_translations(test_set))
    translated = {}
    for job, lines in translate_all([way for way in ways if isinstance(way, Job)], on_event):
        translated[job] = lines
        for path in (path for path, its_job in kept.items() if its_job == job):
            write_lines(path, lines)  # at once, so that a later failure does not lose them
    return [_compare(test_set, translated, on_event) for test_set in test_sets]


def _compare(
    test_set: TestSet, translated: Mapping[Job, list[str]], on_event: ProgressListener
) -> Comparison:
    request, size = test_set.request, len(test_set.references[0])
    texts = [_translations(system, test_set, translated) for system in test_set.all_systems]
    counts = test_set.scorer.count(
        texts,
        test_set.references,
        lambda done: on_event(StageEvent(f"Scoring {request.name}", done, size, "segments")),
    )
    scored = []
    for at, scores in enumerate(_scores(test_set, counts, on_event)):
        name, is_baseline = str(test_set.all_systems[at].path), at == len(test_set.systems)
        faults = find_faults(texts[at], test_set.references, test_set.sources)
        result = Result(
            system=name,
            test_set=request.name,
            segments=size,
            scores=scores,
            baseline=str(test_set.baseline.path) if test_set.baseline and not is_baseline else None,
            faults={fault: len(found) for fault, found in faults.items()},
            gates=[] if is_baseline else judge(name, scores, request),
        )
        scored.append(Scored(result, texts[at], counts[at], faults))
    return Comparison(
        test_set, scored[: len(test_set.systems)], scored[-1] if test_set.baseline else None
    )


def _translations(
    system: System, test_set: TestSet, translated: Mapping[Job, list[str]]
) -> list[str]:
    way = system.translations
    lines = translated[way] if isinstance(way, Job) else way
    warn_about_system(system.path, lines, test_set)
    return lines


def _scores(
    test_set: TestSet, counts: list[Counts], on_event: ProgressListener
) -> list[dict[str, Score]]:
    """The scores of each entrant, of which the baseline is the last."""
    scorer, settings = test_set.scorer, test_set.request.settings
    has_intervals = settings.confidence or settings.html is not None
    resampled, resampling = [], {}
    if has_intervals or test_set.baseline:
        resampling = {"bs": RESAMPLES, "seed": settings.seed}
        resampled = resample(
            counts,
            settings.seed,
            lambda done: on_event(StageEvent("Resampling", done, RESAMPLES, "times")),
        )

    def score(at: int, metric: str) -> Score:
        value = score_counts(metric, counts[at][metric].sum(0))
        signature = scorer.signature(metric, len(test_set.references), **resampling)
        bounds = interval(resampled[at][metric]) if has_intervals else None
        if not test_set.baseline or at == len(test_set.systems):
            return Score(value, signature, bounds)
        delta = value - score_counts(metric, counts[-1][metric].sum(0))
        chance = p_value(resampled[at][metric], resampled[-1][metric], delta)
        return Score(value, signature, bounds, delta, chance)

    return [{metric: score(at, metric) for metric in each} for at, each in enumerate(counts)]


LENGTH_GROUPS = 5
SMALLEST_GROUP = 20  # segments, roughly; fewer give a BLEU that is mostly noise


@dataclass(frozen=True)
class LengthGroup:
    shortest: int  # words in the first reference
    longest: int
    segments: int
    bleu: list[float]  # of each system


class Breakdown:
    def __init__(self, test_set: TestSet, systems: list[Scored]) -> None:
        self._systems = systems
        self._lengths = np.array([len(words(line)) for line in test_set.references[0]])
        self.chrf: dict[Scored, Numbers] = {  # of each segment, for which BLEU is too coarse
            system: np.array([score_counts("chrf", row) for row in system.counts["chrf"]])
            for system in systems
        }

    def by_length(self) -> list[LengthGroup]:
        """Groups of about equal size, which suits captions and whole paragraphs alike."""
        wanted = min(LENGTH_GROUPS, max(2, len(self._lengths) // SMALLEST_GROUP))
        edges = np.quantile(self._lengths, np.arange(1, wanted) / wanted)
        group_of = np.searchsorted(edges, self._lengths)
        groups = []
        for group in np.unique(group_of):
            inside = group_of == group
            lengths = self._lengths[inside]
            totals = [system.counts["bleu"][inside].sum(0) for system in self._systems]
            bleu = [score_counts("bleu", each) for each in totals]
            groups.append(LengthGroup(int(lengths.min()), int(lengths.max()), len(lengths), bleu))
        return groups

    def worse(self, system: Scored, than: Scored | None) -> list[int]:
        """The segments where a system is worse than another, or than perfect, the costliest first.

        The loss is weighted by length, or the list would fill with one-word segments.
        """
        loss = (self.chrf[than] if than else 100) - self.chrf[system]
        if not than:
            loss[self._lengths == 0] = 0  # an empty reference gives 0 to every translation
        order = np.argsort(-loss * np.maximum(self._lengths, 1), kind="stable")
        return order[: np.count_nonzero(loss > 0)].tolist()
