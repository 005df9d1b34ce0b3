"""Training and translating as a user does it, so that a benchmark runs on other checkouts too."""

import json
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from statistics import harmonic_mean
from typing import Annotated, Any

import typer

import mtrain
from scripts.corpora import lines_of
from scripts.processes import CHECKOUT, Process, Timed, apart, python, timed

Model = Annotated[
    Path, typer.Option(exists=True, resolve_path=True, help="A model from English to German.")
]

# A run that is only timed spends no time on translating its validation set.
NO_DECODING = {"data.test": None, "decode.beam": 1, "decode.max_length": 2}
TINY_MODEL = {
    "model.dim": 32,
    "model.ffn_dim": 64,
    "model.encoder_layers": 1,
    "model.decoder_layers": 1,
}


def recipe_path(name: str) -> Path:
    return CHECKOUT / f"configs/{name}.yaml"


def start_training(
    folder: Path,
    recipe: str | None,
    settings: Mapping[str, object],
    threads: int | None = None,
    checkout: Path = CHECKOUT,
) -> Process:
    """`mtrain train`, with each setting as a `--set`. The run is `folder`/run."""
    config = recipe_path(recipe) if recipe else folder / "empty.yaml"
    if not recipe:
        config.write_text("{}")
    settings = {"output_dir": folder / "run", "threads": threads, **settings}
    flags = (f"--set={key}={json.dumps(value, default=str)}" for key, value in settings.items())
    return python(
        "mtrain", "train", config, *flags, log=folder / "train", threads=threads, checkout=checkout
    )


class TrainedRun:
    def __init__(self, folder: Path, megabytes: float = 0) -> None:
        self.folder, self.megabytes = folder, megabytes
        self.result = json.loads((folder / "run.json").read_text("utf-8"))["result"]
        self.records: list[dict[str, Any]] = [
            json.loads(line) for line in lines_of(folder / "metrics.jsonl")
        ]

    def tokens_per_second(self, warmup: float = 0) -> float:
        """Without the first record, and without those of the first `warmup` seconds."""
        windows = [(a, b) for a, b in pairwise(self.records) if b["seconds"] > warmup]
        if not windows:
            raise SystemExit(f"{self.folder} is too short for a speed. Give it more time.")
        speeds = [record["tokens_per_second"] for _, record in windows]
        return harmonic_mean(speeds, [b["step"] - a["step"] for a, b in windows])

    def scores(self) -> dict[str, str]:
        best = next(each for each in self.records if each["step"] == self.result["best_step"])
        return {
            "epochs": f"{self.result['epochs']:.1f}",
            "validation BLEU": f"{best['valid_bleu']:.1f}",
            "test BLEU": f"{self.result['test']['bleu']['score']:.1f}",
        }


def train(
    folder: Path, recipe: str | None, settings: Mapping[str, object], threads: int | None = None
) -> TrainedRun:
    finished = start_training(folder, recipe, settings, threads).finish()
    return TrainedRun(folder / "run", finished.megabytes)


def translate(
    model: Path | str, lines: list[str], threads: int | None = None, **options: Any
) -> Timed[list[str]]:
    """Into German, in a new process. The time leaves out starting and loading."""
    return apart(_translate, model, lines, threads, options, threads=threads)[0]


def _translate(
    model: Path | str, lines: list[str], threads: int | None, options: dict[str, Any]
) -> Timed[list[str]]:
    translator = mtrain.Translator.load(model, device="cpu", threads=threads, target_lang="de")
    return timed(translator.translate, lines, **options)
