"""Muon, and the choice of an optimiser for each parameter."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from mtrain.config.schema import TrainConfig
from mtrain.model.lora import LoraLinear

MOMENTUM = 0.9
# (a, b, c) of each step. Each is the polynomial that comes closest to 1 on what the step before has
# left (Amsel et al., 2025), with 2% to spare for rounding. Any s from 0.018 to 1 ends near 1.
NEWTON_SCHULZ = [(7.6448, -21.1602, 14.9628), (3.2541, -2.3518, 0.4648), (2.2749, -1.6015, 0.3885)]


def orthogonalise(matrices: Tensor, precision: torch.dtype | None = None) -> Tensor:
    """Move the singular values of [count, rows, columns] near 1, and keep the singular vectors.

    Each Newton-Schulz step applies a s + b s^3 + c s^5 to the singular values s.
    """
    is_tall = matrices.size(1) > matrices.size(2)
    x = (matrices / _norm(matrices)).to(precision or matrices.dtype)
    for step, (a, b, c) in enumerate(NEWTON_SCHULZ):
        gram = x.mT @ x if is_tall else x @ x.mT  # the smaller square
        if step == 0:  # its norm is a closer bound on the largest s, which saves a step
            bound = _norm(gram)
            x, gram = x.mul_(bound.rsqrt()), gram.div_(bound)
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        x = x @ polynomial if is_tall else polynomial @ x
    return x.to(matrices.dtype)


def _norm(matrices: Tensor) -> Tensor:
    least = torch.finfo(matrices.dtype).tiny ** 0.5  # so that zeros stay zeros
    return torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=least)


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, for matrices that all have one shape.

    torch's own Muon takes one matrix at a time, always in bfloat16, which is slow on most CPUs.
    """

    def __init__(
        self, matrices: Sequence[Tensor], weight_decay: float, precision: torch.dtype | None = None
    ) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._precision = precision
        for matrix in matrices:
            self.state[matrix]["momentum"] = torch.zeros_like(matrix)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]  # it takes no closure
        (group,) = self.param_groups
        matrices = group["params"]
        gradients = [each.grad for each in matrices]
        momenta = [self.state[each]["momentum"] for each in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)  # on a GPU, one kernel for all
        directions = torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM))
        updates = orthogonalise(directions, self._precision)
        scale = math.sqrt(max(1, updates.size(1) / updates.size(2)))
        torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
        torch._foreach_add_(matrices, updates.unbind(), alpha=-group["lr"] * scale)


def build_optimizers(
    model: nn.Module, config: TrainConfig, workers: int, precision: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Several optimisers, so that workers can share the step. Each parameter is in one of them.

    Muon takes the matrices of the linear layers. AdamW takes the rest: the embedding at half of
    Muon's rate, and the biases and norms without weight decay. The embedding's comes first.
    """

    def adamw(
        parameters: Sequence[Tensor], decay: float, share: float = 1
    ) -> torch.optim.Optimizer:
        group = {"params": parameters, "weight_decay": decay, "share_of_rate": share}
        return torch.optim.AdamW([group], betas=(0.9, 0.98), eps=1e-9, fused=True)

    trained = [each for each in model.parameters() if each.requires_grad]
    layers = [each for each in model.modules() if isinstance(each, nn.Linear | LoraLinear)]
    linear = {each for layer in layers for each in layer.parameters() if each.dim() == 2}
    by_shape = defaultdict(list)
    for matrix in filter(linear.__contains__, trained):
        by_shape[matrix.shape].append(matrix)
    embeddings = [each for each in trained if each.dim() > 1 and each not in linear]
    muon = partial(Muon, precision=None if precision == torch.float32 else precision)
    for_matrices = muon if config.optimizer == "muon" else adamw
    embedding_decay = 0 if config.lora else config.weight_decay  # or fixed rows would shrink
    return [
        adamw(embeddings, embedding_decay, 0.5 if config.optimizer == "muon" else 1),
        *(
            for_matrices(matrices[worker::workers], config.weight_decay)
            for matrices in by_shape.values()
            for worker in range(min(workers, len(matrices)))
        ),
        adamw([each for each in trained if each.dim() == 1], 0.0),
    ]
