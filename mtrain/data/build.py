"""Preparing a corpus in four passes, none of which holds its text in memory.

1. Read: parse the corpora into a spool, and note what the cleaning rules object to.
2. Learn the subwords, from rows that are neither dropped nor held out.
3. Encode every row. Only this shows which are too long, so the fates are then decided anew.
4. Account for each row.
"""

import hashlib
import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, compress, islice, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from mtrain.config.corpora import Corpus, weight_of
from mtrain.config.schema import MAX_SUBWORDS, Config, DataConfig
from mtrain.data.cache import DROPPED, FINDINGS, SIDES, TOKENIZER, CorpusStats, Counts, side_files
from mtrain.data.cleaning import (
    HELD_SPLITS,
    KEPT,
    Fates,
    Mask,
    Survey,
    Surveyor,
    decide_fates,
    is_whole_pair,
)
from mtrain.data.dataset import Lengths, Sentences, id_type, starts_of
from mtrain.data.readers import read_rows
from mtrain.data.rows import Pair, Row
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent, ticking
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer, compose

CHUNK_ROWS = 2000
CHUNK_CHARACTERS = 1_000_000


class Spool:
    """A scratch file with a chunk of rows on each line. Each pass over it tells its progress."""

    def __init__(self, scratch: IO[bytes], on_event: ProgressListener) -> None:
        self._scratch, self._on_event = scratch, on_event
        self._size = 0

    def record(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        """Add the rows, and hand them on in chunks."""
        for chunk in _in_chunks(rows):
            self._scratch.write(json.dumps(chunk, ensure_ascii=False).encode() + b"\n")
            self._size += len(chunk)
            self._on_event(StageEvent("Reading", self._size, None, "rows"))
            yield chunk

    def chunks(self, stage: str) -> Iterator[list[Row]]:
        self._scratch.seek(0)
        done = 0
        for line in self._scratch:
            chunk = list(map(Row._make, json.loads(line)))
            yield chunk
            done += len(chunk)
            self._on_event(StageEvent(stage, done, self._size, "rows"))

    def rows(self, stage: str) -> Iterator[Row]:
        for chunk in self.chunks(stage):
            yield from chunk


def _in_chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(row.source) + len(row.target)
        if len(chunk) == CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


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

    def findings(self) -> CorpusStats:
        splits = [split for split in ("train", "valid", "test") if split in self._counts]
        return CorpusStats(
            held={split: self.held[split] for split in splits[1:]},
            counts={split: self._counts[split] for split in splits},
            digests={split: self._hashes[split].hexdigest() for split in splits},
            dropped_examples=self._examples,
        )


ENCODING_THREADS = 4  # more would wait for Python


def write_entry(
    folder: Path,
    config: Config,
    tokenizer: Tokenizer | None,
    normalize: bool,
    on_event: ProgressListener,
) -> None:
    data = config.data
    with TemporaryFile(dir=folder) as scratch, (folder / DROPPED).open("wb") as dropped:
        spool, ledger = Spool(scratch, on_event), Ledger(dropped)
        _read_given_sets(data, normalize, ledger)
        survey, sizes, first_rows = _read_training_rows(data, normalize, spool, ledger)
        tokenizer = tokenizer or _learn(spool, decide_fates(survey, data).kept, config, on_event)
        lengths = _encode(spool, tokenizer, folder, config.threads)
        fates = decide_fates(_with_too_long(survey, lengths, data), data)
        weights = [weight_of(corpus) for corpus in data.train]
        _account(spool, fates, chain.from_iterable(map(repeat, weights, sizes)), ledger)

    _write_index(folder, lengths, fates.kept)
    kept_sizes = [int(part.sum()) for part in np.split(fates.kept, np.cumsum(sizes)[:-1])]
    findings = ledger.findings()
    findings.weights = list(zip(kept_sizes, weights, strict=True))
    findings.first_rows, findings.waived_rules = first_rows, fates.waived
    (folder / FINDINGS).write_bytes(findings.model_dump_json().encode())
    (folder / TOKENIZER).write_bytes(tokenizer.serialised)


def _read(corpus: Corpus, split: str, data: DataConfig, normalize: bool) -> Iterator[Row]:
    rows = read_rows(corpus, split, data.languages)
    if not normalize:
        return rows
    return (Row(compose(row.source), compose(row.target), *row[2:]) for row in rows)


def _read_given_sets(data: DataConfig, normalize: bool, ledger: Ledger) -> None:
    """No rule applies to these. Only a row that is no pair is left out."""
    for split, corpora in zip(HELD_SPLITS, (data.valid, data.test), strict=True):
        if isinstance(corpora, list):
            for corpus in corpora:
                for row in _read(corpus, split, data, normalize):
                    if row.problem:
                        ledger.drop(split, row, row.problem)
                    else:
                        ledger.keep(split, row)
            if not any(map(all, ledger.held.get(split, ()))):
                raise _no_pairs(split)


def _read_training_rows(
    data: DataConfig, normalize: bool, spool: Spool, ledger: Ledger
) -> tuple[Survey, list[int], list[Row]]:
    """The survey, each corpus's number of rows, and its first few."""
    surveyor = Surveyor(data.clean, (pair.source for pair in chain(*ledger.held.values())))
    sizes, first_rows = [], []
    for corpus in data.train:
        size, first = 0, list[Row]()
        for chunk in spool.record(_read(corpus, "train", data, normalize)):
            surveyor.add(chunk, weight_of(corpus))
            size += len(chunk)
            first += islice(filter(is_whole_pair, chunk), EXAMPLES - len(first))
        sizes.append(size)
        first_rows += first
    if not first_rows:
        raise _no_pairs("train")
    return surveyor.finish(), sizes, first_rows


def _no_pairs(split: str) -> InputError:
    return InputError(f"data.{split}: no pair has text on both sides. Check the corpus.")


def _learn(spool: Spool, kept: Mask, config: Config, on_event: ProgressListener) -> Tokenizer:
    with ExitStack() as stack:

        def lines() -> Iterator[str]:
            for row in compress(spool.rows("Sampling"), kept.tobytes()):
                yield from (row.source, row.target)
            stack.enter_context(ticking("Learning subwords", on_event))  # which begins now

        return SentencePieceTokenizer.train(lines(), config.tokenizer, config.seed)


def _encode(spool: Spool, tokenizer: Tokenizer, folder: Path, threads: int | None) -> list[Lengths]:
    """Write each side's ids, and return its lengths."""
    threads = min(threads or ENCODING_THREADS, ENCODING_THREADS)
    lengths = [array("i") for _ in SIDES]
    with ExitStack() as stack:
        files = [stack.enter_context(side_files(folder, side)[0].open("wb")) for side in SIDES]
        for chunk in spool.chunks("Encoding"):
            sources = tokenizer.encode_source((row.source for row in chunk), threads)
            targets = tokenizer.encode_target((row.target for row in chunk), threads)
            for ids, file, known in zip([sources, targets], files, lengths, strict=True):
                sentences = Sentences.of(ids)
                file.write(sentences.ids[:].astype(id_type(tokenizer.size)).tobytes())
                known.frombytes(sentences.lengths.tobytes())
    return [np.asarray(side) for side in lengths]


def _with_too_long(survey: Survey, lengths: list[Lengths], data: DataConfig) -> Survey:
    longest = data.max_length if data.clean.too_long else MAX_SUBWORDS
    is_too_long = np.maximum(*lengths) - 1 > longest  # less the end token
    if is_too_long[survey.is_whole].all():
        raise InputError(
            f"data.max_length: every training pair has a side of more than {longest} subwords. "
            "Raise it, or put one sentence on each line."
        )
    return replace(survey, objections=survey.objections | {"too_long": np.flatnonzero(is_too_long)})


def _account(spool: Spool, fates: Fates, weights: Iterable[float], ledger: Ledger) -> None:
    for row, code, weight in zip(
        spool.rows("Counting"), fates.codes.tobytes(), weights, strict=True
    ):
        fate = fates.names[code]
        if fate == KEPT:
            ledger.keep("train", row, weight)
        elif fate in HELD_SPLITS:
            ledger.drop("train", row, "held_out")
            ledger.keep(fate, row)
        else:
            ledger.drop("train", row, fate)


def _write_index(folder: Path, lengths: list[Lengths], kept: Mask) -> None:
    for side, all_lengths in zip(SIDES, lengths, strict=True):
        _, starts_file, lengths_file = side_files(folder, side)
        np.save(starts_file, starts_of(all_lengths)[kept])
        np.save(lengths_file, all_lengths[kept])
