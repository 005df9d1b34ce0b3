"""Sockeye's own trainer, noting the time and the real target tokens after each update.

bench_training.py runs this in Sockeye's environment. Sockeye's log is no use for the comparison,
because it counts padded source positions.
"""

import json
import time
from pathlib import Path
from typing import Any

from sockeye import train, training


def main() -> None:
    take_step = training.EarlyStoppingTrainer._step
    lengths: list[int] = []
    marks: list[tuple[float, int]] = []

    def timed_step(trainer: Any, batch: Any) -> bool:
        lengths.append(int(batch.target_length.sum()))
        if updated := take_step(trainer, batch):
            marks.append((time.perf_counter(), sum(lengths)))
        return updated

    training.EarlyStoppingTrainer._step = timed_step
    train.main()
    Path("sockeye-marks.json").write_text(json.dumps(marks))


if __name__ == "__main__":
    main()
