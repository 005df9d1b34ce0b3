"""Decoding speed: each engine, Eole with the same weights, and what the default pipeline costs."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Annotated

import typer

import mtrain
from scripts.corpora import MULTI30K, Bitext, Data
from scripts.driving import Model, translate
from scripts.processes import Timed, empty_folder, in_turns, python
from scripts.results import Figures

TORCH, FLOAT32, INT8 = "torch, beam 5", "CTranslate2 float32, beam 5", "CTranslate2 int8, beam 5"


def decoding(
    data: Data,
    model: Model,
    rounds: int = 3,
    threads: int = 2,
    lines: int = 1000,
    eole: Annotated[bool, typer.Option(help="Install Eole, and give it the weights.")] = False,
) -> Iterator[Figures]:
    """Translate Multi30k's test2016 on each engine by turns, each time in a new process."""
    work, test = empty_folder("decoding"), Bitext.from_files(data / MULTI30K.test).part(lines)
    float32 = mtrain.export(model, work / "float32")
    int8 = mtrain.export(model, work / "int8", int8=True)
    default = partial(translate, lines=test.sources, threads=threads, beam=5, batch_size=64)
    raw = partial(default, raw=True)
    engines: dict[str, Callable[[], Timed[list[str]]]] = {
        "torch, greedy": partial(raw, model, beam=1),
        TORCH: partial(raw, model),
        FLOAT32: partial(raw, float32),
        INT8: partial(raw, int8),
        "CTranslate2 int8, greedy": partial(raw, int8, beam=1),
    }
    cases = engines | {"default": partial(default, model)}
    if eole:
        from scripts.peers.eole_decoding import EoleDecoder  # which imports mtrain's internals

        cases["Eole"] = partial(EoleDecoder(model, work).translate, test.sources, threads)
    runs = in_turns(cases, rounds)

    def speed(case: str) -> str:
        return f"{len(test.sources) / median(each.seconds for each in runs[case]):,.0f}"

    def ratio(slower: str, faster: str) -> float:
        pairs = zip(runs[slower], runs[faster], strict=True)
        return median(one.seconds / other.seconds for one, other in pairs)

    for case in engines:
        gain = test.bleu(runs[case][0].value) - test.bleu(runs[TORCH][0].value)
        values = {"sentences a second": speed(case), f"BLEU, minus that of {TORCH}": f"{gain:+.2f}"}
        yield Figures("decoding", {"engine": case}, values)

    sentence = ("mtrain", "translate", "--ckpt", int8, "A dog runs.")
    starts = [python(*sentence, log=work / "sentence").finish().seconds for _ in range(2 * rounds)]
    values = {
        "time of the default, compared with `--raw`": f"{ratio('default', TORCH):.2f}",
        "the whole command for one sentence, in int8": f"{median(starts):.2f} s",
    }
    yield Figures("pipeline", {}, values)

    if eole:
        names = {"torch's lead": TORCH, "float32's lead": FLOAT32, "int8's lead": INT8}
        leads = {column: f"{ratio('Eole', case):.1f}" for column, case in names.items()}
        yield Figures("eole", {}, {"Eole's sentences a second": speed("Eole"), **leads})
