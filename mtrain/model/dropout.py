"""Dropout that is cheap on a CPU, and repeatable when several threads train at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

LEVELS = 2**16  # each value is kept or dropped by 16 random bits


@dataclass(frozen=True)
class _Noise:
    bits: np.random.BitGenerator
    strength: float


_noise: ContextVar[_Noise | None] = ContextVar("noise", default=None)


@contextmanager
def dropout_noise(seed: tuple[int, ...], strength: float, device: torch.device) -> Iterator[None]:
    """Seed this thread's dropout and scale its rates. Outside it, dropout is torch's own."""
    bits = np.random.SFC64(seed)
    if device.type != "cpu":  # there torch draws, and only one thread trains
        torch.manual_seed(bits.random_raw())
    token = _noise.set(_Noise(bits, strength))
    try:
        yield
    finally:
        _noise.reset(token)


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def current_rate(self) -> float:
        noise = _noise.get()
        return self.rate * (noise.strength if noise else 1) if self.training else 0.0

    def forward(self, x: Tensor) -> Tensor:
        rate, noise = self.current_rate(), _noise.get()
        if not rate:
            return x
        if not noise or x.device.type != "cpu":
            return functional.dropout(x, rate)
        # torch's CPU dropout makes a slow draw for every value; here a fast one serves four.
        draws = noise.bits.random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
        dropped = int(rate * LEVELS)
        mask = torch.from_numpy((draws >= dropped).view(np.uint8)).to(x.dtype)
        return x * mask.mul_(LEVELS / (LEVELS - dropped)).view(x.shape)
