"""mtrain beside Eole, JoeyNMT and Sockeye, on the same data and threads, in turns.

    python -m scripts.benchmark --data DATA

DATA/multi30k holds train, val and test2016, each as .en and .de. For --corpus sorbian, DATA/sorbian
holds upper-train, upper-valid and upper-test, as .hsb and .de. The first run installs the peers
with pip, each in an environment of its own under --work. With the defaults it takes an hour, on a
machine that does nothing else. Runs that --work already records are not repeated, and the page
shows them all: delete its results-*.jsonl to measure afresh.
"""

import argparse
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from mtrain.training.hardware import cpu_has_bfloat16
from scripts.benchmark import ceiling
from scripts.benchmark.corpus import TASKS, Corpus
from scripts.benchmark.jobs import REFERENCE, REFERENCE_VOCABULARY, WARMUP_SECONDS, Job, Trainer
from scripts.benchmark.own import EARLIER, OWN, SAMPLED, Mtrain
from scripts.benchmark.peer import SMALL_VOCABULARY
from scripts.benchmark.peer_eole import Eole
from scripts.benchmark.peer_joeynmt import JoeyNMT
from scripts.benchmark.peer_sockeye import Sockeye
from scripts.benchmark.plot import plot
from scripts.benchmark.results import Quality, Results, Speed
from scripts.benchmark.tables import page

TRAINERS: dict[str, Callable[[Path], Trainer]] = {
    OWN: lambda _: Mtrain(),
    "Eole": Eole,
    "Sockeye": Sockeye,
    "JoeyNMT": JoeyNMT,
}
EARLIER_TIME = 2  # an earlier mtrain gets so many times the minutes
SPEED_SECONDS = 16  # after the warm-up


def measure_speed(
    trainers: Sequence[Trainer], options: argparse.Namespace, results: Results
) -> None:
    corpus = Corpus(options.data, "multi30k", options.work, REFERENCE_VOCABULARY)
    ratio = corpus.source_tokens() / corpus.target_tokens()
    cost = ceiling.flops_a_target_token(REFERENCE, REFERENCE_VOCABULARY, ratio)
    entries = [
        (trainer, precision)
        for precision in ("float32", "bfloat16")
        for trainer in trainers
        if precision in ("float32", _fastest(trainer, options))
    ]
    for number in range(1, options.rounds + 1):
        # Forwards and backwards by turns, so that a drift in the machine's speed favours none.
        for trainer, precision in entries if number % 2 else reversed(entries):
            if results.of("multi30k", options.threads).has_speed(trainer.name, precision, number):
                continue
            folder = _emptied(options.work / f"{trainer.name}-reference")
            seconds = WARMUP_SECONDS[precision] + SPEED_SECONDS
            job = Job(folder, corpus, seconds, number, options.threads, precision, True)
            before = ceiling.peak_flops(options.threads, precision)
            speed, _, memory = trainer.train(job)
            flops = fmean([before, ceiling.peak_flops(options.threads, precision)])
            results.add(
                Speed(
                    trainer.name,
                    precision,
                    number,
                    speed,
                    flops / cost,
                    flops / 1e9,
                    memory,
                    options.threads,
                )
            )


def measure_quality(
    trainers: Sequence[Trainer], options: argparse.Namespace, results: Results
) -> None:
    corpus = Corpus(options.data, options.corpus, options.work, SMALL_VOCABULARY)
    kind = options.corpus, options.threads
    for trainer, minutes, seed in plan_runs(trainers, options):
        if results.of(*kind).has_quality(trainer.name, minutes, seed):
            continue
        folder = _emptied(
            options.work / f"{options.corpus}-{trainer.name}-{minutes:g}-minutes-{seed}"
        )
        precision = _fastest(trainer, options)
        job = Job(folder, corpus, 60 * minutes, seed, options.threads, precision)
        epochs = trainer.train(job).epochs
        lines, seconds = trainer.translate(job, options.split)
        bleu, speed = corpus.bleu(lines, options.split), len(lines) / seconds
        results.add(Quality(trainer.name, precision, minutes, seed, bleu, epochs, speed, *kind))


def plan_runs(
    trainers: Sequence[Trainer], options: argparse.Namespace
) -> list[tuple[Trainer, float, int]]:
    """Each run's trainer, minutes and seed. A trainer's seeds are spread among the others' runs."""
    runs = []
    for index, trainer in enumerate(trainers):
        count = options.seeds if trainer.name in (OWN, EARLIER) else options.peer_seeds
        for order, given in enumerate(options.minutes):
            minutes = given * (EARLIER_TIME if trainer.name == EARLIER else 1)
            for seed in range(count):
                place = (order, (seed + index / len(trainers)) / count, index)
                runs.append((place, (trainer, minutes, seed + 1)))
    return [run for _, run in sorted(runs)]


def _fastest(trainer: Trainer, options: argparse.Namespace) -> str:
    can = trainer.has_bfloat16 and cpu_has_bfloat16() and not options.float32
    return "bfloat16" if can else "float32"


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path("runs/bench"))
    parser.add_argument("--output", type=Path, default=Path("docs"), help="for the page and plot")
    parser.add_argument("--trainers", nargs="+", choices=TRAINERS, default=list(TRAINERS))
    parser.add_argument("--rounds", type=int, default=3, help="on the reference shape")
    parser.add_argument("--minutes", nargs="*", type=float, default=[2, 5])
    parser.add_argument("--corpus", choices=TASKS, default="multi30k", help="for BLEU")
    parser.add_argument("--earlier", type=Path, help="a checkout to compare, in twice the time")
    parser.add_argument("--seeds", type=int, default=2, help="mtrain's runs of each length")
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--float32", action="store_true", help="even if the CPU has bfloat16")
    parser.add_argument("--split", choices=["test", "val"], default="test")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    options.data, options.work = options.data.resolve(), options.work.resolve()
    if not (options.data / "multi30k").is_dir():
        parser.error(f"{options.data} has no folder multi30k")

    trainers = [TRAINERS[name](options.work / "environments") for name in options.trainers]
    trainers += [Mtrain(EARLIER, options.earlier)] if options.earlier else []
    name = f"results-{options.split}{'-float32' * options.float32}"
    results = Results(options.work / f"{name}.jsonl")
    measure_speed([*trainers, *[Mtrain(SAMPLED)] * (OWN in options.trainers)], options, results)
    measure_quality(trainers, options, results)
    captions = results.of("multi30k", options.threads)
    if captions.speeds and captions.qualities:
        text = page(results, options.split, options.threads)
        options.output.mkdir(parents=True, exist_ok=True)
        (options.output / "benchmark.md").write_text(text, "utf-8")
        (options.output / "benchmark.svg").write_text(plot(captions), "utf-8")
        print(text)


if __name__ == "__main__":
    main()
