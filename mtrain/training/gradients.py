"""The gradient of one batch, added up over micro-batches, worker threads and ranks."""

import copy
import logging
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from itertools import chain

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from mtrain.config.schema import ModelConfig, TrainConfig
from mtrain.corpus.encoded import EncodedPairs
from mtrain.errors import is_out_of_memory
from mtrain.model.dropout import dropout_noise
from mtrain.model.transformer import Transformer
from mtrain.text.tokenizer import Ids
from mtrain.training.guided_alignment import Guide
from mtrain.training.hardware import SMALL_DIM, SMALL_MODEL_TOKENS, Runtime
from mtrain.training.loader import Batch
from mtrain.training.loss import Loss
from mtrain.training.sampled_softmax import CandidateSampler

log = logging.getLogger(__name__)

MICRO_BATCH_TOKENS = {"cpu": 1500, "mps": 4096}
NARROW_DIM = 256  # up to this width, a CPU has room for twice the tokens, and needs them for speed
WIDE_DIMS = (512, 1024)  # from each of these widths on, half the tokens will do, and save memory
SHARE_OF_GPU_MEMORY = 0.5  # for the activations of a micro-batch
ALL_REDUCE_TIMEOUT = timedelta(minutes=30)


class GradientAccumulator:
    def __init__(
        self,
        model: Transformer,
        start: Ids,
        config: TrainConfig,
        seed: int,
        runtime: Runtime,
        sampler: CandidateSampler | None = None,
        guide: Guide | None = None,
    ) -> None:
        self._seed, self._runtime, self._sampler = seed, runtime, sampler
        self.micro_tokens = config.micro_batch_tokens or micro_tokens_for(
            model.config, runtime.device, runtime.workers.threads_each
        )
        self._consistency, self._guide = config.consistency, guide
        # Workers would add to a shared `.grad` in any order, so each has a replica of the model.
        replicas = [model, *(_replica(model) for _ in range(runtime.workers.count - 1))]
        self._trained = [[x for x in each.parameters() if x.requires_grad] for each in replicas]
        self._losses: list[nn.Module] = [
            Loss(each, start, config.label_smoothing, runtime.precision) for each in replicas
        ]

    def accumulate_gradients(
        self, batch: Batch, step: int, dropout: float, scale: float = 1
    ) -> Tensor:
        """Put `scale` times the gradient of the batch's mean loss into the model's `.grad`.

        Return this rank's summed loss. If memory runs out, start again with smaller micro-batches.
        """
        group, workers, device = self._runtime.group, self._runtime.workers, self._runtime.device
        # The mean is over tokens, and DistributedDataParallel divides by the number of ranks.
        weight = scale * group.size / batch.pairs.target_tokens * batch.has_own_pairs
        # A second pass is not worth its time while dropout is still rising.
        consistency = self._consistency if dropout == 1 else 0

        def work(worker: int) -> Tensor:
            loss_of, micro_batches, losses = self._losses[worker], batch.shares[worker], []
            for index, micro_batch in enumerate(micro_batches):
                seed = (self._seed, step, group.rank * workers.count + worker, index)
                candidates = self._sampler and self._sampler.draw(micro_batch.pairs, seed, device)
                with (
                    _sync_ranks(loss_of, is_last=micro_batch is micro_batches[-1]),
                    dropout_noise(seed, dropout, device),
                ):
                    loss = loss_of(micro_batch, consistency, candidates)  # the forward pass
                    (loss * weight).backward()
                losses.append(loss.detach())
            return torch.stack(losses).sum()

        while True:
            if batch.micro_tokens != self.micro_tokens:
                batch = self.pack(batch.pairs)
            self.clear()
            try:
                losses = workers.map(work, range(len(batch.shares)))
                break
            except (RuntimeError, MemoryError) as error:
                if not (is_out_of_memory(error) and self._shrink_micro_batches(batch)):
                    raise
        for worker in range(1, len(batch.shares)):
            torch._foreach_add_(self.gradients(), self.gradients(worker))
        return torch.stack(losses).sum() * batch.has_own_pairs

    def gradients(self, worker: int = 0) -> list[Tensor]:
        """Those of the first worker are the model's own."""
        return [each.grad for each in self._trained[worker] if each.grad is not None]

    def clear(self) -> None:
        """Like `zero_grad`, which would walk through all modules of each replica."""
        for parameter in chain.from_iterable(self._trained):
            parameter.grad = None

    def pack(self, pairs: EncodedPairs) -> Batch:
        return Batch.pack(pairs, self.micro_tokens, self._runtime, self._guide)

    def fit_to_memory(self, corpus: EncodedPairs, batch_tokens: int) -> None:
        """Try the longest pairs, so that memory runs out now and not in an hour. Then join ranks.

        Joined ranks can't retry, since the others would wait for ever. So they first try
        micro-batches of twice the size: pairs of mixed lengths take more room than these.
        """
        group = self._runtime.group
        margin = 2 if group.size > 1 else 1
        self.micro_tokens *= margin
        # This stands in for the optimisers' state, and for gradients on their way to other ranks.
        reserve = [torch.empty_like(each) for each in 3 * self._trained[0]]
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
        divisible = [
            each.tokens for share in failed.shares for each in share if len(each.pairs) > 1
        ]
        if not divisible or isinstance(self._losses[0], DistributedDataParallel):
            return False
        self.micro_tokens = min(self.micro_tokens, max(divisible)) // 2
        log.warning(
            f"Out of memory: going on with micro-batches of {self.micro_tokens:,} tokens "
            "(train.micro_batch_tokens). Updates keep their size."
        )
        return True


def micro_tokens_for(model: ModelConfig, device: torch.device, cores: int = 1) -> int:
    """A GPU is fastest on as many tokens as it can hold, and a CPU on what fits in its cache."""
    if device.type == "cuda":
        # A token passes through one stack, and each layer keeps about so many 4-byte values of it.
        values = max(model.encoder_layers, model.decoder_layers) * (
            12 * model.dim + 3 * model.ffn_dim
        )
        memory, _ = torch.cuda.mem_get_info(device)  # what is free; others may use the GPU too
        return max(1, int(SHARE_OF_GPU_MEMORY * memory / (4 * values)))
    tokens = MICRO_BATCH_TOKENS[device.type]
    if device.type != "cpu":
        return tokens
    if model.dim <= SMALL_DIM and cores > 1:
        return SMALL_MODEL_TOKENS
    halvings = sum(model.dim >= each for each in WIDE_DIMS)
    return 2 * tokens if model.dim <= NARROW_DIM else tokens // 2**halvings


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
