"""Choosing torch's device, and sharing a CPU's cores among pieces of work."""

import logging
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch

from mtrain.errors import InputError
from mtrain.system import check_device, usable_cores

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

CPU = torch.device("cpu")
MAX_WORKERS = 4  # more would mostly wait for the interpreter's lock

_starting_a_pool = threading.Lock()


def choose_device(name: str) -> torch.device:
    """`auto` takes the first GPU that this build of torch can run on, and else the CPU."""
    gpus = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    device = torch.device(check_device(name, "torch", gpus, torch.backends.mps.is_available()))
    if device.type != "cuda" or _has_kernels(index := device.index or 0):
        return device
    problem = (
        f"This torch has no kernels for the GPU, which has compute capability "
        f"{'.'.join(map(str, torch.cuda.get_device_capability(index)))}. Install a build for it: "
        "see https://pytorch.org/get-started/locally/"
    )
    if name != "auto":
        raise InputError(f"device: can't use {name}. {problem}")
    device = next((torch.device("cuda", n) for n in range(gpus) if _has_kernels(n)), CPU)
    _warn_once(f"Using {device}. {problem}")
    return device


def _has_kernels(gpu: int) -> bool:
    """CUDA's rule: sm_86 runs on 8.6 to 8.9, compute_86 on 8.6 and later, sm_90a only on 9.0."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)([af]?)", " ".join(torch.cuda.get_arch_list()))
    own = torch.cuda.get_device_capability(gpu)
    for kind, major, minor, suffix in built:
        first = int(major), int(minor)
        last = first if suffix == "a" else (first[0], 9) if kind == "sm" or suffix else own
        if first <= own <= last:
            return True
    return not built  # ROCm's names differ, and a user may make it run on other GPUs


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy a CPU tensor to a device. From page-locked memory, CUDA does so without a wait."""
    if device.type != "cuda":
        return tensor.to(device)
    with torch.cuda.device(device):  # or a new thread would lock the pages through GPU 0
        return tensor.pin_memory().to(device, non_blocking=True)


def count_threads(wanted: int | None) -> int:
    """The cores to use. The default is torch's own: every physical core."""
    return usable_cores(wanted or torch.get_num_threads())


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Set torch's thread count, for this thread and for those that start meanwhile."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class Workers:
    """Threads that each take a whole piece of work, and an equal share of the cores for it.

    A small model's operations are too short to divide among cores one by one: two cores do more
    with half a batch each. A GPU gets one worker, the calling thread.
    """

    def __init__(self, device: torch.device, threads: int, at_most: int = MAX_WORKERS) -> None:
        self.threads, self._on_cpu = threads, device.type == "cpu"
        limit = min(at_most, MAX_WORKERS, threads) if self._on_cpu else 1
        # With 5 or 7 cores, leaving one out is better than having a single worker.
        self.count = _largest_divisor(threads, limit) or _largest_divisor(threads - 1, limit) or 1
        self.threads_each = threads // self.count
        if self._on_cpu:
            self._pool()  # start it now, so that `map` never touches torch's settings

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The function's result for each item, in the items' order."""
        if not self._on_cpu or (self.count == 1 and torch.get_num_threads() == self.threads):
            return list(map(function, items))
        futures = [self._pool().submit(function, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:  # after a failure, no work may still be going on
            wait([future for future in futures if not future.cancel()])

    def _pool(self) -> ThreadPoolExecutor:
        with _starting_a_pool:
            return _start_pool(self.count, self.threads_each, os.getpid())


def _largest_divisor(number: int, limit: int) -> int | None:
    return max((each for each in range(2, limit + 1) if number % each == 0), default=None)


@cache
def _start_pool(count: int, threads_each: int, _process: int) -> ThreadPoolExecutor:
    """A process shares its pools. A forked one needs new pools, since it inherits no threads."""
    # A thread keeps the count that is set when it first asks torch for it.
    pool = ThreadPoolExecutor(count, initializer=torch.get_num_threads)
    all_started = threading.Barrier(count)
    with torch_threads(threads_each):
        wait([pool.submit(all_started.wait) for _ in range(count)])
    return pool
