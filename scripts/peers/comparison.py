"""mtrain beside Eole, JoeyNMT, Marian and Sockeye, on the same data and threads, by turns."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Annotated, Literal

import typer

from mtrain.training.hardware import cpu_has_bfloat16
from scripts.corpora import MULTI30K, SORBIAN, Data
from scripts.peers import ceiling, race
from scripts.peers.own import OWN, SAMPLED, Mtrain
from scripts.peers.peer import SMALL_VOCABULARY
from scripts.peers.peer_eole import Eole
from scripts.peers.peer_joeynmt import JoeyNMT
from scripts.peers.peer_marian import Marian
from scripts.peers.peer_sockeye import Sockeye
from scripts.peers.subwords import SubwordCorpus
from scripts.peers.trials import REFERENCE, REFERENCE_VOCABULARY, WARMUP_SECONDS, Contender, Trial
from scripts.processes import WORK, empty_folder, turns
from scripts.results import Figures

TRAINERS: dict[str, Callable[[], Contender]] = {
    OWN: Mtrain,
    "Eole": Eole,
    "Sockeye": Sockeye,
    "JoeyNMT": JoeyNMT,
    "Marian": Marian,
}
CORPORA = {"multi30k": MULTI30K, "sorbian": SORBIAN}
SPEED_SECONDS = 16  # after the warm-up

Measured = dict[str, float]


def remembered(name: str, measure: Callable[[Path], Measured]) -> Measured:
    """Measure in a new folder, unless that is done. So a stopped benchmark goes on where it was."""
    path = WORK / "peers" / name / "measured.json"
    if not path.exists():
        path.write_text(json.dumps(measure(empty_folder(f"peers/{name}"))))
        print(f"{name}: {path.read_text()}", flush=True)
    return json.loads(path.read_text())


def measure_speeds(
    entries: Sequence[tuple[Contender, str]], data: Path, rounds: int, threads: int
) -> Iterator[Figures]:
    """Each entry is a trainer and a precision."""
    corpus = SubwordCorpus(data, MULTI30K, REFERENCE_VOCABULARY)
    ratio = corpus.tokens("src") / corpus.tokens("trg")
    cost = ceiling.flops_a_target_token(REFERENCE, REFERENCE_VOCABULARY, ratio)

    def measure(trainer: Contender, precision: str, seed: int, folder: Path) -> Measured:
        seconds = WARMUP_SECONDS[precision] + SPEED_SECONDS
        before = ceiling.peak_flops(threads, precision)
        trained = trainer.train(Trial(folder, corpus, seconds, seed, threads, precision, True))
        flops = fmean([before, ceiling.peak_flops(threads, precision)])
        return trained._asdict() | {"ceiling": flops / cost}

    runs = defaultdict(list)
    for number, (trainer, precision) in turns(entries, rounds):
        name = f"speed-{trainer.name}-{precision}-{threads}-threads-{number}"
        measured = remembered(name, partial(measure, trainer, precision, number))
        runs[trainer.name, precision].append(measured)
    return speed_figures(runs)


def speed_figures(runs: dict[tuple[str, str], list[Measured]]) -> Iterator[Figures]:
    speeds = {key: [each["tokens_per_second"] for each in runs[key]] for key in runs}
    for (trainer, precision), rounds in runs.items():
        own, its = speeds.get((OWN, precision), []), speeds[trainer, precision]
        leads = [a / b for a, b in zip(own, its, strict=False) if trainer not in (OWN, SAMPLED)]
        share = median(each["tokens_per_second"] / each["ceiling"] for each in rounds)
        values = {
            "target tokens a second": f"{median(its):,.0f}",
            "each round": ", ".join(f"{each:,.0f}" for each in its),
            "mtrain's lead": f"{median(leads):.2f}" if leads else "",
            "share of the ceiling": f"{share:.0%}" if trainer != SAMPLED else "",
            "peak memory": f"{max(each['megabytes'] for each in rounds):,.0f} MB",
        }
        yield Figures("peers-speed", {"trainer": trainer, "precision": precision}, values)


def plan_runs(names: Sequence[str], seeds: int, peer_seeds: int) -> list[tuple[str, int]]:
    """Each run's trainer and seed. A trainer's seeds are spread among the others' runs."""
    runs = []
    for index, name in enumerate(names):
        count = seeds if name == OWN else peer_seeds
        runs += [((seed + index / len(names)) / count, name, seed + 1) for seed in range(count)]
    return [(name, seed) for _, name, seed in sorted(runs)]


def bleu_figures(case: dict[str, str], precision: str, runs: Sequence[Measured]) -> Figures:
    values = {
        "precision": precision,
        "BLEU": f"{fmean(each['bleu'] for each in runs):.1f}",
        "each seed": ", ".join(f"{each['bleu']:.2f}" for each in runs),
        "epochs": f"{fmean(each['epochs'] for each in runs):.1f}",
        "sentences decoded a second": f"{fmean(each['speed'] for each in runs):.0f}",
    }
    return Figures("peers-bleu", case, values)


def peers(
    data: Data,
    trainer: Annotated[list[str] | None, typer.Option(help="Without it, all five run.")] = None,
    rounds: Annotated[int, typer.Option(help="For the speeds. 0 leaves them out.")] = 3,
    minutes: Annotated[list[float] | None, typer.Option(help="For BLEU: 2 and 5.")] = None,
    corpus: Annotated[Literal["multi30k", "sorbian"], typer.Option(help="For BLEU.")] = "multi30k",
    seeds: Annotated[int, typer.Option(help="mtrain's runs of each length.")] = 2,
    peer_seeds: int = 1,
    goal: Annotated[
        float | None, typer.Option(help="The BLEU to reach. Default: the best of any peer.")
    ] = None,
    shortest: Annotated[float, typer.Option(help="Minutes of a run, to reach the goal.")] = 0.5,
    longest: Annotated[float, typer.Option(help="The same, at most.")] = 10,
    float32: Annotated[bool, typer.Option(help="Even if the CPU has bfloat16.")] = False,
    split: Literal["test", "val"] = "test",
    threads: int = 2,
) -> Iterator[Figures]:
    """Training speed on one shape, BLEU for the time spent, and the time to one BLEU.

    It takes up to two hours. The first run installs the peers with pip, each in an environment of
    its own. Finished runs are not repeated: delete runs/benchmarks/peers to measure afresh.
    """
    if unknown := set(trainer or []) - set(TRAINERS):
        raise typer.BadParameter(f"there is no {min(unknown)}. Choose from {', '.join(TRAINERS)}.")
    trainers = {name: TRAINERS[name]() for name in trainer or TRAINERS}

    def fastest(one: Contender) -> str:
        return "bfloat16" if one.has_bfloat16 and cpu_has_bfloat16() and not float32 else "float32"

    entered = [*trainers.values(), *[Mtrain(SAMPLED)] * (OWN in trainers)]
    entries = [(one, "float32") for one in entered]
    entries += [(one, "bfloat16") for one in entered if fastest(one) == "bfloat16"]
    if rounds:
        yield from measure_speeds(entries, data, rounds, threads)

    subwords = SubwordCorpus(data, CORPORA[corpus], SMALL_VOCABULARY)

    def measure(one: Contender, limit: float, seed: int, folder: Path) -> Measured:
        trial = Trial(folder, subwords, 60 * limit, seed, threads, fastest(one))
        epochs = one.train(trial).epochs
        lines, seconds = one.translate(trial, split)
        bleu = subwords.text(split).bleu(lines)
        return {"bleu": bleu, "epochs": epochs, "speed": len(lines) / seconds}

    def runs_of(names: Sequence[str], limit: float) -> dict[str, list[Measured]]:
        runs = defaultdict(list)
        for name, seed in plan_runs(names, seeds, peer_seeds):
            kind = f"{corpus}-{split}-{name}-{fastest(trainers[name])}-{threads}-threads"
            run = partial(measure, trainers[name], limit, seed)
            runs[name].append(remembered(f"{kind}-{limit:g}-minutes-{seed}", run))
        return runs

    def bleu_after(name: str, limit: float) -> float:
        return fmean(each["bleu"] for each in runs_of([name], limit)[name])

    cases = {name: {"corpus": CORPORA[corpus].title, "trainer": name} for name in trainers}
    curves: dict[str, race.Curve] = defaultdict(dict)
    for limit in minutes or [2, 5]:
        for name, measured in runs_of(list(trainers), limit).items():
            curves[name][limit] = bleu_after(name, limit)
            case = cases[name] | {"minutes": f"{limit:g}"}
            yield bleu_figures(case, fastest(trainers[name]), measured)

    of_peers = [bleu for name in curves if name != OWN for bleu in curves[name].values()]
    if goal := goal or max(of_peers, default=None):
        for name, known in curves.items():
            curve = race.around(goal, known, partial(bleu_after, name), shortest, longest)
            yield race.race_figures(cases[name], goal, curve)
