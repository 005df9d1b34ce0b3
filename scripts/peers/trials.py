"""What each trainer is asked to do, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from scripts.peers.subwords import SubwordCorpus
from scripts.processes import Finished, Process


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
class Trial:
    """One training run, in a folder of its own."""

    folder: Path
    corpus: SubwordCorpus
    seconds: float
    seed: int
    threads: int
    precision: str  # of the matrix products
    is_reference: bool = False  # the reference shape; otherwise the trainer's own best settings

    @property
    def warmup(self) -> float:
        return WARMUP_SECONDS[self.precision] if self.is_reference else 0

    def run(self, command: Sequence[object], log: str, stdin: Path | None = None) -> Finished:
        return Process(command, self.folder / log, self.threads, stdin).finish()


class Trained(NamedTuple):
    tokens_per_second: float  # real target tokens, end tokens included
    epochs: float
    megabytes: float


class Translated(NamedTuple):
    lines: list[str]
    seconds: float  # without starting and loading


class Contender(Protocol):
    name: str
    has_bfloat16: bool  # on a CPU

    def train(self, trial: Trial) -> Trained: ...

    def translate(self, trial: Trial, split: str) -> Translated:
        """With the trial's model, in float32, at beam 5 and in batches of 64 sentences."""
