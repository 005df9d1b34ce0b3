"""Stopping a run on Ctrl-C, SIGTERM or SIGHUP, at whatever moment the signal comes."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from mtrain.errors import TO_RESUME, Stopped

ECHO_SECONDS = 0.5  # `timeout` and some launchers pass one signal on twice


@dataclass
class _Handler:
    received: int = 0  # the first signal
    received_at: float = 0.0
    is_deferring: bool = False

    def __call__(self, number: int, _frame: object) -> None:
        if self.received:
            if time.monotonic() > self.received_at + ECHO_SECONDS:
                raise Stopped(number, TO_RESUME)
            return
        self.received, self.received_at = number, time.monotonic()
        if not self.is_deferring:
            self.stop_if_received()
        elif os.isatty(2):  # not through Python's buffer, which this may have interrupted
            with suppress(OSError):
                os.write(2, b"\nSaving after this step. Another Ctrl-C stops without that.\n")

    def stop_if_received(self) -> None:
        if self.received:
            raise Stopped(self.received, TO_RESUME)


_handler = ContextVar[_Handler]("handler")


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """After a signal, this block ends with `Stopped`.

    Raising it is not enough. Python drops an exception in a finaliser, and libraries turn it into
    errors of their own. So the signal is also remembered.
    """
    wanted = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        wanted.append(signal.SIGHUP)  # the terminal has gone, and this is not under nohup
    on_main_thread = threading.current_thread() is threading.main_thread()  # others can't listen
    before = {number: signal.getsignal(number) for number in wanted if on_main_thread}
    token = _handler.set(handler := _Handler())
    try:
        for number in before:
            signal.signal(number, handler)
        yield
    except Exception:
        handler.stop_if_received()
        raise
    finally:
        _handler.reset(token)
        for number, earlier in before.items():
            signal.signal(number, earlier)
    handler.stop_if_received()


@contextmanager
def deferred_signals() -> Iterator[Callable[[], int]]:
    """Hold a signal back until this block ends, so that training can finish its step and save.

    Yields a function that returns the signal, or 0. A second signal acts at once.
    """
    handler = _handler.get(_Handler())
    handler.is_deferring = True
    try:
        yield lambda: handler.received
    finally:
        handler.is_deferring = False
    handler.stop_if_received()
