"""Which words of a translation come from which stretch of its source.

A stretch is left out of the source, and the translation is scored again: the words whose
probability falls are the ones that it caused. This asks an engine for nothing but scores, so it
serves ensembles and exported models, which attention weights would not.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtrain.engines.engine import Engine, Model

EMPTY_RUN = 100  # the evidence that it costs to leave a stretch without a word

Span = tuple[int, int]
Falls = NDArray[np.float64]  # [spans, tokens]: how far a token's log p falls without a span


class Question(NamedTuple):
    source: str
    spans: list[Span]  # of the source
    output: list[int]


def dependence(
    questions: Sequence[Question], engine: Engine[Model], batch_size: int
) -> list[Falls]:
    if not questions:
        return []
    encode = engine.model.tokenizer.encode
    pairs = [
        (encode(text), output)
        for source, spans, output in questions
        for text in [source, *(source[:start] + source[end:] for start, end in spans)]
    ]
    scored = engine.log_probs(pairs, batch_size)
    edges = accumulate((1 + len(each.spans) for each in questions), initial=0)
    tables = (np.array(scored[start:end])[:, :-1] for start, end in pairwise(edges))
    return [table[0] - table[1:] for table in tables]


def divide(evidence: NDArray[np.float64]) -> list[int]:
    """Cut words into one run for each stretch, in order, so that the runs hold the most evidence.

    `evidence` is [stretches, words]. The result has the first word of each run but the first.
    """
    count = evidence.shape[1]
    before = np.pad(evidence.cumsum(axis=1), [(0, 0), (1, 0)])  # in the first so many words
    costs = EMPTY_RUN * (evidence.max(axis=1) > 0)
    best = [np.array([0, *[-np.inf] * count])]  # for so many stretches, by the words that they take
    for sums, cost in zip(before, costs, strict=True):
        filled = np.maximum.accumulate(best[-1] - sums)[:-1] + sums[1:]
        best.append(np.maximum(best[-1] - cost, [-np.inf, *filled]))
    cuts = [count]
    for stretch in range(len(evidence) - 1, 0, -1):
        totals = (best[stretch] - before[stretch])[: cuts[-1] + 1]
        totals[-1] -= costs[stretch]
        cuts.append(int(totals.argmax()))
    return cuts[:0:-1]
