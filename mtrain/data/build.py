"""Builds a cache entry in four passes over the corpus. No pass holds all the text in memory.

1. Read the corpora into a temporary file, inspect their text, and apply the cleaning rules.
2. Train the tokenizer, or fit a pretrained one, on the rows that are not dropped or held out.
3. Encode every row. Only now do we know which rows are too long, so each status is decided again.
4. Count the rows, and write the dropped ones to a file.
"""

import hashlib
import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, compress, islice, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np

from mtrain.config.corpora import Corpus, named_files, weight_of
from mtrain.config.schema import MAX_SUBWORDS, Config, DataConfig
from mtrain.data import cleaning
from mtrain.data.cache import DROPPED, SIDES, STATS, CorpusStats, Counts, side_files
from mtrain.data.cleaning import HELD_SPLITS, KEPT, Filter, FilterResults, Mask, RowStatus
from mtrain.data.dataset import Indices, Lengths, Sentences, id_type, starts_of
from mtrain.data.inspection import Inspection
from mtrain.data.readers import read_rows
from mtrain.data.rows import Pair, Row
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent, ticking
from mtrain.text.normalize import clean_source
from mtrain.text.pretrained import PretrainedTokenizer
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer, compose

CHUNK_ROWS = 2000
CHUNK_CHARACTERS = 1_000_000
EXAMPLES = 3  # rows to show for each corpus and for each drop reason
ENCODING_THREADS = 4  # more threads would only wait for the Python code


class Rules(NamedTuple):
    """The rules that are newer than some stored runs. Such a run resumes without them."""

    normalize: bool
    keep_short_copies: bool
    drop_unconfirmed: bool  # and rejected segments
    interpret_tables: bool  # their quotes, unusual headers and the languages of each record


def write_entry(
    folder: Path,
    config: Config,
    tokenizer: Tokenizer | None,
    rules: Rules,
    on_event: ProgressListener,
    fit: bool,
) -> None:
    """Write all the files of a cache entry. Train a tokenizer, or take or `fit` the given one."""
    data = config.data
    weights = [weight_of(corpus) for corpus in data.train]
    with TemporaryFile(dir=folder) as temporary, (folder / DROPPED).open("wb") as dropped:
        rows, counter = _RowFile(temporary, on_event), _RowCounter(dropped)
        reader = _Reader(data, rules)
        _read_evaluation_sets(data, reader, counter)
        results, sizes, first_rows = _read_training_rows(data, reader, rows, counter.held)

        if tokenizer is None:
            status = cleaning.decide_status(results, data)
            tokenizer = _train_tokenizer(rows, status.kept, config, on_event)
        elif fit and isinstance(tokenizer, PretrainedTokenizer):
            status = cleaning.decide_status(results, data)
            tokenizer = _fit_tokenizer(tokenizer, rows, status.kept, config.tokenizer.trim)

        lengths = _encode(rows, tokenizer, rules.normalize, folder, config.threads)
        results.rows_to_drop["too_long"] = _too_long(lengths, results.is_usable, data)
        status = cleaning.decide_status(results, data)

        _count(rows, status, chain.from_iterable(map(repeat, weights, sizes)), counter)

    _write_index(folder, lengths, status.kept)
    kept_sizes = [int(part.sum()) for part in np.split(status.kept, np.cumsum(sizes)[:-1])]
    stats = counter.stats()
    stats.weights = list(zip(kept_sizes, weights, strict=True))
    stats.first_rows, stats.waived_rules = first_rows, status.skipped_rules
    stats.warnings = reader.warnings
    (folder / STATS).write_bytes(stats.model_dump_json().encode())
    for name, content in tokenizer.files.items():
        (folder / name).write_bytes(content)


class _Reader:
    """Reads corpora under a run's rules, and collects the warnings about their text."""

    def __init__(self, data: DataConfig, rules: Rules) -> None:
        self.rules, self._languages = rules, data.languages
        self.warnings: list[str] = []

    def read_each(self, corpora: list[Corpus], split: str) -> Iterator[Iterator[list[Row]]]:
        """For each corpus, its rows in chunks."""
        named = named_files(corpora, self._languages)
        for corpus in corpora:
            rows = read_rows(corpus, split, self._languages, not self.rules.interpret_tables, named)
            yield self._inspected(_in_chunks(_under_rules(rows, self.rules)), split)

    def _inspected(self, chunks: Iterable[list[Row]], split: str) -> Iterator[list[Row]]:
        inspection = Inspection(self._languages)
        for chunk in chunks:
            inspection.add(chunk)
            yield chunk
        self.warnings += (f"data.{split}: {warning}" for warning in inspection.warnings())


class _RowFile:
    """A temporary file of rows, with one chunk on each line. Each pass reports its progress."""

    def __init__(self, file: IO[bytes], on_event: ProgressListener) -> None:
        self._file, self._on_event = file, on_event
        self._size = 0

    def append(self, chunk: list[Row]) -> None:
        columns = list(zip(*chunk, strict=True))  # a few long lists are read faster than many short
        self._file.write(json.dumps(columns, ensure_ascii=False).encode() + b"\n")
        self._size += len(chunk)
        self._on_event(StageEvent("Reading", self._size, None, "rows"))

    def read_chunks(self, stage: str) -> Iterator[list[Row]]:
        self._file.seek(0)
        done = 0
        for line in self._file:
            chunk = list(map(Row._make, zip(*json.loads(line), strict=True)))
            yield chunk
            done += len(chunk)
            self._on_event(StageEvent(stage, done, self._size, "rows"))

    def read(self, stage: str) -> Iterator[Row]:
        return chain.from_iterable(self.read_chunks(stage))


class _RowCounter:
    """Counts the rows of each split. Hashes the kept rows, and writes the others to a file."""

    def __init__(self, dropped: IO[bytes]) -> None:
        self._dropped = dropped
        self._counts: defaultdict[str, Counts] = defaultdict(Counts, train=Counts())
        self._hashes: defaultdict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
        self._examples: defaultdict[str, list[Row]] = defaultdict(list)
        self.held: dict[str, list[Pair]] = {}  # the validation and test pairs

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

    def stats(self) -> CorpusStats:
        splits = [split for split in ("train", "valid", "test") if split in self._counts]
        return CorpusStats(
            held={split: self.held[split] for split in splits[1:]},
            counts={split: self._counts[split] for split in splits},
            digests={split: self._hashes[split].hexdigest() for split in splits},
            dropped_examples=self._examples,
        )


def _read_evaluation_sets(data: DataConfig, reader: _Reader, counter: _RowCounter) -> None:
    """Read the validation and test corpora. The cleaning rules do not apply to them."""
    for split, corpora in zip(HELD_SPLITS, (data.valid, data.test), strict=True):
        if isinstance(corpora, list):
            problems = Counter[str | None]()
            chunks = chain.from_iterable(reader.read_each(corpora, split))
            for row in chain.from_iterable(chunks):
                problems[row.problem] += 1
                if row.problem:
                    counter.drop(split, row, row.problem)
                else:
                    counter.keep(split, row)
            if not any(pair.source and pair.target for pair in counter.held.get(split, ())):
                raise _no_pairs_error(split, problems)


def _read_training_rows(
    data: DataConfig, reader: _Reader, rows: _RowFile, held: dict[str, list[Pair]]
) -> tuple[FilterResults, list[int], list[Row]]:
    """Fill `rows`. Return the filter results, and the size and the first rows of each corpus."""
    held_sources = (pair.source for pair in chain(*held.values()))
    row_filter = Filter(data.clean, held_sources, reader.rules.keep_short_copies)
    sizes, first_rows = [], []
    for corpus, chunks in zip(data.train, reader.read_each(data.train, "train"), strict=True):
        size, first = 0, list[Row]()
        for chunk in chunks:
            rows.append(chunk)
            row_filter.add(chunk, weight_of(corpus))
            size += len(chunk)
            first += islice((row for row in chunk if row.is_usable), EXAMPLES - len(first))
        sizes.append(size)
        first_rows += first
    if not first_rows:
        raise _no_pairs_error("train", Counter(row.problem for row in rows.read("Counting")))
    return row_filter.results(), sizes, first_rows


def _under_rules(rows: Iterable[Row], rules: Rules) -> Iterator[Row]:
    for row in rows:
        if row.problem in ("unconfirmed", "rejected") and not rules.drop_unconfirmed:
            row = row._replace(problem=None)
        if rules.normalize:
            source, target = compose(row.source), compose(row.target)
            if source is not row.source or target is not row.target:  # rare, and a new row is slow
                row = row._replace(source=source, target=target)
        yield row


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


def _no_pairs_error(split: str, problems: Counter[str | None]) -> InputError:
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in problems.items() if reason)
    exception = f", except rows that are dropped ({dropped})" if dropped else ""
    return InputError(f"data.{split}: no pair has text on both sides{exception}. Check the corpus.")


def _train_tokenizer(
    rows: _RowFile, kept: Mask, config: Config, on_event: ProgressListener
) -> Tokenizer:
    with ExitStack() as stack:

        def lines() -> Iterator[str]:
            for row in compress(rows.read("Sampling"), kept.tobytes()):
                yield from (clean_source(row.source), row.target)
            stack.enter_context(ticking("Learning subwords", on_event))  # after the last line

        return SentencePieceTokenizer.train(
            lines(), config.tokenizer, config.seed, reserve=config.data.augment
        )


def _fit_tokenizer(base: PretrainedTokenizer, rows: _RowFile, kept: Mask, trim: bool) -> Tokenizer:
    from mtrain.text.vocabulary import fit_vocabulary  # late: it needs the extra `pretrained`

    chunks = _in_chunks(compress(rows.read("Finding the subwords"), kept.tobytes()))
    texts = (([clean_source(x.source) for x in each], [x.target for x in each]) for each in chunks)
    return fit_vocabulary(base, texts, trim)


def _encode(
    rows: _RowFile, tokenizer: Tokenizer, normalize: bool, folder: Path, threads: int | None
) -> list[Lengths]:
    """Write the token ids of each side to a file. Return the source and the target lengths."""
    threads = min(threads or ENCODING_THREADS, ENCODING_THREADS)
    lengths = [array("i") for _ in SIDES]
    with ExitStack() as stack:
        files = [stack.enter_context(side_files(folder, side)[0].open("wb")) for side in SIDES]
        for chunk in rows.read_chunks("Encoding"):
            texts = (clean_source(row.source) if normalize else row.source for row in chunk)
            sources = tokenizer.encode_source(texts, threads)
            targets = tokenizer.encode_target((row.target for row in chunk), threads)
            for ids, file, side_lengths in zip([sources, targets], files, lengths, strict=True):
                sentences = Sentences.of(ids)
                file.write(sentences.ids[:].astype(id_type(tokenizer.size)).tobytes())
                side_lengths.frombytes(sentences.lengths.tobytes())
    return [np.asarray(side) for side in lengths]


def _too_long(lengths: list[Lengths], is_usable: Mask, data: DataConfig) -> Indices:
    limit = data.max_length if data.clean.too_long else MAX_SUBWORDS
    is_too_long = np.maximum(*lengths) - 1 > limit  # the end token does not count
    if is_too_long[is_usable].all():
        raise InputError(
            f"data.max_length: every training pair has a side of more than {limit} subwords. "
            "Raise it, or put one sentence on each line."
        )
    return np.flatnonzero(is_too_long)


def _count(
    rows: _RowFile, status: RowStatus, weights: Iterable[float], counter: _RowCounter
) -> None:
    codes = status.codes.tobytes()
    for row, code, weight in zip(rows.read("Counting"), codes, weights, strict=True):
        name = status.names[code]
        if name == KEPT:
            counter.keep("train", row, weight)
        elif name in HELD_SPLITS:
            counter.drop("train", row, "held_out")
            counter.keep(name, row)
        else:
            counter.drop("train", row, name)


def _write_index(folder: Path, lengths: list[Lengths], kept: Mask) -> None:
    for side, all_lengths in zip(SIDES, lengths, strict=True):
        _, starts_file, lengths_file = side_files(folder, side)
        np.save(starts_file, starts_of(all_lengths)[kept])
        np.save(lengths_file, all_lengths[kept])
