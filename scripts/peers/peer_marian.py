"""Marian, whose trainer is a C++ program. It has no gated feed-forward blocks or rotary positions.

`clocked.py` can't reach into it. So it is stopped by a signal, on which it saves its model. In
place of mtrain's schedule it has its own: a warm-up, and an average of the recent weights.
"""

import re
import time
from itertools import accumulate
from pathlib import Path
from signal import SIGTERM
from typing import ClassVar

from scripts.corpora import lines_of, save_lines
from scripts.peers.peer import SMALL, Mark, Peer, PeerSettings
from scripts.peers.trials import Trial
from scripts.processes import Finished, Process

UPDATE = re.compile(r"Time ([\d.]+)s : ([\d.]+) words/s")
# Only for the speed. With these, its decoder disagrees with its own scorer, and writes nonsense.
PRE_NORM = "--transformer-preprocess n --transformer-postprocess da --transformer-postprocess-top n"


def marks_in(log: str) -> list[Mark]:
    """Its log has each update's time and speed. The first is left out, as it includes starting."""
    updates = [(float(seconds), float(speed)) for seconds, speed in UPDATE.findall(log)[1:]]
    times = accumulate(seconds for seconds, _ in updates)
    tokens = accumulate(round(seconds * speed) for seconds, speed in updates)
    return list(zip(times, tokens, strict=True))


class Marian(Peer):
    name = "Marian"
    installs: ClassVar = ["pymarian==1.12.42"]
    reference_batches = (2048, 1)
    tuned = PeerSettings(SMALL, rate=0.0015, dropout=0.1, batch_size=1024)
    decoding_time = r"Total time: ([\d.]+)s wall"

    def training_arguments(self, trial: Trial, settings: PeerSettings) -> list[str]:
        shape, text = settings.shape, trial.corpus.folder
        pieces = ["</s>", "<unk>", *lines_of(text / "vocab.txt")]
        vocabulary = save_lines(trial.folder / "vocab.txt", pieces).name
        options = f"""
            --seed {trial.seed} --model model.npz --vocabs {vocabulary} {vocabulary}
            --type transformer --tied-embeddings-all --dim-emb {shape.dim}
            --enc-depth {shape.encoder_layers} --dec-depth {shape.decoder_layers}
            --transformer-heads {shape.heads} --transformer-dim-ffn {shape.ffn_dim}
            {PRE_NORM if trial.is_reference else ""}
            --transformer-ffn-activation {"relu" if trial.is_reference else "swish"}
            --transformer-dropout {settings.dropout} --label-smoothing 0.1 --cost-type ce-mean-words
            --mini-batch-words {settings.batch_size} --mini-batch-round-up=false
            --max-length 256 --maxi-batch 1000 --shuffle-in-ram --data-threads 1
            --learn-rate {settings.rate} --lr-warmup 150 --lr-decay-inv-sqrt 1000
            --optimizer-params 0.9 0.98 1e-9 --clip-norm {int(not trial.is_reference)}
            --exponential-smoothing {0 if trial.is_reference else 0.001}
            --cpu-threads {trial.threads} --sync-sgd --workspace 256 --disp-freq 1 --overwrite
        """
        return [*options.split(), "--train-sets", str(text / "train.src"), str(text / "train.trg")]

    def run_training(self, trial: Trial, settings: PeerSettings) -> tuple[list[Mark], Finished]:
        command = [self.bin / "pymarian", "train", *self.training_arguments(trial, settings)]
        process = Process(command, trial.folder / "train", threads=1)  # for each of its workers
        try:
            process.wait_for(UPDATE.pattern)
            time.sleep(trial.seconds)
        finally:
            finished = process.finish(SIGTERM)
        return marks_in((trial.folder / "train.log").read_text("utf-8")), finished

    def translating_command(self, trial: Trial, source: Path) -> list[object]:
        options = "-m model.npz -v vocab.txt vocab.txt -o output.de --beam-size 5 --normalize 1"
        options += " --mini-batch 64 --maxi-batch 20 --maxi-batch-sort src --quiet-translation"
        options += f" --cpu-threads {trial.threads}"
        one_each = ["env", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1"]
        return [*one_each, self.bin / "pymarian", "decode", "-i", source, *options.split()]
