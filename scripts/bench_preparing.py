"""Measures the time and the memory that a run needs to start, for corpora of two sizes.

    python scripts/bench_preparing.py --data DATA

DATA/multi30k holds train.en and train.de. Their pairs are repeated, and each gets a number so that
no two are equal. For each size, one run prepares the corpus and trains for a few steps. Then a
second run starts from the cache. Memory is the peak resident set size, which includes mapped pages.
It is measured at the end of preparing and at the end of the run. The script needs Linux.
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mtrain.files import read_aligned, write_json

STEPS = 20

# `mtrain train`, which also prints its peak memory when preparing ends and when it exits.
MEASURED_TRAINING = """
import sys
from mtrain.api import train as training

def print_peak(moment):
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
    print(moment, peak.split()[1], file=sys.stderr, flush=True)

def prepare_and_print(*arguments, prepare=training.prepare_data, **options):
    data = prepare(*arguments, **options)
    print_peak("prepared")
    return data

training.prepare_data = prepare_and_print
training.train(sys.argv[1], overwrite=True)
print_peak("trained")
"""


@dataclass
class Measurement:
    prepared_seconds: float = 0
    first_step_seconds: float = 0
    preparing_megabytes: float = 0
    megabytes: float = 0

    def __str__(self) -> str:
        return (
            f"prepared after {self.prepared_seconds:5.1f} s in {self.preparing_megabytes:4.0f} MB; "
            f"first step after {self.first_step_seconds:5.1f} s; peak {self.megabytes:4.0f} MB"
        )


def write_corpus(captions: Path, prefix: Path, size: int) -> None:
    languages = ("en", "de")
    sides = read_aligned([captions / f"train.{language}" for language in languages])
    for language, lines in zip(languages, sides, strict=True):
        with Path(f"{prefix}.{language}").open("w", encoding="utf-8") as file:
            file.writelines(f"{lines[number % len(lines)]} {number}\n" for number in range(size))


def write_config(work: Path, name: str) -> Path:
    data = {"train": str(work / "corpus"), "valid": 50, "cache_dir": str(work / "cache")}
    config = {
        "output_dir": str(work / name),
        "device": "cpu",
        "data": data | {"source_lang": "en", "target_lang": "de"},
        "model": {"dim": 32, "ffn_dim": 64, "encoder_layers": 1, "decoder_layers": 1},
        "train": {"max_steps": STEPS, "log_every": 1},
        "decode": {"beam": 1, "max_length": 2},
    }
    write_json(work / f"{name}.yaml", config)
    return work / f"{name}.yaml"


def measure(config: Path) -> Measurement:
    command = [sys.executable, "-c", MEASURED_TRAINING, str(config)]
    result, log, began = Measurement(), [], time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            log.append(line)
            if peak := re.fullmatch(r"(prepared|trained) (\d+)\n", line):
                result.megabytes = int(peak[2]) * 1024 / 1e6
            if line.startswith("prepared "):
                result.prepared_seconds = time.perf_counter() - began
                result.preparing_megabytes = result.megabytes
            elif line.startswith("step 1 "):
                result.first_step_seconds = time.perf_counter() - began
    if process.returncode or not (result.prepared_seconds and result.first_step_seconds):
        sys.exit("".join(log))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/bench-preparing"))
    parser.add_argument("--pairs", type=int, nargs=2, default=[300_000, 3_000_000])
    options = parser.parse_args()

    results = []
    for size in options.pairs:
        work = options.work / str(size)
        work.mkdir(parents=True)
        try:
            write_corpus(options.data / "multi30k", work / "corpus", size)
            results.append(measure(write_config(work, "first")))
            print(f"{size:>11,} pairs  {results[-1]}", flush=True)
            print(f"{'again':>17}  {measure(write_config(work, 'again'))}", flush=True)
        finally:
            shutil.rmtree(work)
    small, large = results
    print(
        f"Preparing takes {large.prepared_seconds / small.prepared_seconds:.1f} times as long. Its "
        f"peak grows by {large.preparing_megabytes - small.preparing_megabytes:.0f} MB, and the "
        f"whole run's by {large.megabytes - small.megabytes:.0f} MB."
    )


if __name__ == "__main__":
    main()
