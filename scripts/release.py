"""This mtrain beside another checkout, in equal time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import sacrebleu
import typer

from scripts.corpora import MULTI30K, SOFTWARE, SORBIAN, Data, lines_of
from scripts.driving import TrainedRun, start_training
from scripts.processes import CHECKOUT, empty_folder, python
from scripts.recipes import Only, lower_sorbian
from scripts.results import Figures

Checkout = Annotated[Path, typer.Option(exists=True, resolve_path=True, help="Of the release.")]


def _corpora(data: Path) -> dict[str, tuple[str, dict[str, object]]]:
    def americas(name: str, language: str) -> dict[str, object]:
        def files(split: str) -> dict[str, Path]:
            stem = data / f"americas/{name}-{split}"
            return {"source": Path(f"{stem}.es.xz"), "target": Path(f"{stem}.{language}.xz")}

        languages = {"data.source_lang": "es", "data.target_lang": language}
        return languages | {"data.train": files("train"), "data.test": files("dev")}

    kyoto = {f"data.{x}": data / f"kyoto/{x}.tsv.xz" for x in ("train", "valid", "test")}
    return {
        "multi30k": (MULTI30K.title, MULTI30K.settings(data)),
        "software": (SOFTWARE.title, SOFTWARE.settings(data)),
        "sorbian": (SORBIAN.title, SORBIAN.settings(data)),
        "lower": ("10,000 Lower Sorbian pairs", lower_sorbian(data, empty_folder("lower-parts"))),
        "wixarika": ("Wixarika", americas("wixarika", "hch")),
        "bribri": ("Bribri", americas("bribri", "bzd")),
        "kyoto": ("Kyoto", {"data.source_lang": "ja", "data.target_lang": "en", **kyoto}),
    }


def release(
    data: Data,
    checkout: Checkout,
    only: Only = None,
    minutes: float = 10,
    factor: Annotated[float, typer.Option(help="The release gets so many times as long.")] = 1,
    seed: int = 1,
    threads: Annotated[int, typer.Option(min=1, help="With one, both train at once.")] = 2,
    side: Annotated[Literal["this", "release"] | None, typer.Option(help="Train only one.")] = None,
) -> Iterator[Figures]:
    """The runs: multi30k, software, sorbian, lower, wixarika, bribri, kyoto."""
    corpora = _corpora(data)
    if unknown := set(only or []) - set(corpora):
        raise typer.BadParameter(f"there is no run {min(unknown)}.")
    limits = {"this": (CHECKOUT, minutes), "release": (checkout, factor * minutes)}
    for name in only or corpora:
        title, settings = corpora[name]
        plans = [
            (which, code, limit, empty_folder(f"{name}-{which}"))
            for which, (code, limit) in limits.items()
            if side in (None, which)
        ]
        for together in [plans] if threads == 1 else [[each] for each in plans]:
            started = [
                start_training(
                    folder,
                    "auto",
                    settings | {"train.max_minutes": limit, "seed": seed},
                    threads,
                    code,
                )
                for _, code, limit, folder in together
            ]
            for (which, code, limit, folder), process in zip(together, started, strict=True):
                process.finish()
                case = {"corpus": title, "mtrain": which, "threads": str(threads)}
                case |= {"minutes": f"{limit:g}", "seed": str(seed)}
                yield Figures("release", case, _scores(folder, code, settings, threads))


def _scores(
    folder: Path, checkout: Path, settings: dict[str, object], threads: int
) -> dict[str, str]:
    """Each checkout translates with its own pipeline."""
    run = TrainedRun(folder / "run")
    source, target = (
        run.folder / f"data/test.{settings[f'data.{x}_lang']}" for x in ("source", "target")
    )
    arguments = "translate", "--ckpt", run.folder, "--input", source
    python("mtrain", *arguments, log=folder / "test", threads=threads, checkout=checkout).finish()
    chrf = sacrebleu.corpus_chrf(lines_of(folder / "test.out"), [lines_of(target)], word_order=2)
    return run.scores() | {"test chrF++": f"{chrf.score:.1f}"}
