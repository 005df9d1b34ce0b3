"""The product x W^T + b, by the faster of torch's two libraries for it.

For float32 on a CPU, torch calls Intel's MKL, which reaches only half of the speed of AMD's Zen 5.
torch also contains oneDNN, which reaches all of it. On other CPUs, oneDNN gains nothing.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

LEAST_ROWS, LEAST_MULTIPLICATIONS = 32, 2**22  # below these, oneDNN's slower call costs more
ROUND_ROWS = 16  # oneDNN compiles code for each new size, and round sizes repeat often


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not _suits_onednn(x, weight):
        return functional.linear(x, weight, bias)
    if missing := -len(x) % ROUND_ROWS:
        return linear(functional.pad(x, (0, 0, 0, missing)), weight, bias)[: len(x)]
    multiply = _Linear.apply if torch.is_grad_enabled() else _onednn
    return multiply(x.contiguous(), weight, bias)


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    """total += left @ right, outside autograd."""
    if _suits_onednn(left, right.T):
        total += _onednn(left, right.T)
    else:
        total.addmm_(left, right)


@cache
def prefers_onednn() -> bool:
    """Of AMD's CPUs, Zen 5 is the first with the instruction VP2INTERSECT."""
    cpu = torch.cpu.get_capabilities()
    is_zen5 = "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_vp2intersect", False)
    return is_zen5 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    return (
        prefers_onednn()
        and x.is_cpu
        and x.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and x.dim() == 2
        and len(x) >= LEAST_ROWS
        and len(x) * weight.numel() >= LEAST_MULTIPLICATIONS
    )


def _onednn(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """This is the operator that `torch.compile` uses. It has no gradient of its own."""
    product: Tensor = torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
    return product


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return _onednn(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        of_x, of_weight, of_bias = context.needs_input_grad
        return (
            _onednn(gradient, weight.T) if of_x else None,
            _onednn(gradient.T, x.T) if of_weight else None,
            gradient.sum(dim=0) if of_bias else None,
        )
