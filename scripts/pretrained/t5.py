"""t5-small on the software strings: fine-tuning it, translating with it, and what it forgets."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import mtrain
from scripts.corpora import MULTI30K, NEWS, SOFTWARE, Bitext, Data
from scripts.driving import TrainedRun, train, translate
from scripts.pretrained import baseline
from scripts.processes import apart, empty_folder
from scripts.results import Figures

T5 = "google-t5/t5-small"
BASE_SHARES = (0, 0.3, 0.5)
# The loop's dropout and batch: transformers' defaults, and the best that a search found.
LOOPS = {"transformers": (0.1, 1024), "transformers, tuned": (0.0, 512)}


def news(data: Path, lines: int) -> Bitext:
    return Bitext.from_files(data / NEWS, "src.eng.txt", "ref.deu.txt").part(lines)


def fine_tune(data: Path, name: str, changes: dict[str, object]) -> TrainedRun:
    settings = SOFTWARE.settings(data) | {"data.test": None, "train.init_from": f"hf:{T5}"}
    return train(empty_folder(name), "finetune", settings | changes)


def fine_tuning(data: Data, minutes: float = 5, lines: int = 1000) -> Iterator[Figures]:
    """The recipe `finetune` beside a loop with transformers: speed, memory and BLEU."""
    test = Bitext.from_table(data / SOFTWARE.test).part(lines)

    def costs(speed: float, epochs: float, megabytes: float) -> dict[str, str]:
        values = {"target tokens a second": f"{speed:,.0f}", "epochs": f"{epochs:.2f}"}
        return values | {"peak memory": f"{megabytes:,.0f} MB"}

    for trainer, trim in {"mtrain": False, "mtrain with `trim`": True}.items():
        changes = {"train.max_minutes": minutes, "tokenizer.trim": trim}
        run = fine_tune(data, "t5-trimmed" if trim else "t5", {**changes})
        values = costs(run.tokens_per_second(), run.result["epochs"], run.megabytes)
        for column, raw in {"BLEU": False, "BLEU with `--raw`": True}.items():
            values[column] = f"{test.bleu(translate(run.folder, test.sources, raw=raw).value):.1f}"
        yield Figures("fine-tuning", {"trainer": trainer}, values)

    text = Bitext.from_table(data / SOFTWARE.train)
    for trainer, settings in LOOPS.items():
        folder = empty_folder("t5-loop")
        (speed, epochs), finished = apart(baseline.fine_tune, T5, text, folder, minutes, *settings)
        found, _ = apart(baseline.generate, folder, test.sources, 5)
        values = costs(speed, epochs, finished.megabytes) | {
            "BLEU": f"{test.bleu(found.value):.1f}"
        }
        yield Figures("fine-tuning", {"trainer": trainer}, values)


def pretrained_decoding(
    data: Data,
    model: Annotated[str, typer.Option(help="A T5 model, as a run or as hf:NAME.")] = f"hf:{T5}",
    lines: int = 1000,
) -> Iterator[Figures]:
    """mtrain with --raw beside transformers' `generate`: equal lines, and the speed of int8."""
    work, is_on_hub = empty_folder("t5-decoding"), model.startswith("hf:")
    ours = model if is_on_hub else Path(model).resolve()
    theirs = model[3:] if is_on_hub else mtrain.export(ours, work / "back", format="transformers")
    int8 = mtrain.export(ours, work / "int8", int8=True)
    test = Bitext.from_table(data / SOFTWARE.valid).part(lines)

    sets = [news(data, lines), test, Bitext.from_files(data / MULTI30K.valid)]
    sources = [line for each in sets for line in each.sources[: lines // 10]]
    # A model that loops goes on to the limit, so both get the same one.
    expected = apart(baseline.generate, theirs, sources, 1, 200)[0].value
    found = translate(ours, sources, raw=True, beam=1, max_length=200).value
    same = sum(a.split() == b.split() for a, b in zip(found, expected, strict=True))
    agreement = {"lines as in transformers": f"{same} of {len(sources)}"}

    for beam in (1, 5):
        generated = apart(baseline.generate, theirs, test.sources, beam)[0]
        exported = translate(int8, test.sources, raw=True, beam=beam)
        values = {
            "`generate`": f"{generated.seconds:.1f} s",
            "its BLEU": f"{test.bleu(generated.value):.1f}",
            "exported with `--int8`": f"{exported.seconds:.1f} s",
            "BLEU in int8": f"{test.bleu(exported.value):.1f}",
        }
        values |= agreement if beam == 1 else {}
        yield Figures("pretrained-decoding", {"beam": str(beam)}, values)


def forgetting(data: Data, steps: int = 100, lines: int = 1000) -> Iterator[Figures]:
    """BLEU on software strings and on news, for `train.base_share` and `tokenizer.trim`."""
    software = Bitext.from_table(data / SOFTWARE.valid).part(lines)
    sets = {"software": software, "news": news(data, lines // 2)}

    def scores(model: Path | str, ending: str = "") -> dict[str, str]:
        return {
            name + ending: f"{test.bleu(translate(model, test.sources, beam=1).value):.1f}"
            for name, test in sets.items()
        }

    yield Figures("forgetting", {"model": "before fine-tuning"}, scores(f"hf:{T5}"))
    limits = {"train.max_minutes": None, "train.max_steps": steps, "data.valid": lines // 20}
    for share in BASE_SHARES:
        values: dict[str, str] = {}
        for trim, ending in {False: "", True: ", with `trim`"}.items():
            changes = {"train.base_share": share, "tokenizer.trim": trim}
            values |= scores(fine_tune(data, "t5-forgets", {**limits, **changes}).folder, ending)
        yield Figures("forgetting", {"model": f"`base_share: {share}`"}, values)
