"""The BLEU that the recipes reach in a given time, on whole corpora and on small parts of them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from scripts.corpora import MULTI30K, SOFTWARE, SORBIAN, Data, lines_of, save_lines
from scripts.driving import train
from scripts.processes import empty_folder
from scripts.results import Figures

Only = Annotated[list[str] | None, typer.Option(help="The name of a run. Without it, all run.")]
Minutes = Annotated[float | None, typer.Option(help="In place of each run's own time.")]

LOWER_SORBIAN = "sorbian/lower-train"


class PlannedRun(NamedTuple):
    title: str
    settings: dict[str, object]
    minutes: float = 10
    recipe: str = "auto"


def recipes(
    data: Data, only: Only = None, minutes: Minutes = None, threads: int = 1
) -> Iterator[Figures]:
    """Train the recipes. The runs: multi30k, sorbian, zh-en, en-zh, software, no-matches, demo."""

    def tatoeba(source: str, target: str) -> dict[str, object]:
        columns = [0, 1] if source == "en" else [1, 0]
        return {
            "data.source_lang": source,
            "data.target_lang": target,
            "data.train": {"path": data / "tatoeba/cmn.txt", "columns": columns},
            "data.valid": 1000,
            "data.test": 1000,
        }

    runs = {
        "multi30k": PlannedRun(MULTI30K.title, MULTI30K.settings(data)),
        "sorbian": PlannedRun(SORBIAN.title, SORBIAN.settings(data), minutes=60),
        "zh-en": PlannedRun("Tatoeba, Chinese to English", tatoeba("zh", "en")),
        "en-zh": PlannedRun("Tatoeba, English to Chinese", tatoeba("en", "zh"), recipe="zh-en"),
        "software": PlannedRun(SOFTWARE.title, SOFTWARE.settings(data), recipe="software"),
        "no-matches": PlannedRun(SOFTWARE.title, SOFTWARE.settings(data)),
        "demo": PlannedRun("the demo's, which is made up", {}, minutes=2, recipe="base"),
    }
    return _train_each("recipes", runs, only, minutes, threads)


def _part(
    data: Path,
    work: Path,
    corpus: str,
    name: str,
    languages: str,
    lines: slice,
    invert: bool = False,
) -> Path:
    for language in languages.split():
        text = lines_of(data / f"{corpus}.{language}")
        chosen = set(range(len(text))[lines])
        kept = (line for number, line in enumerate(text) if (number in chosen) != invert)
        save_lines(work / f"{name}.{language}", kept)
    return work / name


def lower_sorbian(data: Path, work: Path) -> dict[str, object]:
    """The settings for 10,000 of its pairs. Others are the test set."""
    part = partial(_part, data, work, LOWER_SORBIAN)
    return {
        "data.source_lang": "dsb",
        "data.target_lang": "de",
        "data.train": part("lower-10k", "dsb de", slice(3, 40_000, 4)),
        "data.valid": data / "sorbian/lower-valid",
        "data.test": part("lower-test", "dsb de", slice(0, None, 40)),
    }


def little_data(
    data: Data, only: Only = None, minutes: Minutes = None, threads: int = 1
) -> Iterator[Figures]:
    """Train on parts of corpora.

    The runs: lower, related, related-text, captions, back-translated, distilled.
    """
    work = empty_folder("parts")
    part, quarter = partial(_part, data, work), lower_sorbian(data, work)
    whole, tenth = LOWER_SORBIAN, slice(9, None, 10)
    few = part(whole, "lower-4k", "dsb de", tenth)
    german = part(whole, "text", "de", tenth, invert=True)
    related = {"path": data / SORBIAN.train, "source_lang": "hsb"}
    first = part(MULTI30K.train, "captions-3k", "en de", slice(3000))
    rest = part(MULTI30K.train, "captions", "en de", slice(3000, None))

    def text(stem: Path, language: str, teacher: str = "self") -> dict[str, str]:
        return {"text": f"{stem}.{language}", "lang": language, "translate_with": teacher}

    def lower(*corpora: object) -> dict[str, object]:
        return quarter | {"data.train": corpora}

    def captions(*corpora: object) -> dict[str, object]:
        return MULTI30K.settings(data) | {"data.train": corpora}

    runs = {
        "lower": PlannedRun("10,000 Lower Sorbian pairs", quarter),
        "related": PlannedRun(
            "4,000 Lower Sorbian pairs, and Upper Sorbian", lower(few, related), 15
        ),
        "related-text": PlannedRun(
            "the same, and German text",
            lower(few, related, text(german, "de")) | {"data.use_text": True},
            15,
        ),
        "captions": PlannedRun("3,000 Multi30k pairs", captions(first), 5),
        "back-translated": PlannedRun(
            "and German text, back-translated with `self`", captions(first, text(rest, "de")), 5
        ),
        "distilled": PlannedRun(
            "or English text, translated by t5-small",
            captions(first, text(rest, "en", "hf:google-t5/t5-small")),
            5,
        ),
    }
    return _train_each("little-data", runs, only, minutes, threads)


def _train_each(
    table: str, runs: dict[str, PlannedRun], only: Only, minutes: Minutes, threads: int
) -> Iterator[Figures]:
    if unknown := set(only or []) - set(runs):
        raise typer.BadParameter(f"there is no run {min(unknown)}. Choose from {', '.join(runs)}.")
    for name in only or runs:
        planned = runs[name]
        limit = minutes or planned.minutes
        settings = planned.settings | {"train.max_minutes": limit}
        run = train(empty_folder(name), planned.recipe, settings, threads)
        case = {"corpus": planned.title, "recipe": f"`{planned.recipe}`", "minutes": f"{limit:g}"}
        yield Figures(table, case, run.scores())
