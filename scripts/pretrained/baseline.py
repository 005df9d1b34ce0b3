"""Fine-tuning and translating with transformers alone, written to be as fast as it can be.

Batches hold pairs of like length, and their shapes repeat, which bfloat16 on a CPU needs. AdamW is
fused. The rate rises for 5% of the time and then falls to zero.
"""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from scripts.corpora import Bitext
from scripts.processes import Timed, timed

PROMPT = "translate English to German: "
MAX_LENGTH = 256
ROUND = 4
RATE = 0.001
SENTENCES_A_BATCH = 32  # in translating

Pair = tuple[list[int], list[int]]


def encode(text: Bitext, tokenizer: Any) -> list[Pair]:
    sources = tokenizer([PROMPT + source for source in text.sources]).input_ids
    targets = tokenizer(text_target=text.references).input_ids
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


def fine_tune(
    name: str, text: Bitext, folder: Path, minutes: float, dropout: float, batch_tokens: int
) -> tuple[float, float]:
    """Returns the target tokens a second, and the epochs."""
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name, dropout_rate=dropout)
    pairs = encode(text, tokenizer)
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    optimizer = torch.optim.AdamW(model.train().parameters(), fused=True)
    endless = batches(pairs, batch_tokens, random.Random(1))
    seconds, tokens, began = 60 * minutes, 0, time.perf_counter()
    while (done := (time.perf_counter() - began) / seconds) < 1:
        sources, targets = map(list, zip(*next(endless), strict=True))
        ids = padded(sources, tokenizer.pad_token_id)
        mask, labels = ids != tokenizer.pad_token_id, padded(targets, -100)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
            loss = model(ids, mask, labels=labels, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.param_groups[0]["lr"] = RATE * min(done / 0.05, (1 - done) / 0.95)
        optimizer.step()
        optimizer.zero_grad()
        tokens += sum(map(len, targets))
    speed = tokens / (time.perf_counter() - began)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return speed, tokens / sum(len(target) for _, target in pairs)


def generate(name: str | Path, lines: list[str], beam: int, limit: int = 0) -> Timed[list[str]]:
    """The time leaves out loading."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name)

    def in_sorted_batches() -> list[str]:
        order, found = sorted(range(len(lines)), key=lambda n: len(lines[n])), dict[int, str]()
        for start in range(0, len(order), SENTENCES_A_BATCH):
            places = order[start : start + SENTENCES_A_BATCH]
            texts = [PROMPT + lines[place] for place in places]
            batch = tokenizer(texts, padding=True, return_tensors="pt")
            most = limit or 3 * batch.input_ids.size(1) + 10
            ids = model.generate(
                **batch, num_beams=beam, max_new_tokens=most, early_stopping=beam > 1
            )
            found |= dict(zip(places, tokenizer.batch_decode(ids, True), strict=True))
        return [found[place] for place in range(len(lines))]

    return timed(in_sorted_batches)
