"""The events that long work sends to its listeners, such as the terminal and metrics.jsonl."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class StepEvent:
    """One update is done."""

    step: int
    epoch: float
    loss: float
    tokens_per_second: float
    fraction: float | None  # of the nearest limit, if there is one
    seconds: float  # in the training loop


@dataclass(frozen=True)
class Sample:
    source: str
    reference: str
    translation: str


@dataclass(frozen=True)
class Validation:
    loss: float
    bleu: float
    chrf: float
    samples: list[Sample]
    chrf_plus: float | None = None  # chrF++, if it picks the best model
    training_loss: float | None = None  # on some training pairs, measured as `loss` is


@dataclass(frozen=True)
class LogEvent:
    """A log step. Its loss and speed are means since the last one."""

    progress: StepEvent
    learning_rate: float
    skipped_steps: int
    validation: Validation | None = None
    is_best: bool = False


@dataclass(frozen=True)
class StageEvent:
    """A long stage, such as reading a corpus, has made progress."""

    stage: str  # such as "Encoding"
    done: int
    total: int | None  # if it is known
    unit: str  # such as "pairs"


@dataclass(frozen=True)
class RoundEvent:
    """The model in training has translated some of the run's text."""

    number: int  # from 1
    sentences: int
    kept: int  # the pairs that have passed the checks
    dropped: dict[str, int]  # the others, by reason
    seconds: float


Event = StepEvent | LogEvent | StageEvent | RoundEvent
ProgressListener = Callable[[StageEvent], None]
Listener = Callable[[Event], None]


@contextmanager
def ticking(stage: str, on_event: ProgressListener) -> Iterator[None]:
    """Send an event each second until the block ends, for work that can't count its progress."""
    is_over = threading.Event()

    def tick() -> None:
        for seconds in itertools.count(1):
            if is_over.wait(1):
                return
            on_event(StageEvent(stage, seconds, None, "s"))

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
