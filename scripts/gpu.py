"""The GPU tests, and training speed: mtrain in each precision, and Eole beside it."""

import random
import string
import subprocess
import sys
from collections.abc import Iterator
from typing import Annotated, Literal

import torch
import typer

from scripts.corpora import Splits, save_lines
from scripts.driving import train
from scripts.peers.own import as_the_peers_train
from scripts.peers.peer import PeerSettings
from scripts.peers.peer_eole import Eole
from scripts.peers.subwords import SubwordCorpus
from scripts.peers.trials import Shape, Trial
from scripts.processes import CHECKOUT, empty_folder
from scripts.results import Figures

BASE = Shape(6, 6, dim=512, ffn_dim=2048, heads=8)
VOCABULARY = 32_000
EOLE_BATCHES = 2  # for each update; it does not shrink them when memory runs out


class GpuTrial(Trial):
    @property
    def warmup(self) -> float:
        return self.seconds / 3


def make_corpus() -> SubwordCorpus:
    """Random words, in sentences of 5 to 50."""
    folder, draw = empty_folder("random-words"), random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=5)) for _ in range(8000)]
    for split, size in {"train": 50_000, "valid": 2, "test": 2}.items():
        lengths = [draw.randint(5, 50) for _ in range(size)]
        for language in ("en", "de"):
            lines = (" ".join(draw.choices(words, k=length)) for length in lengths)
            save_lines(folder / f"{split}.{language}", lines)
    return SubwordCorpus(folder, Splits("random words", "en", "train", "valid", "test"), VOCABULARY)


def gpu(
    device: Annotated[Literal["cuda", "cpu"], typer.Option(help="cpu is a trial.")] = "cuda",
    batch_tokens: int = 25_000,
    seconds: Annotated[float, typer.Option(help="Of each run. A third is left out.")] = 30,
    eole: Annotated[bool, typer.Option(help="Install Eole with pip, and run it too.")] = True,
) -> Iterator[Figures]:
    """Run the GPU tests, and train a model of the classic base size on random words.

    It needs the `dev` extra and no data. Without Eole's download, it takes about six minutes.
    """
    if (is_gpu := device == "cuda") and not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device, so there is nothing to check.")
    tests = [sys.executable, "-m", "pytest", "-q", "-m", "gpu"]
    has_failed = is_gpu and subprocess.run(tests, cwd=CHECKOUT).returncode

    name = torch.cuda.get_device_name() if is_gpu else "CPU"
    half = "bfloat16" if is_gpu and torch.cuda.get_device_capability()[0] >= 8 else "float16"
    threads, fastest = torch.get_num_threads(), half if is_gpu else "float32"
    trial = GpuTrial(empty_folder("gpu-eole"), make_corpus(), seconds, 1, threads, fastest, True)
    common = trial.corpus.settings | as_the_peers_train(trial, BASE)
    common |= {"device": device, "train.max_minutes": seconds / 60, "train.save_every": 200}
    for precision, optimizer in [("float32", "adamw"), (fastest, "adamw"), (fastest, "muon")]:
        own = {"train.precision": precision, "train.optimizer": optimizer}
        run = train(empty_folder("gpu"), None, common | own | {"train.batch_tokens": batch_tokens})
        values = {
            "target tokens a second": f"{run.tokens_per_second(trial.warmup):,.0f}",
            "loss": f"{run.records[-1]['loss']:.3f}",
            "steps skipped": str(run.records[-1]["skipped_steps"]),
        }
        case = {"device": name, "trainer": f"mtrain, {precision}, {optimizer}"}
        yield Figures("gpu", case, values)

    if eole:
        settings = PeerSettings(BASE, 0.001, 0.1, batch_tokens // EOLE_BATCHES, EOLE_BATCHES)
        speed = Eole(on_gpu=is_gpu).train(trial, settings).tokens_per_second
        case = {"device": name, "trainer": f"Eole, {fastest}, adamw"}
        yield Figures("gpu", case, {"target tokens a second": f"{speed:,.0f}"})
    if has_failed:
        sys.exit("The GPU tests failed.")
