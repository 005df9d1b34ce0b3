"""Checkpoint folders. Each is written atomically, and has checksums that reveal damage."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from mtrain.errors import InputError
from mtrain.files import file_hash
from mtrain.filesystem import rename, sync
from mtrain.storage.cards import MODEL_FILES
from mtrain.storage.migrations import migrate_state

log = logging.getLogger(__name__)

STATE = "state.json"
TRAINER = "learner.safetensors"  # the optimisers' state
BEST = "best.safetensors"  # only if the best model is from an earlier step
CHECKSUMS = "checksums.json"
CHECKPOINT_FILES = (CHECKSUMS, *MODEL_FILES, STATE, TRAINER, BEST)

Content = Iterable[bytes | memoryview]  # of a file, in parts
# The score of train.select_by, and to break ties the negative loss. Higher is better.
SelectionScore = tuple[float, float]


class Window(BaseModel):
    """Totals since the last log step."""

    after_step: int = 0
    loss: float = 0
    tokens: int = 0
    seconds: float = 0


class Best(BaseModel):
    step: int
    score: SelectionScore
    is_base: bool = False  # the score is a pretrained model's, with its own vocabulary
    # Whether new scores can't be compared with it. The run then scores that model again.
    is_outdated: bool = Field(default=False, exclude=True)


class Patience(BaseModel):
    """Early stopping. New limits reset it: they raise the rate, so the model first gets worse."""

    limits: tuple[float | None, ...] = ()
    best_score: SelectionScore | None = None
    validations_since: int = 0


class Round(BaseModel):
    """A time that the model has translated the run's text; see training/stages.py."""

    key: str  # of its translations in the cache
    sentences: list[int] = []  # taken from each text
    kept: int = 0
    dropped: dict[str, int] = {}  # by reason
    seconds: float = 0


class State(BaseModel):
    """Where a run stands. Batch order and dropout follow from these counters and the seed."""

    step: int = 0
    epoch: int = 0  # from 0
    batches: int = 0  # done in that epoch
    epochs: float = 0
    seconds: float = 0  # in the training loop
    skipped: int = 0
    skipped_in_a_row: int = 0
    window: Window = Window()
    validated_step: int = 0
    best: Best | None = None
    patience: Patience = Patience()
    tokens: int = 0  # target tokens trained on
    rounds: list[Round] = []
    earlier_rounds: int = 0  # under other limits
    is_final: bool = False  # whether only the main direction's real pairs are trained on now
    epochs_left_out: float = 0  # the rests of the epochs that a new stage has cut short

    def start_new_epoch(self) -> None:
        self.epoch, self.batches = self.epoch + 1, 0
        self.epochs_left_out = self.epoch - self.epochs


def read_state(checkpoint: Path) -> State:
    return State.model_validate(migrate_state(json.loads((checkpoint / STATE).read_bytes())))


class Checkpoints:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._unfinished = path / ".unfinished"

    def folders(self) -> list[Path]:
        """Oldest first. A pruned folder that holds only a user's files does not count."""
        found = [
            folder
            for folder in self.path.glob("step-*/")
            if re.fullmatch(r"step-[0-9]+", folder.name) and _is_checkpoint(folder)
        ]
        return sorted(found, key=_step_of)

    def newest_whole(self) -> Path | None:
        """The checkpoint to resume from, or None if there never was one."""
        damaged: list[str] = []
        for folder in reversed(self.folders()):
            if not (damage := _find_damage(folder)):
                for each in damaged:
                    log.warning(f"The checkpoint {each}. Falling back to {folder.name}.")
                return folder
            damaged.append(f"{folder} is damaged ({damage})")
        if damaged:
            raise InputError(
                f"The checkpoint {damaged[0]}, and no whole one comes before it. Restore it from a "
                "backup, or add --overwrite to start afresh."
            )
        return None

    def write(self, step: int, files: Iterable[tuple[str, Content]], keep: int) -> Path:
        """Older checkpoints are pruned only once the new one is on the disk."""
        self._unfinished.mkdir(parents=True, exist_ok=True)
        try:
            checksums = {name: _write_synced(self._unfinished / name, each) for name, each in files}
            _write_synced(self._unfinished / CHECKSUMS, [json.dumps(checksums, indent=2).encode()])
            sync(self._unfinished)
            folder = self.path / f"step-{step}"
            for users_file in folder.glob("*"):  # left there when an earlier run was removed
                users_file.rename(self._unfinished / users_file.name)
            _remove(folder)  # Windows does not replace even an empty folder
            rename(self._unfinished, folder)
            sync(self.path)
        finally:
            _remove(self._unfinished)
        for old in self.folders()[:-keep]:
            with suppress(PermissionError):  # Windows: it is open, so try at the next save
                _remove(old)
        return folder

    def remove_from(self, step: int) -> None:
        _remove(self._unfinished)
        for folder in self.folders():
            if _step_of(folder) >= step:
                _remove(folder)


def _step_of(folder: Path) -> int:
    return int(folder.name.removeprefix("step-"))


def _is_checkpoint(folder: Path) -> bool:
    names = {each.name for each in folder.iterdir()}
    return not folder.is_symlink() and (not names or not names.isdisjoint(CHECKPOINT_FILES))


def _find_damage(folder: Path) -> str | None:
    try:
        checksums = dict(json.loads((folder / CHECKSUMS).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return f"{CHECKSUMS} is missing or cut off"
    for name in (*MODEL_FILES, STATE, TRAINER, BEST):
        exists = (folder / name).is_file()
        if (file_hash(folder / name) if exists else None) != checksums.get(name):
            return f"{name} {'has changed' if exists else 'is missing'}"
    return None if STATE in checksums else f"{STATE} is missing"


def _write_synced(path: Path, content: Content) -> str:
    """Return the file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("wb") as stream:
        for part in content:
            digest.update(part)
            stream.write(part)
        stream.flush()
        os.fsync(stream.fileno())
    return digest.hexdigest()


def _remove(folder: Path) -> None:
    for name in CHECKPOINT_FILES:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # it is gone, or holds a user's files
        folder.rmdir()
