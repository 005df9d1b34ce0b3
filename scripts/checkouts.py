"""Any benchmark on two checkouts of mtrain, by turns. Both run this checkout's scripts."""

import re
import subprocess
import sys
from collections import defaultdict
from os import environ
from pathlib import Path
from statistics import median

from scripts import results
from scripts.processes import CHECKOUT, empty_folder, turns

NUMBER = re.compile(r"([+-]?\d[\d,]*(?:\.\d+)?)(?:%| [A-Za-z]+)?")  # such as "1,450 MB"

Rounds = list[list[results.Figures]]


def compare(arguments: list[str], other: Path, rounds: int) -> str:
    if not (other / "mtrain/__init__.py").exists():
        sys.exit(f"{other} is not a checkout of mtrain.")
    measured: dict[str, Rounds] = {"this": [], "other": []}
    for number, (name, checkout) in turns([("this", CHECKOUT), ("other", other)], rounds):
        print(f"Turn {number}: {checkout}", file=sys.stderr, flush=True)
        measured[name].append(_run_on(checkout, arguments))
    return comparison(measured["this"], measured["other"])


def _run_on(checkout: Path, arguments: list[str]) -> list[results.Figures]:
    """The process imports from a folder of links: to that mtrain, and to these scripts."""
    folder = empty_folder("checkout")
    for target in (checkout / "mtrain", checkout / "configs", Path(__file__).parent):
        (folder / target.name).symlink_to(target.resolve())
    command = [sys.executable, "-P", "-m", "scripts", *arguments, f"--save={folder}/figures.jsonl"]
    variables = {"PYTHONPATH": str(folder), "BENCHMARK_WORK": str(folder / "work")}
    if subprocess.run(command, env=environ | variables, stdout=sys.stderr).returncode:
        sys.exit(f"The benchmark failed on {checkout}.")
    return results.load(folder / "figures.jsonl")


def comparison(this: Rounds, other: Rounds) -> str:
    """The median of each figure. Ratios are taken within a round, so that drift cancels out."""
    ours, theirs = _numbers(this), _numbers(other)
    rows = []
    for name in filter(theirs.__contains__, ours):
        ratios = [a / b for a, b in zip(ours[name], theirs[name], strict=False) if b]
        row = {"figure": name, "this": f"{median(ours[name]):,g}"}
        row["other"] = f"{median(theirs[name]):,g}"
        if ratios:
            row["this / other"] = f"{median(ratios):.2f}"
            row["each turn"] = ", ".join(f"{each:.2f}" for each in ratios)
        rows.append(row)
    return results.markdown_table(rows)


def _numbers(rounds: Rounds) -> dict[str, list[float]]:
    numbers = defaultdict(list)
    for figures in (each for measured in rounds for each in measured):
        for column, cell in figures.values.items():
            if found := NUMBER.fullmatch(cell):
                name = ", ".join([figures.table, *figures.case.values()])
                numbers[f"{name}: {column}"].append(float(found[1].replace(",", "")))
    return numbers
