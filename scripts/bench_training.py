"""Training speed on the reference shape: mtrain against Sockeye, in interleaved runs.

    python scripts/bench_training.py --data DATA

DATA/multi30k holds train.en, train.de, val.en and val.de. The first run installs Sockeye with pip
into an environment of its own under --work. Both trainers get the same subwords and threads. Speed
is real target tokens a second, end tokens included, leaving out the first ten updates.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import venv
from pathlib import Path

import sentencepiece

from mtrain.config.schema import TokenizerConfig
from mtrain.files import read_lines, write_json, write_lines
from mtrain.text.tokenizer import Tokenizer, tidy_spaces

SCRIPTS = Path(__file__).resolve().parent
WARMUP_UPDATES = 10

SOCKEYE_OPTIONS = """
    --use-cpu --seed 1 --output sockeye-run --overwrite-output
    --source train.en --target train.de --validation-source val.en --validation-target val.de
    --shared-vocab --source-vocab vocab.json --target-vocab vocab.json
    --num-layers 3 --transformer-model-size 256 --transformer-attention-heads 4
    --transformer-feed-forward-num-hidden 1024 --weight-tying-type src_trg_softmax
    --embed-dropout 0.1 --transformer-dropout-prepost 0.1 --transformer-dropout-attention 0
    --transformer-dropout-act 0 --label-smoothing 0.1
    --batch-type word --batch-size 1024 --update-interval 2 --batch-sentences-multiple-of 1
    --bucket-width 1 --optimizer-betas 0.9:0.98 --initial-learning-rate 0.001
    --learning-rate-scheduler-type linear-decay --learning-rate-warmup 5
    --checkpoint-interval 100000 --decode-and-evaluate 0
"""


def install_sockeye(folder: Path) -> Path:
    python = folder / "bin/python"
    if not (folder / "bin/sockeye-train").exists():
        venv.create(folder, with_pip=True)
        pip = [str(python), "-m", "pip", "install", "-qc", str(SCRIPTS.parent / "constraints.txt")]
        subprocess.run([*pip, "torch", "numpy<2", "pyyaml", "sacrebleu", "packaging"], check=True)
        subprocess.run([*pip, "--no-deps", "sockeye==3.1.34"], check=True)  # it asks for torch 1
    return python


def prepare(corpus: Path, work: Path, updates: int) -> None:
    """Write one tokenizer, the text in its subwords for Sockeye, and mtrain's config."""
    names = ["train.en", "train.de", "val.en", "val.de"]
    texts = {name: read_lines(corpus / name) for name in names}
    tokenizer = Tokenizer.train(texts["train.en"] + texts["train.de"], TokenizerConfig(), seed=1)
    (work / "tokenizer.model").write_bytes(tokenizer.serialised)
    processor = sentencepiece.SentencePieceProcessor(model_proto=tokenizer.serialised)
    for name, lines in texts.items():
        pieces = (processor.encode(tidy_spaces(line), out_type=str) for line in lines)
        write_lines(work / name, map(" ".join, pieces))
    vocabulary = ["<pad>", *processor.id_to_piece(list(range(tokenizer.size)))]
    write_json(work / "vocab.json", {piece: index for index, piece in enumerate(vocabulary)})
    data = {"train": str(corpus / "train"), "valid": str(corpus / "val")}
    layers = {"encoder_layers": 3, "decoder_layers": 3}
    steps = {"max_steps": updates, "log_every": WARMUP_UPDATES}
    config = {
        "device": "cpu",
        "data": data | {"source_lang": "en", "target_lang": "de"},
        "tokenizer": {"model": "tokenizer.model"},
        "model": layers | {"dim": 256, "heads": 4, "ffn_dim": 1024, "norm": "pre", "dropout": 0.1},
        "train": steps | {"optimizer": "adamw", "learning_rate": 0.001, "batch_tokens": 2048},
        "decode": {"beam": 1, "max_length": 2},  # the closing validation is not measured
    }
    write_json(work / "reference.yaml", config)


def run(command: list[str], work: Path, threads: int) -> float:
    """Run a trainer, and return its peak resident memory in MB."""
    environment = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    with (work / "last.log").open("w") as log:
        process = subprocess.Popen(command, cwd=work, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"A trainer failed: see {log.name}.")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def mtrain_speed(work: Path) -> float:
    """The windows hold equally many tokens, so the harmonic mean is all tokens over all time."""
    records = map(json.loads, read_lines(work / "runs/reference/metrics.jsonl")[1:])
    return statistics.harmonic_mean([each["tokens_per_second"] for each in records])


def sockeye_speed(work: Path) -> float:
    marks = json.loads((work / "sockeye-marks.json").read_text())
    (began, tokens_before), (ended, tokens) = marks[WARMUP_UPDATES - 1], marks[-1]
    return (tokens - tokens_before) / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/bench"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--updates", type=int, default=50, choices=range(20, 201, 10))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    sockeye = [str(install_sockeye(work / "sockeye")), str(SCRIPTS / "sockeye_timed.py")]
    sockeye += [*SOCKEYE_OPTIONS.split(), "--max-updates", str(options.updates)]
    mtrain = [sys.executable, "-m", "mtrain", "train", "reference.yaml", "--overwrite"]
    trainers = {"mtrain": (mtrain, mtrain_speed), "Sockeye": (sockeye, sockeye_speed)}
    prepare(options.data.resolve() / "multi30k", work, options.updates)

    ratios = []
    for round_number in range(1, options.rounds + 1):
        speeds = {}
        for name in sorted(trainers, reverse=round_number % 2 == 0):  # each in turn goes first
            command, read_speed = trainers[name]
            memory = run(command, work, options.threads)
            speeds[name] = read_speed(work)
            print(f"round {round_number}  {name:8}{speeds[name]:7,.0f} tokens/s{memory:7,.0f} MB")
        ratios.append(speeds["mtrain"] / speeds["Sockeye"])
    each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    print(f"mtrain / Sockeye: median {statistics.median(ratios):.2f} (rounds: {each})")


if __name__ == "__main__":
    main()
