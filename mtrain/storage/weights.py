"""The checksum of a model's weights, and reading them without torch."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import safetensors
import xxhash
from numpy.typing import NDArray

from mtrain.storage.cards import WEIGHTS, ModelCard

CHECKSUM = "xxh3"  # SHA-256 would take longer than all the rest of loading

Arrays = dict[str, NDArray[np.float32]]  # by their names in the Transformer


def checksum_of(tensors: Iterable[tuple[str, str, memoryview]], card: ModelCard) -> str:
    """Of the weights, and of the settings that decide their meaning but not their shapes.

    Each tensor is its name, torch's name for its type, and its bytes, in the order of the names.
    """
    config = card.model
    meaning = [card.tokenizer_sha256, config.heads, config.activation, config.positions]
    digest = xxhash.xxh3_128(" ".join(map(str, meaning)).encode())
    for name, kind, content in tensors:
        digest.update(f"{name} {kind}".encode())
        digest.update(content)
    return digest.hexdigest()


def read_arrays(folder: Path, card: ModelCard, vocab_size: int) -> Arrays | None:
    """None unless they are whole, in float32, and fit the card. `load_model` tells what is not."""
    try:
        with safetensors.safe_open(folder / WEIGHTS, "np", backend="pread") as file:
            arrays: Arrays = {name: file.get_tensor(name) for name in sorted(file.keys())}
            checksum = (file.metadata() or {}).get(CHECKSUM)
    except (OSError, TypeError, safetensors.SafetensorError):  # NumPy has no type for bfloat16
        return None
    tensors = ((name, "torch.float32", each.data) for name, each in arrays.items())
    if checksum != checksum_of(tensors, card):
        return None
    config, count = card.model, sum(each.size for each in arrays.values())
    fits = arrays["embedding"].shape == (vocab_size, config.dim)
    return arrays if fits and count == config.count_parameters(vocab_size) else None
