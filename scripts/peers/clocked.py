"""Runs a peer's own trainer on torch, in the peer's environment, against the clock.

    python clocked.py PEER SECONDS RATE LEAST_WARMUP_SECONDS ARGUMENTS...

None can fit its learning rate to a time limit, so each gets mtrain's schedule from here. Their
logs count tokens in three different ways, so the real target tokens are counted here too.
marks.json gets the time and the tokens so far after each update.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)

WARMUP_SHARE, DECAY_SHARE = 0.05, 0.7


class Clock:
    """Starts with the first batch."""

    def __init__(self, limit: float, rate: float, least_warmup: float) -> None:
        self._limit, self._rate = limit, rate
        self._warmup = max(WARMUP_SHARE, least_warmup / limit)
        self._began, self._tokens = 0.0, 0
        self.marks: list[tuple[float, int]] = []
        register_optimizer_step_pre_hook(self._set_rate)
        register_optimizer_step_post_hook(self._mark)

    def count(self, tokens: Any) -> None:
        self._began = self._began or time.perf_counter()
        self._tokens += int(tokens)

    @property
    def is_up(self) -> bool:
        return bool(self.marks) and self.marks[-1][0] >= self._limit

    def _set_rate(self, optimizer: Any, *_: object) -> None:
        done = (time.perf_counter() - self._began) / self._limit
        for group in optimizer.param_groups:
            group["lr"] = self._rate * max(0, min(done / self._warmup, 1, (1 - done) / DECAY_SHARE))

    def _mark(self, *_: object) -> None:
        self.marks.append((time.perf_counter() - self._began, self._tokens))


def run_eole(clock: Clock) -> None:
    from eole.bin.main import main
    from eole.trainer import Trainer

    updates = Trainer._accum_batches

    def until_time_is_up(trainer: Any, data: Any) -> Iterator[Any]:
        for batches, normalisation in updates(trainer, data):
            if clock.is_up:
                return
            for batch in batches:  # the first column is the start token
                clock.count(batch["tgt"][:, 1:].ne(trainer.train_loss.padding_idx).sum())
            yield batches, normalisation

    Trainer._accum_batches = until_time_is_up
    main()


def run_joeynmt(clock: Clock) -> None:
    from joeynmt.__main__ import main
    from joeynmt.training import TrainManager

    take_step = TrainManager._train_step

    def step(trainer: Any, batch: Any) -> Any:
        clock.count(batch.ntokens)
        trainer.stats.is_max_update = clock.is_up
        return take_step(trainer, batch)

    TrainManager._train_step = step
    main()


def run_sockeye(clock: Clock) -> None:
    from sockeye.train import main
    from sockeye.training import EarlyStoppingTrainer

    take_step = EarlyStoppingTrainer._step

    def step(trainer: Any, batch: Any) -> bool:
        clock.count(batch.target_length.sum())
        updated = take_step(trainer, batch)
        if clock.is_up:
            trainer.config.max_updates = trainer.state.updates
        return updated

    EarlyStoppingTrainer._step = step
    main()


if __name__ == "__main__":
    _, peer, seconds, rate, warmup, *sys.argv[1:] = sys.argv
    the_clock = Clock(float(seconds), float(rate), float(warmup))
    {"Eole": run_eole, "JoeyNMT": run_joeynmt, "Sockeye": run_sockeye}[peer](the_clock)
    Path("marks.json").write_text(json.dumps(the_clock.marks))
