"""Sinusoidal and rotary positions. Both are computed on demand, so no length is too long."""

import torch
from torch import Tensor


def _angles(positions: range, dim: int) -> Tensor:
    """pos / 10000^(2i/dim), as [positions, ceil(dim / 2)]. Float32 would blur distant ones."""
    two_i = torch.arange(0, dim, 2, dtype=torch.float64)
    pos = torch.arange(positions.start, positions.stop, dtype=torch.float64)
    return pos[:, None] / 10000 ** (two_i / dim)


def sinusoids(positions: range, dim: int) -> Tensor:
    """PE(pos, 2i) = sin(angle) and PE(pos, 2i+1) = cos(angle), as [positions, dim]."""
    angles = _angles(positions, dim)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :dim]


def rotations(positions: range, dim: int) -> Tensor:
    """Cosines and sines for Q, K and V, as [positions, 3, 1, dim / 2, 2]. V's angles are zero."""
    angles = _angles(positions, dim)
    angles = torch.stack([angles, angles, torch.zeros_like(angles)], dim=1)[:, :, None]
    return torch.stack([angles.cos(), angles.sin()], dim=-1)


def rotate(query_key_value: Tensor, rotation: Tensor) -> Tensor:
    """Turn features 2i and 2i+1 of every head by their token's i-th angle.

    Read as a complex number, a pair is turned by one multiplication with cos + i sin.
    """
    pairs = query_key_value.view(len(rotation), 3, -1, *rotation.shape[-2:])  # -1: the heads
    pairs = pairs.to(rotation.dtype)  # there are no complex numbers of bfloat16
    turned = torch.view_as_complex(pairs) * torch.view_as_complex(rotation)
    return torch.view_as_real(turned).view_as(query_key_value).to(query_key_value.dtype)
