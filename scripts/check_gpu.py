"""Run the GPU tests, and measure training speed: mtrain in each precision, and Eole beside it.

    python -m scripts.check_gpu

It needs the `dev` extra and no data: the corpus is random words, in sentences of 5 to 50. The model
has the classic base model's size. Each trainer runs for --seconds, and the first third is left out.
Speed is real target tokens a second. The first run installs Eole with pip, in an environment of its
own under --work, unless --no-eole is given. Without that download it takes about six minutes.
"""

import argparse
import json
import random
import shutil
import statistics
import string
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

import mtrain
from mtrain.files import read_lines, write_json, write_lines
from scripts.benchmark.corpus import TASKS, Corpus
from scripts.benchmark.jobs import Job, Shape
from scripts.benchmark.peer import Settings
from scripts.benchmark.peer_eole import Eole

ROOT = Path(__file__).resolve().parents[1]
BASE = Shape(6, 6, dim=512, ffn_dim=2048, heads=8)
VOCABULARY = 32_000
EOLE_BATCHES = 2  # for each update; it does not shrink them when memory runs out


class GpuJob(Job):
    @property
    def warmup(self) -> float:
        return self.seconds / 3


def make_corpus(work: Path) -> Corpus:
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=5)) for _ in range(8000)]
    for split, path in TASKS["multi30k"].splits.items():
        lengths = [draw.randint(5, 50) for _ in range(50_000 if split == "train" else 2)]
        (work / path).parent.mkdir(parents=True, exist_ok=True)
        for language in ("en", "de"):
            lines = (" ".join(draw.choices(words, k=length)) for length in lengths)
            write_lines(work / f"{path}.{language}", lines)
    return Corpus(work, "multi30k", work, VOCABULARY)


def measure(job: Job, device: str, train: dict[str, Any]) -> str:
    data = {"train": str(job.corpus.splits["train"]), "valid": str(job.corpus.splits["val"])}
    config = {
        "output_dir": str(job.folder / "run"),
        "device": device,
        "data": {"source_lang": "en", "target_lang": "de", **data},
        "tokenizer": {"model": str(job.corpus.folder / "tokenizer.model")},
        "model": asdict(BASE) | {"norm": "pre"},
        "train": {"max_minutes": job.seconds / 60, "log_every": 1, "save_every": 200, **train},
        "decode": {"beam": 1, "max_length": 2},  # the closing validation is not measured
    }
    write_json(job.folder / "base.yaml", config)
    run = mtrain.train(job.folder / "base.yaml", overwrite=True).parent
    records = [json.loads(line) for line in read_lines(run / "metrics.jsonl")]
    speeds = [each["tokens_per_second"] for each in records if each["seconds"] > job.warmup]
    return (
        f"mtrain {train['precision']:8} {train['optimizer']:5} "
        f"{statistics.harmonic_mean(speeds):10,.0f} tokens/s, loss {records[-1]['loss']:.3f}, "
        f"{records[-1]['skipped_steps']} steps skipped"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu: a trial")
    parser.add_argument("--batch-tokens", type=int, default=25_000)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--work", type=Path, default=Path("runs/bench"))
    parser.add_argument("--no-eole", action="store_true")
    options = parser.parse_args()
    if (is_gpu := options.device == "cuda") and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device, so there is nothing to check.")
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "gpu"], cwd=ROOT)

    work = options.work.resolve() / "gpu"
    shutil.rmtree(work / "model", ignore_errors=True)
    half = "bfloat16" if is_gpu and torch.cuda.get_device_capability()[0] >= 8 else "float16"
    threads, precision = torch.get_num_threads(), half if is_gpu else "float32"
    job = GpuJob(work, make_corpus(work), options.seconds, 1, threads, precision, True)
    lines = [f"{torch.cuda.get_device_name() if is_gpu else 'CPU'}, torch {torch.__version__}"]
    for each, optimizer in [("float32", "adamw"), (precision, "adamw"), (precision, "muon")]:
        train = {"precision": each, "optimizer": optimizer, "batch_tokens": options.batch_tokens}
        lines.append(measure(job, options.device, train))
    print(*lines, sep="\n", flush=True)

    if not options.no_eole:
        torch.cuda.empty_cache()
        eole = Eole(options.work.resolve() / "environments", on_gpu=is_gpu)
        size = options.batch_tokens // EOLE_BATCHES
        trained = eole.train(job, Settings(BASE, 0.001, 0.1, size, EOLE_BATCHES))
        print(f"Eole   {precision:8} adamw {trained.tokens_per_second:10,.0f} tokens/s")
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
