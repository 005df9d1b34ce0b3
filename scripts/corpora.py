"""The corpora in the data folder, which docs/results.md lists."""

import lzma
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import sacrebleu
import typer

Data = Annotated[
    Path,
    typer.Option(envvar="MTRAIN_DATA", exists=True, resolve_path=True, help="The data folder."),
]


class Splits(NamedTuple):
    """A corpus whose target language is German."""

    title: str
    source_lang: str
    train: str  # a path in the data folder; for aligned files, without the language
    valid: str
    test: str

    def settings(self, data: Path) -> dict[str, object]:
        """For `mtrain train`."""
        paths = {f"data.{each}": data / getattr(self, each) for each in ("train", "valid", "test")}
        return {"data.source_lang": self.source_lang, "data.target_lang": "de", **paths}


MULTI30K = Splits("Multi30k", "en", "multi30k/train", "multi30k/val", "multi30k/test2016")
SORBIAN = Splits(
    "Upper Sorbian", "hsb", "sorbian/upper-train", "sorbian/upper-valid", "sorbian/upper-test"
)
SOFTWARE = Splits(
    "software strings", "en", "software/train.tsv", "software/valid.tsv", "software/test.tsv"
)
NEWS = "ntrex/newstest2019-"


def lines_of(path: Path) -> list[str]:
    """Only a line feed ends a line."""
    opened = lzma.open if path.suffix == ".xz" else open
    with opened(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\r\n") for line in file]


def save_lines(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


class Bitext(NamedTuple):
    sources: list[str]
    references: list[str]

    @classmethod
    def from_files(cls, stem: Path, source: str = ".en", target: str = ".de") -> Self:
        return cls(lines_of(Path(f"{stem}{source}")), lines_of(Path(f"{stem}{target}")))

    @classmethod
    def from_table(cls, path: Path) -> Self:
        rows = [line.split("\t") for line in lines_of(path)]
        return cls([row[0] for row in rows], [row[1] for row in rows])

    def part(self, stop: int | None = None, step: int = 1) -> Self:
        return type(self)(self.sources[:stop:step], self.references[:stop:step])

    def pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.sources, self.references, strict=True))

    def bleu(self, translations: Sequence[str], lowercase: bool = False) -> float:
        if len(translations) != len(self.references):  # sacreBLEU would cut the longer list
            raise ValueError(f"{len(translations)} translations for {len(self.references)} lines")
        return sacrebleu.corpus_bleu(translations, [self.references], lowercase=lowercase).score


def ntrex(data: Path, code: str) -> Bitext:
    """From English. `code` is as in the file's name."""
    (path,) = (data / NEWS).parent.rglob(f"*-ref.{code}.txt*")
    return Bitext(lines_of(data / f"{NEWS}src.eng.txt"), lines_of(path))
