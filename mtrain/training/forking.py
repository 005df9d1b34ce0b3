"""A function that runs in a forked process, so that it has an interpreter's lock of its own.

Forking copies no data. The process is only there for speed: if it has ended, the caller does the
work itself. A cluster's SIGTERM ends all processes, and the run must still finish its step.
"""

import mmap
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

ENDED = (EOFError, OSError)  # what `Forked.ask` raises if there is no answer


def can_fork() -> bool:
    """It is safe only on Linux, and a pool's process may not."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def shared_like(tensor: Tensor) -> Tensor:
    """Zeros in memory that forked processes share.

    torch's `share_memory_` needs room in /dev/shm, of which a container has only 64 MB.
    """
    return torch.frombuffer(mmap.mmap(-1, tensor.nbytes), dtype=tensor.dtype).view(tensor.shape)


class Forked:
    """It has a pipe of its own. A process pool would wait for ever if one died in mid-answer."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(function, other_end), daemon=True)
        with other_end:
            self._process.start()

    def ask(self, item: object) -> Any:
        """The function's result. An error in it ends the process."""
        self._pipe.send(item)
        return self._pipe.recv()

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run itself answers these two
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    with suppress(Exception):  # the run then does the work itself, and reports the error
        while True:
            pipe.send(function(pipe.recv()))
    os._exit(0)  # without a wait for any threads that the function has started


def _end_with_the_run() -> None:
    """Even if it is killed. Otherwise this process would keep the run's folder locked."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
