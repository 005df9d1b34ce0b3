"""What each step of the pipeline gains or costs a model: translating with and without it."""

import math
import time
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from mtrain.engines.engine import Engine, IdPair, SearchOptions
from mtrain.metrics.scores import sentence_chrf
from mtrain.search.hypotheses import Hypothesis, Request
from mtrain.storage.directions import STEPS, Step
from mtrain.text.proportions import Pairs
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

FIRST_PAIRS = 32  # they are always tried, and show how long the others will take
# A step clearly harms a model if the lines that it changes are that much worse on average, and if
# chance would hardly explain it.
CLEAR_LOSS, STANDARD_ERRORS, FEWEST_LINES = 1.5, 3, 5


class Effect(NamedTuple):
    gains: list[float]  # in chrF, for each line that the step changes

    @property
    def gain(self) -> float:
        return fmean(self.gains)

    @property
    def is_harmful(self) -> bool:
        if len(self.gains) < FEWEST_LINES:
            return False
        error = stdev(self.gains) / math.sqrt(len(self.gains))
        return -self.gain >= max(CLEAR_LOSS, STANDARD_ERRORS * error)


class Ablation(NamedTuple):
    pairs: int  # that there was time for
    effects: dict[Step, Effect]  # of the steps that have changed a line


def ablate(pipeline: Pipeline, options: PipelineOptions, pairs: Pairs, seconds: float) -> Ablation:
    """Try each step on as many of the pairs as the time allows."""
    pipeline = Pipeline(_Remembering(pipeline.engine), pipeline.table)
    effects, done = {step: Effect([]) for step in STEPS}, 0

    def translate(some: Pairs, without: tuple[Step, ...] = ()) -> list[str]:
        units = as_units(source for source, _ in some)
        return [each.text for each in pipeline.translate(units, options.without(without))]

    for some in _in_time(pairs, seconds):
        both = zip(some, translate(some), translate(some, STEPS), strict=True)
        changed = {pair: usual for pair, usual, bare in both if usual != bare}
        for step, effect in effects.items():
            others = translate(list(changed), (step,))
            for ((_, reference), usual), other in zip(changed.items(), others, strict=True):
                if usual != other:
                    on, off = (sentence_chrf(x, reference) for x in (usual, other))
                    effect.gains.append(on - off)
        done += len(some)
    return Ablation(done, {step: each for step, each in effects.items() if each.gains})


def _in_time(pairs: Pairs, seconds: float) -> Iterator[Pairs]:
    """In parts, each of which should take at most half of the time that is left."""
    start, done, size = time.monotonic(), 0, FIRST_PAIRS
    while size > 0 and done < len(pairs):
        yield pairs[done : (done := done + size)]
        used = max(time.monotonic() - start, 1e-6)
        size = min(4 * done, int((seconds - used) / 2 * done / used))


class _Remembering:
    """An engine that searches each input once. Most are the same with and without a step."""

    def __init__(self, engine: Engine) -> None:
        self.card, self.tokenizer, self._engine = engine.card, engine.tokenizer, engine
        self._found: dict[str, list[Hypothesis]] = {}

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        keys = [repr((each, options)) for each in requests]
        if new := {x: y for x, y in zip(keys, requests, strict=True) if x not in self._found}:
            self._found.update(zip(new, self._engine.search([*new.values()], options), strict=True))
        return [self._found[key] for key in keys]

    def log_probs(self, pairs: Sequence[IdPair], batch_size: int) -> list[list[float]]:
        return self._engine.log_probs(pairs, batch_size)
