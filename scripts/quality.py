"""How well a model knows the quality of its translations, and what that costs."""

import random
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import correlation, fmean, median
from typing import Annotated

import typer
from sacrebleu import sentence_chrf

import mtrain
from mtrain.storage.cards import WORD_TABLES, read_card, write_card
from scripts.corpora import MULTI30K, SOFTWARE, Bitext, Data, lines_of, ntrex
from scripts.processes import empty_folder, timed, turns
from scripts.results import Figures

Run = Annotated[Path, typer.Option(exists=True, resolve_path=True, help="A run with a test set.")]

TUNED_NEWS = 1000  # the first lines of NTREX


def other_texts(data: Path) -> dict[str, Bitext]:
    """From English to German."""
    news = ntrex(data, "deu")
    crawled = [line.split("\t") for line in lines_of(data / "noisy/paracrawl.en-de.tsv.xz")]
    return {
        "captions": Bitext.from_files(data / MULTI30K.test),
        "software strings": Bitext.from_table(data / SOFTWARE.test),
        "news": Bitext(news.sources[TUNED_NEWS:], news.references[TUNED_NEWS:]),
        "WMT22": Bitext.from_files(data / "wmt22/en-de", "/src.en", "/ref.A.de"),
        "EU law with tags": Bitext.from_files(data / "markup/dev-eurlex"),
        "web pages": Bitext(*([row[n] for row in crawled if row[3] == "V"] for n in (0, 1))),
    }


def own_test_set(run: Path) -> Bitext:
    source, target = read_card(run / "model").languages
    return Bitext.from_files(run / "data/test", f".{source}", f".{target}")


def quality(
    data: Data,
    model: Run,
    corpus: Annotated[str, typer.Option(help="What it was trained on, for the table.")],
    every: Annotated[int, typer.Option(min=1, help="Take every n-th line of other texts.")] = 1,
) -> Iterator[Figures]:
    """A model from English to German also gets texts of other kinds."""
    texts, card = {"its test set": own_test_set(model)}, read_card(model / "model")
    if card.languages == ("en", "de"):
        texts |= {x: y.part(step=every) for x, y in other_texts(data).items() if x != corpus}
    translator = mtrain.Translator.load(model, engine="ctranslate2")
    for name, text in texts.items():
        records = zip(translator.translate(text.sources, json=True), text.references, strict=True)
        rated = [(each, reference) for each, reference in records if each["quality"] is not None]
        expected = [each["quality"] for each, _ in rated]
        true = [sentence_chrf(each["translation"], [x]).score for each, x in rated]
        warned = (any(x["kind"] == "low_quality" for x in each["warnings"]) for each, _ in rated)
        values = {
            "lines": f"{len(rated):,}",
            "expected chrF": f"{fmean(expected):.1f}",
            "true chrF": f"{fmean(true):.1f}",
            "r": f"{correlation(expected, true):.3f}",
            "r of the score alone": f"{correlation([x['score'] for x, _ in rated], true):.2f}",
            "low_quality": f"{fmean(warned):.1%}",
        }
        yield Figures("quality", {"model": corpus, "text": name}, values)


def quality_cost(model: Run, rounds: Annotated[int, typer.Option(min=1)] = 16) -> Iterator[Figures]:
    """The same model with and without its estimate, in CPU time on one thread.

    The turns are short, since a machine's speed drifts by more than the difference.
    """
    bare = Path(shutil.copytree(model / "model", empty_folder("quality") / "model"))
    write_card(bare, read_card(bare).without_estimates())
    lines, size = own_test_set(model).sources, (bare / WORD_TABLES).stat().st_size
    for engine, int8 in [("torch", False), ("ctranslate2", False), ("ctranslate2", True)]:
        load = partial(mtrain.Translator.load, engine=engine, int8=int8, threads=1)
        both, values = [load(bare), load(model)], {}
        for name, count, times in [("128 lines", 128, rounds), ("one line", 1, 4 * rounds)]:
            seconds: list[list[float]] = [[], []]
            for number, which in turns([0, 1], times):
                some = random.Random(number).sample(lines, min(count, len(lines)))
                seconds[which].append(timed(both[which].translate, some).cpu_seconds)
            values[name] = f"{median(own / x for x, own in zip(*seconds, strict=True)) - 1:+.1%}"
        case = {"engine": engine + " in int8" * int8}
        yield Figures("quality-cost", case, values | {"word table": f"{size / 1e6:.2f} MB"})
