"""Preparing batches in other processes.

A GPU needs more pairs than one core can augment. A thread would also hold the interpreter's lock,
which the training loop needs to give the GPU its work.

torch's DataLoader does not fit. It raises an error in the middle of a step when a cluster's SIGTERM
ends its processes. If they ignore SIGTERM, Python waits for them for ever after an error.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import cycle, islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from mtrain.corpus.encoded import MappedIds

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_AHEAD = 2  # for each process


@contextmanager
def map_in_processes(
    function: Callable[[Item], Result], items: Iterator[Item], processes: int
) -> Iterator[Iterator[Result]]:
    """Like `map`. The processes are forked, so the function and its data need not be copied."""

    def results(loaders: list[_Loader]) -> Iterator[Result]:
        started = ((item, each.submit(item)) for item, each in zip(items, cycle(loaders)))
        pending = deque(islice(started, ITEMS_AHEAD * processes))
        while pending:
            pending.extend(islice(started, 1))
            item, future = pending.popleft()
            # A cluster's SIGTERM ends all processes, but the run must still finish its step.
            # If the function itself has failed, this raises its error.
            yield function(item) if future.exception() else future.result()

    with ExitStack() as stack:
        loaders = [stack.enter_context(closing(_Loader(function))) for _ in range(processes)]
        yield results(loaders) if loaders else map(function, items)


class _Loader:
    """A process with a pipe of its own, and a thread that waits for its answers.

    A `ProcessPoolExecutor` would wait for ever if a process died in the middle of an answer.
    """

    def __init__(self, function: Callable[[Any], Any]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(function, other_end), daemon=True)
        with other_end:
            self._process.start()
        self._thread = ThreadPoolExecutor(1)

    def submit(self, item: object) -> Future[Any]:
        def ask() -> Any:
            self._pipe.send(item)
            return self._pipe.recv()

        return self._thread.submit(ask)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._thread.shutdown(cancel_futures=True)
        self._pipe.close()


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    MappedIds.keeps_pages = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run itself answers these two
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    with suppress(Exception):  # the run then does the work itself, and reports the error
        while True:
            pipe.send(function(pipe.recv()))


def _end_with_the_run() -> None:
    """Even if it is killed. Otherwise this process would keep the run's folder locked."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
