"""The training loop: update, log, validate, save, and know when to stop."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from mtrain.config.schema import TrainConfig
from mtrain.data.batches import share_out
from mtrain.data.dataset import EncodedPairs
from mtrain.events import Listener, LogEvent, StepEvent, ticking
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import WEIGHTS
from mtrain.storage.checkpoints import BEST, LEARNER, STATE, Best, State, Window
from mtrain.storage.models import TrainedModel, model_files, serialise, write_model
from mtrain.storage.runs import RunFolder
from mtrain.training.distributed import ProcessGroup
from mtrain.training.gradients import Gradients, gradients_of
from mtrain.training.hardware import Team
from mtrain.training.loader import Batch, MicroBatch, Turn
from mtrain.training.loss import Objective
from mtrain.training.optimizers import build_optimizers
from mtrain.training.schedule import Progress, Schedule
from mtrain.training.validation import Validator, diverged

MAX_SKIPPED_IN_A_ROW = 10


# Small gradients vanish in float16, so the loss is scaled up as far as it goes without overflow.
FIRST_LOSS_SCALE = 2.0**14
STEPS_TO_DOUBLE_SCALE = 1000


class Learner:
    """Owns the weights in training, their optimisers and their running average."""

    def __init__(
        self, model: Transformer, start: int, config: TrainConfig, seed: int, team: Team
    ) -> None:
        self._model, self._config, self._team = model, config, team
        self._parameters = dict(model.named_parameters())
        self._optimizers = build_optimizers(model, config, team.workers.count, team.precision)
        self._loss_scale = FIRST_LOSS_SCALE
        self.gradients = Gradients(model, start, config, seed, team)
        # The model to validate and keep. Without averaging it shares the weights in training.
        shared = {} if config.average_decay else {id(each): each for each in model.parameters()}
        self.result = copy.deepcopy(model, memo=shared).eval()
        self._plain_loss = Objective(self.result, start, smoothing=0, precision=team.precision)

    def update(self, batch: Batch, step: int, rate: float, dropout: float) -> float | None:
        """Learn from one batch. Returns its summed loss, or None if it was not finite."""
        is_scaled = self._team.precision == torch.float16
        scale = self._loss_scale if is_scaled else 1
        own_loss = self.gradients.compute(batch, step, dropout, scale)
        gradients = gradients_of(self._model)
        scaled_norm = torch.nn.utils.get_total_norm(gradients)
        loss, norm = torch.stack([own_loss, scaled_norm / scale]).tolist()  # the one wait for a GPU
        loss = sum(self._team.processes.gather(loss))
        is_finite = math.isfinite(loss + norm)
        if is_scaled and (not is_finite or step % STEPS_TO_DOUBLE_SCALE == 0):
            self._loss_scale *= 2 if is_finite else 0.5
        if is_finite:
            limit = self._config.clip_norm or math.inf
            if (factor := (limit / norm if norm > limit else 1) / scale) != 1:
                torch._foreach_mul_(gradients, factor)
            self._step(rate)
            self._average(step)
        self._model.zero_grad()
        return loss if is_finite else None

    def mean_loss(self, pairs: EncodedPairs) -> float:
        """The result's cross-entropy a target token, without smoothing or dropout."""

        @torch.no_grad()
        def work(share: list[EncodedPairs]) -> float:
            batches = (MicroBatch.pack(each, self._team) for each in share)
            return sum(self._plain_loss(batch).item() for batch in batches)

        shares = share_out(pairs, self._team.workers.count, self.gradients.micro_tokens)
        return sum(self._team.workers.map(work, shares)) / pairs.target_tokens

    def state(self) -> dict[str, Tensor]:
        """All but the result's weights. By parameter, since the optimisers follow the workers."""
        name_of: dict[Tensor, str] = {each: name for name, each in self._parameters.items()}
        state = {
            f"{name_of[parameter]}/{key}": value
            for optimizer in self._optimizers
            for parameter, values in optimizer.state.items()
            for key, value in values.items()
        }
        if self._config.average_decay:
            state |= {name: each.detach() for name, each in self._parameters.items()}
        return state | {"loss_scale": torch.tensor(self._loss_scale)}

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor]) -> None:
        """Take up a `state`, having started from the weights of its result."""
        owner = {each: o for o in self._optimizers for each in o.param_groups[0]["params"]}
        self._loss_scale = state.pop("loss_scale").item()
        for label, value in state.items():
            name, _, key = label.partition("/")
            parameter = self._parameters[name]
            if key:
                owner[parameter].state[parameter][key] = value.to(parameter.device, copy=True)
            else:
                parameter.copy_(value)

    def _step(self, rate: float) -> None:
        for optimizer in self._optimizers:
            (group,) = optimizer.param_groups
            group["lr"] = rate * group.get("share_of_rate", 1)
        self._team.workers.map(lambda optimizer: optimizer.step(), self._optimizers)

    @torch.no_grad()
    def _average(self, step: int) -> None:
        if self._config.average_decay:
            # Until the set decay is reached, the average spans about the last twentieth of the run.
            decay = min(self._config.average_decay, step / (step + 20))
            torch._foreach_lerp_(
                [*self.result.parameters()], [*self._model.parameters()], 1 - decay
            )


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


@dataclass
class Loop:
    """Every process runs this on the same state, and so all of them decide alike."""

    state: State
    learner: Learner
    validator: Validator
    keeper: Keeper
    schedule: Schedule
    config: TrainConfig
    processes: ProcessGroup
    on_event: Listener
    own_signal: Callable[[], int]
    signal: int = 0  # that any process has received

    def run(self, turns: Iterator[Turn]) -> str | None:
        """Train to the end. Returns the key that ended it, or None if a signal did."""
        state, config = self.state, self.config
        self._began = time.perf_counter() - state.seconds
        while not self._end:
            logged = self._learn(turns)
            if self._end or state.step % config.validate_every == 0:  # the last step always is
                logged = self._validate(logged, counts=True)
                self._agree()
            if logged.validation or state.step % config.log_every == 0:
                self.on_event(logged)
                state.window = Window(after_step=state.step)
            is_due = state.step % config.save_every == 0 and not state.skipped_in_a_row
            if is_due or logged.is_best or self._end or self.signal:
                self._save(logged)
            if self.signal and not self._end:
                self._show_last_step(logged)
                return None
        return self._end

    @property
    def _end(self) -> str | None:
        return self.schedule.reason_to_stop(self.state)

    def _learn(self, turns: Iterator[Turn]) -> LogEvent:
        state, window, started = self.state, self.state.window, time.perf_counter()
        turn = next(turns)
        state.step += 1
        middle = Progress(state.step - 0.5, (state.epochs + turn.epochs_after) / 2, state.seconds)
        rate = self.schedule.learning_rate(state.step, middle)
        loss = self.learner.update(turn.batch, state.step, rate, self.schedule.ramp(turn.epoch))
        state.epoch, state.batches, state.epochs = turn.epoch, turn.number, turn.epochs_after
        if loss is None:
            state.skipped += 1
            state.skipped_in_a_row += 1
            if state.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW:
                raise diverged(
                    f"{state.skipped_in_a_row} steps up to step {state.step} were not finite"
                )
        else:
            window.loss += loss
            window.tokens += turn.batch.pairs.target_tokens
            state.skipped_in_a_row = 0
        self._agree()
        window.seconds += time.perf_counter() - started

        fraction, _ = self.schedule.nearest_limit(Progress.of(state)) or (None, None)
        mean = window.loss / window.tokens if window.tokens else math.nan
        speed = window.tokens / window.seconds
        stepped = StepEvent(state.step, state.epochs, mean, speed, fraction, state.seconds)
        self.on_event(stepped)
        return LogEvent(stepped, rate, state.skipped)

    def _agree(self) -> None:
        """Settle the two things that differ among processes: the time, and the signals."""
        own = (time.perf_counter() - self._began, self.own_signal())
        self.state.seconds, self.signal = map(max, zip(*self.processes.gather(own), strict=True))

    def _validate(self, logged: LogEvent, counts: bool) -> LogEvent:
        state, patience = self.state, self.state.patience
        with ticking("Validating", self.on_event):
            validation = self.processes.by_leader(lambda: self.validator.validate(state.step))
        merit = self.validator.merit(validation)
        is_best = state.best is None or merit > state.best.merit
        if counts:
            state.validated_step = state.step
            state.best = Best(step=state.step, merit=merit) if is_best else state.best
            patience.validations_since += 1
            if patience.best_merit is None or merit > patience.best_merit:
                patience.best_merit, patience.validations_since = merit, 0
        return replace(logged, validation=validation, is_best=is_best)

    def _save(self, logged: LogEvent) -> None:
        self.processes.by_leader(lambda: self.keeper.save_checkpoint(self.state))
        if logged.is_best:
            self.processes.by_leader(self.keeper.save_as_best)

    def _show_last_step(self, logged: LogEvent) -> None:
        """Validate after a signal. It does not count, since an unbroken run would not do it."""
        if not logged.validation:
            logged = self._validate(logged, counts=False)
            if logged.is_best:
                self.processes.by_leader(self.keeper.save_as_best)
            self.on_event(logged)
