"""How many target tokens a second the loader delivers, if the model takes no time.

    python scripts/bench_loader.py --data DATA

This is a whole run of the `multi30k` recipe in which an update does nothing. It has the batch size
and the two loading processes that a GPU would get on two cores. So it measures reading, augmenting,
cutting and packing, and the loop around them.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mtrain
from mtrain.files import read_lines
from mtrain.training import hardware, trainer

RECIPE = Path(__file__).parents[1] / "configs/multi30k.yaml"
CORPORA = {
    "captions": ("en", "multi30k/train"),
    "software": ("en", "software/train.tsv"),
    "Upper Sorbian": ("hsb", "sorbian/upper-train"),
}


def measure(overrides: dict[str, Any]) -> float:
    with (
        tempfile.TemporaryDirectory() as work,
        patch.object(trainer.Trainer, "train_step", return_value=1.0),
        patch.object(hardware, "count_loaders", return_value=2),
    ):
        run = mtrain.train(RECIPE, overrides=overrides | {"output_dir": f"{work}/run"}).parent
        windows = [json.loads(line) for line in read_lines(run / "metrics.jsonl")]
    return statistics.harmonic_mean([each["tokens_per_second"] for each in windows[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    given = parser.parse_args()
    common = {
        "data.valid": 2,
        "data.test": None,
        "train.batch_tokens": 25_000,
        "train.micro_batch_tokens": 60_000,
        "train.ramp_epochs": None,
        "train.short_first": None,
        "train.max_steps": 60,
        "train.log_every": 10,
        "decode.max_length": 2,
    }
    for name in given.corpora:
        language, path = CORPORA[name]
        own = common | {"data.source_lang": language, "data.train": str(given.data / path)}
        default, plain = (measure(own | {"data.augment": each}) for each in (True, False))
        print(f"{name}: {default:,.0f} tokens a second, and {plain:,.0f} without augmentation")


if __name__ == "__main__":
    main()
