"""Letting Ctrl-C and SIGTERM end training at a step's end, with the model saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_signals() -> Iterator[list[signal.Signals]]:
    """Collect the first signal in a list. A second one acts at once, as it would without this."""
    received: list[signal.Signals] = []
    on_main_thread = threading.current_thread() is threading.main_thread()  # others can't listen
    wanted = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.getsignal(number) for number in wanted}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(number: int, _frame: object) -> None:
        received.append(signal.Signals(number))
        restore()

    for number in before:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
