"""How long an update of a large folder takes, beside its first translation."""

import re
from collections.abc import Iterator

from scripts.corpora import SOFTWARE, Bitext, Data
from scripts.driving import Model
from scripts.processes import empty_folder, python
from scripts.results import Figures


def updating(data: Data, model: Model, files: int = 1000, texts: int = 10) -> Iterator[Figures]:
    """Translate Markdown files of so many texts, change one text in 1% of them, and update."""
    work = empty_folder("updating")
    strings = Bitext.from_table(data / SOFTWARE.train).part(files * texts).sources
    lines = [f"Then {re.sub(r'[^A-Za-z ,.]', '', each)}" for each in strings]  # no memory has them
    (work / "en").mkdir()

    def write(number: int, more: str = "") -> None:
        page = "\n\n".join(lines[number::files])
        (work / f"en/{number}.md").write_text(f"{page}{more}\n", "utf-8")

    def seconds(name: str) -> float:
        command = ["translate", "--ckpt", model, "--input", "en", "--output", "de"]
        return python("mtrain", *command, log=work / name, threads=1).finish().seconds

    for number in range(files):
        write(number)
    first = seconds("first")
    for number in range(0, files, 100):
        write(number, " Try again.")
    update, idle = seconds("update"), seconds("idle")
    values = {
        "first run, s": f"{first:.1f}",
        "update, s": f"{update:.1f}",
        "share": f"{update / first:.1%}",
        "with no change, s": f"{idle:.1f}",
    }
    yield Figures("updating", {"files": f"{files:,}", "texts in each": f"{texts}"}, values)
