"""Getting a corpus to the model: the start of a run on a large one, and the speed of its loader."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch
from xml.sax.saxutils import escape

import mtrain
from scripts.corpora import MULTI30K, SOFTWARE, SORBIAN, Bitext, Data, save_lines
from scripts.driving import NO_DECODING, TINY_MODEL, TrainedRun, recipe_path, start_training
from scripts.processes import empty_folder
from scripts.results import Figures


def write_corpus(captions: Bitext, size: int, folder: Path, tmx: bool) -> Path:
    """The captions again and again. A running number makes each pair differ."""

    def numbered(lines: list[str]) -> Iterator[str]:
        return (f"{lines[number % len(lines)]} {number}" for number in range(size))

    sources, targets = map(numbered, captions)
    if not tmx:
        save_lines(folder / "corpus.en", sources)
        save_lines(folder / "corpus.de", targets)
        return folder / "corpus"
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>\n'
    with (folder / "corpus.tmx").open("w", encoding="utf-8") as file:
        file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
        file.writelines(map(unit.format, map(escape, sources), map(escape, targets)))
        file.write("</body></tmx>\n")
    return folder / "corpus.tmx"


def large_corpora(data: Data, pairs: int = 3_000_000, tmx: bool = False) -> Iterator[Figures]:
    """Start a tiny model's run twice, on a tenth of so many pairs and then on all of them."""
    captions = Bitext.from_files(data / MULTI30K.train)
    for size in (pairs // 10, pairs):
        work = empty_folder("large-corpus")
        settings = MULTI30K.settings(data) | TINY_MODEL | NO_DECODING
        settings |= {"data.train": write_corpus(captions, size, work, tmx), "data.valid": 50}
        settings |= {"data.cache_dir": work / "cache", "train.max_steps": 20, "train.log_every": 1}
        values, peaks = {}, []
        for start in ("first start", "second start"):
            (work / start).mkdir()
            process = start_training(work / start, None, settings | {"device": "cpu"})
            process.wait_for("^step 1 ")
            values[start] = f"{process.seconds:.1f} s"
            peaks.append(process.finish().megabytes)
        shutil.rmtree(work)
        case = {"pairs": f"{size:,}{' in TMX' * tmx}"}
        yield Figures("large-corpora", case, values | {"peak memory": f"{max(peaks):,.0f} MB"})


def loader(data: Data, batch_tokens: int = 25_000, steps: int = 60) -> Iterator[Figures]:
    """Target tokens a second in a run whose updates take no time.

    It has the two loading processes that a GPU would get on two cores. So it measures reading,
    augmenting, cutting and packing, and the loop around them.
    """
    common = NO_DECODING | {
        "data.valid": 2,
        "train.batch_tokens": batch_tokens,
        "train.micro_batch_tokens": 60_000,
        "train.ramp_epochs": None,
        "train.short_first": None,
        "train.max_steps": steps,
        "train.log_every": 10,
    }
    for corpus in (MULTI30K, SOFTWARE, SORBIAN):
        values = {}
        for column, augment in {"default": True, "without augmentation": False}.items():
            run = empty_folder("loader") / "run"
            own = {"data.augment": augment, "output_dir": run}
            with (
                patch("mtrain.training.trainer.Trainer.train_step", return_value=1.0),
                patch("mtrain.training.hardware.count_loaders", return_value=2),
            ):
                mtrain.train(
                    recipe_path("multi30k"), overrides=corpus.settings(data) | common | own
                )
            values[column] = f"{TrainedRun(run).tokens_per_second():,.0f}"
        yield Figures("loader", {"corpus": corpus.title}, values)
