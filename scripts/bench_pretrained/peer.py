"""Fine-tuning and translating with transformers alone, written to be as fast as it can be.

    python -m scripts.bench_pretrained.peer train MODEL TRAIN.tsv FOLDER [--minutes 5]
    python -m scripts.bench_pretrained.peer translate MODEL [--beam 5] < SOURCES

Batches hold pairs of like length, and their shapes repeat, which bfloat16 on a CPU needs. AdamW is
fused. The rate rises for 5% of the time and then falls to zero. Figures go to standard error.
"""

import argparse
import json
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

PROMPT = "translate English to German: "
MAX_LENGTH = 256
ROUND = 4

Pair = tuple[list[int], list[int]]


def read_pairs(path: Path, tokenizer: Any) -> list[Pair]:
    rows = [line.split("\t") for line in path.read_text("utf-8").split("\n") if line]
    sources = tokenizer([PROMPT + source for source, _ in rows]).input_ids
    targets = tokenizer(text_target=[target for _, target in rows]).input_ids
    return [pair for pair in zip(sources, targets, strict=True) if max(map(len, pair)) < MAX_LENGTH]


def batches(pairs: list[Pair], tokens: int, generator: random.Random) -> Iterator[list[Pair]]:
    """Without end. A batch has about so many target tokens."""
    while True:
        generator.shuffle(pairs)
        pairs.sort(key=lambda pair: (-(-len(pair[1]) // ROUND), len(pair[0])))
        epoch: list[list[Pair]] = [[]]
        size = 0
        for pair in pairs:
            if size >= tokens and len(epoch[-1]) % ROUND == 0:
                epoch.append([])
                size = 0
            epoch[-1].append(pair)
            size += len(pair[1])
        generator.shuffle(epoch)
        yield from epoch


def padded(sentences: list[list[int]], filler: int) -> torch.Tensor:
    width = -(-max(map(len, sentences)) // ROUND) * ROUND
    return torch.tensor([each + [filler] * (width - len(each)) for each in sentences])


def train(options: argparse.Namespace) -> dict[str, float]:
    torch.manual_seed(options.seed)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForSeq2SeqLM.from_pretrained(options.model, dropout_rate=options.dropout)
    pairs = read_pairs(options.corpus, tokenizer)
    optimizer = torch.optim.AdamW(model.train().parameters(), fused=True)
    endless = batches(pairs, options.batch_tokens, random.Random(options.seed))
    seconds, tokens, began = 60 * options.minutes, 0, time.perf_counter()
    while (done := (time.perf_counter() - began) / seconds) < 1:
        sources, targets = map(list, zip(*next(endless), strict=True))
        ids = padded(sources, tokenizer.pad_token_id)
        mask, labels = ids != tokenizer.pad_token_id, padded(targets, -100)
        with torch.autocast("cpu", torch.bfloat16, enabled=options.precision == "bfloat16"):
            loss = model(ids, mask, labels=labels, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.param_groups[0]["lr"] = options.rate * min(done / 0.05, (1 - done) / 0.95)
        optimizer.step()
        optimizer.zero_grad()
        tokens += sum(map(len, targets))
    speed = tokens / (time.perf_counter() - began)
    model.save_pretrained(options.folder)
    tokenizer.save_pretrained(options.folder)
    return {"tokens_per_second": speed, "epochs": tokens / sum(len(each) for _, each in pairs)}


def translate(options: argparse.Namespace) -> dict[str, float]:
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForSeq2SeqLM.from_pretrained(options.model)
    lines = sys.stdin.read().split("\n")[:-1]
    began = time.perf_counter()
    order, found = sorted(range(len(lines)), key=lambda place: len(lines[place])), dict[int, str]()
    for start in range(0, len(order), options.batch_size):
        places = order[start : start + options.batch_size]
        batch = tokenizer([PROMPT + lines[n] for n in places], padding=True, return_tensors="pt")
        limit = options.max_length or 3 * batch.input_ids.size(1) + 10
        ids = model.generate(
            **batch, num_beams=options.beam, max_new_tokens=limit, early_stopping=options.beam > 1
        )
        found |= dict(zip(places, tokenizer.batch_decode(ids, True), strict=True))
    seconds = time.perf_counter() - began
    sys.stdout.writelines(f"{found[place]}\n" for place in range(len(lines)))
    return {"seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    training, translating = commands.add_parser("train"), commands.add_parser("translate")
    for command, run in [(training, train), (translating, translate)]:
        command.add_argument("model")
        command.set_defaults(run=run)
    training.add_argument("corpus", type=Path)
    training.add_argument("folder", type=Path)
    training.add_argument("--minutes", type=float, default=5)
    training.add_argument("--rate", type=float, default=1e-3)
    training.add_argument("--batch-tokens", type=int, default=1024)
    training.add_argument("--dropout", type=float, default=0.1)
    training.add_argument("--precision", choices=["float32", "bfloat16"], default="float32")
    training.add_argument("--seed", type=int, default=1)
    translating.add_argument("--beam", type=int, default=5)
    translating.add_argument("--max-length", type=int)
    translating.add_argument("--batch-size", type=int, default=32)
    options = parser.parse_args()
    print(json.dumps(options.run(options)), file=sys.stderr)


if __name__ == "__main__":
    main()
