"""Scores, intervals and p-values for several systems: `mtrain evaluate` against `sacrebleu`.

    python scripts/bench_evaluate.py --data DIR/wmt22

DIR/wmt22/en-de holds ref.A.de and a file hyp.NAME.de for each system, and en-zh likewise. The first
system is the baseline. Each command is timed as a whole process. The two commands take turns, and
the table shows the median time. Its last column is the largest difference between their results.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

CELL = re.compile(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)(?: \(p = ([\d.]+)\))?")  # in sacrebleu's table


def commands(folder: Path, language: str) -> dict[str, list[str]]:
    reference = str(folder / f"ref.A.{language}")
    baseline, *others = map(str, sorted(folder.glob(f"hyp.*.{language}")))
    ours = ["evaluate", "--reference", reference, "--target-lang", language, "--json"]
    ours += ["--confidence", "--baseline", baseline]
    ours += [word for path in [baseline, *others] for word in ("--hypothesis", path)]
    theirs = [reference, "-l", f"en-{language}", "-m", "bleu", "chrf", "--paired-bs", "-w", "4"]
    theirs += ["-f", "latex"]  # its JSON output fails on NumPy's numbers
    return {"mtrain": ours, "sacrebleu": [*theirs, "-i", baseline, *others]}


def run(program: str, arguments: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    command = [sys.executable, "-m", program, *arguments]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - start, printed


def largest_disagreement(ours: str, theirs: str) -> float:
    """The largest difference in any score, interval or p-value."""
    scores = [x for result in json.loads(ours)["results"] for x in result["scores"].values()]
    gaps = []
    for found, (score, half_width, p_value) in zip(scores, CELL.findall(theirs), strict=True):
        low, high = found["interval"]
        gaps += [found["score"] - float(score), (high - low) / 2 - float(half_width)]
        gaps.append(found["p_value"] - float(p_value or 1))  # the baseline has none
    return max(map(abs, gaps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds en-de/ and en-zh/")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()

    print("| pair | mtrain, s | sacrebleu, s | ratio | largest disagreement |")
    print("|---|---|---|---|---|")
    for language in ("de", "zh"):
        programs = commands(arguments.data / f"en-{language}", language)
        seconds: dict[str, list[float]] = {program: [] for program in programs}
        printed = {}
        for _ in range(arguments.runs):
            for program, words in programs.items():
                taken, printed[program] = run(program, words)
                seconds[program].append(taken)
        ours, theirs = map(statistics.median, seconds.values())
        gap = largest_disagreement(printed["mtrain"], printed["sacrebleu"])
        print(f"| en-{language} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} | {gap:.1e} |")


if __name__ == "__main__":
    main()
