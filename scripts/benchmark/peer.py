"""What the three peers share: an environment of their own, settings, and the clock."""

import json
import re
import subprocess
import venv
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from mtrain.files import read_lines
from scripts.benchmark.jobs import REFERENCE, Job, Shape, Trained, Translated

HERE = Path(__file__).resolve().parent
SMALL = Shape(3, 2, dim=128, ffn_dim=256)
SMALL_VOCABULARY = 4000
SHORT_SECONDS = 300  # a run of up to this length sees too few epochs to gain from dropout


@dataclass(frozen=True)
class Settings:
    shape: Shape
    rate: float
    dropout: float
    batch_size: int  # in the peer's own unit, which counts padding
    batches_an_update: int = 1
    least_warmup: float = 0  # seconds


class Peer(ABC):
    name: str
    has_bfloat16 = False
    installs: ClassVar[list[str]]  # the arguments of each `pip install`
    reference_batches: tuple[int, int]  # their size and number, for about 2,048 target tokens
    tuned: Settings
    decoding_time: str  # finds the seconds in the log of a translation

    def __init__(self, environments: Path) -> None:
        folder = environments / self.name.lower()
        self.bin = folder / "bin"
        if not (folder / "installed").exists():
            print(f"Installing {self.name} in {folder}", flush=True)
            venv.create(folder, with_pip=True)
            pip = [str(self.bin / "pip"), "install", "-qc", str(HERE / "../../constraints.txt")]
            for arguments in self.installs:
                subprocess.run([*pip, *arguments.split()], check=True)
            (folder / "installed").touch()

    @abstractmethod
    def training_arguments(self, job: Job, settings: Settings) -> list[str]: ...

    @abstractmethod
    def translating_command(self, source: Path) -> list[object]:
        """It writes output.de, or else standard output."""

    def settings(self, job: Job) -> Settings:
        if job.is_reference:
            return Settings(REFERENCE, 0.001, 0.1, *self.reference_batches)
        return replace(self.tuned, dropout=0) if job.seconds <= SHORT_SECONDS else self.tuned

    def train(self, job: Job, settings: Settings | None = None) -> Trained:
        settings = settings or self.settings(job)
        schedule = [job.seconds, settings.rate, settings.least_warmup]
        clocked = [self.bin / "python", HERE / "clocked.py", self.name, *schedule]
        memory = job.run([*clocked, *self.training_arguments(job, settings)], "train")
        marks = json.loads((job.folder / "marks.json").read_text())
        (began, before), *_, (ended, tokens) = (each for each in marks if each[0] > job.warmup)
        speed = (tokens - before) / (ended - began)
        return Trained(speed, tokens / job.corpus.target_tokens(), memory)

    def translate(self, job: Job, split: str) -> Translated:
        source, written = job.corpus.folder / f"{split}.src", job.folder / "output.de"
        job.run(self.translating_command(source), "translate", str(source))
        lines = read_lines(written if written.exists() else job.folder / "translate.out")
        times = re.findall(self.decoding_time, (job.folder / "translate.log").read_text("utf-8"))
        return Translated(job.corpus.join(lines), sum(map(float, times)))
