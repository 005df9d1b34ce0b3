"""Decoding speed beside an earlier mtrain, the cost of the default pipeline, and the time to start.

    python scripts/bench_decoding.py --data DATA --model RUN --earlier CHECKOUT

The earlier mtrain must be able to load RUN. Each case translates DATA/multi30k/test2016.en in a
fresh process, with beam 5, and the cases take turns. Speeds leave out starting and loading.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import mtrain
from mtrain.files import read_lines
from mtrain.metrics.scores import Scorer

ROOT = Path(__file__).resolve().parents[1]
TIMED = """
import sys, time, mtrain
from mtrain.files import Path, read_lines
model, source, *flags = sys.argv[1:]
translator, lines = mtrain.Translator.load(model, device="cpu"), read_lines(Path(source))
start = time.perf_counter()
texts = translator.translate(lines, beam=5, **dict.fromkeys(flags, True))
print(time.perf_counter() - start, *texts, sep="\\n")
"""


def run(checkout: Path, *arguments: object) -> list[str]:
    command = [sys.executable, *map(str, arguments)]
    variables = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(command, cwd=checkout, env=variables, capture_output=True, check=True)
    return done.stdout.decode().splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    model, source = given.model.resolve(), given.data.resolve() / "multi30k/test2016.en"
    references = read_lines(source.with_suffix(".de"))
    cases = {"default": (ROOT, []), "--raw": (ROOT, ["raw"])}
    cases |= {"earlier mtrain": (given.earlier, [])} if given.earlier else {}
    seconds, outputs = {name: list[float]() for name in cases}, {}
    for number in range(given.rounds):
        for name in sorted(cases, reverse=number % 2 == 1):
            checkout, flags = cases[name]
            taken, *outputs[name] = run(checkout, "-c", TIMED, model, source, *flags)
            seconds[name].append(float(taken))
    for name, times in seconds.items():
        ratios = [own / raw for own, raw in zip(times, seconds["--raw"], strict=True)]
        bleu = Scorer("de").score(outputs[name], [references])["bleu"].score
        same = sum(map(str.__eq__, outputs[name], outputs["--raw"]))
        print(
            f"{name}: {len(references) / median(times):.0f} sentences a second, "
            f"{median(ratios):.2f} times as long as --raw ({min(ratios):.2f} to "
            f"{max(ratios):.2f}), BLEU {bleu:.2f}, {same} lines as with --raw"
        )

    with tempfile.TemporaryDirectory() as work:
        exported, starts = mtrain.export(model, Path(work, "export"), int8=True), []
        for _ in range(2 * given.rounds):
            began = time.perf_counter()
            run(ROOT, "-m", "mtrain", "translate", "--ckpt", exported, "A dog runs.")
            starts.append(time.perf_counter() - began)
    print(f"One sentence with the export, from the start to the end: {median(starts):.2f} s")


if __name__ == "__main__":
    main()
