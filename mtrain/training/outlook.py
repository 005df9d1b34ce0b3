"""What is about to be trained, and whether the machine is up to it."""

import logging
import math

import torch

from mtrain.config.schema import Config
from mtrain.devices import choose_device, count_threads
from mtrain.model.transformer import Transformer
from mtrain.training.hardware import describe_hardware, describe_precision
from mtrain.training.processes import Processes

log = logging.getLogger(__name__)

FLOPS_A_CORE = 50e9  # about what training reaches with AVX2
HOPELESS_HOURS = 2


def count_parameters(config: Config, vocab_size: int) -> int:
    with torch.device("meta"):
        model = Transformer(config.model, vocab_size, config.seed)
    return sum(each.numel() for each in model.parameters())


def describe_model(config: Config, vocab_size: int, parameters: int, processes: Processes) -> str:
    return (
        f"{config.model.encoder_layers}+{config.model.decoder_layers} layers, dim "
        f"{config.model.dim}, {vocab_size:,} subwords, {parameters:,} parameters; "
        f"{describe_hardware(config, processes)}{describe_precision(config, processes)}"
    )


def warn_of_waste(config: Config, parameters: int, processes: Processes, is_new: bool) -> None:
    if (config.train.warmup_steps or 0) > (config.train.max_steps or math.inf):
        log.warning("train.warmup_steps is over train.max_steps: the rate never reaches its peak.")
    if is_new:
        _warn_if_hopeless(config, parameters, processes)


def _warn_if_hopeless(config: Config, parameters: int, processes: Processes) -> None:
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
