"""Saving checkpoints and the best model, and taking a checkpoint up again.

A checkpoint has its own copy of the best model, and is written before the run's `model` folder.
So whichever checkpoint a run resumes from, that folder can be put back as it was at that step.
"""

from collections.abc import Iterator
from pathlib import Path

import safetensors.torch

from mtrain.storage.checkpoints import BEST, LEARNER, STATE, State
from mtrain.storage.model_card import WEIGHTS
from mtrain.storage.model_folder import TrainedModel, model_files, serialise, write_model
from mtrain.storage.run_folder import RunFolder
from mtrain.training.learner import Learner
from mtrain.training.validation import diverged


class Keeper:
    def __init__(self, model: TrainedModel, learner: Learner, run: RunFolder, keep: int) -> None:
        self._model, self._learner, self._run, self._keep = model, learner, run, keep
        self._best_weights = b""

    def restore(self, checkpoint: Path) -> None:
        self._learner.restore(safetensors.torch.load_file(checkpoint / LEARNER))
        best = checkpoint / (BEST if (checkpoint / BEST).exists() else WEIGHTS)
        self._best_weights = best.read_bytes()

    def put_back_best(self) -> None:
        write_model(model_files(self._model) | {WEIGHTS: self._best_weights}, self._run.model)

    def save_as_best(self) -> None:
        files = model_files(self._model)
        self._best_weights = files[WEIGHTS]
        write_model(files, self._run.model)

    def save_checkpoint(self, state: State) -> None:
        self._run.checkpoints.write(state.step, self._files(state), self._keep)

    def _files(self, state: State) -> Iterator[tuple[str, bytes]]:
        tensors = self._learner.state()
        everything = [*self._model.transformer.parameters(), *tensors.values()]
        if not all(each.isfinite().all() for each in everything):
            raise diverged(f"the weights after step {state.step} are not finite")
        yield from model_files(self._model).items()
        yield LEARNER, serialise(tensors)
        if state.best and state.best.step != state.step:
            yield BEST, self._best_weights
        yield STATE, state.model_dump_json(indent=2).encode()
