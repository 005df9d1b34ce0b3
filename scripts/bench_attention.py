"""One self-attention layer, forward and backward: a sparse pattern against full attention.

    python scripts/bench_attention.py

The layer has 4 heads of 64, and its four projections are included, as is working out the tiles.
Runs of all cases are interleaved, and the median is shown. Memory is the peak of what torch has
allocated beyond the weights and the input.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from itertools import accumulate

import torch

from mtrain.config.schema import ModelConfig
from mtrain.devices import choose_device
from mtrain.model.attention import SelfAttention, SelfContext
from mtrain.model.packing import Layout
from mtrain.system import keep_freed_memory

PATTERNS = {"full": None, "sparse": {"band": 64, "global": 3, "random": 2}}


def make_pass(kind: str, length: int, bare: bool, device: torch.device) -> Callable[[], object]:
    config = ModelConfig.model_validate(
        {"dim": 256, "heads": 4, "encoder_attention": PATTERNS[kind]}
    )
    layer = SelfAttention(config, seed=1, layer=0, causal=False).to(device)
    if bare:
        layer.add_module("query_key_value", torch.nn.Identity())
        layer.add_module("output", torch.nn.Identity())
    x = torch.randn(length, config.dim * (3 if bare else 1), device=device, requires_grad=True)

    def forward_and_backward() -> object:
        result = layer(x, SelfContext(Layout.full(1, length), rotation=None))
        gradients = torch.autograd.grad(result, [x, *layer.parameters()], result.detach())
        return gradients[0][0, 0].item()  # which waits for a GPU

    return forward_and_backward


def peak_megabytes(run: Callable[[], object], device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        run()
        return (torch.cuda.max_memory_allocated(device) - before) / 1e6
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        run()
    assert profile.kineto_results
    events = [each for each in profile.kineto_results.events() if each.name() == "[memory]"]
    events.sort(key=lambda each: each.start_ns())
    return max(accumulate(each.nbytes() for each in events)) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lengths", type=int, nargs="+", default=[1024, 4096, 16_384])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--bare", action="store_true", help="leave out the projections")
    options = parser.parse_args()
    device = choose_device(options.device)
    keep_freed_memory()  # as in training

    passes = {
        (n, kind): make_pass(kind, n, options.bare, device)
        for n in options.lengths
        for kind in PATTERNS
    }
    memory = {case: peak_megabytes(run, device) for case, run in passes.items()}  # warms up too
    times: dict[tuple[int, str], list[float]] = {case: [] for case in passes}
    for _ in range(options.rounds):
        for case, run in passes.items():
            started = time.perf_counter()
            run()
            times[case].append(1000 * (time.perf_counter() - started))

    print("  tokens   full ms  sparse ms  speed-up   full MB  sparse MB")
    for n in options.lengths:
        full, sparse = (statistics.median(times[n, kind]) for kind in PATTERNS)
        print(
            f"{n:8,}{full:10,.0f}{sparse:11,.0f}{full / sparse:10.1f}"
            f"{memory[n, 'full']:10,.0f}{memory[n, 'sparse']:11,.0f}"
        )


if __name__ == "__main__":
    main()
