"""Killing a run at random moments. It must end with the weights of an unbroken one."""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from signal import SIGKILL

from scripts.corpora import MULTI30K, Data, lines_of, save_lines
from scripts.driving import TINY_MODEL, TrainedRun, start_training
from scripts.processes import empty_folder
from scripts.results import Figures

# It saves at every other step, so that many kills fall into a save.
SETTINGS = TINY_MODEL | {
    "device": "cpu",
    "data.source_lang": "en",
    "data.target_lang": "de",
    "data.valid": 10,
    "tokenizer.vocab_size": 1000,
    "model.heads": 2,
    "train.log_every": 1,
    "train.save_every": 2,
    "train.validate_every": 25,
    "train.batch_tokens": 400,
    "train.average_decay": 0.9,
    "decode.beam": 2,
    "decode.max_length": 20,
}


def outcome(run: Path, steps: int) -> dict[str, object]:
    records = TrainedRun(run).records
    return {
        "best weights": (run / "model/model.safetensors").read_bytes(),
        "last weights": (run / f"checkpoints/step-{steps}/model.safetensors").read_bytes(),
        "optimisers": (run / f"checkpoints/step-{steps}/learner.safetensors").read_bytes(),
        "logged losses": [(each["step"], each["loss"], each.get("valid_chrf")) for each in records],
    }


def kills(data: Data, count: int = 30, steps: int = 300, seed: int = 1) -> Iterator[Figures]:
    """Kill a small run so many times, a fifth of them as it starts. Exits with 1 if it differs."""
    unbroken, killed = empty_folder("unbroken"), empty_folder("killed")
    for language in ("en", "de"):  # few pairs, so that the run spans several epochs
        pairs = lines_of(data / f"{MULTI30K.train}.{language}")[:1500]
        save_lines(unbroken / f"pairs.{language}", pairs)
    settings = SETTINGS | {"data.train": unbroken / "pairs", "train.max_steps": steps}

    process = start_training(unbroken, None, settings)
    process.wait_for("^step 1 ")
    starting = process.seconds
    stepping = (process.finish().seconds - starting) / steps

    draw, half_written = random.Random(seed), 0
    for number, step in enumerate(sorted(draw.sample(range(1, steps - 20), count))):
        process = start_training(killed, None, settings)
        if number % 5 == 0:
            time.sleep(draw.uniform(0, starting))
        else:
            process.wait_for(f"^step ({'|'.join(map(str, range(step, steps + 1)))}) ")
            time.sleep(draw.uniform(0, 2 * stepping))
        process.finish(SIGKILL)
        half_written += (killed / "run/checkpoints/.unfinished").exists()
    start_training(killed, None, settings).finish()

    found, expected = outcome(killed / "run", steps), outcome(unbroken / "run", steps)
    values = {"kills": str(count), "with a checkpoint half written": str(half_written)}
    values |= {key: "identical" if found[key] == expected[key] else "DIFFERENT" for key in found}
    yield Figures("kills", {}, values)
    if found != expected:
        sys.exit(1)
