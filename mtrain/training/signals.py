"""Letting Ctrl-C and SIGTERM end training at a step's end, with a checkpoint saved."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

ECHO_SECONDS = 0.5  # `timeout` and some launchers pass one signal on twice


@contextmanager
def deferred_signals() -> Iterator[Callable[[], int]]:
    """Yields a function that tells the first signal, or 0. A second signal acts at once."""
    received, first_at = 0, 0.0
    on_main_thread = threading.current_thread() is threading.main_thread()  # others can't listen
    wanted = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        wanted.append(signal.SIGHUP)  # the terminal has gone, and this is not under nohup
    before = {number: signal.getsignal(number) for number in wanted if on_main_thread}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(number: int, _frame: object) -> None:
        nonlocal received, first_at
        if not received:
            received, first_at = number, time.monotonic()
            if os.isatty(2):  # not through Python's buffer, which this may have interrupted
                with suppress(OSError):
                    os.write(2, b"\nSaving after this step. Another Ctrl-C stops without that.\n")
        elif time.monotonic() > first_at + ECHO_SECONDS:
            restore()
            signal.raise_signal(number)

    for number in before:
        signal.signal(number, note)
    try:
        yield lambda: received
    finally:
        restore()
