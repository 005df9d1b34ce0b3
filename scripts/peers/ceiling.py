"""How fast a trainer could be if it did nothing but multiply matrices."""

import time

import torch

from mtrain.devices import Workers
from mtrain.model.linear import add_product
from scripts.peers.trials import Shape

SIZE = 1024


def peak_flops(threads: int, precision: str, seconds: float = 0.5) -> float:
    """Products of large matrices: on all cores together or on each alone, if faster."""

    def multiply(_: int) -> float:
        left, right, total = torch.rand(3, SIZE, SIZE, dtype=getattr(torch, precision))
        add_product(total, left, right)
        count, began = 0, time.perf_counter()
        while (spent := time.perf_counter() - began) < seconds:
            add_product(total, left, right)
            count += 1
        return 2 * SIZE**3 * count / spent

    speeds = []
    for at_most in (1, threads):
        workers = Workers(torch.device("cpu"), threads, at_most)
        speeds.append(sum(workers.map(multiply, range(workers.count))))
    return max(speeds)


def flops_a_target_token(shape: Shape, vocabulary: int, source_tokens: float) -> float:
    """A weight costs a token 2 operations forward and 4 backward. Attention's own are left out."""
    square, feed_forward = shape.dim**2, 2 * shape.dim * shape.ffn_dim
    source = shape.encoder_layers * (4 * square + feed_forward) + shape.decoder_layers * 2 * square
    target = shape.decoder_layers * (6 * square + feed_forward) + vocabulary * shape.dim
    return 6 * (source_tokens * source + target)
