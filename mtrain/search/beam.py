"""Batched beam search with length normalisation.

Sampling and constrained decoding are the same search with another `CandidateSelector`.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from mtrain.search.hypotheses import Hypothesis, SpecialTokens

BLOCK = 64  # neighbouring subwords; see `most_probable`


class Decoder(Protocol):
    """All that a search knows of a model. It starts with one empty hypothesis per sentence."""

    def step(self, ids: Tensor) -> Tensor:
        """Read the newest ids, [sentences, width]. Return log p, [sentences, width, vocabulary].

        The search may change the result in place.
        """

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        """Go on with these sentences, and for each with these [sentences, new width] hypotheses."""


class Step(NamedTuple):
    """Where a search stands, for the sentences that are not yet done."""

    sentences: list[int]  # their places in the batch
    paths: Tensor  # [sentences, width, length] from the start token on
    sums: Tensor  # [sentences, width] of log p so far
    log_probs: Tensor  # [sentences, width, vocabulary] of the next token; may be changed in place


class Candidates(NamedTuple):
    """Hypotheses that are one token longer, each [sentences, count], the best first."""

    sums: Tensor  # minus infinity where a place is empty
    parents: Tensor
    ids: Tensor


CandidateSelector = Callable[[Step, int], Candidates]  # at most that many for each sentence


def most_probable(step: Step, count: int) -> Candidates:
    """torch's `topk` is slow on many values, so it gets only the blocks that hold the best.

    Each of the `count` best candidates is in one of the `count` blocks with the highest maximum.
    """
    log_probs, (_, width, vocabulary) = step.log_probs, step.log_probs.shape
    whole, rest = log_probs.tensor_split([(vocabulary - 1) // BLOCK * BLOCK], dim=2)
    maxima = [whole.unflatten(2, (whole.size(2) // BLOCK, BLOCK)).amax(3), rest.amax(2, True)]
    bests = torch.cat(maxima, dim=2).add_(step.sums[:, :, None])  # [sentences, width, blocks]
    blocks = bests.flatten(1).topk(min(count, width * bests.size(2))).indices[:, :, None]

    parents, firsts = blocks // bests.size(2), blocks % bests.size(2) * BLOCK
    ids = firsts + torch.arange(BLOCK, device=blocks.device)  # [sentences, count, BLOCK]
    is_outside, ids = ids >= vocabulary, ids.clamp(max=vocabulary - 1)
    sums = log_probs.flatten(1).gather(1, (ids + parents * vocabulary).flatten(1)).view_as(ids)
    sums.add_(step.sums.gather(1, parents[:, :, 0])[:, :, None]).masked_fill_(is_outside, -math.inf)
    best, places = sums.flatten(1).topk(min(count, width * vocabulary, sums[0].numel()))
    return Candidates(
        best, parents[:, :, 0].gather(1, places // BLOCK), ids.flatten(1).gather(1, places)
    )


def beam_search(
    decoder: Decoder,
    special: SpecialTokens,
    limits: Sequence[int],
    beam: int,
    length_penalty: float,
    device: torch.device,
    select: CandidateSelector = most_probable,
) -> list[list[Hypothesis]]:
    """Each sentence's k best finished hypotheses, at most as many tokens long as its limit.

    Of a step's first 2k candidates, those that end within the first k are finished, and the first
    k that don't end go on. A sentence is done with k finished, whatever else is in its batch.
    """
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    active = list(range(len(limits)))
    limit = torch.tensor(limits, device=device)
    banned = torch.tensor(special.banned, dtype=torch.long, device=device)
    paths = torch.full((len(limits), 1, 1), special.start, device=device)  # [active, width, length]
    sums = torch.zeros(len(limits), 1, device=device)  # [active, width]

    for length in range(1, max(limits) + 1):
        log_probs = decoder.step(paths[:, :, -1]).index_fill_(2, banned, -math.inf)
        if length == 1:
            log_probs[:, :, special.end] = -math.inf
        sums, parents, ids = select(Step(active, paths, sums, log_probs), 2 * beam)
        paths = torch.cat([paths.take_along_dim(parents[:, :, None], 1), ids[:, :, None]], dim=2)

        ends = ids == special.end
        finishing = ((ends | (limit == length)[:, None]) & (sums > -math.inf))[:, :beam]
        for (row, _), path, total in zip(
            finishing.nonzero().tolist(),
            paths[:, :beam, 1:][finishing].tolist(),
            sums[:, :beam][finishing].tolist(),
            strict=True,
        ):
            ended = path[-1] == special.end
            score = total / length**length_penalty
            finished[active[row]].append(Hypothesis(path[:-1] if ended else path, score, ended))

        rows = _close_gaps(
            [len(finished[each]) < beam and length < limits[each] for each in active]
        )
        if not rows:
            break
        active = [active[row] for row in rows]
        kept = torch.tensor(rows, device=device)
        ranks = ends[kept].int().argsort(dim=1, stable=True)[:, :beam]
        going_on = kept[:, None], ranks
        sums, paths = sums.masked_fill(ends, -math.inf)[going_on], paths[going_on]
        limit = limit[kept]
        decoder.reorder(kept, parents[going_on])

    return [sorted(hypotheses, key=lambda each: -each.score)[:beam] for hypotheses in finished]


def _close_gaps(goes_on: list[bool]) -> list[int]:
    """The rows that go on. The last ones fill the gaps, so that a cache has few rows to move."""
    count = sum(goes_on)
    last = (row for row in range(count, len(goes_on)) if goes_on[row])
    return [row if goes_on[row] else next(last) for row in range(count)]


class Sampler:
    """Draws each token at random, for a beam of one.

    Each sentence has a generator of its own, so its draws don't depend on its batch.
    """

    def __init__(self, seeds: Sequence[Sequence[int]], temperature: float, top_p: float) -> None:
        self._generators = [np.random.default_rng(seed) for seed in seeds]
        self._temperature, self._top_p = temperature, top_p

    def __call__(self, step: Step, count: int) -> Candidates:
        log_probs = step.log_probs[:, 0]  # [sentences, vocabulary]
        probs = (log_probs / self._temperature).softmax(dim=1)
        if self._top_p < 1:  # keep the fewest tokens that together reach top_p
            ranked, order = probs.sort(dim=1, descending=True)
            probs.scatter_(1, order, ranked * (ranked.cumsum(dim=1) - ranked < self._top_p))
        # The argmax of p / E, with E exponential, is a draw from p (the Gumbel-max trick). Unlike
        # a point on the cumulative sum, it seldom moves with a batch's rounding errors.
        noise = [
            self._generators[sentence].standard_exponential(probs.size(1), np.float32)
            for sentence in step.sentences
        ]
        ratios = probs / torch.from_numpy(np.stack(noise)).to(probs).clamp_(min=1e-20)
        ids = ratios.argmax(dim=1, keepdim=True)
        return Candidates(step.sums + log_probs.gather(1, ids), torch.zeros_like(ids), ids)
