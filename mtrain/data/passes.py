"""Preparing a corpus in four passes, none of which holds its text in memory.

1. Read: parse the corpora into a spool, and note what the cleaning rules object to.
2. Learn the subwords, from rows that are neither dropped nor held out.
3. Encode every row. Only this shows which are too long, so the fates are then decided anew.
4. Account for each row.
"""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, compress, islice, repeat
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from mtrain.config.corpora import weight_of
from mtrain.config.schema import MAX_SUBWORDS, Config, DataConfig
from mtrain.data.encoded import Lengths, Sentences, starts_of
from mtrain.data.entry import DROPPED, FINDINGS, SIDES, TOKENIZER, side_files
from mtrain.data.ledger import EXAMPLES, Ledger
from mtrain.data.mapped import id_type
from mtrain.data.progress import ticking
from mtrain.data.readers import read_rows
from mtrain.data.rows import Row
from mtrain.data.rules import Mask, Survey, Surveyor, is_whole_pair
from mtrain.data.splits import HELD_SPLITS, KEPT, Fates, decide_fates
from mtrain.data.spool import Spool
from mtrain.errors import InputError
from mtrain.events import ProgressListener
from mtrain.text.tokenizer import Tokenizer

ENCODING_THREADS = 4  # more would wait for Python


def write_entry(
    folder: Path, config: Config, tokenizer: Tokenizer | None, tell: ProgressListener
) -> None:
    data = config.data
    with TemporaryFile(dir=folder) as scratch, (folder / DROPPED).open("wb") as dropped:
        spool, ledger = Spool(scratch, tell), Ledger(dropped)
        _read_given_sets(data, ledger)
        survey, sizes, first_rows = _read_training_rows(data, spool, ledger)
        tokenizer = tokenizer or _learn(spool, decide_fates(survey, data).kept, config, tell)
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


def _read_given_sets(data: DataConfig, ledger: Ledger) -> None:
    """No rule applies to these. Only a row that is no pair is left out."""
    for split, corpora in zip(HELD_SPLITS, (data.valid, data.test), strict=True):
        if isinstance(corpora, list):
            for corpus in corpora:
                for row in read_rows(corpus, split, data.languages):
                    if row.problem:
                        ledger.drop(split, row, row.problem)
                    else:
                        ledger.keep(split, row)
            if not any(map(all, ledger.held.get(split, ()))):
                raise _no_pairs(split)


def _read_training_rows(
    data: DataConfig, spool: Spool, ledger: Ledger
) -> tuple[Survey, list[int], list[Row]]:
    """The survey, each corpus's number of rows, and its first few."""
    surveyor = Surveyor(data.clean, (pair.source for pair in chain(*ledger.held.values())))
    sizes, first_rows = [], []
    for corpus in data.train:
        size, first = 0, list[Row]()
        for chunk in spool.record(read_rows(corpus, "train", data.languages)):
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


def _learn(spool: Spool, kept: Mask, config: Config, tell: ProgressListener) -> Tokenizer:
    with ExitStack() as stack:

        def lines() -> Iterator[str]:
            for row in compress(spool.rows("Sampling"), kept.tobytes()):
                yield from (row.source, row.target)
            stack.enter_context(ticking("Learning subwords", tell))  # which begins now

        return Tokenizer.train(lines(), config.tokenizer, config.seed)


def _encode(spool: Spool, tokenizer: Tokenizer, folder: Path, threads: int | None) -> list[Lengths]:
    """Write each side's ids, and return its lengths."""
    threads = min(threads or ENCODING_THREADS, ENCODING_THREADS)
    lengths = [array("i") for _ in SIDES]
    with ExitStack() as stack:
        files = [stack.enter_context(side_files(folder, side)[0].open("wb")) for side in SIDES]
        for chunk in spool.chunks("Encoding"):
            texts = [row.source for row in chunk], [row.target for row in chunk]
            for lines, file, known in zip(texts, files, lengths, strict=True):
                sentences = Sentences.encode(lines, tokenizer, threads)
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
