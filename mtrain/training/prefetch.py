"""Preparing batches in other processes.

A GPU needs more pairs than one core can augment. A thread would also hold the interpreter's lock,
which the training loop needs to give the GPU its work.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from mtrain.data.dataset import MappedIds

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_AHEAD = 2  # for each process

_function: Callable[[Any], Any]  # in such a process


@contextmanager
def map_in_processes(
    function: Callable[[Item], Result], items: Iterator[Item], processes: int
) -> Iterator[Iterator[Result]]:
    """Like `map`. The processes are forked, so the function and its data need not be copied."""
    if not processes:
        yield map(function, items)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (function,))
    pending = deque[tuple[Item, Future[Result]]]()

    def submit(count: int) -> None:
        for item in islice(items, count):
            future = Future[Result]()
            future.set_exception(BrokenExecutor())
            with suppress(BrokenExecutor):
                future = pool.submit(_call, item)
            pending.append((item, future))

    def results() -> Iterator[Result]:
        while pending:
            submit(1)
            item, future = pending.popleft()
            # A cluster's SIGTERM ends all processes, but the run must still finish its step.
            is_lost = isinstance(future.exception(), BrokenExecutor)
            yield function(item) if is_lost else future.result()

    try:
        submit(ITEMS_AHEAD * processes)
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function, MappedIds.keeps_pages = function, True
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run itself answers these two
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_run, daemon=True).start()


def _call(item: Any) -> Any:
    return _function(item)


def _end_with_the_run() -> None:
    """Even if it is killed. Otherwise this process would keep the run's folder locked."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
