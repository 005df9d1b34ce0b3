"""mtrain, run as a user runs it."""

import json
import statistics
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mtrain.files import read_lines, write_json
from mtrain.training.preset import DRAWS
from scripts.benchmark.jobs import REFERENCE, Job, Trained, Translated

ROOT = Path(__file__).resolve().parents[2]
RECIPE = "configs/multi30k.yaml"
OWN, EARLIER, SAMPLED = "mtrain", "earlier mtrain", "mtrain, sampled softmax"
TIMED_TRANSLATION = """
import sys, time, mtrain
from mtrain.files import Path, read_lines, write_lines
model, source, output, threads = sys.argv[1:]
translator = mtrain.Translator.load(model, device="cpu", threads=int(threads))
start = time.perf_counter()
write_lines(Path(output), translator.translate(read_lines(Path(source)), beam=5, batch_size=64))
print(time.perf_counter() - start)
"""


class Mtrain:
    has_bfloat16 = True

    def __init__(self, name: str = OWN, root: Path = ROOT) -> None:
        """`root` is a checkout of mtrain, whose code and recipe are used."""
        self.name, self._root = name, root.resolve()

    def train(self, job: Job) -> Trained:
        write_json(job.folder / "config.yaml", self._config(job))
        command = [sys.executable, "-m", "mtrain", "train", "config.yaml", "--overwrite"]
        memory = job.run(command, "train", PYTHONPATH=str(self._root))
        windows = [json.loads(line) for line in read_lines(job.folder / "run/metrics.jsonl")]
        # On the reference shape these windows hold equally many tokens, so that their harmonic
        # mean is all tokens over all time.
        speeds = [each["tokens_per_second"] for each in windows if each["seconds"] > job.warmup]
        return Trained(statistics.harmonic_mean(speeds), windows[-1]["epoch"], memory)

    def translate(self, job: Job, split: str) -> Translated:
        arguments = ["run", job.corpus.text(split, "src"), "output.de", job.threads]
        command = [sys.executable, "-c", TIMED_TRANSLATION, *arguments]
        job.run(command, "translate", PYTHONPATH=str(self._root))
        seconds = float((job.folder / "translate.out").read_text())
        return Translated(read_lines(job.folder / "output.de"), seconds)

    def _config(self, job: Job) -> dict[str, Any]:
        splits = job.corpus.splits
        data = {"train": str(splits["train"]), "valid": str(splits["val"]), "test": None}
        data |= {"source_lang": job.corpus.task.source_lang, "target_lang": "de"}
        limit = {"max_minutes": job.seconds / 60, "precision": job.precision}
        common = {
            "output_dir": "run",
            "seed": job.seed,
            "device": "cpu",
            "threads": job.threads,
            "data": data,
        }
        if not job.is_reference:
            return common | {"extends": str(self._root / RECIPE), "train": limit}
        adam = {"optimizer": "adamw", "learning_rate": 0.001}
        adam |= {"sampled_softmax": DRAWS} if self.name == SAMPLED else {}
        return common | {
            "data": data | {"augment": False},  # the same pairs as the peers get
            "tokenizer": {"model": str(job.corpus.folder / "tokenizer.model")},
            "model": asdict(REFERENCE) | {"norm": "pre", "dropout": 0.1},
            "train": limit | adam | {"batch_tokens": 2048, "log_every": 1},
            "decode": {"beam": 1, "max_length": 2},  # the peers translate nothing in training
        }
