"""The results as a page of the manual."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

import torch

from scripts.benchmark.corpus import TASKS
from scripts.benchmark.own import OWN, SAMPLED
from scripts.benchmark.results import Results

PAGE = """# mtrain compared with Eole, JoeyNMT and Sockeye

`make bench DATA=DATA` wrote this page. It ran on {machine}.
[Performance](performance.md#the-benchmark) gives the method.

## BLEU by training time

![BLEU against minutes of training, for each trainer](benchmark.svg)

BLEU is case-sensitive, on the {split} set, with a beam size of 5.
Each figure is the mean over the seeds.

{quality}

## Training speed

All trainers train the same model on {threads} threads. They run one after another in each round,
and the table gives the median of the rounds. "mtrain's lead" is mtrain's speed divided by the other
trainer's, in the same round and precision. The row with the sampled softmax does less work than the
others, so no lead is measured from it. The "ceiling" is the CPU's speed on matrix products alone:
{ceilings}.

{speed}
"""


def page(results: Results, split: str, threads: int) -> str:
    speeds = results.of("multi30k", threads).speeds
    return PAGE.format(
        machine=_machine(),
        threads=threads,
        split="validation" if split == "val" else split,
        quality="\n\n".join(
            f"### {TASKS[corpus].title}, on {count} thread{'s' * (count > 1)}\n\n"
            + quality_table(results.of(corpus, count))
            for corpus, count in sorted({(x.corpus, x.threads) for x in results.qualities})
        ),
        speed=speed_table(results.of("multi30k", threads)),
        ceilings=" and ".join(
            f"{median(s.gigaflops for s in speeds if s.precision == precision):.0f} "
            f"GFLOPS in {precision}"
            for precision in dict.fromkeys(each.precision for each in speeds)
        ),
    )


def quality_table(results: Results) -> str:
    rows = [
        [
            trainer,
            runs[0].precision,
            f"{minutes:g}",
            f"{fmean(each.bleu for each in runs):.1f}",
            ", ".join(f"{each.bleu:.2f}" for each in runs),
            f"{fmean(each.epochs for each in runs):.1f}",
            f"{fmean(each.sentences_per_second for each in runs):.0f}",
        ]
        for trainer, budgets in results.by_trainer().items()
        for minutes, runs in budgets.items()
    ]
    headings = ["trainer", "precision", "minutes", "BLEU", "each seed", "epochs"]
    return _table([*headings, "sentences decoded a second"], rows)


def speed_table(results: Results) -> str:
    rows = []
    for trainer, precision in dict.fromkeys((s.trainer, s.precision) for s in results.speeds):
        own = {each.round: each.tokens_per_second for each in results.rounds(OWN, precision)}
        runs = results.rounds(trainer, precision)
        ratios = [own[each.round] / each.tokens_per_second for each in runs if each.round in own]
        share = median(each.tokens_per_second / each.ceiling for each in runs)
        rows.append(
            [
                trainer,
                precision,
                f"{median(each.tokens_per_second for each in runs):,.0f}",
                ", ".join(f"{each.tokens_per_second:,.0f}" for each in runs),
                f"{median(ratios):.2f}" if ratios and trainer not in (OWN, SAMPLED) else "",
                f"{share:.0%}" if trainer != SAMPLED else "",
                f"{max(each.memory for each in runs):,.0f} MB",
            ]
        )
    headings = ["trainer", "precision", "target tokens a second", "each round", "mtrain's lead"]
    return _table([*headings, "share of the ceiling", "peak memory"], rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(row) + " |" for row in [headings, *rows])
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def _machine() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", about.read_text() if about.exists() else "")
    return (
        f"{os.cpu_count()} cores ({named[1] if named else platform.machine()}, "
        f"{torch.backends.cpu.get_cpu_capability()}), with {platform.system()}, "
        f"Python {platform.python_version()} and torch {torch.__version__}"
    )
