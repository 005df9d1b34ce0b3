"""Measures the search for near matches in a large translation memory.

    python scripts/bench_memory.py --data FOLDER [--pairs 500000] [--queries 1500]

The memory has the English sources of Tatoeba, Multi30k and the software strings. Those are too
few, so the rest is spliced: the start of one pair, and the end of another from the same corpus.
That gives each source many similar ones, which is the hard case for an index. The queries are
real sources, equally many from each corpus, which are kept out of the memory.

One new process indexes the memory, and another loads it from the cache and searches, with one
thread. An exhaustive search with RapidFuzz says what the best matches are.
"""

import argparse
import multiprocessing
import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from rapidfuzz import fuzz, process

from mtrain.corpus.reading import read_rows
from mtrain.languages import LanguagePair
from mtrain.memory.store import key_of
from mtrain.translation.memories import open_corpus

LANGUAGES = LanguagePair("en", "de")
GOOD = 0.7  # a similarity

Pairs = dict[str, str]
Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float

    @staticmethod
    def so_far() -> "Cost":
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        bytes_per_count = 1 if sys.platform == "darwin" else 1024
        return Cost(time.perf_counter(), time.process_time(), peak * bytes_per_count / 1e6)

    def until_now(self) -> "Cost":
        now = Cost.so_far()
        return Cost(now.seconds - self.seconds, now.cpu_seconds - self.cpu_seconds, now.peak_mb)


def read_corpora(data: Path) -> list[Pairs]:
    """Tatoeba's targets are French, which makes no difference to the search."""
    tatoeba = (x.split("\t")[:2] for x in (data / "tatoeba/fra.txt").open(encoding="utf-8"))
    others = (
        (row[:2] for row in read_rows(data / name, "train", LANGUAGES) if row.is_usable)
        for name in ("multi30k/train", "software/train.tsv")
    )
    return [{key_of(one): other.strip() for one, other in each} for each in (tatoeba, *others)]


def make_memory(data: Path, size: int, queries: int, seed: int) -> tuple[Pairs, list[str]]:
    draw, corpora = random.Random(seed), read_corpora(data)
    asked = [x for each in corpora for x in draw.sample(list(each), queries // len(corpora))]
    held = set(asked)
    real = [[pair for pair in each.items() if pair[0] not in held] for each in corpora]
    memory = dict([pair for each in real for pair in each][:size])
    print(f"{len(memory):,} pairs are real.", file=sys.stderr)
    while len(memory) < size:
        source, target = map(splice, *draw.sample(draw.choice(real), 2))
        if source not in held:
            memory[source] = target
    return memory, asked


def splice(one: str, other: str) -> str:
    start, end = one.split(), other.split()
    return " ".join(start[: (len(start) + 1) // 2] + end[len(end) // 2 :])


def index(path: Path) -> Cost:
    start = Cost.so_far()
    open_corpus(path, LANGUAGES)
    return start.until_now()


def search(path: Path, queries: list[str]) -> tuple[Cost, Cost, list[float]]:
    """The cost of loading, that of the queries, and the similarity of each one's match."""
    start = Cost.so_far()
    memory = open_corpus(path, LANGUAGES)
    memory.nearest("The first query unpacks the sources.")
    loading, start = start.until_now(), Cost.so_far()
    matches = [memory.nearest(each) for each in queries]
    return loading, start.until_now(), [each.similarity if each else 0 for each in matches]


def best_similarities(sources: list[str], queries: list[str]) -> list[float]:
    folded, best = [each.lower() for each in sources], list[float]()
    for first in range(0, len(queries), 128):
        some = [each.lower() for each in queries[first : first + 128]]
        scores = process.cdist(some, folded, scorer=fuzz.ratio, score_cutoff=100 * GOOD)
        best += (scores.max(axis=1) / 100).tolist()
    return best


def apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Run it in a new process, which has its own peak memory."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(function, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--pairs", type=int, default=500_000)
    parser.add_argument("--queries", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        apart(int)  # the server starts now, while this process is small
        memory, queries = make_memory(options.data, options.pairs, options.queries, options.seed)
        path = Path(folder, "memory.tsv")
        path.write_text("".join(f"{one}\t{other}\n" for one, other in memory.items()), "utf-8")
        indexing = apart(index, path)
        loading, searching, found = apart(search, path, queries)

    print("| step | s | CPU, s | peak memory, MB |\n|---|---|---|---|")
    for name, cost in {"index": indexing, "load": loading, "search": searching}.items():
        print(f"| {name} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.peak_mb:.0f} |")
    by_clock, by_cpu = (len(queries) / each for each in searching[:2])
    print(f"\n{by_clock:,.0f} queries a second, and {by_cpu:,.0f} a second of CPU time.")
    both = zip(found, best_similarities(list(memory), queries), strict=True)
    hits = [ours > best - 1e-6 for ours, best in both if best > GOOD + 1e-6]
    print(
        f"{len(hits):,} of {len(queries):,} queries have a match above {GOOD}. The best one is "
        f"found for {sum(hits) / max(1, len(hits)):.1%} of those."
    )


if __name__ == "__main__":
    main()
