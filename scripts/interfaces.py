"""Each feature through each interface, from the start of the process to the result."""

import compileall
import json
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from pathlib import Path
from signal import SIGTERM
from statistics import median
from typing import Annotated, NamedTuple

import typer

import mtrain
from scripts.corpora import Bitext, Data, lines_of, save_lines
from scripts.driving import Model
from scripts.processes import CHECKOUT, Finished, empty_folder, program, python
from scripts.results import Figures
from scripts.serving import Client, start_server

LINES_IN_A_FILE = 10  # of the folder
# Parts of the Python programs
LOAD = "mtrain.Translator.load(model)"
EN, DE = "inputs + '/lines.en'", "inputs + '/lines.de'"

# A way to do a job. It gets the model, a folder with the inputs, and where to write its log.
Way = Callable[[Path | None, Path, Path], Finished]


def write_inputs(text: Bitext, folder: Path) -> Path:
    """The same text as lines, as a web page, and as a folder of small pages."""
    save_lines(folder / "lines.en", text.sources)
    save_lines(folder / "lines.de", text.references)
    paragraphs = [f"<p>{escape(line)}</p>" for line in text.sources]
    save_lines(folder / "page.html", paragraphs)
    (folder / "pages").mkdir()
    for first in range(0, len(paragraphs), LINES_IN_A_FILE):
        save_lines(folder / f"pages/{first}.html", paragraphs[first : first + LINES_IN_A_FILE])
    return folder


def command(words: str) -> Way:
    def run(model: Path | None, inputs: Path, log: Path) -> Finished:
        arguments = [word.format(model=model, inputs=inputs) for word in words.split()]
        return python("mtrain", *arguments, log=log).finish()

    return run


def in_python(statement: str) -> Way:
    def run(model: Path | None, inputs: Path, log: Path) -> Finished:
        names = f"model, inputs = {json.dumps([str(model), str(inputs)])}"
        return program(f"import mtrain; {names}; {statement}", log=log).finish()

    return run


def served(ask: Callable[[Client, Path], object]) -> Way:
    def run(model: Path | None, inputs: Path, log: Path) -> Finished:
        server, address = start_server(model, log)
        try:
            ask(Client(address), inputs)
            seconds = server.seconds
        finally:
            finished = server.finish(SIGTERM)
        return finished._replace(seconds=seconds)

    return run


class Feature(NamedTuple):
    name: str
    ways: dict[str, Way]  # by interface
    needs_model: bool = True


def whole_files(name: str, output: str) -> dict[str, Way]:
    return {
        "command": command(
            f"translate --ckpt {{model}} --input {{inputs}}/{name} --output {output}"
        ),
        "Python": in_python(f"{LOAD}.translate_file(inputs + '/{name}', '{output}')"),
    }


FEATURES = [
    Feature(
        "lines",
        {
            "command": command("translate --ckpt {model} --input {inputs}/lines.en"),
            "Python": in_python(f"print({LOAD}.translate(map(str.strip, open({EN}))))"),
            "server": served(lambda to, inputs: to.translate_all(lines_of(inputs / "lines.en"), 1)),
        },
    ),
    Feature(
        "a document",
        whole_files("page.html", "out.html")
        | {"server": served(lambda to, inputs: to.translate_file(inputs / "page.html"))},
    ),
    Feature("a folder", whole_files("pages", "out")),
    Feature(
        "evaluating a model",
        {
            "command": command(
                "evaluate --ckpt {model} --source {inputs}/lines.en --reference {inputs}/lines.de"
            ),
            "Python": in_python(f"mtrain.evaluate(ckpt=model, source={EN}, reference={DE})"),
        },
    ),
    Feature(
        "evaluating a file",
        {
            "command": command(
                "evaluate --hypothesis {inputs}/lines.en --reference {inputs}/lines.de "
                "--target-lang de"
            ),
            "Python": in_python(
                f"mtrain.evaluate(hypothesis={EN}, reference={DE}, target_lang='de')"
            ),
        },
        needs_model=False,
    ),
]
ALIGNING = Feature(
    "aligning",
    {
        "command": command(
            "align {inputs}/lines.en {inputs}/lines.de --source-lang en --target-lang de "
            "--format lines"
        ),
        "Python": in_python(
            f"mtrain.align({EN}, {DE}, source_lang='en', target_lang='de', format='lines')"
        ),
    },
    needs_model=False,
)


def interfaces(
    data: Data,
    model: Model,
    lines: Annotated[int, typer.Option(help="Of the large input. 0 leaves it out.")] = 400,
    rounds: Annotated[int, typer.Option(min=1, help="For one sentence.")] = 3,
    only: Annotated[str | None, typer.Option(help="A word in a feature's name.")] = None,
    cpu: Annotated[bool, typer.Option(help="Give CPU time, for a busy machine.")] = False,
) -> Iterator[Figures]:
    """Time a new process for each job, on the first line of WMT22's test set and on many."""
    compileall.compile_dir(CHECKOUT / "mtrain", quiet=2)  # as pip does when it installs
    text = Bitext.from_files(data / "wmt22/en-de", "/src.en", "/ref.A.de")
    sizes = {"one sentence": (1, rounds)} | ({f"{lines:,} lines": (lines, 1)} if lines else {})
    inputs = {n: write_inputs(text.part(n), empty_folder(f"inputs-{n}")) for n, _ in sizes.values()}
    models: dict[str, Path | None] = {"run folder": model}
    models["export"] = mtrain.export(model, empty_folder("interfaces-export"))

    def seconds(way: Way, used: Path | None, size: int) -> float:
        finished = way(used, inputs[size], empty_folder("interfaces") / "job")
        return finished.cpu_seconds if cpu else finished.seconds

    # An earlier mtrain, which --against may name, can't align.
    for feature in FEATURES + [ALIGNING] * hasattr(mtrain, "align"):
        for interface, way in feature.ways.items() if (only or "") in feature.name else ():
            for kind, used in models.items() if feature.needs_model else [("", None)]:
                measure = partial(seconds, way, used)
                values = {
                    column: f"{median(map(measure, [size] * count)):.2f} s"
                    for column, (size, count) in sizes.items()
                }
                case = {"feature": feature.name, "interface": interface, "model": kind}
                yield Figures("interfaces", case, values)
