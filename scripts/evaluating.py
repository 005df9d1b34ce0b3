"""Scores, intervals and p-values for several systems: `mtrain evaluate` beside `sacrebleu`."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from scripts.corpora import Data
from scripts.processes import Finished, empty_folder, in_turns, python
from scripts.results import Figures

CELL = re.compile(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)(?: \(p = ([\d.]+)\))?")  # in sacrebleu's table


def commands(folder: Path, language: str) -> dict[str, list[str]]:
    """The first system is the baseline."""
    reference = str(folder / f"ref.A.{language}")
    baseline, *others = map(str, sorted(folder.glob(f"hyp.*.{language}")))
    ours = ["evaluate", "--reference", reference, "--target-lang", language, "--json"]
    ours += ["--confidence", "--baseline", baseline]
    ours += [word for path in [baseline, *others] for word in ("--hypothesis", path)]
    theirs = [reference, "-l", f"en-{language}", "-m", "bleu", "chrf", "--paired-bs", "-w", "4"]
    theirs += ["-f", "latex"]  # its JSON output fails on NumPy's numbers
    return {"mtrain": ours, "sacrebleu": [*theirs, "-i", baseline, *others]}


def largest_difference(ours: str, theirs: str) -> float:
    """In any score, interval or p-value."""
    scores = [x for result in json.loads(ours)["results"] for x in result["scores"].values()]
    gaps = []
    for found, (score, half_width, p_value) in zip(scores, CELL.findall(theirs), strict=True):
        low, high = found["interval"]
        gaps += [found["score"] - float(score), (high - low) / 2 - float(half_width)]
        gaps.append(found["p_value"] - float(p_value or 1))  # the baseline has none
    return max(map(abs, gaps))


def evaluating(data: Data, rounds: int = 3) -> Iterator[Figures]:
    """Score WMT22's systems with both commands by turns, and time each as a whole process."""
    work = empty_folder("evaluating")

    def run(program: str, arguments: list[str]) -> Finished:
        return python(program, *arguments, log=work / program).finish()

    for language in ("de", "zh"):
        programs = commands(data / f"wmt22/en-{language}", language)
        runs = in_turns({name: partial(run, name, programs[name]) for name in programs}, rounds)
        gap = largest_difference(runs["mtrain"][0].output, runs["sacrebleu"][0].output)
        times = {name: f"{median(each.seconds for each in runs[name]):.1f} s" for name in runs}
        values = {"largest difference in any figure": f"{gap:.5f}", **times}
        yield Figures("evaluating", {"pair": f"en-{language}"}, values)
