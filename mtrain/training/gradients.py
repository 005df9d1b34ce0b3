"""The gradient of one batch, added up over micro-batches, worker threads and ranks."""

import copy
import logging
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from mtrain.config.schema import TrainConfig
from mtrain.data.dataset import EncodedPairs
from mtrain.errors import is_out_of_memory
from mtrain.model.dropout import dropout_noise
from mtrain.model.transformer import Transformer
from mtrain.text.tokenizer import Ids
from mtrain.training.hardware import Runtime
from mtrain.training.loader import Batch
from mtrain.training.loss import Loss

log = logging.getLogger(__name__)

MICRO_BATCH_TOKENS = {"cpu": 1500, "mps": 4096, "cuda": 16_384}
NARROW_DIM = 128  # up to this width, a CPU has room for twice the tokens, and needs them for speed
WIDE_DIMS = (512, 1024)  # from each of these widths on, half the tokens will do, and save memory
ALL_REDUCE_TIMEOUT = timedelta(minutes=30)


class GradientAccumulator:
    def __init__(
        self, model: Transformer, start: Ids, config: TrainConfig, seed: int, runtime: Runtime
    ) -> None:
        self._model, self._seed, self._runtime = model, seed, runtime
        suitable, dim = MICRO_BATCH_TOKENS[runtime.device.type], model.config.dim
        if runtime.device.type == "cpu":
            halvings = sum(dim >= each for each in WIDE_DIMS)
            suitable = 2 * suitable if dim <= NARROW_DIM else suitable // 2**halvings
        self.micro_tokens = config.micro_batch_tokens or suitable
        self._consistency = config.consistency
        # Workers would add to a shared `.grad` in any order, so each has a replica of the model.
        replicas = [model, *(_replica(model) for _ in range(runtime.workers.count - 1))]
        self._losses: list[nn.Module] = [
            Loss(each, start, config.label_smoothing, runtime.precision) for each in replicas
        ]

    def accumulate_gradients(
        self, batch: Batch, step: int, dropout: float, scale: float = 1
    ) -> Tensor:
        """Put `scale` times the gradient of the batch's mean loss into the model's `.grad`.

        Return this rank's summed loss. If memory runs out, start again with smaller micro-batches.
        """
        group, workers = self._runtime.group, self._runtime.workers
        # The mean is over tokens, and DistributedDataParallel divides by the number of ranks.
        weight = scale * group.size / batch.pairs.target_tokens * batch.has_own_pairs
        # A second pass is not worth its time while dropout is still rising.
        consistency = self._consistency if dropout == 1 else 0

        def work(worker: int) -> Tensor:
            loss_of, micro_batches, losses = self._losses[worker], batch.shares[worker], []
            for index, micro_batch in enumerate(micro_batches):
                seed = (self._seed, step, group.rank * workers.count + worker, index)
                with (
                    _sync_ranks(loss_of, is_last=micro_batch is micro_batches[-1]),
                    dropout_noise(seed, dropout, self._runtime.device),
                ):
                    loss = loss_of(micro_batch, consistency)  # the forward pass
                    (loss * weight).backward()
                losses.append(loss.detach())
            return torch.stack(losses).sum()

        while True:
            if batch.micro_tokens != self.micro_tokens:
                batch = self.pack(batch.pairs)
            for replica in self._losses:
                replica.zero_grad()
            try:
                losses = workers.map(work, range(len(batch.shares)))
                break
            except (RuntimeError, MemoryError) as error:
                if not (is_out_of_memory(error) and self._shrink_micro_batches(batch)):
                    raise
        for replica in self._losses[1 : len(batch.shares)]:
            torch._foreach_add_(gradients_of(self._model), gradients_of(replica))
            replica.zero_grad()
        return torch.stack(losses).sum() * batch.has_own_pairs

    def pack(self, pairs: EncodedPairs) -> Batch:
        return Batch.pack(pairs, self.micro_tokens, self._runtime)

    def fit_to_memory(self, corpus: EncodedPairs, batch_tokens: int) -> None:
        """Try the longest pairs, so that memory runs out now and not in an hour. Then join ranks.

        Joined ranks can't retry, since the others would wait for ever. So they first try
        micro-batches of twice the size: pairs of mixed lengths take more room than these.
        """
        group = self._runtime.group
        margin = 2 if group.size > 1 else 1
        self.micro_tokens *= margin
        # This stands in for the optimisers' state, and for gradients on their way to other ranks.
        trained = [each for each in self._model.parameters() if each.requires_grad]
        reserve = [torch.empty_like(each) for each in 3 * trained]
        # A worker's second micro-batch meets the gradients of its first. More would only take time.
        enough = 2 * self.micro_tokens * self._runtime.workers.count * group.size
        trial = _longest(corpus, min(batch_tokens * margin, enough))
        self.accumulate_gradients(self.pack(trial), 0, dropout=1)
        del reserve
        if group.size > 1:
            self.micro_tokens = min(group.all_gather(self.micro_tokens // margin))
            backend = "nccl" if self._runtime.device.type == "cuda" else "gloo"
            ranks = distributed.new_group(backend=backend, timeout=ALL_REDUCE_TIMEOUT)
            self._losses = [DistributedDataParallel(self._losses[0], process_group=ranks)]
            # Its first pass adds in another order than later ones, so a resumed run would differ.
            self.accumulate_gradients(self.pack(corpus.select(np.arange(1))), 0, dropout=1)

    def _shrink_micro_batches(self, failed: Batch) -> bool:
        """Halve their size. Return False if that can't help."""
        divisible = [each.tokens for share in failed.shares for each in share if each.pairs > 1]
        if not divisible or isinstance(self._losses[0], DistributedDataParallel):
            return False
        self.micro_tokens = min(self.micro_tokens, max(divisible)) // 2
        log.warning(
            f"Out of memory: going on with micro-batches of {self.micro_tokens:,} tokens "
            "(train.micro_batch_tokens). Updates keep their size."
        )
        return True


def gradients_of(module: nn.Module) -> list[Tensor]:
    return [each.grad for each in module.parameters() if each.grad is not None]


def _sync_ranks(loss: nn.Module, is_last: bool) -> AbstractContextManager[None]:
    """Ranks exchange their gradients once for each update, in its last backward pass."""
    waits = isinstance(loss, DistributedDataParallel) and not is_last
    return loss.no_sync() if waits else nullcontext()  # type: ignore[operator]


def _longest(corpus: EncodedPairs, tokens: int) -> EncodedPairs:
    widths = corpus.widths
    order = np.argsort(widths)[::-1][:tokens]  # every pair has at least one token
    return corpus.select(order[: 1 + np.searchsorted(widths[order].cumsum(), tokens)])


def _replica(model: Transformer) -> Transformer:
    """A copy that shares the model's weights, but has gradients of its own."""
    shared = {id(each): nn.Parameter(each.data, each.requires_grad) for each in model.parameters()}
    return copy.deepcopy(model, memo=shared)
