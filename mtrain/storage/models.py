"""Saving and loading a model folder. Nothing in one is code, and nothing is unpickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch

from mtrain.files import write_bytes
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import CARD, TOKENIZER, WEIGHTS, ModelCard, damaged, read_card
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer


class TrainedModel(NamedTuple):
    """Everything that translating needs."""

    card: ModelCard
    tokenizer: Tokenizer
    transformer: Transformer


def serialise(tensors: Mapping[str, torch.Tensor]) -> bytes:
    return safetensors.torch.save({name: each.cpu() for name, each in tensors.items()})


def model_files(model: TrainedModel) -> dict[str, bytes]:
    """The content of a model folder, with the card last."""
    return {
        TOKENIZER: model.tokenizer.serialised,
        WEIGHTS: serialise(model.transformer.state_dict()),
        CARD: f"{model.card.model_dump_json(indent=2)}\n".encode(),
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
    tokenizer = SentencePieceTokenizer.load(folder / TOKENIZER)
    if tokenizer.sha256 != card.tokenizer_sha256:
        raise damaged(folder / TOKENIZER, "it is not the tokenizer that the model learned with")
    try:
        weights = safetensors.torch.load_file(folder / WEIGHTS)
    except (OSError, safetensors.SafetensorError) as error:
        raise damaged(folder / WEIGHTS, str(error)) from None
    if not all(each.float().isfinite().all() for each in weights.values()):
        raise damaged(folder / WEIGHTS, "some weights are not finite")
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
    return TrainedModel(card, tokenizer, transformer.eval())
