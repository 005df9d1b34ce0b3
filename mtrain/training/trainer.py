"""The training loop: update the weights, validate, log, save, and stop at a limit."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Mapping

import torch
from torch import Tensor

from mtrain.config.schema import TrainConfig
from mtrain.errors import TO_RESUME, Stopped
from mtrain.events import Listener, LogEvent, StepEvent
from mtrain.model.transformer import Transformer
from mtrain.storage.checkpoints import State, Window
from mtrain.text.tokenizer import Ids
from mtrain.training.averaging import WeightAverage
from mtrain.training.checkpointer import Checkpointer
from mtrain.training.gradients import GradientAccumulator
from mtrain.training.guided_alignment import Guide
from mtrain.training.hardware import Runtime
from mtrain.training.letter_ngrams import NgramOptimizer
from mtrain.training.loader import Batch
from mtrain.training.optimizers import build_optimizers
from mtrain.training.sampled_softmax import CandidateSampler
from mtrain.training.schedule import Elapsed, Schedule
from mtrain.training.signals import deferred_signals
from mtrain.training.validation import Validator, diverged

MAX_SKIPPED_IN_A_ROW = 10
# Small gradients vanish in float16, so the loss is scaled up as far as it goes without overflow.
FIRST_LOSS_SCALE = 2.0**14
STEPS_TO_DOUBLE_SCALE = 1000


class Trainer:
    """Owns the weights in training, their optimisers and their running average.

    Under torchrun, every rank runs the same loop and reaches the same decisions. Only rank 0
    validates and saves.
    """

    def __init__(
        self,
        model: Transformer,
        start: Ids,
        config: TrainConfig,
        seed: int,
        runtime: Runtime,
        fixed_rows: Tensor | None = None,
        sampler: CandidateSampler | None = None,
        guide: Guide | None = None,
        ngrams: NgramOptimizer | None = None,
    ) -> None:
        """`fixed_rows` are tokens whose embeddings must stay as they are."""
        self._model, self._config, self._fixed_rows = model, config, fixed_rows
        self._workers, self._group = runtime.workers, runtime.group
        self._optimizers = build_optimizers(model, config, runtime.workers.count, runtime.precision)
        self._scales_loss, self._loss_scale = runtime.precision == torch.float16, FIRST_LOSS_SCALE
        self.schedule = Schedule(config, model.config.dim)
        self.accumulator = GradientAccumulator(model, start, config, seed, runtime, sampler, guide)
        self._ngrams = ngrams
        self._average = WeightAverage(model, config)
        self.averaged = self._average.model  # to validate and save

    def run(
        self,
        state: State,
        batches: Iterator[Batch],
        validator: Validator,
        checkpointer: Checkpointer,
        on_event: Listener,
        stage_is_over: Callable[[State], bool],
    ) -> None:
        """Train until a limit is reached or the stage is over. After a signal, raise `Stopped`."""
        config, schedule = self._config, self.schedule
        began = time.perf_counter() - state.seconds
        with deferred_signals() as own_signal:
            while not (stage_is_over(state) or self._is_finished(state)):
                step_began, batch = time.perf_counter(), next(batches)
                rate = schedule.next_rate(state, batch.place.epochs)
                loss = self.train_step(
                    batch, state.step + 1, rate, schedule.ramp(batch.place.whole_epochs)
                )
                signal = self._synchronise(state, began, own_signal())
                _count_step(state, batch, loss, time.perf_counter() - step_began)
                log = LogEvent(self.describe_step(state), rate, state.skipped)
                on_event(log.progress)

                if schedule.reached_limit(state) or state.step % config.validate_every == 0:
                    log = validator.validate(state, log, self.accumulator.micro_tokens)
                    signal = self._synchronise(state, began, own_signal())
                if log.validation or state.step % config.log_every == 0:
                    on_event(log)
                    state.window = Window(after_step=state.step)

                is_last = self._is_finished(state) or stage_is_over(state)
                is_due = state.step % config.save_every == 0 and not state.skipped_in_a_row
                if is_due or log.is_best or is_last or signal:
                    checkpointer.save_checkpoint(state, self.state_dict())
                    signal = max(self._group.all_gather(own_signal()))
                if signal and not log.validation:
                    # On a copy of the state, because an unbroken run would not validate here.
                    log = validator.validate(
                        copy.deepcopy(state), log, self.accumulator.micro_tokens
                    )
                    on_event(log)
                if log.is_best and log.validation:
                    checkpointer.save_best(state.step, validator.for_card(log.validation))
                if is_last or signal:
                    checkpointer.wait()
                    signal = max(self._group.all_gather(own_signal()))
                if signal:
                    saved = f"Step {state.step:,} and the best model are saved."
                    raise Stopped(signal, f"{saved} {TO_RESUME}")

    def _is_finished(self, state: State) -> bool:
        """If the time has run out between two stages, one more step comes with a validation."""
        return bool(self.schedule.reached_limit(state)) and state.validated_step == state.step

    def train_step(self, batch: Batch, step: int, rate: float, dropout: float) -> float | None:
        """Update the weights once. Return the batch's summed loss, or None if it is not finite.

        `dropout` is the share of the model's dropout rates that applies, from 0 to 1.
        """
        scale = self._loss_scale if self._scales_loss else 1
        own_loss = self.accumulator.accumulate_gradients(batch, step, dropout, scale)
        if self._fixed_rows is not None:
            for matrix in self._model.vocabulary_matrices():
                assert matrix.grad is not None
                matrix.grad.index_fill_(0, self._fixed_rows, 0)
        gradients = self.accumulator.gradients()
        scaled_norm = torch.nn.utils.get_total_norm(gradients)
        loss, norm = torch.stack([own_loss, scaled_norm / scale]).tolist()  # the one wait for a GPU
        loss = sum(self._group.all_gather(loss))
        is_finite = math.isfinite(loss + norm)
        if self._scales_loss and (not is_finite or step % STEPS_TO_DOUBLE_SCALE == 0):
            self._loss_scale *= 2 if is_finite else 0.5

        if is_finite:
            max_norm = self._config.clip_norm or math.inf
            if (factor := (max_norm / norm if norm > max_norm else 1) / scale) != 1:
                torch._foreach_mul_(gradients, factor)  # clip and unscale in one pass
            self._workers.map(lambda each: self._update(each, step, rate), self._optimizers)
            self._average.update(step)
        self.accumulator.clear()
        return loss if is_finite else None

    def _update(self, optimizer: torch.optim.Optimizer, step: int, rate: float) -> None:
        (group,) = optimizer.param_groups
        group["lr"] = rate * group.get("share_of_rate", 1)
        optimizer.step()
        if self._ngrams and optimizer is self._optimizers[0]:  # both change the embedding
            self._ngrams.step(step, group["lr"])

    def state_dict(self) -> dict[str, Tensor]:
        """What resuming needs beside the averaged weights.

        It is stored by parameter, because the number of optimisers depends on the workers.
        """
        names: dict[Tensor, str] = {each: name for name, each in self._model.named_parameters()}
        tensors = {
            f"{names[parameter]}/{key}": value
            for optimizer in self._optimizers
            for parameter, values in optimizer.state.items()
            for key, value in values.items()
        }
        if self._config.lora or self._average.is_separate:  # the stored model has other weights
            tensors |= {name: each.detach() for each, name in names.items()}
        return tensors | self._other_state() | {"loss_scale": torch.tensor(self._loss_scale)}

    def _other_state(self) -> dict[str, Tensor]:
        """The tensors themselves, so that resuming can fill them."""
        return self._average.state_dict() | (self._ngrams.state_dict() if self._ngrams else {})

    @torch.no_grad()
    def load_state_dict(self, tensors: Mapping[str, Tensor]) -> None:
        """Resume. The model that this trainer was given must hold the averaged weights."""
        owner = {each: o for o in self._optimizers for each in o.param_groups[0]["params"]}
        self._loss_scale, others = tensors["loss_scale"].item(), self._other_state()
        for label in tensors.keys() - {"loss_scale"}:
            name, _, key = label.partition("/")
            parameter, value = self._model.get_parameter(name), tensors[label]
            if key and label not in others:
                owner[parameter].state[parameter][key] = value.to(parameter.device)
            else:
                others.get(label, parameter).copy_(value)

    def _synchronise(self, state: State, began: float, own_signal: int) -> int:
        """Give all ranks the same `state.seconds`. Return the signal that any rank has had."""
        everyone = self._group.all_gather((time.perf_counter() - began, own_signal))
        state.seconds = max(seconds for seconds, _ in everyone)
        return max(signal for _, signal in everyone)

    def describe_step(self, state: State) -> StepEvent:
        window = state.window
        fraction, _ = self.schedule.nearest_limit(Elapsed.of(state)) or (None, None)
        loss = window.loss / window.tokens if window.tokens else math.nan
        speed = window.tokens / window.seconds if window.seconds else 0
        return StepEvent(state.step, state.epochs, loss, speed, fraction, state.seconds)


def _count_step(state: State, batch: Batch, loss: float | None, seconds: float) -> None:
    """Add a step to the state. A step whose loss is None was skipped."""
    state.step += 1
    state.epoch, state.batches, state.epochs, _ = batch.place
    state.tokens += batch.pairs.target_tokens
    state.window.seconds += seconds
    if loss is not None:
        state.window.loss += loss
        state.window.tokens += batch.pairs.target_tokens
        state.skipped_in_a_row = 0
        return
    state.skipped += 1
    state.skipped_in_a_row += 1
    if state.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW:
        raise diverged(f"{state.skipped_in_a_row} steps up to step {state.step} were not finite")
