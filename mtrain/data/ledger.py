"""Accounting for every row of every split."""

import hashlib
import json
from collections import defaultdict
from typing import IO

from mtrain.data.entry import Counts, Findings
from mtrain.data.rows import Pair, Row

EXAMPLES = 3


class Ledger:
    """Counts and hashes the rows that are kept, and writes down those that are not."""

    def __init__(self, dropped: IO[bytes]) -> None:
        self._dropped = dropped
        self._counts: defaultdict[str, Counts] = defaultdict(Counts, train=Counts())
        self._hashes: defaultdict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
        self._examples: defaultdict[str, list[Row]] = defaultdict(list)
        self.held: dict[str, list[Pair]] = {}

    def keep(self, split: str, row: Row, weight: float = 1) -> None:
        counts = self._counts[split]
        counts.read += 1
        counts.kept += 1
        self._hashes[split].update(f"{weight:g}\t{row.source}\t{row.target}\n".encode())
        if split != "train":
            self.held.setdefault(split, []).append(Pair(row.source, row.target))

    def drop(self, split: str, row: Row, reason: str) -> None:
        counts = self._counts[split]
        counts.read += 1
        counts.dropped[reason] = counts.dropped.get(reason, 0) + 1
        if len(self._examples[reason]) < EXAMPLES:
            self._examples[reason].append(row)
        record = {"split": split, "file": row.file, "line": row.line, "reason": reason}
        record |= {"source": row.source, "target": row.target}
        self._dropped.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def findings(self) -> Findings:
        splits = [split for split in ("train", "valid", "test") if split in self._counts]
        return Findings(
            held={split: self.held[split] for split in splits[1:]},
            counts={split: self._counts[split] for split in splits},
            digests={split: self._hashes[split].hexdigest() for split in splits},
            dropped_examples=self._examples,
        )
