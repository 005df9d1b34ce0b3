"""Choosing the device, and sharing a CPU's cores among pieces of work."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Self, TypeVar

import torch

from mtrain.errors import InputError
from mtrain.system import allowed_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4  # more would mostly wait for the interpreter's lock


def choose_device(name: str) -> torch.device:
    """The named device, or for `auto` the first present of CUDA, MPS and the CPU."""
    present = ["cuda"] if torch.cuda.is_available() else []
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count()) if present]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name != "auto" and name not in present:
        raise InputError(f"device: this machine has no {name}. Use auto, {' or '.join(present)}.")
    return torch.device(present[0] if name == "auto" else name)


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy a CPU tensor to a device. From page-locked memory, CUDA does so without a wait."""
    if device.type != "cuda":
        return tensor.to(device)
    with torch.cuda.device(device):  # or a new thread would lock the pages through GPU 0
        return tensor.pin_memory().to(device, non_blocking=True)


def count_threads(wanted: int | None) -> int:
    """The cores to use: as many as wanted, but no more than the process may run on."""
    return min(wanted or torch.get_num_threads(), allowed_cores())


class Workers:
    """Threads that each take a whole piece of work, and a share of the cores for it.

    A small model's operations are too brief to divide among cores one by one: two cores do more
    with half a batch each. A GPU gets one worker, the calling thread.
    """

    def __init__(self, device: torch.device, threads: int, at_most: int = MAX_WORKERS) -> None:
        limit = min(at_most, MAX_WORKERS) if device.type == "cpu" else 1
        self.count = max(count for count in range(1, limit + 1) if threads % count == 0)
        self._threads_each = threads // self.count

    def __enter__(self) -> Self:
        self._threads_before = torch.get_num_threads()
        torch.set_num_threads(self._threads_each)  # threads that start from now on inherit it
        self._pool = ThreadPoolExecutor(self.count, initializer=torch.get_num_threads)
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        torch.set_num_threads(self._threads_before)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The function's result for each item, in the items' order."""
        if self.count == 1:
            return list(map(function, items))
        futures = [self._pool.submit(function, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:  # after a failure, no work may still be going on
            wait([future for future in futures if not future.cancel()])
