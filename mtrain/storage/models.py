"""Saving and loading a model folder. Nothing in one is code, and nothing is unpickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch
import xxhash

from mtrain.files import write_bytes
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import (
    CARD,
    TOKENIZER,
    WEIGHTS,
    ModelCard,
    damaged,
    load_tokenizer,
    read_card,
)
from mtrain.storage.checkpoints import CHECKSUMS, STATE, find_damage
from mtrain.text.tokenizer import Tokenizer

CHECKSUM = "xxh3"  # SHA-256 would take longer than all the rest of loading


class TrainedModel(NamedTuple):
    """Everything that translating needs."""

    card: ModelCard
    tokenizer: Tokenizer
    transformer: Transformer


def serialise(tensors: Mapping[str, torch.Tensor]) -> bytes:
    return safetensors.torch.save({name: each.cpu() for name, each in tensors.items()})


def serialise_weights(weights: Mapping[str, torch.Tensor], card: ModelCard) -> bytes:
    """The checksum is in the file's own header, so that one rename replaces both."""
    on_cpu = {name: each.cpu() for name, each in weights.items()}
    return safetensors.torch.save(on_cpu, metadata={CHECKSUM: _checksum(on_cpu, card)})


def model_files(model: TrainedModel) -> dict[str, bytes]:
    """The content of a model folder, with the card last."""
    card = model.card.model_copy(update={"has_checksum": True})
    return {
        TOKENIZER: model.tokenizer.serialised,
        WEIGHTS: serialise_weights(model.transformer.state_dict(), card),
        CARD: f"{card.model_dump_json(indent=2)}\n".encode(),
    }


def write_model(files: Mapping[str, bytes], folder: Path) -> None:
    """Write a new model folder, or newer weights into the same model's folder.

    Each file is written atomically, and the card comes last. So after an interruption the folder
    holds the earlier model or, the first time, no card and thus no model.
    """
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        write_bytes(folder / name, content)


def load_model(folder: Path, device: torch.device) -> TrainedModel:
    card = read_card(folder)
    tokenizer = load_tokenizer(folder, card)
    try:
        with safetensors.safe_open(folder / WEIGHTS, "pt") as file:
            checksum = (file.metadata() or {}).get(CHECKSUM)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, safetensors.SafetensorError) as error:
        raise damaged(folder / WEIGHTS, str(error)) from None
    with torch.device("meta"):  # only shapes, so a wrong card can't use up the memory
        transformer = Transformer(card.model, tokenizer.size, card.seed)
    # Copied, so that the model does not depend on a mapped file that may be overwritten.
    owned = {name: each.to(device, torch.float32, copy=True) for name, each in weights.items()}
    try:
        transformer.load_state_dict(owned, assign=True)
    except RuntimeError:
        raise damaged(
            folder / WEIGHTS, f"its tensors are not those that {CARD} describes"
        ) from None
    if damage := _find_damage(folder, weights, checksum, card):
        raise damaged(folder / WEIGHTS, damage)
    return TrainedModel(card, tokenizer, transformer.eval())


def _find_damage(
    folder: Path, weights: Mapping[str, torch.Tensor], checksum: str | None, card: ModelCard
) -> str | None:
    if checksum:
        is_whole = checksum == _checksum(weights, card)
        return None if is_whole else f"wrong checksum: it or {CARD} has changed"
    if card.has_checksum:
        return f"it has lost its checksum; if you edited it, remove has_checksum from {CARD}"
    # An older release stored it, and gave checksums only to a checkpoint.
    if (folder / STATE).exists() and (folder / CHECKSUMS).exists():
        return find_damage(folder, [WEIGHTS])
    is_finite = all(each.float().isfinite().all() for each in weights.values())
    return None if is_finite else "some weights are not finite"


def _checksum(weights: Mapping[str, torch.Tensor], card: ModelCard) -> str:
    """Of the weights, and of the settings that decide their meaning but not their shapes."""
    config = card.model
    meaning = [card.tokenizer_sha256, config.heads, config.activation, config.positions]
    digest = xxhash.xxh3_128(" ".join(map(str, meaning)).encode())
    for name, each in sorted(weights.items()):
        digest.update(f"{name} {each.dtype}".encode())
        digest.update(each.view(torch.uint8).numpy().data)
    return digest.hexdigest()
