"""The search for near matches in a large translation memory.

The memory has the English sources of Tatoeba, Multi30k and the software strings. Those are too
few, so the rest is spliced: the start of one pair, and the end of another from the same corpus.
That gives each source many similar ones, which is the hard case for an index. The queries are
real sources, equally many from each corpus, which are kept out of the memory.
"""

import json
import os
import random
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz import fuzz, process

from scripts.corpora import MULTI30K, SOFTWARE, Bitext, Data, lines_of, save_lines
from scripts.driving import Model
from scripts.processes import Finished, apart, empty_folder, python
from scripts.results import Figures

GOOD = 0.7  # a similarity
SLACK = 1e-3  # for the rounding of similarities


def read_corpora(data: Path) -> list[dict[str, str]]:
    """Tatoeba's targets are French, which makes no difference to the search."""
    corpora = [
        Bitext.from_table(data / "tatoeba/fra.txt"),
        Bitext.from_files(data / MULTI30K.train),
        Bitext.from_table(data / SOFTWARE.train),
    ]
    return [{" ".join(a.split()): " ".join(b.split()) for a, b in each.pairs()} for each in corpora]


def splice(one: str, other: str) -> str:
    start, end = one.split(), other.split()
    return " ".join(start[: (len(start) + 1) // 2] + end[len(end) // 2 :])


def write_memory(data: Path, size: int, queries: int, folder: Path) -> None:
    draw, corpora = random.Random(0), read_corpora(data)
    asked = [x for each in corpora for x in draw.sample(list(each), queries // len(corpora))]
    held = set(asked)
    real = [[pair for pair in each.items() if pair[0] not in held] for each in corpora]
    memory = dict([pair for each in real for pair in each][:size])
    while len(memory) < size:
        source, target = map(splice, *draw.sample(draw.choice(real), 2))
        if source not in held:
            memory[source] = target
    save_lines(folder / "memory.tsv", map("\t".join, memory.items()))
    save_lines(folder / "queries.txt", asked)


def best_similarities(sources: list[str], queries: list[str]) -> list[float]:
    """By an exhaustive search."""
    folded, best = [each.lower() for each in sources], list[float]()
    for first in range(0, len(queries), 128):
        some = [each.lower() for each in queries[first : first + 128]]
        scores = process.cdist(some, folded, scorer=fuzz.ratio, score_cutoff=100 * GOOD)
        best += (scores.max(axis=1) / 100).tolist()
    return best


def memory(
    data: Data, model: Model, pairs: int = 500_000, queries: int = 1500
) -> Iterator[Figures]:
    """The CPU time that --memory adds to `mtrain translate` on one thread, and what it finds."""
    work = empty_folder("memory")
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    apart(write_memory, data, pairs, queries, work)

    def run(*arguments: str) -> Finished:
        brief = ["--beam=1", "--max-length=1", "--no-split-sentences", "--json"]
        command = ["translate", "--ckpt", model, *brief, *arguments]
        return python("mtrain", *command, log=work / "translate", threads=1).finish()

    one, many, with_memory = "A first query.", "--input=queries.txt", "--memory=memory.tsv"
    indexing, loading, searching = (run(each, with_memory) for each in (one, one, many))
    starting, translating = run(one).cpu_seconds, run(many).cpu_seconds
    seconds = (searching.cpu_seconds - loading.cpu_seconds) - (translating - starting)

    asked = lines_of(work / "queries.txt")
    matches = (json.loads(line).get("match") for line in searching.output.split("\n")[:-1])
    found = [match["similarity"] if match else 0 for match in matches]
    best = best_similarities(Bitext.from_table(work / "memory.tsv").sources, asked)
    hits = [a > b - SLACK for a, b in zip(found, best, strict=True) if b > GOOD + SLACK]
    values = {
        "indexing": f"{indexing.cpu_seconds - starting:.1f} s",
        "loading the index": f"{loading.cpu_seconds - starting:.1f} s",
        "queries a second": f"{len(asked) / seconds:,.0f}",
        "peak memory, indexing": f"{indexing.megabytes:,.0f} MB",
        "and searching": f"{searching.megabytes:,.0f} MB",
        "best match found": f"{sum(hits) / max(1, len(hits)):.1%}",
    }
    yield Figures("memory", {"pairs": f"{pairs:,}"}, values)
