"""mtrain beside Eole, JoeyNMT and Sockeye, on the same data and threads, in turns.

    python -m scripts.benchmark --data DATA

DATA/multi30k holds train, val and test2016, each as .en and .de. The first run installs the peers
with pip, each in an environment of its own under --work. With the defaults it takes two hours,
on a machine that does nothing else. Runs that --work already records are not repeated: delete its
results-*.jsonl to measure afresh.
"""

import argparse
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from mtrain.config.loading import load_config
from mtrain.training.hardware import cpu_has_bfloat16
from scripts.benchmark import ceiling
from scripts.benchmark.corpus import Corpus
from scripts.benchmark.jobs import REFERENCE, REFERENCE_VOCABULARY, WARMUP_SECONDS, Job, Trainer
from scripts.benchmark.own import RECIPE, Mtrain
from scripts.benchmark.peer_eole import Eole
from scripts.benchmark.peer_joeynmt import JoeyNMT
from scripts.benchmark.peer_sockeye import Sockeye
from scripts.benchmark.plot import plot
from scripts.benchmark.results import Quality, Results, Speed
from scripts.benchmark.tables import page

TRAINERS: dict[str, Callable[[Path], Trainer]] = {
    "mtrain": lambda _: Mtrain(),
    "Eole": Eole,
    "Sockeye": Sockeye,
    "JoeyNMT": JoeyNMT,
}
SPEED_SECONDS = 16  # after the warm-up


def measure_speed(
    trainers: Sequence[Trainer], options: argparse.Namespace, results: Results
) -> None:
    corpus = Corpus(options.data / "multi30k", options.work, REFERENCE_VOCABULARY)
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
            if results.has_speed(trainer.name, precision, number):
                continue
            folder = _emptied(options.work / f"{trainer.name}-reference")
            seconds = WARMUP_SECONDS[precision] + SPEED_SECONDS
            job = Job(folder, corpus, seconds, number, options.threads, precision, True)
            before = ceiling.peak_flops(options.threads, precision)
            speed, _, memory = trainer.train(job)
            flops = fmean([before, ceiling.peak_flops(options.threads, precision)])
            results.add(
                Speed(trainer.name, precision, number, speed, flops / cost, flops / 1e9, memory)
            )


def measure_quality(
    trainers: Sequence[Trainer], options: argparse.Namespace, results: Results
) -> None:
    vocab_size = load_config(RECIPE).tokenizer.vocab_size
    corpus = Corpus(options.data / "multi30k", options.work, vocab_size)
    for trainer, minutes, seed in plan_runs(trainers, options):
        if results.has_quality(trainer.name, minutes, seed):
            continue
        folder = _emptied(options.work / f"{trainer.name}-{minutes:g}-minutes-{seed}")
        precision = _fastest(trainer, options)
        job = Job(folder, corpus, 60 * minutes, seed, options.threads, precision)
        epochs = trainer.train(job).epochs
        lines, seconds = trainer.translate(job, options.split)
        bleu, speed = corpus.bleu(lines, options.split), len(lines) / seconds
        results.add(Quality(trainer.name, precision, minutes, seed, bleu, epochs, speed))


def plan_runs(
    trainers: Sequence[Trainer], options: argparse.Namespace
) -> list[tuple[Trainer, float, int]]:
    """Each run's trainer, minutes and seed. A trainer's seeds are spread among the others' runs."""
    runs = []
    for index, trainer in enumerate(trainers):
        is_own = trainer.name == Mtrain.name
        seeds = dict.fromkeys(options.own_minutes if is_own else [], 1)
        seeds |= dict.fromkeys(options.minutes, options.seeds if is_own else options.peer_seeds)
        for minutes, count in seeds.items():
            for seed in range(count):
                place = (minutes, (seed + index / len(trainers)) / count, index)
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
    parser.add_argument("--minutes", nargs="+", type=float, default=[2, 10])
    parser.add_argument("--own-minutes", nargs="*", type=float, default=[3.3], help="mtrain, once")
    parser.add_argument("--seeds", type=int, default=3, help="mtrain's runs of each length")
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--float32", action="store_true", help="even if the CPU has bfloat16")
    parser.add_argument("--split", choices=["test2016", "val"], default="test2016")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    options.data, options.work = options.data.resolve(), options.work.resolve()
    if not (options.data / "multi30k").is_dir():
        parser.error(f"{options.data} has no folder multi30k")

    trainers = [TRAINERS[name](options.work / "environments") for name in options.trainers]
    name = f"results-{options.split}-{options.threads}-threads{'-float32' * options.float32}"
    results = Results(options.work / f"{name}.jsonl")
    measure_speed(trainers, options, results)
    measure_quality(trainers, options, results)
    if results.speeds and results.qualities:
        text = page(results, options.split, options.threads)
        options.output.mkdir(parents=True, exist_ok=True)
        (options.output / "benchmark.md").write_text(text, "utf-8")
        (options.output / "benchmark.svg").write_text(plot(results), "utf-8")
        print(text)


if __name__ == "__main__":
    main()
