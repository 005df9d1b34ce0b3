"""What a run trains on: processes, a device, a precision and worker threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch

from mtrain.config.schema import Config, Hardware
from mtrain.devices import Workers, choose_device, count_threads, keep_freed_memory
from mtrain.errors import InputError
from mtrain.training.processes import Processes


@dataclass(frozen=True)
class Team:
    device: torch.device
    workers: Workers
    precision: torch.dtype = torch.float32  # of the matrix products; weights stay float32
    processes: Processes = field(default_factory=Processes)


@contextmanager
def assemble_team(config: Config, processes: Processes, pairs_an_update: int) -> Iterator[Team]:
    keep_freed_memory()
    device = _own_device(config.device, processes)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape of batch
    precision = _precision(config.train.precision, device, processes)
    # An update of one long document is better served by one worker with all the cores. Under
    # torchrun, the processes are the workers.
    at_most = max(1, pairs_an_update) if processes.count == 1 else 1
    with Workers(device, count_threads(config.threads), at_most) as workers:
        yield Team(device, workers, precision, processes)


def describe_hardware(config: Hardware, processes: Processes) -> str:
    device = _own_device(config.device, processes)
    text = f"on {device} with {count_threads(config.threads)} CPU threads"
    return text if processes.count == 1 else f"{text}, as one of {processes.count} processes"


def _own_device(name: str, processes: Processes) -> torch.device:
    """As named, but each process on a machine takes a GPU of its own."""
    device = choose_device(name)
    if device.type == "mps" and processes.count > 1:
        raise InputError("device: processes cannot share MPS. Use cpu, or train without torchrun.")
    if device.type != "cuda":
        return device
    if processes.local_count > (torch.cuda.device_count() if device.index is None else 1):
        raise InputError(
            f"device: {name} has no GPU for each of {processes.local_count} processes. Use cuda "
            "with `--nproc-per-node gpu`; CUDA_VISIBLE_DEVICES chooses the GPUs."
        )
    return torch.device("cuda", processes.local_rank if device.index is None else device.index)


def _precision(name: str, device: torch.device, processes: Processes) -> torch.dtype:
    # Tensor cores came with compute capability 7, and their bfloat16 with 8.
    own = torch.cuda.get_device_capability(device)[0] if device.type == "cuda" else 0
    generation = min(processes.gather(own))
    if name == "auto":
        name = "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"
    if name == "bfloat16" and device.type == "cuda" and generation < 8:
        raise InputError("train.precision: this GPU has no bfloat16. Use auto.")
    return getattr(torch, name)
