"""What a run trains on: processes, a device, a precision and worker threads."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch

from mtrain.config.schema import Config, Hardware
from mtrain.devices import Workers, choose_device, count_threads
from mtrain.errors import InputError
from mtrain.model.transformer import Transformer
from mtrain.system import keep_freed_memory
from mtrain.training.distributed import ProcessGroup

BFLOAT16_FROM_DIM = 128  # on a CPU, a narrower model gains too little to give up digits for


@dataclass(frozen=True)
class Team:
    device: torch.device
    workers: Workers
    precision: torch.dtype = torch.float32  # of the matrix products; weights stay float32
    processes: ProcessGroup = field(default_factory=ProcessGroup)


@contextmanager
def assemble_team(config: Config, processes: ProcessGroup, pairs_an_update: int) -> Iterator[Team]:
    keep_freed_memory()
    device = _own_device(config.device, processes)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape of batch
    precision = _precision(config, device, processes)
    # An update of one long document is better served by one worker with all the cores. Under
    # torchrun, the processes are the workers.
    at_most = max(1, pairs_an_update) if processes.count == 1 else 1
    with Workers(device, count_threads(config.threads), at_most) as workers:
        yield Team(device, workers, precision, processes)


def describe_hardware(config: Hardware, processes: ProcessGroup) -> str:
    device = _own_device(config.device, processes)
    text = f"on {device} with {count_threads(config.threads)} CPU threads"
    return text if processes.count == 1 else f"{text}, as one of {processes.count} processes"


def describe_precision(config: Config, processes: ProcessGroup) -> str:
    """Nothing for float32."""
    precision = _precision(config, _own_device(config.device, processes), processes)
    return "" if precision == torch.float32 else f", in {str(precision).removeprefix('torch.')}"


def _own_device(name: str, processes: ProcessGroup) -> torch.device:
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


def _precision(config: Config, device: torch.device, processes: ProcessGroup) -> torch.dtype:
    """For `auto`, the fastest type that every process's device has instructions for."""
    name, found = config.train.precision, processes.gather(_fastest(device, config.model.dim))
    fastest = min(found, key=["float32", "float16", "bfloat16"].index)
    if name == "bfloat16" and device.type == "cuda" and fastest != name:
        raise InputError("train.precision: this GPU has no bfloat16. Use auto.")
    return getattr(torch, fastest if name == "auto" else name)


def _fastest(device: torch.device, dim: int) -> str:
    if device.type == "cuda":
        # Tensor cores came with compute capability 7, and their bfloat16 with 8.
        generation, _ = torch.cuda.get_device_capability(device)
        return "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"
    pays = device.type == "cpu" and cpu_has_bfloat16() and dim >= BFLOAT16_FROM_DIM
    return "bfloat16" if pays else "float32"


def cpu_has_bfloat16() -> bool:
    """AMD's since Zen 4 and recent Xeons. Others imitate it, many times slower than float32."""
    has_instructions = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return has_instructions and torch.backends.mkldnn.is_available()


log = logging.getLogger(__name__)

FLOPS_A_CORE = 50e9  # about what training reaches with AVX2
HOPELESS_HOURS = 2


def count_parameters(config: Config, vocab_size: int) -> int:
    with torch.device("meta"):
        model = Transformer(config.model, vocab_size, config.seed)
    return sum(each.numel() for each in model.parameters())


def describe_model(
    config: Config, vocab_size: int, parameters: int, processes: ProcessGroup
) -> str:
    return (
        f"{config.model.encoder_layers}+{config.model.decoder_layers} layers, dim "
        f"{config.model.dim}, {vocab_size:,} subwords, {parameters:,} parameters; "
        f"{describe_hardware(config, processes)}{describe_precision(config, processes)}"
    )


def warn_of_waste(config: Config, parameters: int, processes: ProcessGroup, is_new: bool) -> None:
    if (config.train.warmup_steps or 0) > (config.train.max_steps or math.inf):
        log.warning("train.warmup_steps is over train.max_steps: the rate never reaches its peak.")
    if is_new:
        _warn_if_hopeless(config, parameters, processes)


def _warn_if_hopeless(config: Config, parameters: int, processes: ProcessGroup) -> None:
    """A model translates usefully after about a target token for each of its parameters.

    A token costs 6 operations a parameter. Whoever allows that time in max_minutes knows it.
    """
    cores = count_threads(config.threads) * processes.count
    hours = 6 * parameters**2 / (FLOPS_A_CORE * cores) / 3600
    allowed = max(HOPELESS_HOURS, (config.train.max_minutes or 0) / 60)
    if hours > allowed and choose_device(config.device).type == "cpu":
        log.warning(
            f"A model of {parameters:,} parameters needs roughly {hours:,.0f} hours on this CPU "
            "to become useful. `mtrain init multi30k` prints a recipe that takes ten minutes: put "
            "your languages and data into it. Or train on a GPU."
        )
