"""What a trainer is asked to do, and how its processes are run and measured."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from scripts.benchmark.corpus import Corpus


@dataclass(frozen=True)
class Shape:
    encoder_layers: int
    decoder_layers: int
    dim: int
    ffn_dim: int
    heads: int = 4


REFERENCE = Shape(3, 3, dim=256, ffn_dim=1024)
REFERENCE_VOCABULARY = 8000
# Left out of a speed. In bfloat16, a trainer is slow until it has compiled a kernel for each size.
WARMUP_SECONDS = {"float32": 4, "bfloat16": 44}


@dataclass(frozen=True)
class Job:
    """One training run, in a folder of its own."""

    folder: Path
    corpus: Corpus
    seconds: float
    seed: int
    threads: int
    precision: str  # of the matrix products
    is_reference: bool = False  # the reference shape; otherwise the trainer's own best settings

    @property
    def warmup(self) -> float:
        return WARMUP_SECONDS[self.precision] if self.is_reference else 0

    def run(self, command: Sequence[object], log: str, text: str = "", **variables: str) -> float:
        """Run a command on the job's threads. Returns its peak resident memory in MB."""
        threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(self.threads))
        with (
            (self.folder / f"{log}.out").open("w") as output,
            (self.folder / f"{log}.log").open("w") as errors,
            Path(text or os.devnull).open() as source,
        ):
            process = subprocess.Popen(
                [str(each) for each in command],
                cwd=self.folder,
                env=os.environ | threads | variables,
                stdin=source,
                stdout=output,
                stderr=errors,
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"A trainer failed: see {errors.name}.")
        return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


class Trained(NamedTuple):
    tokens_per_second: float  # real target tokens, end tokens included
    epochs: float
    memory: float


class Translated(NamedTuple):
    lines: list[str]
    seconds: float  # without starting and loading


class Trainer(Protocol):
    name: str
    has_bfloat16: bool  # on a CPU

    def train(self, job: Job) -> Trained: ...

    def translate(self, job: Job, split: str) -> Translated:
        """With the job's model, in float32, at beam 5 and in batches of 64 sentences."""
