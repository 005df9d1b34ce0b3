"""Which words of a translation come from which span of its source.

This is occlusion saliency: a span is left out of the source, and the translation is scored again.
The words whose probability falls come from that span. It needs only scores from an engine, so it
also works for ensembles and exported models, which give no attention weights.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtrain.engines.engine import Engine

Saliency = NDArray[np.float64]  # [spans, tokens]: how far a token's log p falls without a span


class Occlusion(NamedTuple):
    """A source, the spans to leave out of it one by one, and its translation."""

    source: str
    spans: list[tuple[int, int]]
    output: list[int]


def occlusion_saliency(
    occlusions: Sequence[Occlusion], engine: Engine, batch_size: int
) -> list[Saliency]:
    pairs = [
        (ids, output)
        for source, spans, output in occlusions
        for ids in engine.tokenizer.encode_source(
            [source, *(source[:start] + source[end:] for start, end in spans)]
        )
    ]
    scored = engine.log_probs(pairs, batch_size)
    edges = accumulate((1 + len(each.spans) for each in occlusions), initial=0)
    tables = (np.array(scored[start:end])[:, :-1] for start, end in pairwise(edges))
    return [table[0] - table[1:] for table in tables]
