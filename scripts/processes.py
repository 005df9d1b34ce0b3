"""How every benchmark measures: time, peak memory, and cases that take turns."""

import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import mtrain

CHECKOUT = Path(mtrain.__file__).parents[1]  # of the mtrain that is measured
WORK = Path(os.environ.get("BENCHMARK_WORK", "runs/benchmarks")).resolve()

Case = TypeVar("Case")
Value = TypeVar("Value")


def empty_folder(name: str) -> Path:
    """A place to work. It stays after the benchmark, with its models and logs."""
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


class Timed(NamedTuple, Generic[Value]):
    value: Value
    seconds: float
    cpu_seconds: float


def timed(function: Callable[..., Value], *arguments: Any, **options: Any) -> Timed[Value]:
    began, cpu_began = time.perf_counter(), time.process_time()
    value = function(*arguments, **options)
    return Timed(value, time.perf_counter() - began, time.process_time() - cpu_began)


def turns(cases: Sequence[Case], rounds: int) -> Iterator[tuple[int, Case]]:
    """Each round's number and cases. They go forwards and backwards, so that drift favours none."""
    for number in range(1, rounds + 1):
        for case in cases if number % 2 else reversed(cases):
            yield number, case


def in_turns(cases: Mapping[Case, Callable[[], Value]], rounds: int) -> dict[Case, list[Value]]:
    values: dict[Case, list[Value]] = {case: [] for case in cases}
    for _, case in turns(list(cases), rounds):
        values[case].append(cases[case]())
    return values


class Finished(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    # The peak resident set. On Linux, a process starts with its parent's peak, so the benchmark
    # itself must stay smaller than what it measures.
    megabytes: float


class Process:
    """A command that runs in the folder of `log`, and writes `log`.out and `log`.log there."""

    def __init__(
        self,
        command: Sequence[object],
        log: Path,
        threads: int | None = None,
        stdin: Path | None = None,
        **variables: str,
    ) -> None:
        if threads:
            variables |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
        self._output, self._errors = Path(f"{log}.out"), Path(f"{log}.log")
        self._began = time.perf_counter()
        with (
            Path(stdin or os.devnull).open() as source,
            self._output.open("w") as output,
            self._errors.open("w") as errors,
        ):
            self._process = subprocess.Popen(
                list(map(str, command)),
                cwd=log.parent,
                env=os.environ | variables,
                stdin=source,
                stdout=output,
                stderr=errors,
            )

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def wait_for(self, pattern: str) -> str:
        """The first match in what the command has printed, as soon as there is one."""
        while True:
            has_ended = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            for file in (self._output, self._errors):
                if found := re.search(pattern, file.read_text("utf-8", "replace"), re.MULTILINE):
                    return found[0]
            if has_ended:
                sys.exit(f"A command ended too early: see {self._errors}.")
            time.sleep(0.01)

    def finish(self, signal: int | None = None) -> Finished:
        """Wait for its end. With a signal, that ends it, and any exit code will do."""
        if signal:
            os.kill(self._process.pid, signal)
        _, status, usage = os.wait4(self._process.pid, 0)
        self._process.returncode = os.waitstatus_to_exitcode(status)
        if status and not signal:
            sys.exit(f"A command failed: see {self._errors}.")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(self._output.read_text("utf-8"), self.seconds, cpu_seconds, megabytes)


def python(
    module: str,
    *arguments: object,
    log: Path,
    threads: int | None = None,
    checkout: Path = CHECKOUT,
) -> Process:
    """Start a module. By default it imports the same mtrain as this process."""
    return _interpreter(["-m", module, *arguments], log, threads, checkout)


def program(code: str, log: Path) -> Process:
    """Start a few lines of Python, in a process that imports nothing else."""
    return _interpreter(["-c", code], log, threads=None)


def _interpreter(
    arguments: Sequence[object], log: Path, threads: int | None, checkout: Path = CHECKOUT
) -> Process:
    command = [sys.executable, *arguments]
    return Process(command, log, threads, PYTHONPATH=str(checkout), PYTHONUTF8="1")


def apart(
    function: Callable[..., Value], *arguments: object, threads: int | None = None
) -> tuple[Value, Finished]:
    """Call a function in a new process, which has its own caches and its own peak memory."""
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        (message := Path(folder, "call")).write_bytes(pickle.dumps((function, arguments)))
        log = WORK / function.__name__
        finished = python("scripts.processes", message, log=log, threads=threads).finish()
        return pickle.loads(message.read_bytes()), finished


def _answer(message: Path) -> None:
    function, arguments = pickle.loads(message.read_bytes())
    message.write_bytes(pickle.dumps(function(*arguments)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
