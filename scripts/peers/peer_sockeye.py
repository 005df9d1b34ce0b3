"""Sockeye, which has gated feed-forward blocks but no rotary positions."""

from pathlib import Path
from typing import ClassVar

from scripts.peers.peer import SMALL, Peer, PeerSettings
from scripts.peers.trials import Trial


class Sockeye(Peer):
    name = "Sockeye"
    installs: ClassVar = [
        "torch numpy<2 pyyaml sacrebleu packaging",
        "--no-deps sockeye==3.1.34",  # it asks for torch 1, and runs on today's
    ]
    reference_batches = (1024, 2)
    tuned = PeerSettings(SMALL, rate=0.003, dropout=0.05, batch_size=1024, least_warmup=35)
    decoding_time = r"Total time: ([\d.]+)"

    def training_arguments(self, trial: Trial, settings: PeerSettings) -> list[str]:
        shape, text = settings.shape, trial.corpus.folder
        options = {
            "seed": trial.seed,
            "output": "model",
            "source": text / "train.src",
            "target": text / "train.trg",
            "validation-source": text / "val.src",
            "validation-target": text / "val.trg",
            "source-vocab": text / "vocab.json",
            "target-vocab": text / "vocab.json",
            "num-layers": f"{shape.encoder_layers}:{shape.decoder_layers}",
            "transformer-model-size": shape.dim,
            "transformer-attention-heads": shape.heads,
            "transformer-feed-forward-num-hidden": shape.ffn_dim,
            "weight-tying-type": "src_trg_softmax",
            "embed-dropout": settings.dropout,
            "transformer-dropout-prepost": settings.dropout,
            "transformer-dropout-attention": 0,
            "transformer-dropout-act": 0,
            "label-smoothing": 0.1,
            "batch-type": "word",
            "batch-size": settings.batch_size,
            "update-interval": settings.batches_an_update,
            "batch-sentences-multiple-of": 1,
            "bucket-width": 1,
            "optimizer-betas": "0.9:0.98",
            "learning-rate-scheduler-type": "none",
            "max-updates": 10**6,
            "checkpoint-interval": 10**6,
            "decode-and-evaluate": 0,
        }
        switches = ["use-cpu", "shared-vocab", "overwrite-output"]
        if not trial.is_reference:
            switches.append("transformer-feed-forward-use-glu")
            options |= {
                "transformer-activation-type": "swish1",
                "gradient-clipping-type": "norm",
            }
        return [f"--{each}" for each in switches] + [f"--{k}={v}" for k, v in options.items()]

    def translating_command(self, trial: Trial, source: Path) -> list[object]:
        options = "--use-cpu -m model -o output.de --beam-size 5 --batch-size 64 --chunk-size 1100"
        return [self.bin / "sockeye-translate", "-i", source, *options.split()]
