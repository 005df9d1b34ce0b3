"""The files of one prepared corpus, and what they are once opened."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from mtrain.data.encoded import EncodedPairs, Sentences
from mtrain.data.mapped import MappedIds
from mtrain.data.rows import Pair, Row
from mtrain.text.tokenizer import Tokenizer

# Raise it when the files change, or when the same corpus would be read or cleaned differently.
FORMAT_VERSION = 2

TOKENIZER = "tokenizer.model"
DROPPED = "dropped.jsonl"
FINDINGS = "findings.json"
SIDES = ("source", "target")


@dataclass
class Counts:
    """What became of a split's rows: read = kept + all that were dropped."""

    read: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)

    @property
    def lost(self) -> dict[str, int]:
        return {reason: count for reason, count in self.dropped.items() if reason != "held_out"}


class Findings(BaseModel):
    """All that preparing found out, apart from the tokenizer and the ids."""

    held: dict[str, list[Pair]] = {}  # `valid`, and `test` if there is one
    counts: dict[str, Counts] = {}
    digests: dict[str, str] = {}  # of each split's pairs, wherever they were read from
    weights: list[tuple[int, float]] = []  # each training corpus's kept pairs and weight
    first_rows: list[Row] = []  # of each training corpus
    dropped_examples: dict[str, list[Row]] = {}  # by reason
    waived_rules: list[str] = []


@dataclass(frozen=True)
class PreparedData:
    tokenizer: Tokenizer
    train: EncodedPairs
    dropped: Path  # JSON Lines: every row that is not kept, with its file, line and reason
    findings: Findings

    @property
    def held(self) -> dict[str, list[Pair]]:
        return self.findings.held

    @property
    def counts(self) -> dict[str, Counts]:
        return self.findings.counts

    @property
    def digests(self) -> dict[str, str]:
        return self.findings.digests


def side_files(folder: Path, side: str) -> tuple[Path, Path, Path]:
    """The ids of every row, end to end, and the starts and the lengths of the kept ones."""
    return folder / f"{side}.ids", folder / f"{side}.starts.npy", folder / f"{side}.lengths.npy"


def open_entry(folder: Path) -> PreparedData:
    tokenizer = Tokenizer.load(folder / TOKENIZER)
    findings = Findings.model_validate_json((folder / FINDINGS).read_bytes())
    source, target = (_open_side(folder, side, tokenizer.size) for side in SIDES)
    train = EncodedPairs(source, target, findings.weights)
    return PreparedData(tokenizer, train, folder / DROPPED, findings)


def _open_side(folder: Path, side: str, vocab_size: int) -> Sentences:
    ids, *index = side_files(folder, side)
    starts, lengths = (np.asarray(np.load(path, mmap_mode="r")) for path in index)
    return Sentences(MappedIds(ids, vocab_size), starts, lengths)
