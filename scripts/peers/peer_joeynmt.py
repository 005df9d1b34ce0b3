"""JoeyNMT, which has the classic model only."""

import json
from pathlib import Path
from typing import ClassVar

from scripts.peers.peer import SMALL, Peer, PeerSettings
from scripts.peers.trials import Trial


class JoeyNMT(Peer):
    name = "JoeyNMT"
    installs: ClassVar = ["torch joeynmt==2.3.0 importlib_metadata"]  # the last is undeclared
    reference_batches = (520, 8)
    tuned = PeerSettings(
        SMALL, rate=0.005, dropout=0.0, batch_size=700, batches_an_update=2, least_warmup=35
    )
    decoding_time = r"Generation took ([\d.]+)"

    def training_arguments(self, trial: Trial, settings: PeerSettings) -> list[str]:
        shape, text = settings.shape, trial.corpus.folder
        side = {"level": "word", "max_length": 100, "voc_file": str(text / "vocab.txt")}
        stack = {
            "type": "transformer",
            "num_heads": shape.heads,
            "hidden_size": shape.dim,
            "ff_size": shape.ffn_dim,
            "activation": "relu",
            "layer_norm": "pre",
            "dropout": settings.dropout,  # it also falls on attention and activations
            "embeddings": {"embedding_dim": shape.dim, "scale": True, "dropout": settings.dropout},
        }
        config = {
            "name": "multi30k",
            "joeynmt_version": "2.3.0",
            "model_dir": "model",
            "use_cuda": False,
            "random_seed": trial.seed,
            "data": {
                "dataset_type": "plain",
                "train": str(text / "train"),
                "dev": str(text / "val"),
                "src": side | {"lang": "src"},
                "trg": side | {"lang": "trg"},
            },
            "training": {
                "overwrite": True,
                "epochs": 10**6,
                "batch_type": "token",
                "batch_size": settings.batch_size,
                "batch_multiplier": settings.batches_an_update,
                "normalization": "tokens",
                "optimizer": "adamw",
                "adam_betas": [0.9, 0.98],
                "weight_decay": 0.1,
                "clip_grad_norm": None if trial.is_reference else 1.0,
                "scheduling": "noam",  # it needs one, which the clock then overrides
                "learning_rate_min": 0,
                "label_smoothing": 0.1,
                "validation_freq": 10**6,
            },
            "testing": {
                "beam_size": 5,
                "beam_alpha": 1.0,
                "batch_size": 64,
                "max_output_length": 60,
                "eval_metrics": ["bleu"],
            },
            "model": {
                "initializer": "xavier_uniform",
                "embed_initializer": "xavier_uniform",
                "tied_embeddings": True,
                "tied_softmax": True,
                "encoder": stack | {"num_layers": shape.encoder_layers},
                "decoder": stack | {"num_layers": shape.decoder_layers},
            },
        }
        (trial.folder / "config.yaml").write_text(json.dumps(config))
        return ["train", "config.yaml", "--skip-test"]

    def translating_command(self, trial: Trial, source: Path) -> list[object]:
        return [self.bin / "python", "-m", "joeynmt", "translate", "config.yaml"]
