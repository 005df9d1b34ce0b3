"""The processes that torchrun starts, and how they share work and results."""

import hashlib
import logging
import os
import re
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from mtrain.errors import TO_RESUME, MtrainError, RunError

Value = TypeVar("Value")

# Rank 0 may take long to prepare, validate or save. A process that dies is noticed at once.
WAIT_FOR_RANK_ZERO = timedelta(days=30)


@dataclass(frozen=True)
class ProcessGroup:
    """Without torchrun, a group of one. Only rank 0 prepares data, validates, writes and prints."""

    rank: int = 0
    size: int = 1
    local_rank: int = 0  # among those on this machine
    local_size: int = 1

    @classmethod
    def from_environment(cls) -> "ProcessGroup":
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
        return cls(*(int(os.environ[name]) for name in names))

    @property
    def is_rank_zero(self) -> bool:
        return self.rank == 0

    @contextmanager
    def connected(self) -> Iterator[None]:
        if self.size == 1:
            yield
            return
        from torch import distributed  # late: a single process checks its input without torch

        log = logging.getLogger("mtrain")
        level = log.level
        log.setLevel(level if self.is_rank_zero else logging.ERROR)
        try:
            distributed.init_process_group(
                "gloo", None, WAIT_FOR_RANK_ZERO, self.size, self.rank, store=self._fresh_store()
            )
            yield
        except RuntimeError as error:
            if not isinstance(error, distributed.DistError) and "gloo" not in str(error).lower():
                raise
            message = re.sub(r"^\[.*?\] ", "", str(error))  # without gloo's source file
            cause, _, _ = message.partition(". ")
            raise RunError(
                f"Process {self.rank} lost contact with another ({cause}). {TO_RESUME}"
            ) from None
        finally:
            log.setLevel(level)
        distributed.destroy_process_group()

    def all_gather(self, value: Value) -> list[Value]:
        """Every rank's value, in order. All ranks must call this, and they wait for each other."""
        if self.size == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value)
        return values

    def rank_zero_first(self, work: Callable[[], Value]) -> Value:
        """Rank 0 does the work first. Then the others do it, and find what rank 0 has cached."""
        results = []
        self.on_rank_zero(lambda: results.append(work()))
        return results[0] if self.is_rank_zero else work()

    def on_rank_zero(self, work: Callable[[], Value]) -> Value:
        """Only rank 0 does the work. All ranks get its result, or its error."""
        outcome: Any = None
        try:
            outcome = work() if self.is_rank_zero else None
        except MtrainError as error:
            outcome = error
        outcome = self.all_gather(outcome)[0]
        if isinstance(outcome, MtrainError):
            raise outcome
        return outcome

    def launches(self) -> list[str]:
        """An id for each machine's torchrun. It stays the same when torchrun restarts a rank."""
        names = []
        if "TORCHELASTIC_RUN_ID" in os.environ:
            # In LOGS/attempt_N/RANK/error.json, LOGS has a random name.
            logs = Path(os.environ.get("TORCHELASTIC_ERROR_FILE", "")).parts[:-3]
            launch = f"{socket.gethostname()} {os.getppid()} {logs}"
            names = self.all_gather(hashlib.sha256(launch.encode()).hexdigest()[:16])
        return sorted(set(names))

    def _fresh_store(self) -> Any:
        """A part of torchrun's key-value store that no earlier attempt has written to.

        After a restart, the store still holds the addresses of dead processes, and machines may
        count restarts differently. So rank 0 picks a random prefix. Every other rank asks for it
        under a random key of its own, and so never reads an old answer.
        """
        from torch.distributed import PrefixStore, rendezvous  # type: ignore[attr-defined]

        store, _, _ = next(rendezvous("env://"))
        name = uuid.uuid4().hex
        if self.is_rank_zero:
            for rank in range(1, self.size):
                while not store.check([f"{name}/joined/{rank}"]):
                    store.set(f"answer/{store.get(f'question/{rank}').decode()}", name)
                    time.sleep(0.01)
        else:
            store.set(f"question/{self.rank}", name)
            name = store.get(f"answer/{name}").decode()
            store.set(f"{name}/joined/{self.rank}", "yes")
        return PrefixStore(name, store)
