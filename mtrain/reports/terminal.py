"""Messages and progress on standard error: a bar on a terminal, and plain lines elsewhere."""

import os
import re
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self, TextIO

from mtrain.events import Event, LogEvent, StageEvent, StepEvent

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 2  # a stage that ends sooner shows no progress
SECONDS_BETWEEN_LINES = 10

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # all but the line feed
# Line breaks, characters that reorder the text after them, and characters that XML forbids.
_UNSAFE = re.compile(r"[\n\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Write control characters as codes such as `\\x1b`, so that the terminal ignores them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def visible(text: str) -> str:
    """Like `printable`, but the result is also a single line and valid in XML."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], printable(text))


def say(message: str) -> None:
    write_or_give_up(f"{printable(message)}\n", sys.stderr)


def write_or_give_up(text: str, stream: TextIO) -> None:
    """If the stream is closed or full, discard its output and go on, with the same exit code."""
    try:
        print(text, file=stream, end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Display:
    """Owns a progress bar, which appears when it is first drawn. Other text goes above it."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._bar and self._bar.live.is_started:
            self._bar.stop()

    def _draw(self, text: str, fraction: float | None) -> None:
        self._bar = self._bar or _new_bar()
        (task,) = self._bar.tasks
        task.total = None if fraction is None else 1  # `update` can't unset it
        self._bar.update(task.id, description=printable(text), completed=fraction or 0)
        self._bar.start()


def _new_bar() -> "Progress":
    from rich.console import Console  # late: a short translation starts sooner without it
    from rich.progress import BarColumn, Progress, TextColumn

    bar = Progress(
        BarColumn(bar_width=None),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=2,
        transient=True,
        expand=True,
    )
    bar.add_task("")
    return bar


class TrainingDisplay(_Display):
    """Shows training steps and validations."""

    def show(self, event: Event) -> None:
        match event:
            case StepEvent() if self._on_terminal:
                self._draw(_describe_step(event), event.fraction)
            case StageEvent() if self._on_terminal:
                self._draw(
                    _describe_stage(event), event.done / event.total if event.total else None
                )
            case StageEvent() if event.done % 30 == 0:
                say(_describe_stage(event))
            case LogEvent(progress=progress, validation=valid):
                if progress.step and not self._on_terminal:
                    say(_describe_step(progress))
                if valid:
                    say(
                        f"Validation at step {progress.step}: loss {valid.loss:.3f}, BLEU "
                        f"{valid.bleu:.2f}, chrF {valid.chrf:.2f}"
                        + ("" if valid.chrf_plus is None else f", chrF++ {valid.chrf_plus:.2f}")
                        + (" (best so far, saved)" if event.is_best else "")
                        + (f"; {event.skipped_steps} steps skipped" if event.skipped_steps else "")
                    )
                    for label, text in vars(valid.samples[0]).items():
                        say(f"  {label:<12}{text[:300]}")


def _describe_step(event: StepEvent) -> str:
    text = (
        f"step {event.step}  epoch {event.epoch:.1f}  loss {event.loss:.3f}  "
        f"{event.tokens_per_second:,.0f} tokens/s"
    )
    if not event.fraction:
        return text
    left = max(0, event.seconds / event.fraction - event.seconds)
    return f"{text}  {timedelta(seconds=round(min(left, 1e9)))} left"


def _describe_stage(event: StageEvent) -> str:
    of_total = f" of {event.total:,}" if event.total else ""
    return f"{event.stage}: {event.done:,}{of_total} {event.unit}"


class StageDisplay(_Display):
    """Shows the progress of a long stage, such as "Encoding: 500 of 2,000 pairs"."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until = time.monotonic() + QUIET_SECONDS

    def show(self, event: StageEvent) -> None:
        if time.monotonic() < self._quiet_until:
            return
        text = _describe_stage(event)
        if self._on_terminal:
            self._draw(text, event.done / event.total if event.total else None)
        else:
            say(text)
            self._quiet_until = time.monotonic() + SECONDS_BETWEEN_LINES
