"""Saving checkpoints and the best model, and loading a checkpoint again.

A checkpoint has its own copy of the best model, and is written before the run's `model` folder.
So a run that resumes from any checkpoint can restore that folder as it was at that step.
"""

import concurrent.futures
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from torch import Tensor

from mtrain.storage.cards import WEIGHTS, ModelCard
from mtrain.storage.checkpoints import BEST, STATE, TRAINER, Content, State
from mtrain.storage.histories import SetScores
from mtrain.storage.models import (
    StoredTensors,
    TrainedModel,
    model_files,
    serialise,
    serialise_weights,
    write_model,
)
from mtrain.storage.readmes import remove_readme, write_readme
from mtrain.storage.runs import RunFolder
from mtrain.system import total_memory
from mtrain.training.hardware import Runtime
from mtrain.training.validation import diverged

Files = Iterable[tuple[str, Content]]

SHARE_OF_MEMORY = 0.1  # the most that the copy for a background write may take


class Checkpointer:
    """Every rank calls these methods, and only rank 0 writes.

    A GPU would stand idle while files are hashed and written. So there they are only copied, and a
    thread writes them, in order. A failure is raised by the next `save_checkpoint` or `wait`.
    """

    def __init__(self, model: TrainedModel, run: RunFolder, keep: int, runtime: Runtime) -> None:
        self._model, self._run, self._keep, self._group = model, run, keep, runtime.group
        self._newest = Path()  # checkpoint
        size = 5 * sum(each.nbytes for each in model.transformer.parameters())  # at most
        fits = size <= SHARE_OF_MEMORY * total_memory()
        self._in_background = self._group.on_rank_zero(lambda: runtime.saves_in_background and fits)
        self._thread, self._writing = ThreadPoolExecutor(1), list[Future[None]]()

    def save_checkpoint(self, state: State, tensors: Mapping[str, Tensor]) -> None:
        """`tensors` is the trainer's `state_dict`."""
        self.wait()
        step, checkpoints = state.step, self._run.checkpoints

        def write(files: Files) -> None:
            self._newest = checkpoints.write(step, files, self._keep)

        self._save(write, lambda: self._checkpoint_files(state, tensors))

    def save_best(self, step: int, scores: SetScores | None) -> None:
        """Make the current weights the run's model, with their validation scores."""
        model = self._described(step, scores)
        self._save(
            lambda files: self._write_best(dict(files), model.card),
            lambda: model_files(model).items(),
        )

    def wait(self) -> None:
        """Until all that was saved is on the disk."""
        if self._in_background:
            writing, self._writing = self._writing, []
            self._group.on_rank_zero(lambda: [each.result() for each in writing])

    def close(self) -> None:
        """After a failure too, nothing may still be writing once the run's folder is unlocked."""
        concurrent.futures.wait(self._writing)

    def _save(self, write: Callable[[Files], None], files: Callable[[], Files]) -> None:
        def start() -> None:
            copies = [(name, list(map(bytes, content))) for name, content in files()]
            earlier = list(self._writing)

            def in_turn() -> None:
                for each in earlier:  # the best model must not be newer than every checkpoint
                    each.result()
                write(copies)

            self._writing.append(self._thread.submit(in_turn))

        self._group.on_rank_zero(start if self._in_background else lambda: write(files()))

    def load_checkpoint(self, checkpoint: Path) -> Mapping[str, Tensor]:
        """Return the trainer's `state_dict`."""
        self._newest = checkpoint
        return StoredTensors(checkpoint / TRAINER)

    def restore_best(self, step: int) -> None:
        """Make the loaded checkpoint's best model the run's model. It has no scores for now."""
        model = self._described(step, None)
        files = model_files(model) | {WEIGHTS: self._best_weights()}
        self._group.on_rank_zero(lambda: self._write_best(files, model.card))

    def _described(self, step: int, scores: SetScores | None) -> TrainedModel:
        card, changes = self._model.card, {"step": step, "scores": (scores,) if scores else ()}
        history = card.history and card.history.model_copy(update=changes)
        return self._model._replace(card=card.with_history(history))

    def _write_best(self, files: Mapping[str, Content], card: ModelCard) -> None:
        remove_readme(self._run.model)  # so that it never describes other weights
        write_model(files, self._run.model)
        write_readme(self._run.model, card)

    def _best_weights(self) -> Content:
        """From the newest checkpoint. The checksum is made anew, as it covers the card too."""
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
