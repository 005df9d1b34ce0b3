"""What the peers share: an environment of their own, settings, and the clock."""

import json
import re
import subprocess
import venv
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from scripts.corpora import lines_of
from scripts.peers.trials import REFERENCE, Shape, Trained, Translated, Trial
from scripts.processes import WORK, Finished

HERE = Path(__file__).resolve().parent
SMALL = Shape(3, 2, dim=128, ffn_dim=256)
SMALL_VOCABULARY = 4000
SHORT_SECONDS = 300  # a run of up to this length sees too few epochs to gain from dropout

Mark = tuple[float, int]  # after an update: the seconds and the real target tokens so far


@dataclass(frozen=True)
class PeerSettings:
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
    tuned: PeerSettings
    decoding_time: str  # finds the seconds in the log of a translation

    def __init__(self) -> None:
        folder = WORK / "environments" / self.name.lower()
        self.bin = folder / "bin"
        if not (folder / "installed").exists():
            print(f"Installing {self.name} in {folder}", flush=True)
            venv.create(folder, with_pip=True)
            pip = [str(self.bin / "pip"), "install", "-qc", str(HERE / "../../constraints.txt")]
            for arguments in self.installs:
                subprocess.run([*pip, *arguments.split()], check=True)
            (folder / "installed").touch()

    @abstractmethod
    def training_arguments(self, trial: Trial, settings: PeerSettings) -> list[str]: ...

    @abstractmethod
    def translating_command(self, trial: Trial, source: Path) -> list[object]:
        """It writes output.de, or else standard output."""

    def settings(self, trial: Trial) -> PeerSettings:
        if trial.is_reference:
            return PeerSettings(REFERENCE, 0.001, 0.1, *self.reference_batches)
        return replace(self.tuned, dropout=0) if trial.seconds <= SHORT_SECONDS else self.tuned

    def run_training(self, trial: Trial, settings: PeerSettings) -> tuple[list[Mark], Finished]:
        schedule = [trial.seconds, settings.rate, settings.least_warmup]
        clocked = [self.bin / "python", HERE / "clocked.py", self.name, *schedule]
        finished = trial.run([*clocked, *self.training_arguments(trial, settings)], "train")
        return json.loads((trial.folder / "marks.json").read_text()), finished

    def train(self, trial: Trial, settings: PeerSettings | None = None) -> Trained:
        marks, finished = self.run_training(trial, settings or self.settings(trial))
        (began, before), *_, (ended, tokens) = (each for each in marks if each[0] > trial.warmup)
        speed = (tokens - before) / (ended - began)
        return Trained(speed, tokens / trial.corpus.tokens("trg"), finished.megabytes)

    def translate(self, trial: Trial, split: str) -> Translated:
        source, written = trial.corpus.folder / f"{split}.src", trial.folder / "output.de"
        trial.run(self.translating_command(trial, source), "translate", source)
        lines = lines_of(written if written.exists() else trial.folder / "translate.out")
        times = re.findall(self.decoding_time, (trial.folder / "translate.log").read_text("utf-8"))
        return Translated(trial.corpus.join(lines), sum(map(float, times)))
