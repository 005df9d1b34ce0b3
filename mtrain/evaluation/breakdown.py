"""Where a score comes from: which lengths of sentence, and which segments."""

from dataclasses import dataclass

import numpy as np

from mtrain.evaluation.comparison import Scored
from mtrain.evaluation.trials import Trial
from mtrain.metrics.scores import Numbers
from mtrain.metrics.words import words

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
