"""The recorded figures, and the page of the manual that is made from them."""

import json
import platform
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from string import ascii_lowercase
from typing import Self

import jinja2

from scripts.plot import plot

HERE = Path(__file__).resolve().parent
RECORDED, TEMPLATE, DOCS = HERE / "results.jsonl", HERE / "results.md.jinja", HERE.parent / "docs"


@dataclass(frozen=True)
class Figures:
    """A row of a table. It replaces the recorded row that has the same table and case."""

    table: str
    case: dict[str, str]  # what was measured, by column
    values: dict[str, str]  # as the page shows them, by column
    cpu: str = ""
    settings: str = ""

    def __str__(self) -> str:
        cells = (f"{column}: {cell}" for column, cell in (self.case | self.values).items())
        return f"[{self.table}] {'; '.join(cells)}"

    def measured_here(self, command: str, options: Mapping[str, object]) -> Self:
        """The note leaves out the options that only choose rows, or that the row shows."""
        left_out = {"data", "only", "side", "factor", *self.case}
        given = [
            f"{name} {Path(str(value)).name if name in ('model', 'checkout') else value}"
            for name, value in options.items()
            if name not in left_out and value not in (None, False, (), [])
        ]
        settings = ", ".join([f"`{command}` on {date.today()}", *given])
        return replace(self, cpu=_cpu(), settings=f"{settings}, torch {version('torch')}.")


def _cpu() -> str:
    """A virtual machine often hides the model, but its family still tells the generation."""
    about = Path("/proc/cpuinfo")
    if not about.exists():
        return platform.processor()
    fields = dict(re.findall(r"^(.+?)\t*: (.*)$", about.read_text(), re.MULTILINE))
    name = fields.get("model name", platform.machine())
    family = f" (family {fields['cpu family']})" if "cpu family" in fields else ""
    return name + family + " with bfloat16" * ("avx512_bf16" in fields.get("flags", ""))


def load(path: Path) -> list[Figures]:
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [Figures(**json.loads(line)) for line in lines]


def store(measured: Sequence[Figures], path: Path) -> None:
    rows = {(each.table, *each.case.values()): each for each in [*load(path), *measured]}
    lines = (json.dumps(asdict(each), ensure_ascii=False) for each in rows.values())
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    head, *body = (f"| {' | '.join(each)} |" for each in cells)
    return "\n".join([head, "|---" * len(columns) + "|", *body])


def table_with_notes(rows: Sequence[Figures]) -> str:
    """Under the table stand its CPU and settings. If the rows differ in them, each has a letter."""
    if not rows:
        return "There are no figures yet."
    notes = list(dict.fromkeys((each.cpu, each.settings) for each in rows))
    marks = dict(zip(notes, ascii_lowercase, strict=False)) if len(notes) > 1 else {}
    table = markdown_table([each.case | each.values for each in rows]).split("\n")
    if marks:
        ends = [" note |", "---|", *(f" {marks[each.cpu, each.settings]} |" for each in rows)]
        table = list(map(str.__add__, table, ends))
    starts = [f"- ({mark}) " for mark in marks.values()] or [""]
    lines = (f"{start}*{cpu}.* {rest}" for start, (cpu, rest) in zip(starts, notes, strict=True))
    return "\n".join([*table, "", *lines])


def render(recorded: Sequence[Figures]) -> dict[str, str]:
    """The page and its picture, by their names in docs/."""

    def rows(table: str) -> list[Figures]:
        return [each for each in recorded if each.table == table]

    curves: dict[str, list[tuple[float, float]]] = {}
    for each in rows("peers-bleu"):
        if each.case["corpus"] == "Multi30k":
            point = float(each.case["minutes"]), float(each.values["BLEU"])
            curves.setdefault(each.case["trainer"], []).append(point)
    template = jinja2.Template(TEMPLATE.read_text("utf-8"), keep_trailing_newline=True)
    text = template.render(table=lambda name: table_with_notes(rows(name)))
    return {"results.md": text, "benchmark.svg": plot(curves)}


def page() -> None:
    """Write docs/results.md and its picture from the recorded figures."""
    for name, text in render(load(RECORDED)).items():
        (DOCS / name).write_text(text, "utf-8")
