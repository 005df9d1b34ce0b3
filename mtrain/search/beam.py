"""Batched beam search with length normalisation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor


class Decoder(Protocol):
    """All that a search knows of a model. It starts with one empty hypothesis a sentence."""

    def step(self, ids: Tensor) -> Tensor:
        """Read a token a hypothesis: [sentences, width] -> log p, [sentences, width, vocabulary].

        The search may change the result in place.
        """

    def reorder(self, sentences: Tensor, parents: Tensor) -> None:
        """Go on with these sentences, and for each with these [sentences, new width] hypotheses."""


@dataclass(frozen=True)
class Symbols:
    start: int
    end: int
    banned: Sequence[int] = ()


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without the end token
    score: float  # sum of log p / length^alpha, counting the end token
    ended: bool  # false if the length limit cut it off


def beam_search(
    decoder: Decoder,
    symbols: Symbols,
    limits: Sequence[int],
    beam: int,
    length_penalty: float,
    device: torch.device,
) -> list[Hypothesis]:
    """The best hypothesis of each sentence, at most as many tokens long as its limit.

    Of a step's best 2k candidates, those that end within the best k are finished, and the best k
    that don't end go on. A sentence is done with k finished, whatever else is in its batch.
    """
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    active = list(range(len(limits)))
    limit = torch.tensor(limits, device=device)
    banned = torch.tensor(symbols.banned, dtype=torch.long, device=device)
    paths = torch.full((len(limits), 1, 1), symbols.start, device=device)  # [active, width, length]
    sums = torch.zeros(len(limits), 1, device=device)  # [active, width]

    for length in range(1, max(limits) + 1):
        log_probs = decoder.step(paths[:, :, -1]).index_fill_(2, banned, -math.inf)
        if length == 1:
            log_probs[:, :, symbols.end] = -math.inf
        sums, parents, ids = _best_candidates(log_probs.add_(sums[:, :, None]), 2 * beam)
        paths = torch.cat([paths.take_along_dim(parents[:, :, None], 1), ids[:, :, None]], dim=2)

        ends = ids == symbols.end
        finishing = ((ends | (limit == length)[:, None]) & (sums > -math.inf))[:, :beam]
        for (row, _), path, total in zip(
            finishing.nonzero().tolist(),
            paths[:, :beam, 1:][finishing].tolist(),
            sums[:, :beam][finishing].tolist(),
            strict=True,
        ):
            ended = path[-1] == symbols.end
            score = total / length**length_penalty
            finished[active[row]].append(Hypothesis(path[:-1] if ended else path, score, ended))

        rows = [
            row
            for row, sentence in enumerate(active)
            if len(finished[sentence]) < beam and length < limits[sentence]
        ]
        if not rows:
            break
        active = [active[row] for row in rows]
        kept = torch.tensor(rows, device=device)
        sums, ranks = sums.masked_fill(ends, -math.inf)[kept].topk(min(beam, sums.size(1)))
        paths, limit = paths[kept[:, None], ranks], limit[kept]
        decoder.reorder(kept, parents[kept[:, None], ranks])

    return [max(hypotheses, key=lambda each: each.score) for hypotheses in finished]


def _best_candidates(sums: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The best of [sentences, width, vocabulary]: their sums, parents and tokens, best first."""
    _, width, vocabulary = sums.shape
    best, places = sums.flatten(1).topk(min(count, width * vocabulary))
    return best, places // vocabulary, places % vocabulary
