"""Builds a cache entry in a few passes over the corpus. No pass holds all the text in memory.

1. Read the corpora into a temporary file, inspect their text, and apply the cleaning rules.
   Then find the misaligned rows, which takes a word table.
2. Train the tokenizer, or fit a trained model's, on the rows that are not dropped or held out.
3. Encode every row. Only now do we know which rows are too long, so each status is decided again.
4. Count the rows, and write the dropped ones to a file.
"""

import hashlib
import json
import marshal
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, compress, islice, repeat, starmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from mtrain.alignment.stems import Floats
from mtrain.batches.corpus_cache import (
    DROPPED,
    SIDES,
    STATS,
    CorpusStats,
    Counts,
    Example,
    side_files,
)
from mtrain.batches.mixture import balanced
from mtrain.batches.vocabulary import fit_tokenizer
from mtrain.config.corpora import weight_of
from mtrain.config.parts import (
    CorpusPart,
    PartKind,
    directions_of,
    held_name,
    held_sets,
    is_mixed,
    parts_of,
)
from mtrain.config.schema import MAX_SUBWORDS, Config, DataConfig
from mtrain.corpus import filters
from mtrain.corpus.chunks import CorpusReader
from mtrain.corpus.encoded import Indices, Lengths, SentenceWriter, starts_of
from mtrain.corpus.filters import HELD_SPLITS, KEPT, Filter, FilterResults, Mask, RowStatus
from mtrain.corpus.misaligned import find_misaligned, first_shift
from mtrain.corpus.spelling.survey import SpellingSurvey
from mtrain.corpus.synthetic import sentences_of
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent, ticking
from mtrain.formats.rows import Pair, Row
from mtrain.languages import LanguagePair
from mtrain.memory.hints import write_matches, write_memory
from mtrain.memory.matches import key_of
from mtrain.text.normalize import clean_source
from mtrain.text.tags import tags_to_learn
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

EXAMPLES = 3  # rows to show for each corpus and for each drop reason
ENCODING_THREADS = 4  # more threads would only wait for the Python code


def write_entry(
    folder: Path,
    config: Config,
    tokenizer: Tokenizer | None,
    reader: CorpusReader,
    on_event: ProgressListener,
    fit: bool,
) -> None:
    """Write all the files of a cache entry. Train a tokenizer, or take or `fit` the given one."""
    data, survey = config.data, SpellingSurvey(reader)
    with TemporaryFile(dir=folder) as temporary, (folder / DROPPED).open("wb") as dropped:
        rows, counter = _RowFile(temporary, on_event), _RowCounter(dropped)
        _read_evaluation_sets(data, survey, counter, reader.warnings)
        results, first_rows = _read_training_rows(data, survey, rows, counter.held)
        scores = _find_misaligned(rows, results, data, reader.warnings)

        if tokenizer is None or fit:
            kept = _decide_status(results, rows, data, counter).kept
            if tokenizer:
                texts = compress(rows.read("Finding the subwords"), kept.tobytes())
                tokenizer = fit_tokenizer(tokenizer, texts, config)
            else:
                tokenizer = _train_tokenizer(rows, kept, config, on_event)

        cleans = reader.normalize and not data.both_directions  # there, a source is a target too
        lengths = _encode(rows, tokenizer, cleans, folder, config.threads)
        results.rows_to_drop["too_long"] = _too_long(lengths, results.is_usable, data)
        status = _decide_status(results, rows, data, counter)

        _count(rows, status, scores, data, counter)
        if data.fuzzy_matches:
            _find_matches(rows, results, status.kept, data, counter.held, folder)

    _write_index(folder, lengths, status.kept)
    stats = counter.stats()
    stats.weights = [(size, weight_of(part.corpus)) for part, size in rows.count(status.kept)]
    stats.first_rows, stats.waived_rules = first_rows, status.skipped_rules
    stats.spelling = survey.report()
    stats.warnings = reader.warnings + stats.spelling.warnings
    (folder / STATS).write_bytes(stats.model_dump_json().encode())
    for name, content in tokenizer.files.items():
        (folder / name).write_bytes(content)


class _RowFile:
    """A temporary file of rows, which is read in chunks. Each pass reports its progress."""

    def __init__(self, file: IO[bytes], on_event: ProgressListener) -> None:
        self._file, self._on_event = file, on_event
        self._size = 0
        self._places: dict[int, tuple[int, int]] = {}  # by its first row: a chunk's start and size
        self.parts: list[tuple[CorpusPart, int]] = []  # in order, each with the number of its rows

    def append(self, chunk: list[Row]) -> None:
        columns = list(zip(*chunk, strict=True))  # a few long lists are read faster than many short
        self._places[self._size] = self._file.tell(), self._file.write(marshal.dumps(columns))
        self._size += len(chunk)
        self._on_event(StageEvent("Reading", self._size, None, "rows"))

    def read_chunks(self, stage: str, span: slice | None = None) -> Iterator[list[Row]]:
        """All rows, or those of one part."""
        done, end = (span.start, span.stop) if span else (0, self._size)
        while done < end:
            start, size = self._places[done]
            self._file.seek(start)
            fields = zip(*marshal.loads(self._file.read(size)), strict=True)
            chunk: list[Row] = list(map(tuple.__new__, repeat(Row), fields))  # faster than `_make`
            yield chunk
            done += len(chunk)
            self._on_event(StageEvent(stage, done, self._size, "rows"))

    def read(self, stage: str) -> Iterator[Row]:
        return chain.from_iterable(self.read_chunks(stage))

    def read_with_parts(self, stage: str) -> Iterator[tuple[Row, CorpusPart]]:
        return zip(self.read(stage), chain.from_iterable(starmap(repeat, self.parts)), strict=True)

    def spans(self) -> Iterator[tuple[CorpusPart, slice]]:
        end = 0
        for part, size in self.parts:
            yield part, slice(end, end := end + size)

    def count(self, chosen: Mask) -> list[tuple[CorpusPart, int]]:
        """How many of each part's rows are chosen."""
        return [(part, int(chosen[span].sum())) for part, span in self.spans()]


class _RowCounter:
    """Counts the rows of each split. Hashes the kept rows, and writes the others to a file."""

    def __init__(self, dropped: IO[bytes]) -> None:
        self._dropped = dropped
        self._counts: defaultdict[str, Counts] = defaultdict(Counts)
        self._hashes: defaultdict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
        self._examples: defaultdict[str, list[Example]] = defaultdict(list)
        self.held: dict[str, list[Pair]] = {}  # the validation and test pairs

    def keep(self, split: str, row: Row, label: str = "1") -> None:
        """`label` is hashed with the row: its weight, and any direction but the main one."""
        counts = self._counts[split]
        counts.read += 1
        counts.kept += 1
        self._hashes[split].update(f"{label}\t{row.source}\t{row.target}\n".encode())
        if split.startswith(HELD_SPLITS):
            self.held.setdefault(split, []).append(Pair(row.source, row.target))

    def drop(
        self, split: str, row: Row, reason: str, languages: LanguagePair, score: float | None = None
    ) -> None:
        counts = self._counts[split]
        counts.read += 1
        counts.dropped[reason] = counts.dropped.get(reason, 0) + 1
        if len(self._examples[reason]) < EXAMPLES:
            self._examples[reason].append(Example(row, languages))
        record = {"split": split, "file": row.file, "line": row.line, "reason": reason}
        if score is not None:
            record["score"] = round(score, 4)
        record |= {"source": row.source, "target": row.target}
        self._dropped.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def stats(self) -> CorpusStats:
        order = [*(kind.value for kind in PartKind), *HELD_SPLITS]
        splits = sorted(self._counts, key=lambda name: (order.index(name.partition(".")[0]), name))
        return CorpusStats(
            held={split: self.held[split] for split in splits if split in self.held},
            counts={split: self._counts[split] for split in splits},
            digests={split: self._hashes[split].hexdigest() for split in splits},
            dropped_examples=self._examples,
        )


def _read_evaluation_sets(
    data: DataConfig, survey: SpellingSurvey, counter: _RowCounter, warnings: list[str]
) -> None:
    """Read the validation and test corpora. The cleaning rules do not apply to them."""
    for split, corpora in zip(HELD_SPLITS, (data.valid, data.test), strict=True):
        problems: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for corpus in corpora if isinstance(corpora, list) else ():
            languages = data.languages_of(corpus)
            name = held_name(split, languages, data)
            found, chunks = problems[name], list(survey.read_pairs(corpus, split))
            if shift := first_shift(chunks, languages):
                warnings.append(f"data.{split}: {shift}")
            for row in chain.from_iterable(chunks):
                found[row.problem] += 1
                if row.problem:
                    counter.drop(name, row, row.problem, languages, row.score)
                else:
                    counter.keep(name, row)
        for name, found in problems.items():
            if not any(pair.source and pair.target for pair in counter.held.get(name, ())):
                raise _no_pairs_error(name, found)


def _read_training_rows(
    data: DataConfig, survey: SpellingSurvey, rows: _RowFile, held: dict[str, list[Pair]]
) -> tuple[FilterResults, list[Example]]:
    """Fill `rows`. Return the filter results, and each corpus's first pairs, main ones first."""
    held_sources = (pair.source for pair in chain(*held.values()))
    row_filter = Filter(data, held_sources)
    main_rows, first_rows = list[Example](), list[Example]()
    for part in parts_of(data):
        size, first = 0, list[Example]()
        for chunk in survey.read(part):
            rows.append(chunk)
            row_filter.add(chunk, part)
            size += len(chunk)
            usable = (Example(row, part.languages) for row in chunk if row.is_usable)
            first += islice(usable, EXAMPLES - len(first))
        rows.parts.append((part, size))
        first_rows += first
        if part.languages == data.languages and first and not main_rows:
            main_rows, first_rows = first, first_rows[: -len(first)]
    if not main_rows:
        raise _no_pairs_error("train", Counter(row.problem for row in rows.read("Counting")))
    return row_filter.results(), main_rows + first_rows


def _find_misaligned(
    rows: _RowFile, results: FilterResults, data: DataConfig, warnings: list[str]
) -> Floats:
    """Add them to the results, and return each row's score. Each corpus is judged on its own."""
    candidates, is_on = results.is_usable.copy(), data.clean.misaligned
    for dropped in results.rows_to_drop.values():
        candidates[dropped] = False
    scores, is_wrong = np.zeros(len(candidates), np.float32), np.zeros_like(candidates)
    for part, span in rows.spans():
        if part.kind is PartKind.REAL:
            chunks = partial(rows.read_chunks, "Comparing the sides", span)
            found = find_misaligned(chunks, candidates[span], part.languages, only_shifts=not is_on)
            if is_on:
                found.check()
            if found.first_shift:
                warnings.append(f"data.train: {found.first_shift}")
            scores[span], is_wrong[span] = found.scores, found.is_wrong
    results.rows_to_drop["misaligned"] = np.flatnonzero(is_wrong)
    return scores


def _decide_status(
    results: FilterResults, rows: _RowFile, data: DataConfig, counter: _RowCounter
) -> RowStatus:
    """With several directions or with text, a held-out sentence could come back on any side."""
    status = filters.decide_status(results, data)
    if is_mixed(data):
        is_held = status.held
        taken = compress(rows.read("Holding out"), is_held.tobytes()) if is_held.any() else ()
        sets, named = held_sets(data), counter.held if data.clean.overlap else {}
        pairs = [(x, sets[name]) for name, each in named.items() for x in each]
        pairs += ((Pair(row.source, row.target), data.languages) for row in taken)
        sides = [side for pair, languages in pairs for side in zip(pair, languages, strict=True)]
        # Text is split into sentences, and so its rows may hold a part of a held-out side.
        sentences = (each for side in sides for each in sentences_of(*side))
        filters.drop_held_text(status, results, chain((text for text, _ in sides), sentences))
    return status


def _no_pairs_error(split: str, problems: Counter[str | None]) -> InputError:
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in problems.items() if reason)
    exception = f", except rows that are dropped ({dropped})" if dropped else ""
    return InputError(f"data.{split}: no pair has text on both sides{exception}. Check the corpus.")


def _train_tokenizer(
    rows: _RowFile, kept: Mask, config: Config, on_event: ProgressListener
) -> Tokenizer:
    """In a run with several directions, a small language is repeated to get its own subwords."""
    data, sizes = config.data, Counter[str]()
    for part, size in rows.count(kept):
        sizes.update(dict.fromkeys(part.languages, size * (part.kind is not PartKind.TEXT)))
    repeats = {key: round(balanced(size, max(sizes.values()))) for key, size in sizes.items()}
    has_text = any(part.kind is not PartKind.REAL for part, _ in rows.parts)
    with ExitStack() as stack:

        def lines() -> Iterator[str]:
            for row, part in compress(rows.read_with_parts("Sampling"), kept.tobytes()):
                if part.kind is not PartKind.TEXT:
                    source = row.source if data.both_directions else clean_source(row.source)
                    yield from repeat(source, repeats[part.languages.source])
                    yield from repeat(row.target, repeats[part.languages.target])
            stack.enter_context(ticking("Learning subwords", on_event))  # after the last line

        tags = tags_to_learn(directions_of(data), has_text)
        return SentencePieceTokenizer.train(
            lines(), config.tokenizer, config.seed, reserve=data.augment, tags=tags
        )


def _encode(
    rows: _RowFile, tokenizer: Tokenizer, cleans: bool, folder: Path, threads: int | None
) -> list[Lengths]:
    """Write the token ids of each side to a file. Return the source and the target lengths."""
    threads = min(threads or ENCODING_THREADS, ENCODING_THREADS)
    with ExitStack() as stack:
        files = [stack.enter_context(side_files(folder, side)[0].open("wb")) for side in SIDES]
        sources, targets = (SentenceWriter(file, tokenizer.size) for file in files)
        for chunk in rows.read_chunks("Encoding"):
            texts = (clean_source(row.source) if cleans else row.source for row in chunk)
            sources.add(tokenizer.encode_source(texts, threads))
            targets.add(tokenizer.encode_target((row.target for row in chunk), threads))
    return [sources.lengths, targets.lengths]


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
    rows: _RowFile, status: RowStatus, scores: Floats, data: DataConfig, counter: _RowCounter
) -> None:
    last, split, label = None, "", ""
    for (row, part), code, score in zip(
        rows.read_with_parts("Counting"), status.codes.tobytes(), scores.data, strict=True
    ):
        if part is not last:
            last, split, label = part, part.kind.value, f"{weight_of(part.corpus):g}"
            label += f" {part.languages}" * (part.languages != data.languages)
        name = status.names[code]
        if name == KEPT:
            counter.keep(split, row, label)
        elif name in HELD_SPLITS:
            counter.drop(split, row, "held_out", part.languages)
            counter.keep(name, row)
        else:
            own = score if name == "misaligned" else row.score
            counter.drop(split, row, name, part.languages, own)


def _find_matches(
    rows: _RowFile,
    results: FilterResults,
    kept: Mask,
    data: DataConfig,
    held: dict[str, list[Pair]],
    folder: Path,
) -> None:
    """The memory also has the pairs that cleaning has dropped, but no source that is held out."""

    def main_rows(stage: str, chosen: Mask) -> Iterator[Row]:
        found = compress(rows.read_with_parts(stage), chosen.tobytes())
        return (row for row, x in found if (x.languages, x.kind) == (data.languages, PartKind.REAL))

    held_out = {key_of(pair.source) for pair in chain(*held.values())}
    chosen = results.is_usable & ~filters.has_source_among(results, held_out)
    candidates = main_rows("Indexing the memory", chosen)
    approved = (row for row in candidates if key_of(row.source) not in held_out)
    memory = write_memory(approved, folder)
    write_matches(main_rows("Finding near matches", kept), memory, data.min_similarity, folder)


def _write_index(folder: Path, lengths: list[Lengths], kept: Mask) -> None:
    for side, all_lengths in zip(SIDES, lengths, strict=True):
        _, starts_file, lengths_file = side_files(folder, side)
        np.save(starts_file, starts_of(all_lengths)[kept])
        np.save(lengths_file, all_lengths[kept])
