"""Training's progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import os
import re
import sys
import time
from datetime import timedelta
from typing import Self, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from mtrain.events import Event, LogEvent, StageEvent, StepEvent


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that none can steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    write_or_give_up(f"{printable(message)}\n", sys.stderr)


def write_or_give_up(text: str, stream: TextIO) -> None:
    """A closed or full stream must cost no work, and must not change the exit code."""
    try:
        print(text, file=stream, end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class ProgressBar:
    """Appears at the first `show`. Whatever else goes to standard error is moved above it."""

    def __init__(self) -> None:
        self._bar = Progress(
            BarColumn(bar_width=None),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            redirect_stdout=False,
            refresh_per_second=2,
            transient=True,
            expand=True,
        )
        self._task = self._bar.add_task("")

    def show(self, text: str, fraction: float | None) -> None:
        self._bar.tasks[0].total = None if fraction is None else 1  # `update` can't unset it
        self._bar.update(self._task, description=printable(text), completed=fraction or 0)
        self._bar.start()

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


class TrainingDisplay:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._bar = ProgressBar()

    def close(self) -> None:
        self._bar.close()

    def show(self, event: Event) -> None:
        match event:
            case StepEvent() if self._on_terminal:
                self._bar.show(_describe(event), event.fraction)
            case StageEvent(stage=stage, done=seconds) if self._on_terminal:
                self._bar.show(f"{stage}: {seconds} s", None)
            case StageEvent(stage=stage, done=seconds) if seconds % 30 == 0:
                say(f"{stage}: {seconds} s")
            case LogEvent(progress=progress, validation=valid):
                if not self._on_terminal:
                    say(_describe(progress))
                if valid:
                    say(
                        f"Validation at step {progress.step}: loss {valid.loss:.3f}, BLEU "
                        f"{valid.bleu:.2f}, chrF {valid.chrf:.2f}"
                        + (" (best so far, saved)" if event.is_best else "")
                        + (f"; {event.skipped_steps} steps skipped" if event.skipped_steps else "")
                    )
                    for label, text in vars(valid.samples[0]).items():
                        say(f"  {label:<12}{text[:300]}")


def _describe(now: StepEvent) -> str:
    text = (
        f"step {now.step}  epoch {now.epoch:.1f}  loss {now.loss:.3f}  "
        f"{now.tokens_per_second:,.0f} tokens/s"
    )
    if not now.fraction:
        return text
    left = max(0, now.seconds / now.fraction - now.seconds)
    return f"{text}  {timedelta(seconds=round(min(left, 1e9)))} left"


QUIET_SECONDS = 2  # work that is over sooner shows nothing
SECONDS_BETWEEN_LINES = 10


class StageDisplay:
    def __init__(self) -> None:
        self._bar = ProgressBar()
        self._due = time.monotonic() + QUIET_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()

    def show(self, event: StageEvent) -> None:
        if time.monotonic() < self._due:
            return
        of_total = f" of {event.total:,}" if event.total else ""
        text = f"{event.stage}: {event.done:,}{of_total} {event.unit}"
        if sys.stderr.isatty():
            self._bar.show(text, event.done / event.total if event.total else None)
        else:
            say(text)
            self._due = time.monotonic() + SECONDS_BETWEEN_LINES
