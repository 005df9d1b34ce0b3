"""From a model's name to the model: one of ours, an export, or a pretrained one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mtrain.config.values import is_on_hub
from mtrain.errors import InputError
from mtrain.pretrained.folder import CONFIG, Pretrained, require_transformers
from mtrain.pretrained.hub import Snapshot
from mtrain.storage import cards
from mtrain.system import total_memory
from mtrain.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from mtrain.storage.models import TrainedModel

OTHER_BYTES = 0.5e9  # Python, torch and a small batch


@dataclass(frozen=True)
class FoundModel:
    """A model whose card has been read, but not its weights."""

    folder: Path
    card: cards.ModelCard
    pretrained: Pretrained | None = field(default=None, compare=False)  # saved by transformers

    @classmethod
    def find(cls, ckpt: Path) -> "FoundModel":
        """Only a name that starts with `hf:` reaches the network."""
        is_ours = any((ckpt / each / cards.CARD).is_file() for each in (".", cards.MODEL_IN_RUN))
        if is_on_hub(ckpt):
            require_transformers()
            snapshot = Snapshot.fetch(ckpt)
            pretrained = Pretrained.read(snapshot.folder, snapshot)
        elif (ckpt / CONFIG).is_file() and not is_ours and not cards.is_export(ckpt):
            pretrained = Pretrained.read(ckpt)
        else:
            return cls.at(ckpt if cards.is_export(ckpt) else cards.find_model(ckpt))
        return cls(pretrained.folder, pretrained.card, pretrained)

    @classmethod
    def at(cls, folder: Path) -> "FoundModel":
        return cls(folder, cards.read_card(folder))

    @property
    def is_export(self) -> bool:
        return cards.is_export(self.folder)

    @property
    def files(self) -> list[Path]:
        if self.pretrained:
            return sorted(filter(Path.is_file, self.folder.iterdir()))
        names = cards.EXPORT_FILES if self.is_export else cards.MODEL_FILES
        absent = self.card.absent_files
        return [self.folder / name for name in names if name not in absent]

    def tokenizer(self) -> Tokenizer:
        if self.pretrained:
            return self.pretrained.tokenizer
        return cards.load_tokenizer(self.folder, self.card)

    def load(self) -> "TrainedModel":
        """On the CPU. A model on the hub is downloaded now, if it fits into the memory."""
        if self.pretrained:
            count = self.card.model.count_parameters(self.pretrained.tokenizer.size)
            advice = "Choose a smaller model, or `mtrain export --int8` it on a larger machine."
            check_memory(f"Loading {count:,} parameters", 4 * count, advice)
            return self.pretrained.load()
        from mtrain.storage.models import load_model  # late: it needs torch

        return load_model(self.folder)


def check_memory(task: str, needed: float, advice: str, limit: float | None = None) -> None:
    """`limit` is a GPU's memory. The default is the machine's."""
    where, limit = "the GPU" if limit else "this machine", limit or total_memory()
    if needed + OTHER_BYTES > limit:
        raise InputError(
            f"{task} needs at least {(needed + OTHER_BYTES) / 1e9:,.1f} GB of memory, and {where} "
            f"has {limit / 1e9:,.1f} GB. {advice}"
        )
