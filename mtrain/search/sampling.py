"""Drawing each token at random: a search whose beam is one wide."""

from collections.abc import Sequence

import numpy as np
import torch

from mtrain.search.beam import Candidates, Step


class Sampler:
    """Each sentence has a generator of its own, so its draws don't depend on its batch."""

    def __init__(self, seeds: Sequence[Sequence[int]], temperature: float, top_p: float) -> None:
        self._generators = [np.random.default_rng(seed) for seed in seeds]
        self._temperature, self._top_p = temperature, top_p

    def __call__(self, step: Step, count: int) -> Candidates:
        log_probs = step.log_probs[:, 0]  # [sentences, vocabulary]
        probs = (log_probs / self._temperature).softmax(dim=1)
        if self._top_p < 1:  # keep the fewest tokens that together reach top_p
            ranked, order = probs.sort(dim=1, descending=True)
            probs.scatter_(1, order, ranked * (ranked.cumsum(dim=1) - ranked < self._top_p))
        # The largest p / E, with E exponential, is a draw from p. A point on the cumulative sum
        # is one too, but rounding errors that differ with the batch would often move it.
        waits = [
            self._generators[sentence].standard_exponential(probs.size(1), np.float32)
            for sentence in step.sentences
        ]
        speeds = probs / torch.from_numpy(np.stack(waits)).to(probs).clamp_(min=1e-20)
        ids = speeds.argmax(dim=1, keepdim=True)
        return Candidates(step.sums + log_probs.gather(1, ids), torch.zeros_like(ids), ids)
