"""Kill a run at random moments, and check that it ends with the weights of an unbroken one.

    python scripts/kill_at_random.py --data DATA

DATA/multi30k holds train.en and train.de. A small model with dropout and averaging saves at every
other step, so that many kills fall into a save. A fifth of them fall into the start of the command.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

from mtrain.files import read_lines, write_json, write_lines

STEPS = 300


def write_config(corpus: Path, work: Path) -> None:
    for language in ("en", "de"):  # few pairs, so that the run spans several epochs
        write_lines(work / f"pairs.{language}", read_lines(corpus / f"train.{language}")[:1500])
    every = {"log_every": 1, "save_every": 2, "validate_every": 25}
    config = {
        "device": "cpu",
        "data": {"source_lang": "en", "target_lang": "de", "train": "pairs", "valid": 10},
        "tokenizer": {"vocab_size": 1000},
        "model": {"dim": 32, "heads": 2, "ffn_dim": 64, "encoder_layers": 1, "decoder_layers": 1},
        "train": every | {"max_steps": STEPS, "batch_tokens": 400, "average_decay": 0.9},
        "decode": {"beam": 2, "max_length": 20},
    }
    for name in ("unbroken", "killed"):
        shutil.rmtree(work / "runs" / name, ignore_errors=True)
        write_json(work / f"{name}.yaml", config)


def start(name: str, work: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "mtrain", "train", f"{name}.yaml"]
    return subprocess.Popen(
        command, cwd=work, text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def wait_for_step(process: subprocess.Popen[str], step: int) -> None:
    said = []
    for line in process.stderr or ():
        said.append(line)
        if line.startswith("step ") and int(line.split()[1]) >= step:
            return
    sys.exit(f"The run ended before step {step}:\n{''.join(said[-10:])}")


def finish(process: subprocess.Popen[str]) -> None:
    _, said = process.communicate()
    if process.returncode:
        sys.exit(said)


def outcome(run: Path) -> dict[str, object]:
    records = map(json.loads, read_lines(run / "metrics.jsonl"))
    return {
        "best weights": (run / "model/model.safetensors").read_bytes(),
        "last weights": (run / f"checkpoints/step-{STEPS}/model.safetensors").read_bytes(),
        "optimisers": (run / f"checkpoints/step-{STEPS}/learner.safetensors").read_bytes(),
        "metrics": [(each["step"], each["loss"], each.get("valid_chrf")) for each in records],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/kills"))
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    work, draw = options.work, random.Random(options.seed)
    work.mkdir(parents=True, exist_ok=True)
    write_config(options.data / "multi30k", work)

    began, unbroken = time.monotonic(), start("unbroken", work)
    wait_for_step(unbroken, 1)
    starting = time.monotonic() - began
    finish(unbroken)
    stepping = (time.monotonic() - began - starting) / STEPS

    steps = sorted(draw.sample(range(1, STEPS - 20), options.kills))
    for number, step in enumerate(steps):
        process = start("killed", work)
        if number % 5 == 0:
            time.sleep(delay := draw.uniform(0, starting))
            moment = f"{delay:.1f} s after the start"
        else:
            wait_for_step(process, step)
            time.sleep(draw.uniform(0, 2 * stepping))
            moment = f"after step {step}"
        process.kill()
        process.communicate()
        half_saved = (work / "runs/killed/checkpoints/.unfinished").exists()
        print(f"kill {number + 1}: {moment}{', with a checkpoint half written' * half_saved}")
    finish(start("killed", work))

    found, expected = outcome(work / "runs/killed"), outcome(work / "runs/unbroken")
    for key in expected:
        print(f"{key}: {'identical' if found[key] == expected[key] else 'DIFFERENT'}")
    sys.exit(found != expected)


if __name__ == "__main__":
    main()
