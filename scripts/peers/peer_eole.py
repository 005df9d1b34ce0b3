"""Eole, which can express all of the multi30k recipe's model."""

import json
from pathlib import Path
from typing import Any, ClassVar

from scripts.corpora import lines_of
from scripts.peers.peer import SMALL, Peer, PeerSettings
from scripts.peers.trials import Shape, Trial

PRECISIONS = {"float32": "fp32", "bfloat16": "bf16", "float16": "fp16"}


class Eole(Peer):
    name = "Eole"
    has_bfloat16 = True
    installs: ClassVar = ["torch eole==0.6.4 aiohttp"]  # it imports aiohttp without saying so
    reference_batches = (780, 3)
    tuned = PeerSettings(SMALL, rate=0.003, dropout=0.1, batch_size=1200)
    decoding_time = r"(?:Step 0 time|Subsequent prediction time)[^:]*: ([\d.]+)"

    def __init__(self, on_gpu: bool = False) -> None:
        super().__init__()
        self._on_gpu = on_gpu

    def training_arguments(self, trial: Trial, settings: PeerSettings) -> list[str]:
        text = trial.corpus.folder
        paths = {"path_src": str(text / "train.src"), "path_tgt": str(text / "train.trg")}
        config = {
            "seed": trial.seed,
            "data": {"multi30k": paths},
            "src_vocab": str(text / "vocab.txt"),
            "share_vocab": True,
            "vocab_size_multiple": 1,
            "model": model_settings(settings.shape, is_modern=not trial.is_reference),
            "training": {
                "model_path": "model",
                "train_steps": 10**6,
                "save_checkpoint_steps": 10**6,
                "batch_type": "tokens",
                "batch_size": settings.batch_size,
                "accum_count": [settings.batches_an_update],
                "normalization": "tokens",
                "bucket_size": len(lines_of(text / "train.src")),  # so it sorts a whole epoch
                "num_workers": 2 if self._on_gpu else 0,
                "optim": "adamw",
                "adam_beta2": 0.98,
                "weight_decay": 0.1,
                "max_grad_norm": 0 if trial.is_reference else 1,
                "param_init_method": "normal",
                "param_init": 0.05,
                "dropout": [settings.dropout],
                "attention_dropout": [0.0],
                "label_smoothing": 0.1,
                "compute_dtype": PRECISIONS[trial.precision],
                "gpu_ranks": [0] if self._on_gpu else [],
                "self_attn_backend": "pytorch",
                "log_attention_entropy": False,
            },
        }
        (trial.folder / "config.yaml").write_text(json.dumps(config))
        return ["train", "-config", "config.yaml"]

    def translating_command(self, trial: Trial, source: Path) -> list[object]:
        options = "-model_path model -output output.de -beam_size 5 -batch_size 64 -report_time"
        options += " -compute_dtype fp32"
        return [self.bin / "eole", "predict", "-src", source, *options.split()]


def model_settings(shape: Shape, is_modern: bool) -> dict[str, Any]:
    """Rotary positions and SwiGLU, or else sinusoids and ReLU."""
    return {
        "architecture": "transformer",
        "hidden_size": shape.dim,
        "heads": shape.heads,
        "transformer_ff": shape.ffn_dim,
        "mlp_activation_fn": "gated-silu" if is_modern else "relu",
        "norm_eps": 1e-6,
        "share_embeddings": True,
        "share_decoder_embeddings": True,
        "encoder": {"layers": shape.encoder_layers},
        "decoder": {"layers": shape.decoder_layers},
        "embeddings": {
            "word_vec_size": shape.dim,
            "position_encoding_type": "Rotary" if is_modern else "SinusoidalInterleaved",
            "normalize": is_modern,  # its sinusoids scale the embedding themselves
        },
        "rope_config": {"rotary_interleave": False} if is_modern else None,
    }
