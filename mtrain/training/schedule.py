"""When training ends, and how the learning rate, the batch size and dropout change until then."""

import math
from dataclasses import dataclass

from mtrain.config.schema import TrainConfig
from mtrain.storage.checkpoints import State

WARMUP_SHARE = 0.05
DECAY_SHARE = 0.7
WARMUP_STEPS = 1000  # when there is no limit to take a share of
FIRST_BATCH_SHARE = 1 / 3


@dataclass(frozen=True)
class Elapsed:
    steps: float = 0
    epochs: float = 0
    seconds: float = 0

    @classmethod
    def of(cls, state: State) -> "Elapsed":
        return cls(state.step, state.epochs, state.seconds)


class Schedule:
    def __init__(self, config: TrainConfig, dim: int) -> None:
        self._config = config
        # The paper's peak for Adam is (dim * 4000)^-0.5. Muon takes about six times that.
        default = (0.1 if config.optimizer == "muon" else 4000**-0.5) / math.sqrt(dim)
        self._peak = config.learning_rate or default

    def nearest_limit(self, elapsed: Elapsed) -> tuple[float, str] | None:
        """The largest fraction of any limit, and that limit's key."""
        used = {
            "max_steps": elapsed.steps,
            "max_epochs": elapsed.epochs,
            "max_minutes": elapsed.seconds / 60,
        }
        limits = {key: getattr(self._config, key) for key in used}
        return max(
            ((used[key] / limit, key) for key, limit in limits.items() if limit), default=None
        )

    def reached_limit(self, state: State) -> str | None:
        """The key of a limit that has been reached, such as "max_steps"."""
        fraction, limit = self.nearest_limit(Elapsed.of(state)) or (0, None)
        if fraction >= 1:
            return limit
        waited = state.patience.validations_since
        return "patience" if waited >= (self._config.patience or math.inf) else None

    def next_rate(self, state: State, epochs_after: float) -> float:
        """The learning rate of the next update, which ends after so many epochs."""
        middle = Elapsed(state.step + 0.5, (state.epochs + epochs_after) / 2, state.seconds)
        return self.learning_rate(state.step + 1, middle)

    def learning_rate(self, step: int, elapsed: Elapsed) -> float:
        """The rate of update `step`, counted from 1, with so much `elapsed` at its middle."""
        nearest, warmup = self.nearest_limit(elapsed), self._config.warmup_steps
        if nearest is None or self._config.schedule == "inverse_sqrt":
            warmup = warmup or WARMUP_STEPS
            return self._peak * min(step / warmup, math.sqrt(warmup / step))
        fraction, _ = nearest
        rising = step / warmup if warmup else fraction / WARMUP_SHARE
        return self._peak * max(0, min(rising, 1, (1 - fraction) / DECAY_SHARE))

    def ramp(self, epoch: float) -> float:
        """The share of the dropout that applies. The first epoch can't overfit, so it has none."""
        epochs = self._config.ramp_epochs
        return min(1, epoch / epochs) if epochs else 1

    def short_first(self, epoch: int) -> int:
        """The tokens at the start of an epoch whose pairs are sorted by length."""
        return 0 if epoch else self._config.short_first or 0

    def batch_tokens(self, epoch: float) -> int:
        """Early on, many small updates learn more than a few large ones."""
        share = FIRST_BATCH_SHARE + (1 - FIRST_BATCH_SHARE) * self.ramp(epoch)
        return max(1, round(share * self._config.batch_tokens))
