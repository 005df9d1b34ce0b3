"""The gradient of one batch, shared among processes, worker threads and micro-batches."""

import copy
import logging
from contextlib import nullcontext
from datetime import timedelta

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from mtrain.config.schema import TrainConfig
from mtrain.data.batches import share_out
from mtrain.data.dataset import EncodedPairs
from mtrain.errors import is_out_of_memory
from mtrain.model.dropout import dropout_noise
from mtrain.model.transformer import Transformer
from mtrain.training.hardware import Team
from mtrain.training.loader import Batch, MicroBatch
from mtrain.training.loss import Objective

log = logging.getLogger(__name__)

MICRO_BATCH_TOKENS = {"cpu": 1500, "mps": 4096, "cuda": 16_384}
NARROW_DIM = 128  # up to this width, a CPU has room for twice the tokens, and needs them for speed
EXCHANGE_TIMEOUT = timedelta(minutes=30)


class Gradients:
    """Leaves the gradient of a batch's mean loss in the `.grad` of the model's parameters."""

    def __init__(
        self, model: Transformer, start: int, config: TrainConfig, seed: int, team: Team
    ) -> None:
        self._model, self._seed, self._team = model, seed, team
        is_narrow = team.device.type == "cpu" and model.config.dim <= NARROW_DIM
        suitable = MICRO_BATCH_TOKENS[team.device.type] * (2 if is_narrow else 1)
        self.micro_tokens = config.micro_batch_tokens or suitable
        self._margin, self._consistency = 1, config.consistency
        # Workers that added to one `.grad` would do so in any order, so each has its own.
        models = [model, *(_sharing_weights(model) for _ in range(team.workers.count - 1))]
        self._objectives: list[nn.Module] = [
            Objective(each, start, config.label_smoothing, team.precision) for each in models
        ]

    def prepare(self, pairs: EncodedPairs) -> Batch:
        processes, workers, limit = self._team.processes, self._team.workers, self.micro_tokens
        shares = share_out(pairs, processes.count * workers.count, limit * self._margin)
        own = shares[processes.rank * workers.count :][: workers.count]
        packed = [[MicroBatch.pack(part, self._team) for part in share] for share in own]
        return Batch(pairs, limit, packed)

    def fit_to_memory(self, corpus: EncodedPairs, batch_tokens: int) -> None:
        """Meet the longest pairs now and not in an hour. Then join the other processes.

        Once joined, the micro-batch keeps its size, as the others would wait for a retry for ever.
        So it is tried at twice that size: pairs of mixed lengths take more room than these.
        """
        processes = self._team.processes
        self._margin = 2 if processes.count > 1 else 1
        # This stands in for the optimisers' state and the gradients in transit.
        reserve = [torch.empty_like(each) for _ in range(3) for each in self._model.parameters()]
        self.compute(self.prepare(_longest(corpus, batch_tokens * self._margin)), 0, dropout=1)
        del reserve
        self._margin = 1
        if processes.count > 1:
            self.micro_tokens = min(processes.gather(self.micro_tokens))
            backend = "nccl" if self._team.device.type == "cuda" else "gloo"
            group = distributed.new_group(backend=backend, timeout=EXCHANGE_TIMEOUT)
            self._objectives = [DistributedDataParallel(self._objectives[0], process_group=group)]
            # Its first pass adds up in another order than later ones, which a resume would show.
            self.compute(self.prepare(corpus.select(np.arange(1))), 0, dropout=1)

    def compute(self, batch: Batch, step: int, dropout: float, scale: float = 1) -> Tensor:
        """Returns this process's summed loss. The gradients are multiplied by `scale`."""
        while True:
            if batch.micro_tokens != self.micro_tokens:
                batch = self.prepare(batch.pairs)
            try:
                return self._compute(batch, step, dropout, scale)
            except (RuntimeError, MemoryError) as error:
                divisible = [m.tokens for share in batch.shares for m in share if m.pairs > 1]
                is_joined = isinstance(self._objectives[0], DistributedDataParallel)
                if not is_out_of_memory(error) or not divisible or is_joined:
                    raise
            # Out here the error is gone, and with it the activations that it kept alive.
            self.micro_tokens = min(self.micro_tokens, max(divisible) // self._margin) // 2
            log.warning(
                f"Out of memory: going on with train.micro_batch_tokens at {self.micro_tokens:,}. "
                "Updates keep their size."
            )

    def _compute(self, batch: Batch, step: int, dropout: float, scale: float) -> Tensor:
        processes, workers = self._team.processes, self._team.workers
        # DistributedDataParallel divides by the number of processes, and the mean is over tokens.
        weight = scale * processes.count / batch.pairs.target_tokens
        # A second pass is not worth its time while dropout is still on its way up.
        consistency = self._consistency if dropout == 1 else 0
        shares = batch.shares
        if not shares:  # fewer pairs than processes; but every process must join the exchange
            stand_in = MicroBatch.pack(batch.pairs.select(np.arange(1)), self._team)
            shares, weight = [[stand_in]], 0

        def work(worker: int) -> Tensor:
            objective, losses = self._objectives[worker], []
            for index, micro_batch in enumerate(shares[worker]):
                seed = (self._seed, step, processes.rank * workers.count + worker, index)
                holds_back = isinstance(objective, DistributedDataParallel) and (
                    micro_batch is not shares[worker][-1]  # one exchange an update is enough
                )
                with (
                    objective.no_sync() if holds_back else nullcontext(),  # type: ignore[operator]
                    dropout_noise(seed, dropout, self._team.device),
                ):
                    loss = objective(micro_batch, consistency)
                    (loss * weight).backward()
                losses.append(loss.detach())
            return torch.stack(losses).sum()

        for objective in self._objectives:
            objective.zero_grad()
        losses = workers.map(work, range(len(shares)))
        for other in self._objectives[1 : len(shares)]:
            torch._foreach_add_(gradients_of(self._model), gradients_of(other))
            other.zero_grad()
        return torch.stack(losses).sum() * bool(batch.shares)


def gradients_of(module: nn.Module) -> list[Tensor]:
    return [each.grad for each in module.parameters() if each.grad is not None]


def _longest(corpus: EncodedPairs, tokens: int) -> EncodedPairs:
    widths = corpus.widths
    order = np.argsort(widths)[::-1][:tokens]  # no pair is narrower than one token
    return corpus.select(order[: 1 + np.searchsorted(widths[order].cumsum(), tokens)])


def _sharing_weights(model: Transformer) -> Transformer:
    twins = {id(each): nn.Parameter(each.data) for each in model.parameters()}
    return copy.deepcopy(model, memo=twins)
