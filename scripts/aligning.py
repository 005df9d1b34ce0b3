"""The sentence aligner: how many gold links it finds, and its time and memory."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mtrain.alignment.aligner import align_documents
from mtrain.alignment.links import Sentence
from scripts.corpora import SORBIAN, Bitext, Data, lines_of, ntrex
from scripts.processes import apart, timed
from scripts.results import Figures

GoldLink = tuple[tuple[int, ...], tuple[int, ...]]

# How often a line is deleted from one side, and how often lines are merged on one side.
DELETED, MERGED = 0.06, 0.14


class Gold(NamedTuple):
    sources: list[str]
    targets: list[str]
    links: set[GoldLink]  # those that have both sides

    @classmethod
    def read(cls, source: Path, target: Path, links: Path) -> "Gold":
        """A link is written as `[4, 5]:[4]`."""
        sides = (map(json.loads, line.split(":")[:2]) for line in lines_of(links) if line)
        found = {(tuple(ours), tuple(theirs)) for ours, theirs in sides if ours and theirs}
        return cls(lines_of(source), lines_of(target), found)

    @classmethod
    def made_of(cls, text: Bitext) -> "Gold":
        """Delete some lines of one side, and merge some with the next one or two."""
        gold, draw, done = cls([], [], set()), random.Random(0), 0
        while done < len(text.sources):
            chance, side = draw.random(), draw.randrange(2)
            size = draw.choice([2, 2, 2, 3]) if chance < MERGED else 1
            parts = [lines[done : done + size] for lines in text]
            parts[side] = [" ".join(parts[side])] if chance < 1 - DELETED else []
            ours, theirs = (
                tuple(range(len(lines), len(lines) + len(part)))
                for lines, part in zip((gold.sources, gold.targets), parts, strict=True)
            )
            gold.sources.extend(parts[0])
            gold.targets.extend(parts[1])
            if ours and theirs:
                gold.links.add((ours, theirs))
            done += size
        return gold


def aligning(data: Data, sentences: int = 30_000) -> Iterator[Figures]:
    """The time for a tenth of so many sentences, and for all. Then strict F1 on gold links."""
    for size in (sentences // 10, sentences):
        (values, seconds), finished = apart(_timed_scores, data, size, threads=1)
        values = {"strict F1": values["strict F1"], "CPU time": f"{seconds:.1f} s"}
        values["peak memory"] = f"{finished.megabytes:,.0f} MB"
        yield Figures("aligning-speed", {"sentences": f"{size:,}"}, values)
    berg, parice = data / "alignment/textberg-dev", data / "alignment/parice"
    sets = {
        "Text+Berg, dev": [Gold.read(*(berg.with_suffix(x) for x in (".de", ".fr", ".defr")))],
        "ParIce": [
            Gold.read(parice / "en" / path.name, parice / "is" / path.name, path)
            for path in sorted((parice / "gold").iterdir())
        ],
        "NTREX, Chinese": [Gold.made_of(ntrex(data, "zho-CN"))],
        "NTREX, Thai": [Gold.made_of(ntrex(data, "tha"))],
        "NTREX, Zulu": [Gold.made_of(ntrex(data, "zul"))],
        "Kyoto, Japanese": [Gold.made_of(Bitext.from_table(data / "kyoto/test.tsv.xz"))],
    }
    for title, documents in sets.items():
        yield Figures("aligning", {"gold set": title}, scores_of(documents))


def _timed_scores(data: Path, size: int) -> tuple[dict[str, str], float]:
    """So many sentences are left on each side."""
    text = Bitext.from_files(data / SORBIAN.train, ".hsb").part(round(1.11 * size))
    result = timed(scores_of, [Gold.made_of(text)])
    return result.value, result.cpu_seconds


def scores_of(documents: Sequence[Gold]) -> dict[str, str]:
    """A link is right if it has just the sentences of a gold link."""
    sides = [(list(map(Sentence, x.sources)), list(map(Sentence, x.targets))) for x in documents]
    links = [
        ((tuple(link.source), tuple(link.target)) in gold.links, link.kept)
        for gold, alignment in zip(documents, align_documents(sides), strict=True)
        for link in alignment.links
        if link.source and link.target
    ]
    wanted = sum(len(each.links) for each in documents)
    kept = [is_right for is_right, is_kept in links if is_kept]
    return {
        "gold links": f"{wanted:,}",
        "strict F1": f"{2 * sum(is_right for is_right, _ in links) / (len(links) + wanted):.3f}",
        "precision of the kept links": f"{sum(kept) / max(1, len(kept)):.3f}",
        "their recall": f"{sum(kept) / wanted:.3f}",
    }
