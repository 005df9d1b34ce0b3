"""Sparse against full attention, through `mtrain train` with the multi30k recipe.

    python scripts/bench_patterns.py --data DATA {short,long,quality}

short    speed on Multi30k as it is, with all four patterns in both stacks
long     speed on sources of 8,192 subwords (captions joined) with one caption as the target
quality  BLEU after the same steps, for full attention, each pattern alone and their union

DATA/multi30k holds train, val and test2016, as .en and .de files.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from mtrain.config.schema import TokenizerConfig
from mtrain.files import read_aligned, read_lines, write_lines
from mtrain.text.tokenizer import SentencePieceTokenizer

RECIPE = Path(__file__).parents[1] / "configs/multi30k.yaml"
WORK = Path("runs/bench-patterns")
COMMON = {  # in place of the preset's choices, which depend on the machine
    "output_dir": WORK / "run",
    "model.dim": 128,
    "model.heads": 4,
    "model.dropout": 0.1,
    "model.encoder_layers": 4,
    "model.decoder_layers": 2,
    "tokenizer.vocab_size": 4000,
    "train.max_minutes": None,
    "train.batch_tokens": 2400,
    "train.short_first": None,
}
LONG_SOURCE = 8192
FOR_SENTENCES = {"band": 3, "block": 8, "global": 2, "random": 2}
FOR_DOCUMENTS = {"band": 64, "global": 3, "random": 2}


def train(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Run the command, and return the records of its metrics file."""
    command = [sys.executable, "-m", "mtrain", "train", str(RECIPE), "--overwrite"]
    for key, value in (COMMON | settings).items():
        command += ["--set", f"{key}={json.dumps(value, default=str)}"]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(finished.stderr)
    return [json.loads(line) for line in read_lines(WORK / "run/metrics.jsonl")]


def in_both_stacks(pattern: dict[str, int] | None) -> dict[str, Any]:
    return {"model.encoder_attention": pattern, "model.decoder_attention": pattern}


def compare_speed(settings: dict[str, Any], pattern: dict[str, Any], rounds: int) -> None:
    """Interleaved runs. The first log window of each is left out as warming up."""
    brief = settings | {"data.test": None, "decode": {"beam": 1, "max_length": 2}}
    cases = {"full": brief, "sparse": brief | pattern}
    ratios = []
    for number in range(1, rounds + 1):
        speeds = {
            name: statistics.harmonic_mean(
                [record["tokens_per_second"] for record in train(cases[name])[1:]]
            )
            for name in sorted(cases, reverse=number % 2 == 0)
        }
        ratios.append(speeds["sparse"] / speeds["full"])
        print(
            f"round {number}: {speeds['full']:,.1f} tokens/s full, {speeds['sparse']:,.1f} sparse"
        )
    each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    print(f"sparse / full: median {statistics.median(ratios):.2f} (rounds: {each})")


def write_long_corpus(corpus: Path) -> dict[str, Any]:
    sources, targets = read_aligned([corpus / "train.en", corpus / "train.de"])
    tokenizer = SentencePieceTokenizer.train(
        sources + targets, TokenizerConfig(vocab_size=4000), seed=1
    )
    (WORK / "tokenizer.model").write_bytes(tokenizer.serialised)
    ids = tokenizer.encode(" ".join(sources))
    documents = [tokenizer.decode(ids[n * LONG_SOURCE :][:LONG_SOURCE]) for n in range(12)]
    write_lines(WORK / "long.en", documents)
    write_lines(WORK / "long.de", targets[:1] * len(documents))
    return {
        "data.train": WORK / "long",
        "data.valid": 1,
        "data.max_length": 2 * LONG_SOURCE,
        "tokenizer.model": WORK / "tokenizer.model",
        "train.batch_tokens": 1,  # so one document an update
    }


def compare_quality(settings: dict[str, Any]) -> None:
    patterns = [None, *({name: size} for name, size in FOR_SENTENCES.items()), FOR_SENTENCES]
    for pattern in patterns:
        last = train(settings | in_both_stacks(pattern))[-1]
        test = json.loads((WORK / "run/run.json").read_text())["result"]["test"]
        print(
            f"{pattern or 'full'}: validation loss {last['valid_loss']:.3f}, BLEU "
            f"{last['valid_bleu']:.1f}; test BLEU {test['bleu']['score']:.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("comparison", choices=["short", "long", "quality"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3, help="for the speeds")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    corpus = options.data / "multi30k"
    files = {"train": "train", "valid": "val", "test": "test2016"}
    multi30k: dict[str, Any] = {f"data.{split}": corpus / name for split, name in files.items()}
    match options.comparison:
        case "short":
            steps = {"train.max_steps": 110, "train.log_every": 10}
            compare_speed(multi30k | steps, in_both_stacks(FOR_SENTENCES), options.rounds)
        case "long":
            settings = write_long_corpus(corpus) | {"train.max_steps": 4, "train.log_every": 1}
            compare_speed(settings, {"model.encoder_attention": FOR_DOCUMENTS}, options.rounds)
        case "quality":
            compare_quality(multi30k | {"train.max_steps": 600})


if __name__ == "__main__":
    main()
