"""Saving and loading a model folder. Nothing in one is code, and nothing is unpickled."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import safetensors
import torch

from mtrain.files import atomic_writer
from mtrain.model.lora import MergedWeights
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import (
    CARD,
    MEMORY,
    WEIGHTS,
    ModelCard,
    damaged,
    load_tokenizer,
    read_card,
    read_memory,
)
from mtrain.storage.checkpoints import Content
from mtrain.storage.weights import CHECKSUM, Arrays, checksum_of
from mtrain.text.tokenizer import Tokenizer

TYPE_NAMES = {torch.float32: "F32", torch.float64: "F64"}


class TrainedModel(NamedTuple):
    """Everything that translating needs."""

    card: ModelCard
    tokenizer: Tokenizer
    transformer: Transformer
    memory: bytes | None = None  # the content of its file

    @staticmethod
    def from_arrays(card: ModelCard, tokenizer: Tokenizer, arrays: Arrays) -> "TrainedModel":
        weights = {name: torch.from_numpy(each) for name, each in arrays.items()}
        return TrainedModel(card, tokenizer, assemble(card, tokenizer.size, weights).eval())

    def arrays(self) -> Arrays:
        return {name: each.float().numpy() for name, each in self.transformer.state_dict().items()}

    @property
    def text_files(self) -> dict[str, bytes]:
        return self.tokenizer.files | ({MEMORY: self.memory} if self.memory is not None else {})


class StoredTensors(Mapping[str, torch.Tensor]):
    """The tensors of a safetensors file. Each is read when it is asked for."""

    def __init__(self, path: Path) -> None:
        # Not mapped: the file may be overwritten, and its pages would count as used memory.
        self._file = safetensors.safe_open(path, "pt", backend="pread")
        self._names = dict.fromkeys(self._file.keys())
        self.metadata: dict[str, str] = self._file.metadata() or {}

    def __getitem__(self, name: str) -> torch.Tensor:
        if name not in self._names:
            raise KeyError(name)
        return self._file.get_tensor(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def serialise(tensors: Mapping[str, torch.Tensor], **metadata: str) -> Content:
    """A safetensors file, a tensor at a time.

    The library's `save_file` needs all tensors at once. With LoRA that is a second copy of the
    model, as each is merged when it is asked for. And its error for a full disk is no OSError.
    """
    header: dict[str, object] = {"__metadata__": metadata} if metadata else {}
    end = 0
    for name in (names := sorted(tensors)):
        each = tensors[name]
        span = [end, end := end + each.nbytes]
        header[name] = {"dtype": TYPE_NAMES[each.dtype], "shape": each.shape, "data_offsets": span}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    yield len(text).to_bytes(8, "little") + text
    yield from (_raw(tensors[name]) for name in names)


def serialise_weights(weights: Mapping[str, torch.Tensor], card: ModelCard) -> Content:
    """The checksum is in the file's own header, so that one rename replaces both."""
    yield from serialise(weights, **{CHECKSUM: _checksum(weights, card)})


def model_files(model: TrainedModel) -> dict[str, Content]:
    """The content of a model folder, with the card last."""
    card = model.card.model_copy(update={"has_checksum": True})
    return {
        **{name: [content] for name, content in model.text_files.items()},
        WEIGHTS: serialise_weights(MergedWeights(model.transformer), card),
        CARD: [card.as_file()],
    }


def write_model(files: Mapping[str, Content], folder: Path) -> None:
    """Write a new model folder, or newer weights into the same model's folder.

    Each file is written atomically, and the card comes last. So after an interruption the folder
    holds the earlier model or, the first time, no card and thus no model.
    """
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        with atomic_writer(folder / name) as stream:
            stream.writelines(content)


def assemble(card: ModelCard, vocab_size: int, weights: Mapping[str, torch.Tensor]) -> Transformer:
    """A model that uses these very tensors. Raises RuntimeError if they don't fit it."""
    with torch.device("meta"):  # only shapes, so a wrong card can't use up the memory
        transformer = Transformer(card.model, vocab_size, card.seed)
    transformer.load_state_dict(weights, assign=True)
    return transformer


def load_model(folder: Path, device: torch.device | str = "cpu") -> TrainedModel:
    card = read_card(folder)
    tokenizer = load_tokenizer(folder, card)
    try:
        stored = StoredTensors(folder / WEIGHTS)
        weights = dict(stored)
    except (OSError, safetensors.SafetensorError) as error:
        raise damaged(folder / WEIGHTS, str(error)) from None
    try:
        transformer = assemble(card, tokenizer.size, weights)
    except RuntimeError:
        raise damaged(
            folder / WEIGHTS, f"its tensors are not those that {CARD} describes"
        ) from None
    if damage := _find_damage(weights, stored.metadata.get(CHECKSUM), card):
        raise damaged(folder / WEIGHTS, damage)
    memory = read_memory(folder, card.own_memory) if card.own_memory else None
    return TrainedModel(card, tokenizer, transformer.to(device, torch.float32).eval(), memory)


def _find_damage(
    weights: Mapping[str, torch.Tensor], checksum: str | None, card: ModelCard
) -> str | None:
    if checksum:
        is_whole = checksum == _checksum(weights, card)
        return None if is_whole else f"wrong checksum: it or {CARD} has changed"
    if card.has_checksum:
        return f"it has lost its checksum; if you edited it, remove has_checksum from {CARD}"
    is_finite = all(each.float().isfinite().all() for each in weights.values())
    return None if is_finite else "some weights are not finite"


def _checksum(weights: Mapping[str, torch.Tensor], card: ModelCard) -> str:
    tensors = ((name, weights[name]) for name in sorted(weights))
    return checksum_of(((name, str(each.dtype), _raw(each)) for name, each in tensors), card)


def _raw(tensor: torch.Tensor) -> memoryview:
    return tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data
