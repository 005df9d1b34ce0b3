"""Long steps that need no model, such as parsing a file, in threads beside the worker."""

import asyncio
import gc
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from mtrain.errors import InputError
from mtrain.system import release_freed_memory

THREADS = 256  # one for each request that may wait; each starts when it is first needed
LARGE_BYTES = 1_000_000
# For all documents together. Their sizes say little about the memory that they need. A count of
# Python's objects does, on any system, and it leaves out the models' tensors.
MAX_OBJECTS = 8_000_000
COUNT_SECONDS = 0.05

Result = TypeVar("Result")


class Checkpoint:
    """A step calls it often. It raises if the caller has gone, or if the memory is used up."""

    def __init__(self, max_objects: int) -> None:
        self.is_gone, self._max_objects = threading.Event(), max_objects
        self._counted = time.monotonic()

    def __call__(self, objects_to_come: int = 0) -> None:
        if self.is_gone.is_set():
            raise ClientDisconnect
        if time.monotonic() - self._counted >= COUNT_SECONDS:
            self._counted = time.monotonic()
            if sys.getallocatedblocks() + objects_to_come > self._max_objects:
                raise HTTPException(
                    413,
                    "This needs more memory than the server has left for documents. Split it, or "
                    "send it later.",
                )


class Background:
    """Make it after the models are loaded, so that their objects don't count."""

    def __init__(self) -> None:
        self._threads, self._large = ThreadPoolExecutor(THREADS), asyncio.Lock()
        self._max_objects = sys.getallocatedblocks() + MAX_OBJECTS

    async def run(self, step: Callable[[Checkpoint], Result], size: int = 0) -> Result:
        """Steps that read more than `LARGE_BYTES` run one at a time.

        If this is cancelled, it still waits for the step to stop, which so keeps its place in the
        server's limits.
        """
        async with self._large if size > LARGE_BYTES else nullcontext():
            checkpoint = Checkpoint(self._max_objects)
            running = asyncio.wrap_future(self._threads.submit(_cleaning_up, step, checkpoint))
            try:
                await asyncio.wait([running])
                return running.result()
            except asyncio.CancelledError:
                checkpoint.is_gone.set()
                await asyncio.gather(running, return_exceptions=True)
                raise


def _cleaning_up(step: Callable[[Checkpoint], Result], checkpoint: Checkpoint) -> Result:
    """Leave no half-built tree behind, which would count against the next step."""
    before = sys.getallocatedblocks()
    try:
        return step(checkpoint)
    except (ClientDisconnect, HTTPException, InputError) as refusal:
        refusal.__traceback__ = refusal.__context__ = None  # their frames hold the tree
        raise
    finally:
        if sys.getallocatedblocks() - before > MAX_OBJECTS // 20:
            gc.collect()
            release_freed_memory()
