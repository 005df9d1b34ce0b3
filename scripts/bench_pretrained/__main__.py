"""Measures pretrained models in mtrain, side by side with transformers.

    python -m scripts.bench_pretrained --data DIR PART...

agreement    lines on which `--raw --beam 1` gives transformers' translation
fine-tuning  t5-small on the software strings: speed, memory and BLEU (45 minutes)
int8         the speed of an exported t5-small, against `generate`
forgetting   BLEU on software strings and on news, for tokenizer.trim and train.base_share
nllb         the memory for training a model of NLLB-600M's shape, trimmed and with LoRA
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import sacrebleu

import mtrain
from mtrain.config.parsing import recipe_text
from mtrain.files import write_lines
from mtrain.storage.models import load_model, model_files, write_model
from mtrain.training.hardware import cpu_has_bfloat16

WORK = Path("runs/bench-pretrained")
T5, FLAN = "google-t5/t5-small", "google/flan-t5-small"
PEER = "scripts.bench_pretrained.peer"
NEWS_LINES = 500
BASE_SHARES = (0, 0.3, 0.5)
# The loop as transformers' defaults have it, and with the best settings that a search found.
LOOPS = {"transformers": [], "transformers, tuned": ["--dropout", "0", "--batch-tokens", "512"]}


class Finished(NamedTuple):
    lines: list[str]  # of standard output
    last_error_line: str
    megabytes: float


class TestSet(NamedTuple):
    sources: list[str]
    references: list[str]

    def bleu(self, translations: list[str]) -> float:
        return sacrebleu.corpus_bleu(translations, [self.references]).score


def run(module: str, *arguments: object, lines: list[str] | None = None) -> Finished:
    """Run a module in a process of its own, so that the peak memory is its own."""
    given, output, errors = (WORK / name for name in ("in.txt", "out.txt", "errors.txt"))
    write_lines(given, lines or [])
    with given.open() as stdin, output.open("w") as stdout, errors.open("w") as stderr:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{module} failed: see {errors}.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Finished(read_lines(output), "".join(read_lines(errors)[-1:]), megabytes)


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n")[:-1]


def software(data: Path, split: str) -> TestSet:
    rows = (line.split("\t") for line in read_lines(data / f"software/{split}.tsv"))
    return TestSet(*map(list, zip(*rows, strict=True)))


def news(data: Path) -> TestSet:
    names = ("newstest2019-src.eng.txt", "newstest2019-ref.deu.txt")
    return TestSet(*(read_lines(data / "ntrex" / name)[:NEWS_LINES] for name in names))


def train(data: Path, name: str, **keys: object) -> tuple[Finished, list[dict[str, Any]]]:
    """The recipe `finetune` on the software strings. Also returns its metrics."""
    (config := WORK / "finetune.yaml").write_text(recipe_text("finetune"))
    settings: dict[str, object] = {"output_dir": WORK / name, "train.init_from": f"hf:{T5}"}
    settings |= {f"data.{x}": data / f"software/{x}.tsv" for x in ("train", "valid")}
    settings |= {key.replace("__", "."): value for key, value in keys.items()}
    flags = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    finished = run("mtrain", "train", config, "--overwrite", *flags)
    return finished, list(map(json.loads, read_lines(WORK / name / "metrics.jsonl")))


def agreement(options: argparse.Namespace) -> None:
    sets = {"news": news(options.data), "software": software(options.data, "valid")}
    sources = [line for each in sets.values() for line in each.sources[:100]]
    sources += read_lines(options.data / "multi30k/val.en")[:100]
    print(f"| model | {' | '.join(sets)} | captions |\n|---|---|---|---|")
    for ckpt in [f"hf:{T5}", f"hf:{FLAN}", *options.model]:
        name = ckpt.removeprefix("hf:")
        if name == ckpt:
            name = str(mtrain.export(ckpt, WORK / "back", format="transformers"))
        # A model that loops goes on to the limit, so both get the same one.
        theirs = run(PEER, "translate", name, "--beam", 1, "--max-length", 200, lines=sources).lines
        translator = mtrain.Translator.load(ckpt, target_lang="de")
        ours = translator.translate(sources, raw=True, beam=1, max_length=200)
        same = [a.split() == b.split() for a, b in zip(ours, theirs, strict=True)]
        print(f"| {ckpt} | {' | '.join(str(sum(same[n : n + 100])) for n in (0, 100, 200))} |")


def fine_tuning(options: argparse.Namespace) -> None:
    test, precision = software(options.data, "test"), ["float32", "bfloat16"][cpu_has_bfloat16()]
    print("| trainer | target tokens a second | epochs | memory, MB | BLEU | with --raw |")
    print("|---|---|---|---|---|---|")
    for name, trim in [("whole", False), ("trimmed", True)]:
        keys = {"train__max_minutes": options.minutes, "tokenizer__trim": trim}
        finished, records = train(options.data, name, **keys)
        speeds = [each["tokens_per_second"] for each in records[1:]]
        steps = [b["step"] - a["step"] for a, b in pairwise(records)]
        speed = sum(steps) / sum(n / each for n, each in zip(steps, speeds, strict=True))
        translator = mtrain.Translator.load(WORK / name)
        full, raw = (test.bleu(translator.translate(test.sources, raw=x)) for x in (False, True))
        figures = f"{speed:,.0f} | {records[-1]['epoch']:.2f} | {finished.megabytes:,.0f}"
        print(f"| mtrain, {name} | {figures} | {full:.1f} | {raw:.1f} |", flush=True)
    for name, flags in LOOPS.items():
        corpus, folder = options.data / "software/train.tsv", WORK / "peer"
        common = ["--minutes", options.minutes, "--precision", precision]
        finished = run(PEER, "train", T5, corpus, folder, *common, *flags)
        found = json.loads(finished.last_error_line)
        bleu = test.bleu(run(PEER, "translate", folder, lines=test.sources).lines)
        figures = f"{found['tokens_per_second']:,.0f} | {found['epochs']:.2f}"
        print(f"| {name} | {figures} | {finished.megabytes:,.0f} | {bleu:.1f} | |", flush=True)


def int8(options: argparse.Namespace) -> None:
    test = software(options.data, "valid")
    print("| model | beam | generate, s | BLEU | int8, s | BLEU |\n|---|---|---|---|---|---|")
    for ckpt in options.model or [f"hf:{T5}"]:
        folder = mtrain.export(ckpt, WORK / "back", format="transformers")
        exported = mtrain.export(ckpt, WORK / "int8", int8=True)
        translator = mtrain.Translator.load(exported, target_lang="de")
        for beam in (1, 5):
            theirs = run(PEER, "translate", folder, "--beam", beam, lines=test.sources)
            began = time.perf_counter()
            ours = translator.translate(test.sources, raw=True, beam=beam)
            times = json.loads(theirs.last_error_line)["seconds"], time.perf_counter() - began
            scores = map(test.bleu, (theirs.lines, ours))
            cells = " | ".join(f"{a:.1f} | {b:.1f}" for a, b in zip(times, scores, strict=True))
            print(f"| {ckpt} | {beam} | {cells} |", flush=True)


def forgetting(options: argparse.Namespace) -> None:
    """`train.base_share` does not change training, so one run serves for every share."""
    sets = [software(options.data, "valid"), news(options.data)]

    def show(name: str, ckpt: Path | str) -> None:
        translator = mtrain.Translator.load(ckpt, target_lang="de")
        scores = (each.bleu(translator.translate(each.sources, beam=1)) for each in sets)
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in scores)} |", flush=True)

    print("| model | software | news |\n|---|---|---|")
    show(T5, f"hf:{T5}")
    keys = {"train__max_minutes": "null", "train__max_steps": options.steps, "data__valid": 50}
    for trim in (True, False):
        train(options.data, "forgets", tokenizer__trim=trim, train__keep_checkpoints=99, **keys)
        start = load_model(WORK / "forgets/checkpoints/step-0").transformer.state_dict()
        for share in BASE_SHARES:
            model = load_model(WORK / "forgets/model")
            for name, each in model.transformer.state_dict().items():
                each.lerp_(start[name], share)
            write_model(model_files(model), WORK / "mixed")
            show(f"trim: {str(trim).lower()}, base_share: {share}", WORK / "mixed")


def nllb(options: argparse.Namespace) -> None:
    if not (base := WORK / "nllb-shape").exists():
        run("scripts.bench_pretrained.nllb_shape", options.data / "software/train.tsv", base)
    keys = {"train__init_from": base, "train__lora": 16, "data__valid": 20}
    keys |= {"tokenizer__trim": True, "decode__max_length": 20}  # random weights ramble
    finished, records = train(options.data, "nllb", train__max_minutes=options.minutes, **keys)
    speed = records[-1]["tokens_per_second"]
    print(f"{finished.megabytes:,.0f} MB, {speed:.0f} tokens a second, {records[-1]['step']} steps")


def main() -> None:
    functions = (agreement, fine_tuning, int8, forgetting, nllb)
    parts = {each.__name__.replace("_", "-"): each for each in functions}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--steps", type=int, default=100, help="of each run for `forgetting`")
    parser.add_argument("--model", action="append", default=[], help="a fine-tuned t5-small")
    options = parser.parse_args()
    logging.getLogger("mtrain").setLevel(logging.ERROR)
    WORK.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
