"""The training loop: update, log, validate, save, and know when to stop."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from mtrain.config.schema import TrainConfig
from mtrain.data.progress import ticking
from mtrain.events import Listener, Logged, Stepped
from mtrain.storage.checkpoints import Best, State, Window
from mtrain.training.feed import Turn
from mtrain.training.keeper import Keeper
from mtrain.training.learner import Learner
from mtrain.training.processes import Processes
from mtrain.training.schedule import Progress, Schedule
from mtrain.training.validation import Validator, diverged

MAX_SKIPPED_IN_A_ROW = 10


@dataclass
class Loop:
    """Every process runs this on the same state, and so all of them decide alike."""

    state: State
    learner: Learner
    validator: Validator
    keeper: Keeper
    schedule: Schedule
    config: TrainConfig
    processes: Processes
    tell: Listener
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
                self.tell(logged)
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

    def _learn(self, turns: Iterator[Turn]) -> Logged:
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
        stepped = Stepped(state.step, state.epochs, mean, speed, fraction, state.seconds)
        self.tell(stepped)
        return Logged(stepped, rate, state.skipped)

    def _agree(self) -> None:
        """Settle the two things that differ among processes: the time, and the signals."""
        own = (time.perf_counter() - self._began, self.own_signal())
        self.state.seconds, self.signal = map(max, zip(*self.processes.gather(own), strict=True))

    def _validate(self, logged: Logged, counts: bool) -> Logged:
        state, patience = self.state, self.state.patience
        with ticking("Validating", self.tell):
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

    def _save(self, logged: Logged) -> None:
        self.processes.by_leader(lambda: self.keeper.save_checkpoint(self.state))
        if logged.is_best:
            self.processes.by_leader(self.keeper.save_as_best)

    def _show_last_step(self, logged: Logged) -> None:
        """Validate after a signal. It does not count, since an unbroken run would not do it."""
        if not logged.validation:
            logged = self._validate(logged, counts=False)
            if logged.is_best:
                self.processes.by_leader(self.keeper.save_as_best)
            self.tell(logged)
