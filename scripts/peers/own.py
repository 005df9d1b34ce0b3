"""mtrain, run as a user runs it."""

from dataclasses import asdict

from scripts import driving
from scripts.peers.trials import REFERENCE, Shape, Trained, Translated, Trial

OWN, SAMPLED = "mtrain", "mtrain, sampled softmax"


def as_the_peers_train(trial: Trial, shape: Shape) -> dict[str, object]:
    """The settings for a run in which only the speed counts."""
    return driving.NO_DECODING | {
        "tokenizer.model": trial.corpus.folder / "tokenizer.model",
        "model": asdict(shape) | {"norm": "pre", "dropout": 0.1},
        "train.log_every": 1,
    }


class Mtrain:
    has_bfloat16 = True

    def __init__(self, name: str = OWN) -> None:
        self.name = name

    def train(self, trial: Trial) -> Trained:
        settings = trial.corpus.settings | {
            "seed": trial.seed,
            "device": "cpu",
            "data.test": None,
            "train.max_minutes": trial.seconds / 60,
            "train.precision": trial.precision,
        }
        if trial.is_reference:
            settings |= as_the_peers_train(trial, REFERENCE) | {
                "data.augment": False,  # the same pairs as the peers get
                "train.optimizer": "adamw",
                "train.learning_rate": 0.001,
                "train.batch_tokens": 2048,
            }
            settings |= {"train.sampled_softmax": 512} if self.name == SAMPLED else {}
        recipe = None if trial.is_reference else "multi30k"
        run = driving.train(trial.folder, recipe, settings, trial.threads)
        speed = run.tokens_per_second(trial.warmup) if trial.is_reference else 0
        return Trained(speed, run.result["epochs"], run.megabytes)

    def translate(self, trial: Trial, split: str) -> Translated:
        model, sources = trial.folder / "run", trial.corpus.text(split).sources
        found = driving.translate(model, sources, trial.threads, beam=5, batch_size=64)
        return Translated(found.value, found.seconds)
