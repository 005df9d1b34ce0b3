"""The training loop: update, log, validate, and know when to stop."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from mtrain.config.schema import TrainConfig
from mtrain.data.batches import plan_epoch
from mtrain.data.encoded import EncodedPairs
from mtrain.events import Listener, Logged, Stepped
from mtrain.training.learner import Learner
from mtrain.training.schedule import Progress, Schedule
from mtrain.training.validation import Validator, diverged

MAX_SKIPPED_IN_A_ROW = 10


@dataclass
class _Window:
    """Totals since the last log step."""

    loss: float = 0
    tokens: int = 0
    seconds: float = 0

    def means(self) -> tuple[float, float]:
        """Loss a token, and tokens a second."""
        return self.loss / self.tokens if self.tokens else math.nan, self.tokens / self.seconds


@dataclass(frozen=True)
class Loop:
    learner: Learner
    validator: Validator
    schedule: Schedule
    config: TrainConfig
    seed: int
    tell: Listener
    interrupted: Callable[[], bool]

    def run(self, pairs: EncodedPairs) -> tuple[Progress, str]:
        """Train to the end. Returns how far it got, and why it stopped."""
        began = time.perf_counter()
        progress, window = Progress(), _Window()
        skipped = skipped_in_a_row = 0
        for step, (batch, epoch, epochs_after) in enumerate(self._batches(pairs), 1):
            started = time.perf_counter()
            middle = Progress(step - 0.5, (progress.epochs + epochs_after) / 2, started - began)
            rate = self.schedule.learning_rate(step, middle)
            loss = self.learner.update(batch, step, rate, self.schedule.ramp(epoch))
            window.seconds += time.perf_counter() - started
            if loss is None:
                skipped, skipped_in_a_row = skipped + 1, skipped_in_a_row + 1
                if skipped_in_a_row == MAX_SKIPPED_IN_A_ROW:
                    raise diverged(f"{skipped_in_a_row} steps up to step {step} were not finite")
            else:
                window.loss += loss
                window.tokens += batch.target_tokens
                skipped_in_a_row = 0

            progress = Progress(step, epochs_after, time.perf_counter() - began)
            fraction, _ = self.schedule.nearest_limit(progress) or (None, None)
            stepped = Stepped(step, progress.epochs, *window.means(), fraction, progress.seconds)
            self.tell(stepped)

            validation = None
            if self._reason_to_stop(progress) or step % self.config.validate_every == 0:
                validation = self.validator.validate(step)
                progress = replace(progress, seconds=time.perf_counter() - began)
            if validation or step % self.config.log_every == 0:
                is_best = self.validator.best_step == step
                self.tell(Logged(stepped, rate, skipped, validation, is_best))
                window = _Window()
            # A run ends only on a step that was validated.
            if validation and (reason := self._reason_to_stop(progress)):
                return progress, reason
        raise AssertionError("the batches never run out")

    def _batches(self, pairs: EncodedPairs) -> Iterator[tuple[EncodedPairs, int, float]]:
        """Each update's pairs, its epoch from 0, and the epochs done after it."""
        for epoch in itertools.count():
            plan = plan_epoch(pairs, self.schedule.batch_tokens(epoch), self.seed, epoch)
            for done, indices in enumerate(plan, 1):
                yield pairs.select(indices), epoch, epoch + done / len(plan)

    def _reason_to_stop(self, progress: Progress) -> str | None:
        fraction, limit = self.schedule.nearest_limit(progress) or (0, None)
        if fraction >= 1:
            return limit
        if self.validator.out_of_patience:
            return "patience"
        return "signal" if self.interrupted() else None
