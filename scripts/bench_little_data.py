"""Train on small corpora, and print each run's scores. The runs that are named go side by side.

    python scripts/bench_little_data.py --data DATA --release DIR upper:auto upper:multi30k

A run is TASK:RECIPE. DIR is a copy of an earlier mtrain, which runs every recipe but `auto`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]


def make_tasks(data: Path, work: Path) -> dict[str, dict[str, Any]]:
    """The `data` section of each task. Parts of corpora are written to `work`."""

    def part(corpus: str, name: str, languages: str, lines: slice, invert: bool = False) -> str:
        for language in languages.split():
            text = (data / f"{corpus}.{language}").read_text("utf-8").removesuffix("\n").split("\n")
            chosen = set(range(len(text))[lines])
            kept = (line for number, line in enumerate(text) if (number in chosen) != invert)
            (work / f"{name}.{language}").write_text("\n".join(kept) + "\n", "utf-8")
        return str(work / name)

    def sets(languages: str, train: object, valid: object, test: object) -> dict[str, Any]:
        keys = ["source_lang", "target_lang", "train", "valid", "test"]
        return dict(zip(keys, [*languages.split(), train, valid, test], strict=True))

    def lower(*train: object) -> dict[str, Any]:
        return sets("dsb de", train, f"{data}/sorbian/lower-valid", lower_test)

    def captions(*train: object) -> dict[str, Any]:
        return sets("en de", train, f"{data}/multi30k/val", f"{data}/multi30k/test2016")

    whole, tenth = "sorbian/lower-train", slice(9, None, 10)
    lower_test = part(whole, "lower-test", "dsb de", slice(0, None, 40))
    few = part(whole, "lower-4k", "dsb de", tenth)
    upper = [f"{data}/sorbian/upper-{split}" for split in ("train", "valid", "test")]
    related = {"path": upper[0], "source_lang": "hsb"}
    german = part(whole, "text", "de", tenth, invert=True) + ".de"
    own = {"text": german, "lang": "de", "translate_with": "self"}
    first = part("multi30k/train", "captions-3k", "en de", slice(3000))
    other = part("multi30k/train", "captions", "en de", slice(3000, None))
    distilled = {"text": f"{other}.en", "lang": "en", "translate_with": "hf:google-t5/t5-small"}
    return {
        "lower-4k": lower(few),
        "lower-4k-upper": lower(few, related),
        "lower-4k-upper-text": lower(few, related, own),
        "lower-10k": lower(part(whole, "lower-10k", "dsb de", slice(3, 40_000, 4))),
        "upper": sets("hsb de", *upper),
        "multi30k": captions(f"{data}/multi30k/train"),
        "chinese": sets(
            "zh en", {"path": f"{data}/tatoeba/cmn.txt", "columns": [1, 0]}, 1000, 1000
        ),
        "captions-3k": captions(first),
        "captions-3k-text": captions(first, own | {"text": f"{other}.de"}),
        "captions-3k-distilled": captions(first, distilled),
    }


def describe(run: Path) -> str:
    result = json.loads((run / "run.json").read_text())["result"]
    records = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    best = next(each for each in records if each["step"] == result["best_step"])
    return (
        f"{run.name}: {result['epochs']:.1f} epochs, validation BLEU {best['valid_bleu']:.1f}, "
        f"test BLEU {result['test']['bleu']['score']:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="TASK:RECIPE")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--release", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--threads", type=int, default=1, help="for each run")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--work", type=Path, default=Path("runs/bench-little-data"))
    given = parser.parse_args()
    (work := given.work.resolve()).mkdir(parents=True, exist_ok=True)
    tasks, started = make_tasks(given.data.resolve(), work), {}
    for name in given.runs:
        task, recipe = name.split(":")
        source = ROOT if recipe == "auto" else given.release.resolve()
        run = work / f"{task}-{recipe}-{given.minutes:g}x{given.threads}"
        keys = [f"data.{key}={json.dumps(value)}" for key, value in tasks[task].items()]
        keys += [f"output_dir={run}", f"train.max_minutes={given.minutes}"]
        keys += [f"threads={given.threads}", *given.set]
        command = [sys.executable, "-m", "mtrain", "train", f"configs/{recipe}.yaml", "--overwrite"]
        with Path(f"{run}.log").open("w") as log:
            started[run] = subprocess.Popen(
                [*command, *(f"--set={key}" for key in keys)],
                cwd=source,
                env=os.environ | {"OMP_NUM_THREADS": str(given.threads)},
                stdout=log,
                stderr=log,
            )
    for run, process in started.items():
        print(f"{run.name} failed; see {run}.log" if process.wait() else describe(run), flush=True)


if __name__ == "__main__":
    main()
