"""The processes that torchrun starts, and how they agree. A lone process is a group of one."""

import hashlib
import logging
import os
import re
import signal
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from mtrain.errors import TO_RESUME, MtrainError, RunError

Value = TypeVar("Value")

# For waiting while the leader prepares, validates or saves. A process that dies is noticed at once.
PATIENCE = timedelta(days=30)


@dataclass(frozen=True)
class ProcessGroup:
    """Rank 0 leads: it alone prepares the data, validates, writes and speaks."""

    rank: int = 0
    count: int = 1
    local_rank: int = 0  # among those on this machine
    local_count: int = 1

    @classmethod
    def from_environment(cls) -> "ProcessGroup":
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
        return cls(*(int(os.environ[name]) for name in names))

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    @contextmanager
    def connected(self) -> Iterator[None]:
        if self.count == 1:
            yield
            return
        from torch import distributed  # late: a lone process checks its input without torch

        log = logging.getLogger("mtrain")
        level = log.level
        log.setLevel(level if self.is_leader else logging.ERROR)
        try:
            distributed.init_process_group(
                "gloo", None, PATIENCE, self.count, self.rank, store=self._fresh_store()
            )
            yield
        except RuntimeError as error:
            if not isinstance(error, distributed.DistError) and "gloo" not in str(error).lower():
                raise
            cause = re.sub(r"^\[.*?\] ", "", str(error)).split(". ")[0]  # less gloo's source file
            raise RunError(
                f"Process {self.rank} lost contact with another ({cause}). {TO_RESUME}"
            ) from None
        finally:
            log.setLevel(level)
        distributed.destroy_process_group()

    def gather(self, value: Value) -> list[Value]:
        """Every process's value, by rank. All of them must call this, and wait for each other."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def leader_first(self, work: Callable[[], Value]) -> Value:
        """The others do the work once the leader has, and find what it wrote."""
        results = []
        self.by_leader(lambda: results.append(work()))
        return results[0] if self.is_leader else work()

    def by_leader(self, work: Callable[[], Value]) -> Value:
        """Only the leader does the work. All get its result, or its error."""
        outcome: Any = None
        try:
            outcome = work() if self.is_leader else None
        except MtrainError as error:
            outcome = error
        outcome = self.gather(outcome)[0]
        if isinstance(outcome, MtrainError):
            raise outcome
        return outcome

    def launches(self) -> list[str]:
        """A name for each machine's torchrun, which stays when it restarts its processes."""
        names = []
        if "TORCHELASTIC_RUN_ID" in os.environ:
            # In LOGS/attempt_N/RANK/error.json, LOGS has a random name.
            logs = Path(os.environ.get("TORCHELASTIC_ERROR_FILE", "")).parts[:-3]
            launch = f"{socket.gethostname()} {os.getppid()} {logs}"
            names = self.gather(hashlib.sha256(launch.encode()).hexdigest()[:16])
        return sorted(set(names))

    def _fresh_store(self) -> Any:
        """A part of torchrun's key-value store that no earlier attempt has written to.

        The store outlives a restart, and with it the addresses of dead processes. Machines count
        restarts differently, so the leader draws a name and answers each process's own draw.
        """
        from torch.distributed import PrefixStore, rendezvous  # type: ignore[attr-defined]

        store, _, _ = next(rendezvous("env://"))
        name = uuid.uuid4().hex
        if self.is_leader:
            for rank in range(1, self.count):
                while not store.check([f"{name}/joined/{rank}"]):
                    store.set(f"answer/{store.get(f'question/{rank}').decode()}", name)
                    time.sleep(0.01)
        else:
            store.set(f"question/{self.rank}", name)
            name = store.get(f"answer/{name}").decode()
            store.set(f"{name}/joined/{self.rank}", "yes")
        return PrefixStore(name, store)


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
