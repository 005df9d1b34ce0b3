"""The cleaning rule `misaligned`: what it finds, what clean corpora lose, and what it is worth."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from mtrain.corpus.chunks import in_chunks
from mtrain.corpus.misaligned import Findings, find_misaligned
from mtrain.corpus.rules import length_ratio, untranslated
from mtrain.formats.rows import Row
from mtrain.languages import LanguagePair
from scripts.corpora import MULTI30K, SOFTWARE, SORBIAN, Bitext, Data, lines_of, ntrex, save_lines
from scripts.driving import train
from scripts.processes import empty_folder
from scripts.results import Figures

Pairs = list[tuple[str, str]]

DAMAGED = 0.3  # of the pairs
KINDS = ("another sentence", "half of another")
# `preset: auto` would choose these by the corpus's size, which differs between the runs.
SHAPE = {"model.dim": 128, "model.encoder_layers": 4, "model.decoder_layers": 2, "model.dropout": 0}
SHAPE |= {"tokenizer.vocab_size": 12_000, "train.batch_tokens": 2400, "train.validate_every": 10**6}


def misaligned(data: Data) -> Iterator[Figures]:
    """Clean corpora as they are and with damage, and a crawl that people have labelled."""
    for title, pairs in _corpora(data):
        lost = _findings(pairs).is_wrong
        values = {"pairs": f"{len(pairs):,}", "lost if clean": f"{lost.mean():.2%}"}
        noisy, kinds = _damaged(pairs)
        is_wrong = _findings(noisy).is_wrong
        values |= {kind: f"{is_wrong[kinds == kind].mean():.0%}" for kind in KINDS}
        values["right pairs"] = f"{is_wrong[kinds == ''].mean():.1%}"
        yield Figures("misaligned", {"corpus": title}, values)

    rows = [line.split("\t") for line in lines_of(data / "noisy/paracrawl.en-de.tsv.xz")[1:]]
    labels = np.array([row[3] for row in rows])
    ours = _findings([(row[0], row[1]) for row in rows]).scores
    for name, scores in {
        "mtrain": ours,
        "Bicleaner": np.array([x[2] for x in rows], float),
    }.items():
        valid, wrong = scores[labels == "V"], scores[labels == "A"]
        area = mannwhitneyu(valid, wrong).statistic / len(valid) / len(wrong)
        yield Figures("misaligned-crawl", {"score": name}, {"AUC": f"{area:.2f}"})


def noisy_training(data: Data, steps: int = 1500, threads: int = 1) -> Iterator[Figures]:
    """Train on damaged Upper Sorbian with the rule and without it, and on the right pairs alone."""
    noisy, kinds = _damaged(Bitext.from_files(data / SORBIAN.train, ".hsb").pairs())
    right = [pair for pair, kind in zip(noisy, kinds, strict=True) if not kind]
    for title, pairs, is_on in [
        ("all, with the rule", noisy, True),
        ("only the right ones", right, False),
        ("all, without the rule", noisy, False),
    ]:
        work = empty_folder(title.replace(", ", "-").replace(" ", "-"))
        for language, lines in zip(("hsb", "de"), zip(*pairs, strict=True), strict=True):
            save_lines(work / f"train.{language}", lines)
        settings = SORBIAN.settings(data) | {"data.train": work / "train"}
        settings |= {"data.clean.misaligned": is_on, **SHAPE}
        settings |= {"train.max_steps": steps, "train.max_minutes": None}
        scores = train(work, "auto", settings, threads).scores()
        yield Figures("noisy-training", {"pairs": title}, scores)


def _corpora(data: Path) -> Iterator[tuple[str, Pairs]]:
    for title, stem, *endings in [
        (MULTI30K.title, MULTI30K.train, ".en", ".de"),
        (SORBIAN.title, SORBIAN.train, ".hsb", ".de"),
        ("Lower Sorbian", "sorbian/lower-train", ".dsb", ".de"),
        ("Wixarika", "americas/wixarika-train", ".es.xz", ".hch.xz"),
        ("Bribri", "americas/bribri-train", ".es.xz", ".bzd.xz"),
        ("EU texts with tags", "markup/dev-eurlex", ".en", ".de"),
    ]:
        yield title, Bitext.from_files(data / stem, *endings).pairs()
    for title, path in [
        (SOFTWARE.title, SOFTWARE.train),
        ("Tatoeba, Chinese", "tatoeba/cmn.txt"),
        ("Tatoeba, French", "tatoeba/fra.txt"),
        ("Kyoto", "kyoto/train.tsv.xz"),
    ]:
        yield title, Bitext.from_table(data / path).pairs()
    for title, code in {"Thai": "tha", "Zulu": "zul", "Amharic": "amh"}.items():
        yield f"NTREX, {title}", ntrex(data, code).pairs()


def _findings(pairs: Pairs) -> Findings:
    """What an earlier rule drops does not count as found."""
    rows = [Row.tidy(*pair, "", 0) for pair in pairs]
    others = zip(rows, length_ratio.drops(rows), untranslated.drops(rows), strict=True)
    candidates = np.array([row.is_usable and not any(dropped) for row, *dropped in others])
    return find_misaligned(lambda: in_chunks(rows), candidates, LanguagePair("en", "de"))


def _damaged(pairs: Pairs) -> tuple[Pairs, np.ndarray]:
    """Some targets get all of another of about their length, or its second half."""
    draw, noisy = random.Random(0), list(pairs)
    kinds = [draw.choice(KINDS) if draw.random() < DAMAGED else "" for _ in pairs]
    order = sorted(range(len(pairs)), key=lambda n: (len(pairs[n][1]), draw.random()))
    for own, partner in zip(order, [*order[1:], order[-2]], strict=True):
        (source, target), (_, other) = pairs[own], pairs[partner]
        if kinds[own] == KINDS[0]:
            noisy[own] = source, other
        elif kinds[own]:
            noisy[own] = source, target[: _middle(target)] + other[_middle(other) :]
    return noisy, np.array(kinds)


def _middle(text: str) -> int:
    """At a blank, if one is near."""
    half = len(text) // 2
    return max(text.find(" ", max(0, half - 4), half + 10), 0) or half
