"""Run the GPU tests, and measure training throughput in each precision.

    python scripts/check_gpu.py

It needs the `dev` extra and no data: the corpus is random words, in sentences of 5 to 50. The model
is the classic base model. Speed is real target tokens a second, leaving out the first ten updates.
"""

import argparse
import json
import random
import statistics
import string
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

import mtrain
from mtrain.files import read_lines, write_json, write_lines

ROOT = Path(__file__).resolve().parents[1]
WARMUP_UPDATES = 10


def write_config(work: Path, device: str, batch_tokens: int, updates: int) -> Path:
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=5)) for _ in range(8000)]
    lengths = [draw.randint(5, 50) for _ in range(20_000)]
    for language in ("en", "de"):
        write_lines(
            work / f"words.{language}", (" ".join(draw.choices(words, k=n)) for n in lengths)
        )
    config = {
        "output_dir": str(work / "run"),
        "device": device,
        "data": {"source_lang": "en", "target_lang": "de", "train": f"{work}/words", "valid": 2},
        "tokenizer": {"vocab_size": 32_000},
        "train": {"max_steps": updates, "batch_tokens": batch_tokens, "log_every": WARMUP_UPDATES},
        "decode": {"beam": 1, "max_length": 2},  # the closing validation is not measured
    }
    write_json(work / "base.yaml", config)
    return work / "base.yaml"


def measure(config: Path, precision: str, optimizer: str) -> str:
    overrides = {"train.precision": precision, "train.optimizer": optimizer}
    run = mtrain.train(config, overrides=overrides, overwrite=True).parent
    records = [json.loads(line) for line in read_lines(run / "metrics.jsonl")[1:]]
    speed = statistics.harmonic_mean([each["tokens_per_second"] for each in records])
    return (
        f"{precision:8}{optimizer:6}{speed:10,.0f} tokens/s  loss {records[-1]['loss']:.3f}  "
        f"{records[-1]['skipped_steps']} steps skipped"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="cuda", help="cpu tries this script without a GPU")
    parser.add_argument("--batch-tokens", type=int, default=25_000)
    parser.add_argument("--updates", type=int, default=60, choices=range(20, 201, 10))
    options = parser.parse_args()
    is_gpu = options.device.startswith("cuda")
    if is_gpu and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device, so there is nothing to check.")
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "-m", "gpu"], cwd=ROOT)

    with tempfile.TemporaryDirectory() as work:
        config = write_config(Path(work), options.device, options.batch_tokens, options.updates)
        settings = [("float32", "adamw"), ("auto", "adamw"), ("auto", "muon")]
        lines = [measure(config, *each) for each in settings]
    name = torch.cuda.get_device_name(options.device) if is_gpu else options.device
    print(f"{name}, torch {torch.__version__}", *lines, sep="\n")
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
