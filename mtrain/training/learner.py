"""One update of the weights, shared among workers and micro-batches."""

import copy
import math
from functools import reduce

import torch
from torch import Tensor

from mtrain.config.schema import TrainConfig
from mtrain.data.batches import share_out
from mtrain.data.encoded import EncodedPairs
from mtrain.devices import Workers
from mtrain.model.dropout import dropout_noise
from mtrain.model.transformer import Transformer
from mtrain.training.loss import summed_loss
from mtrain.training.optimizers import build_optimizers

MICRO_BATCH_TOKENS = {"cpu": 1500, "mps": 4096, "cuda": 8192}


class Learner:
    """Owns the weights in training, their optimisers and their running average."""

    def __init__(
        self, model: Transformer, start: int, config: TrainConfig, seed: int, workers: Workers
    ) -> None:
        self._model, self._start, self._config = model, start, config
        self._seed, self._workers = seed, workers
        self._device = model.embedding.device
        self._micro_tokens = config.micro_batch_tokens or MICRO_BATCH_TOKENS[self._device.type]
        self._parameters = list(model.parameters())
        self._optimizers = build_optimizers(model, config, workers.count)
        # The model to validate and keep. Without averaging it shares the weights in training.
        shared = {} if config.average_decay else {id(each): each for each in self._parameters}
        self.result = copy.deepcopy(model, memo=shared).eval()

    def update(self, pairs: EncodedPairs, step: int, rate: float, dropout: float) -> float | None:
        """Learn from one batch. Returns its summed loss, or None if it was not finite."""
        loss, gradients = self.gradients(pairs, step, dropout)
        norm = torch.nn.utils.get_total_norm(gradients)
        loss_value, norm_value = torch.stack([loss, norm]).tolist()
        if not math.isfinite(loss_value + norm_value):
            return None
        if self._config.clip_norm and norm_value > self._config.clip_norm:
            for gradient in gradients:
                gradient.mul_(self._config.clip_norm / norm_value)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
        for optimizer in self._optimizers:
            (group,) = optimizer.param_groups
            group["lr"] = rate * group.get("share_of_rate", 1)
        self._workers.map(lambda optimizer: optimizer.step(), self._optimizers)
        for parameter in self._parameters:
            parameter.grad = None
        self._average(step)
        return loss_value

    def gradients(
        self, pairs: EncodedPairs, step: int, dropout: float
    ) -> tuple[Tensor, list[Tensor]]:
        """The summed loss, and the gradients of its mean over all the batch's target tokens."""
        weight = 1 / pairs.target_tokens

        def work(share: tuple[int, list[EncodedPairs]]) -> list[Tensor]:
            worker, micro_batches = share
            totals: list[Tensor] = []
            for index, batch in enumerate(micro_batches):
                with dropout_noise((self._seed, step, worker, index), dropout, self._device):
                    loss = summed_loss(
                        self._model, batch, self._start, self._config.label_smoothing
                    )
                # Not `backward`: workers that add to one `.grad` would do so in any order.
                gradients = torch.autograd.grad(loss * weight, self._parameters)
                totals = _add(totals, [loss.detach(), *gradients])
            return totals

        shares = share_out(pairs, self._workers.count, self._micro_tokens)
        loss, *gradients = reduce(_add, self._workers.map(work, enumerate(shares)))
        return loss, gradients

    def mean_loss(self, pairs: EncodedPairs) -> float:
        """The result's cross-entropy a target token, without smoothing or dropout."""

        @torch.no_grad()
        def work(batches: list[EncodedPairs]) -> float:
            return sum(summed_loss(self.result, each, self._start, 0).item() for each in batches)

        shares = share_out(pairs, self._workers.count, self._micro_tokens)
        return sum(self._workers.map(work, shares)) / pairs.target_tokens

    @torch.no_grad()
    def _average(self, step: int) -> None:
        if self._config.average_decay:
            # Until the set decay is reached, the average spans about the last twentieth of the run.
            decay = min(self._config.average_decay, step / (step + 20))
            for average, newest in zip(self.result.parameters(), self._parameters, strict=True):
                average.lerp_(newest, 1 - decay)


def _add(totals: list[Tensor], more: list[Tensor]) -> list[Tensor]:
    return [total.add_(each) for total, each in zip(totals, more, strict=True)] if totals else more
