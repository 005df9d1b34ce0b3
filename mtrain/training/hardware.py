"""What a run trains on, and whether that machine is fast enough for the model."""

import logging
import multiprocessing
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch

from mtrain.config.schema import Config, Hardware, ModelConfig
from mtrain.devices import Workers, choose_device, count_threads, torch_threads
from mtrain.engines.finding import check_memory
from mtrain.errors import InputError
from mtrain.pretrained.families import is_t5
from mtrain.system import allowed_cores, keep_freed_memory
from mtrain.training.distributed import ProcessGroup

log = logging.getLogger(__name__)

BFLOAT16_FROM_DIM = 128  # on a CPU, a narrower model gains too little speed from bfloat16
SMALL_DIM, SMALL_MODEL_TOKENS = 128, 6000  # such a model has room for so many in a micro-batch
FLOPS_PER_CORE = 50e9  # about what training reaches with AVX2
# For one core by its precision, as measured, and for a GPU, as guessed.
SMALL_MODEL_FLOPS = {"float32": 22e9, "bfloat16": 50e9, "mps": 300e9, "cuda": 3e12}
TOO_MANY_HOURS = 2
MAX_VARLEN_HEAD = 128  # features
MAX_LOADERS = 6
LARGE_MODEL = 100_000_000  # parameters in its layers


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    workers: Workers
    precision: torch.dtype = torch.float32  # of the matrix products; weights stay float32
    group: ProcessGroup = field(default_factory=ProcessGroup)
    has_varlen_attention: bool = False
    loaders: int = 0  # processes that read and augment the pairs

    @property
    def threads(self) -> int:
        return self.workers.threads

    @property
    def saves_in_background(self) -> bool:
        return self.device.type != "cpu"

    def describe(self) -> str:
        text = f"on {self.device} with {self.threads} CPU thread{'s' * (self.threads > 1)}"
        if self.group.size > 1:
            text += f", as one of {self.group.size} processes"
        if self.precision != torch.float32:
            text += f", in {str(self.precision).removeprefix('torch.')}"
        return text

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Ignore the caller's modes, such as `no_grad`, and give its random state back."""
        kind = self.device.type
        gpus = range(0 if kind == "cpu" else torch.get_device_module(kind).device_count())
        with (
            torch.random.fork_rng(gpus, device_type=kind),
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast(kind, enabled=False),
        ):
            yield

    @contextmanager
    def set_up(self) -> Iterator[None]:
        """Prepare this process for training. The calling thread gets one worker's cores."""
        keep_freed_memory()
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
            torch.backends.cuda.enable_cudnn_sdp(False)  # it plans again for each shape of batch
        with torch_threads(self.workers.threads_each):
            yield


def choose_runtime(
    hardware: Hardware,
    precision: str,
    model: ModelConfig,
    pairs_per_update: int,
    group: ProcessGroup,
) -> Runtime:
    device = _own_device(hardware.device, group)
    # An update of one long document needs one worker with all the cores. Under torchrun, the
    # ranks take the place of workers. A large model's operations are long enough to divide among
    # the cores, and each worker would need memory for its own gradients.
    is_large = model.count_parameters(vocab_size=0) > LARGE_MODEL
    at_most = max(1, pairs_per_update) if group.size == 1 and not is_large else 1
    threads, dtype = count_threads(hardware.threads), _precision(precision, model, device, group)
    # In bfloat16, a small model's products take less time than the calls to them. Half a batch
    # needs as many calls as a whole one, so then a worker gets at least two cores.
    if dtype == torch.bfloat16 and model.dim <= SMALL_DIM:
        at_most = min(at_most, max(1, threads // 2))
    workers = Workers(device, threads, at_most)
    varlen = has_varlen_attention(model, device, dtype)
    loaders = count_loaders(device, hardware.threads or allowed_cores() // group.local_size)
    return Runtime(device, workers, dtype, group, varlen, loaders)


def has_varlen_attention(model: ModelConfig, device: torch.device, precision: torch.dtype) -> bool:
    """FlashAttention needs 16 bits and compute capability 8. It takes no mask and no bias."""
    has_masks = model.encoder_attention or model.decoder_attention or model.positions == "relative"
    if device.type != "cuda" or precision == torch.float32 or has_masks or model.attention_dropout:
        return False
    generation, _ = torch.cuda.get_device_capability(device)
    fits = model.d_k % 8 == 0 and model.d_k <= MAX_VARLEN_HEAD and generation >= 8
    return fits and not torch.version.hip and torch.backends.cuda.is_flash_attention_available()


def count_loaders(device: torch.device, cores: int) -> int:
    """A CPU has no core to spare. Forking is safe only on Linux, and a pool's process may not."""
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    return min(MAX_LOADERS, cores) if can_fork and device.type != "cpu" and cores > 1 else 0


def check_training_memory(config: Config, vocab_size: int) -> None:
    """Each trained weight needs 16 bytes with its gradient and AdamW's state, and a fixed one 4.

    The corpus is not yet read, so a vocabulary that will be trimmed does not count.
    """
    count = config.model.count_parameters(0 if config.tokenizer.trim else vocab_size)
    lora, device = config.train.lora, choose_device(config.device)
    unused = {"train.lora: 16": not lora, "tokenizer.trim: true": not config.tokenizer.trim}
    advice = f"Try {' or '.join([*filter(unused.get, unused), 'a smaller model'])}."
    limit = torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else None
    check_memory(f"Training {count:,} parameters", (4 if lora else 16) * count, advice, limit)


def warn_if_too_slow(parameters: int, max_minutes: float | None, runtime: Runtime) -> None:
    """Warn if a new model needs many hours on this CPU, unless `max_minutes` allows for them.

    The estimate assumes that a model becomes useful after one target token per parameter, and that
    a token costs 6 operations per parameter.
    """
    hours = 6 * parameters**2 / (FLOPS_PER_CORE * runtime.threads * runtime.group.size) / 3600
    if runtime.device.type == "cpu" and hours > max(TOO_MANY_HOURS, (max_minutes or 0) / 60):
        log.warning(
            f"A model of {parameters:,} parameters needs roughly {hours:,.0f} hours on this CPU "
            "to become useful. `mtrain init auto` prints a recipe that takes ten minutes: put "
            "your languages and data into it. Or train on a GPU."
        )


def operations_per_second(config: Config) -> float:
    """What training a small model roughly reaches. It is not timed, so that it never varies."""
    device, ranks = choose_device(config.device), ProcessGroup.from_environment().size
    if device.type != "cpu":
        return ranks * SMALL_MODEL_FLOPS[device.type]
    kind = "bfloat16" if cpu_has_bfloat16() and config.train.precision != "float32" else "float32"
    return ranks * count_threads(config.threads) ** 0.9 * SMALL_MODEL_FLOPS[kind]


def cpu_has_bfloat16() -> bool:
    """True for AMD since Zen 4 and for recent Xeons. Others emulate it, which is very slow."""
    has_instructions = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return has_instructions and torch.backends.mkldnn.is_available()


def _own_device(name: str, group: ProcessGroup) -> torch.device:
    """The named device, except that each rank on a machine takes a GPU of its own."""
    device = choose_device(name)
    if device.type == "mps" and group.size > 1:
        raise InputError("device: processes cannot share MPS. Use cpu, or train without torchrun.")
    if device.type != "cuda":
        return device
    if group.local_size > (torch.cuda.device_count() if device.index is None else 1):
        raise InputError(
            f"device: {name} has no GPU for each of {group.local_size} processes. Use cuda "
            "with `--nproc-per-node gpu`; CUDA_VISIBLE_DEVICES chooses the GPUs."
        )
    return torch.device("cuda", group.local_rank if device.index is None else device.index)


def _precision(
    name: str, model: ModelConfig, device: torch.device, group: ProcessGroup
) -> torch.dtype:
    """For `auto`, the fastest type that the devices of all ranks have instructions for."""
    found = group.all_gather(_fastest(device, model.dim))
    fastest = min(found, key=["float32", "float16", "bfloat16"].index)
    if name == "bfloat16" and device.type == "cuda" and fastest != name:
        raise InputError("train.precision: this GPU has no bfloat16. Use auto.")
    if is_t5(model):  # its activations reach far beyond 65,504
        if name == "float16":
            raise InputError("train.precision: T5 models overflow in float16. Use auto.")
        fastest = "float32" if fastest == "float16" else fastest
    return getattr(torch, fastest if name == "auto" else name)


def _fastest(device: torch.device, dim: int) -> str:
    if device.type == "cuda":
        # Tensor cores came with compute capability 7, and their bfloat16 with 8.
        generation, _ = torch.cuda.get_device_capability(device)
        return "bfloat16" if generation >= 8 else "float16" if generation == 7 else "float32"
    pays = device.type == "cpu" and cpu_has_bfloat16() and dim >= BFLOAT16_FROM_DIM
    return "bfloat16" if pays else "float32"
