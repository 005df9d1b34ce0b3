"""Saving checkpoints and the best model, and loading a checkpoint again.

A checkpoint has its own copy of the best model, and is written before the run's `model` folder.
So a run that resumes from any checkpoint can restore that folder as it was at that step.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

from torch import Tensor

from mtrain.storage.cards import WEIGHTS
from mtrain.storage.checkpoints import BEST, STATE, TRAINER, Content, State
from mtrain.storage.models import (
    StoredTensors,
    TrainedModel,
    model_files,
    serialise,
    serialise_weights,
    write_model,
)
from mtrain.storage.runs import RunFolder
from mtrain.training.distributed import ProcessGroup
from mtrain.training.validation import diverged


class Checkpointer:
    """Every rank calls these methods, and only rank 0 writes."""

    def __init__(self, model: TrainedModel, run: RunFolder, keep: int, group: ProcessGroup) -> None:
        self._model, self._run, self._keep, self._group = model, run, keep, group
        self._newest = Path()  # checkpoint

    def save_checkpoint(self, state: State, tensors: Mapping[str, Tensor]) -> None:
        """`tensors` is the trainer's `state_dict`."""
        files, checkpoints = self._checkpoint_files(state, tensors), self._run.checkpoints
        self._newest = self._group.on_rank_zero(
            lambda: checkpoints.write(state.step, files, self._keep)
        )

    def load_checkpoint(self, checkpoint: Path) -> Mapping[str, Tensor]:
        """Return the trainer's `state_dict`."""
        self._newest = checkpoint
        return StoredTensors(checkpoint / TRAINER)

    def save_best(self) -> None:
        """Make the current weights the run's model."""
        self._group.on_rank_zero(lambda: write_model(model_files(self._model), self._run.model))

    def restore_best(self) -> None:
        """Make the loaded checkpoint's best model the run's model."""
        files = model_files(self._model) | {WEIGHTS: self._best_weights()}
        self._group.on_rank_zero(lambda: write_model(files, self._run.model))

    def _best_weights(self) -> Content:
        """From the newest checkpoint. Not just copied, since an older run's have no checksum."""
        name = BEST if (self._newest / BEST).exists() else WEIGHTS
        yield from serialise_weights(StoredTensors(self._newest / name), self._model.card)

    def _checkpoint_files(
        self, state: State, tensors: Mapping[str, Tensor]
    ) -> Iterator[tuple[str, Content]]:
        everything = [*self._model.transformer.parameters(), *tensors.values()]
        if not all(each.isfinite().all() for each in everything):
            raise diverged(f"the weights after step {state.step} are not finite")
        yield from model_files(self._model).items()
        yield TRAINER, serialise(tensors)
        if state.best and state.best.step != state.step:
            yield BEST, self._best_weights()
        yield STATE, [state.model_dump_json(indent=2).encode()]
