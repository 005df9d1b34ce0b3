"""The measurements so far, a line for each run, so that a stopped benchmark can go on."""

import copy
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mtrain.files import read_lines


@dataclass(frozen=True)
class Speed:
    """A run on the reference shape."""

    trainer: str
    precision: str
    round: int
    tokens_per_second: float
    ceiling: float  # tokens a second, at the speed of matrix products just before and after
    gigaflops: float
    memory: float
    threads: int = 2


@dataclass(frozen=True)
class Quality:
    """A run with the trainer's own best settings."""

    trainer: str
    precision: str
    minutes: float
    seed: int
    bleu: float
    epochs: float
    sentences_per_second: float
    corpus: str = "multi30k"
    threads: int = 2


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        rows = [json.loads(line) for line in read_lines(path)] if path.exists() else []
        self.speeds = [Speed(**row) for row in rows if "round" in row]
        self.qualities = [Quality(**row) for row in rows if "bleu" in row]

    def add(self, result: Speed | Quality) -> None:
        if isinstance(result, Speed):
            self.speeds.append(result)
        else:
            self.qualities.append(result)
        with self._path.open("a") as file:
            print(json.dumps(asdict(result)), file=file)
        print(result, flush=True)

    def of(self, corpus: str, threads: int) -> "Results":
        """To read the runs of one kind."""
        some = copy.copy(self)
        some.qualities = [x for x in self.qualities if (x.corpus, x.threads) == (corpus, threads)]
        some.speeds = [each for each in self.speeds if each.threads == threads]
        return some

    def has_speed(self, trainer: str, precision: str, number: int) -> bool:
        return any(each.round == number for each in self.rounds(trainer, precision))

    def rounds(self, trainer: str, precision: str) -> list[Speed]:
        return [s for s in self.speeds if (s.trainer, s.precision) == (trainer, precision)]

    def has_quality(self, trainer: str, minutes: float, seed: int) -> bool:
        return any(each.seed == seed for each in self.runs(trainer, minutes))

    def runs(self, trainer: str, minutes: float) -> list[Quality]:
        return [q for q in self.qualities if (q.trainer, q.minutes) == (trainer, minutes)]

    def by_trainer(self) -> dict[str, dict[float, list[Quality]]]:
        """The runs of each trainer, by their minutes in rising order."""
        budgets = sorted({each.minutes for each in self.qualities})
        return {
            name: {minutes: runs for minutes in budgets if (runs := self.runs(name, minutes))}
            for name in dict.fromkeys(each.trainer for each in self.qualities)
        }
