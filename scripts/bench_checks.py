"""How often the checks warn about human translations, and about damaged copies of them.

    python -m scripts.bench_checks --data DIR            # WMT22, the test
    python -m scripts.bench_checks --data DIR --tuning   # the corpora that they were tuned on
    python -m scripts.bench_checks --growth              # the time for very long lines

DIR holds the corpora that docs/performance.md lists. The output is a Markdown table.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mtrain.checks.problems import find_problems

Damage = Callable[[str, str, random.Random], str | None]  # None if it does not apply to the line

_PIECE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]\s*|[^\s\u3000-\u9fff\uff00-\uffef]+\s*")
# Repeated, each of these could make one of the checks' patterns slow. {} is a running number.
HARD_PIECES = "a|1|1,|1 111 |aB|X{} |{} |go on |w{0} w{0} |一|. | |%"


class Corpus(NamedTuple):
    name: str
    languages: tuple[str, str]
    pairs: list[tuple[str, str]]


def change_digit(source: str, reference: str, rng: random.Random) -> str | None:
    places = [each.start() for each in re.finditer("[0-9]", reference)]
    if not places:
        return None
    place = rng.choice(places)
    digit = rng.choice([each for each in "0123456789" if each != reference[place]])
    return reference[:place] + digit + reference[place + 1 :]


def cut_end(
    source: str, reference: str, rng: random.Random, shares: tuple[float, float], stop: str = ""
) -> str | None:
    """Drop a share of the words, or of the Chinese characters. `stop` then hides the cut."""
    pieces = _PIECE.findall(reference)
    if len(pieces) < 4:
        return None
    dropped = max(1, round(len(pieces) * rng.uniform(*shares)))
    return "".join(pieces[:-dropped]).rstrip() + stop


def copy_source(source: str, reference: str, rng: random.Random) -> str | None:
    return source if source != reference else None


def loop_phrase(source: str, reference: str, rng: random.Random) -> str | None:
    """One to four words, or Chinese characters, come three to five times."""
    pieces = _PIECE.findall(reference + " ")
    if not pieces:
        return None
    start = rng.randrange(len(pieces))
    end = start + rng.randint(1, 4)
    return "".join(pieces[:start] + pieces[start:end] * rng.randint(3, 5) + pieces[end:]).strip()


DAMAGES: dict[str, Damage] = {
    "digit changed": change_digit,
    "33-50% cut": partial(cut_end, shares=(1 / 3, 1 / 2)),
    "10-33% cut": partial(cut_end, shares=(0.1, 1 / 3)),
    "33-50% cut, stop added": partial(cut_end, shares=(1 / 3, 1 / 2), stop="."),
    "source copied": copy_source,
    "phrase loops": loop_phrase,
}


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text("utf-8").rstrip("\n").split("\n")]


def read_pairs(source: Path, target: Path) -> list[tuple[str, str]]:
    return list(zip(read_lines(source), read_lines(target), strict=True))


def wmt22(data: Path) -> Iterator[Corpus]:
    for target in ("de", "zh"):
        folder = data / "wmt22" / f"en-{target}"
        for reference in "AB":
            pairs = read_pairs(folder / "src.en", folder / f"ref.{reference}.{target}")
            yield Corpus(f"WMT22 {reference}", ("en", target), pairs)


def tuning_corpora(data: Path) -> Iterator[Corpus]:
    """Each in both directions."""

    def table(name: str, step: int) -> list[tuple[str, str]]:
        rows = [line.split("\t") for line in read_lines(data / name)[::step]]
        return [(row[0], row[1]) for row in rows]

    def files(stem: str, source: str, target: str) -> list[tuple[str, str]]:
        return read_pairs(data / f"{stem}{source}", data / f"{stem}{target}")

    news = "ntrex/newstest2019-"
    for name, languages, pairs in [
        Corpus("NTREX", ("en", "de"), files(news, "src.eng.txt", "ref.deu.txt")),
        Corpus("NTREX", ("en", "zh"), files(news, "src.eng.txt", "ref.zho-CN.txt")),
        Corpus("Sorbian", ("hsb", "de"), files("sorbian/upper-valid.", "hsb", "de")),
        Corpus("Sorbian", ("dsb", "de"), files("sorbian/lower-valid.", "dsb", "de")),
        Corpus("software", ("en", "de"), table("software/valid.tsv", 1)),
        Corpus("Multi30k", ("en", "de"), files("multi30k/val.", "en", "de")),
        Corpus("Tatoeba", ("en", "fr"), table("tatoeba/fra.txt", 70)),
        Corpus("Tatoeba", ("en", "zh"), table("tatoeba/cmn.txt", 12)),
    ]:
        yield Corpus(name, languages, pairs)
        yield Corpus(name, (languages[1], languages[0]), [(b, a) for a, b in pairs])


def caught_percent(corpus: Corpus, damage: Damage, step: int = 1) -> tuple[float, int]:
    """How many of the damaged lines get a warning, and how many lines could be damaged."""
    rng = random.Random(1)
    damaged = [(source, damage(source, text, rng)) for source, text in corpus.pairs[::step]]
    warned = [bool(find_problems(s, t, corpus.languages)) for s, t in damaged if t is not None]
    return 100 * sum(warned) / max(len(warned), 1), len(warned)


def print_growth() -> None:
    """A line that is ten times as long should take about ten times as long."""

    def milliseconds(piece: str, count: int) -> float:
        source, text = ("".join(map(piece.format, range(x, x + count))) for x in (0, count))
        start = time.process_time()
        find_problems(f"{source} 7", f"8 {text}", ("en", "de"))
        return 1000 * (time.process_time() - start)

    print("| piece | ms for 1,000 | ms for 10,000 |\n|---|---|---|")
    for piece in HARD_PIECES.split("|"):
        print(
            f"| `{piece}` | {milliseconds(piece, 1000):.0f} | {milliseconds(piece, 10_000):.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--data", type=Path, metavar="DIR")
    task.add_argument("--growth", action="store_true", help="time very long lines")
    parser.add_argument("--tuning", action="store_true", help="use the other corpora")
    parser.add_argument("--step", type=int, default=1, help="damage only every Nth line")
    options = parser.parse_args()
    if options.growth:
        return print_growth()
    columns = ["references", "warned", *DAMAGES, "µs a line", "warnings"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for corpus in (tuning_corpora if options.tuning else wmt22)(options.data):
        caught = [caught_percent(corpus, damage, options.step) for damage in DAMAGES.values()]
        start = time.process_time()
        found = [find_problems(source, text, corpus.languages) for source, text in corpus.pairs]
        seconds = time.process_time() - start
        kinds = Counter(kind for each in found for kind in {problem.kind for problem in each})
        cells = [
            f"{corpus.name} {'-'.join(corpus.languages)}",
            f"{100 * sum(map(bool, found)) / len(found):.1f}%",
            *(f"{percent:.1f}% of {lines}" for percent, lines in caught),
            f"{1e6 * seconds / len(found):.0f}",
            ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
