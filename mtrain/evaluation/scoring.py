"""Scoring the systems of each trial, alone and against the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mtrain.evaluation.results import Result, judge
from mtrain.evaluation.systems import Job, translate_all
from mtrain.evaluation.test_sets import System, Trial, kept_translations, warn_about_system
from mtrain.events import Advanced, ProgressListener
from mtrain.files import write_lines
from mtrain.metrics.bootstrap import RESAMPLES, interval, p_value, resample
from mtrain.metrics.faults import find_faults
from mtrain.metrics.scores import Counts, Numbers, Score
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
    trial: Trial
    systems: list[Scored]
    baseline: Scored | None

    @property
    def results(self) -> list[Result]:
        return [system.result for system in self.systems]


def run_trials(trials: Sequence[Trial], tell: ProgressListener) -> list[Comparison]:
    ways = [system.translations for trial in trials for system in trial.entrants]
    kept = dict(pair for trial in trials for pair in kept_translations(trial))
    translated = {}
    for job, lines in translate_all([way for way in ways if isinstance(way, Job)], tell):
        translated[job] = lines
        for path in (path for path, its_job in kept.items() if its_job == job):
            write_lines(path, lines)  # at once, so that a later failure does not lose them
    return [_compare(trial, translated, tell) for trial in trials]


def _compare(
    trial: Trial, translated: Mapping[Job, list[str]], tell: ProgressListener
) -> Comparison:
    request, size = trial.request, len(trial.references[0])
    texts = [_translations(system, trial, translated) for system in trial.entrants]
    counts = trial.scorer.count(
        texts,
        trial.references,
        lambda done: tell(Advanced(f"Scoring {request.name}", done, size, "segments")),
    )
    scored = []
    for at, scores in enumerate(_scores(trial, counts, tell)):
        name, is_baseline = str(trial.entrants[at].path), at == len(trial.systems)
        faults = find_faults(texts[at], trial.references, trial.sources)
        result = Result(
            system=name,
            test_set=request.name,
            segments=size,
            scores=scores,
            baseline=str(trial.baseline.path) if trial.baseline and not is_baseline else None,
            faults={fault: len(found) for fault, found in faults.items()},
            gates=[] if is_baseline else judge(name, scores, request),
        )
        scored.append(Scored(result, texts[at], counts[at], faults))
    return Comparison(trial, scored[: len(trial.systems)], scored[-1] if trial.baseline else None)


def _translations(system: System, trial: Trial, translated: Mapping[Job, list[str]]) -> list[str]:
    way = system.translations
    lines = translated[way] if isinstance(way, Job) else way
    warn_about_system(system.path, lines, trial.references[0], trial.scorer.tokeniser)
    return lines


def _scores(trial: Trial, counts: list[Counts], tell: ProgressListener) -> list[dict[str, Score]]:
    """The scores of each entrant, of which the baseline is the last."""
    scorer, settings = trial.scorer, trial.request.settings
    has_intervals = settings.confidence or settings.html is not None
    resampled, resampling = [], {}
    if has_intervals or trial.baseline:
        resampling = {"bs": RESAMPLES, "seed": settings.seed}
        resampled = resample(
            scorer,
            counts,
            settings.seed,
            lambda done: tell(Advanced("Resampling", done, RESAMPLES, "times")),
        )

    def score(at: int, metric: str) -> Score:
        value = scorer.value(metric, counts[at][metric].sum(0))
        signature = scorer.signature(metric, len(trial.references), **resampling)
        bounds = interval(resampled[at][metric]) if has_intervals else None
        if not trial.baseline or at == len(trial.systems):
            return Score(value, signature, bounds)
        delta = value - scorer.value(metric, counts[-1][metric].sum(0))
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
    def __init__(self, trial: Trial, systems: list[Scored]) -> None:
        self._scorer, self._systems = trial.scorer, systems
        self._lengths = np.array([len(words(line)) for line in trial.references[0]])
        self.chrf: dict[Scored, Numbers] = {  # of each segment, for which BLEU is too coarse
            system: np.array([trial.scorer.value("chrf", row) for row in system.counts["chrf"]])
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
            bleu = [self._scorer.value("bleu", each) for each in totals]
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
