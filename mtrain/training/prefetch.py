"""Preparing batches in other processes.

A GPU needs more pairs than one core can augment. A thread would also hold the interpreter's lock,
which the training loop needs to give the GPU its work.

torch's DataLoader does not fit. It raises an error in the middle of a step when a cluster's SIGTERM
ends its processes. If they ignore SIGTERM, Python waits for them for ever after an error.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle, islice
from typing import TypeVar

from mtrain.corpus.encoded import MappedIds
from mtrain.training.forking import Forked

Item = TypeVar("Item")
Result = TypeVar("Result")

ITEMS_AHEAD = 2  # for each process


@contextmanager
def map_in_processes(
    function: Callable[[Item], Result], items: Iterator[Item], processes: int
) -> Iterator[Iterator[Result]]:
    """Like `map`. Each process has a thread that waits for its answers."""

    def load(item: Item) -> Result:
        MappedIds.keeps_pages = True
        return function(item)

    def results(loaders: list[tuple[ThreadPoolExecutor, Forked]]) -> Iterator[Result]:
        started = (
            (item, thread.submit(process.ask, item))
            for item, (thread, process) in zip(items, cycle(loaders))
        )
        pending = deque(islice(started, ITEMS_AHEAD * processes))
        while pending:
            pending.extend(islice(started, 1))
            item, future = pending.popleft()
            # If the function itself has failed, this raises its error.
            yield function(item) if future.exception() else future.result()

    with ExitStack() as stack:
        loaders = [
            (stack.enter_context(ThreadPoolExecutor(1)), stack.enter_context(closing(Forked(load))))
            for _ in range(processes)
        ]
        yield results(loaders) if loaders else map(function, items)
