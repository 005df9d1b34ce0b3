"""From a config's corpora to what training needs: clean splits, a tokenizer and token ids."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from mtrain.config.corpora import text_files, weight_of
from mtrain.config.schema import Config, DataConfig
from mtrain.data.build import write_entry
from mtrain.data.cache import (
    DROPPED,
    FORMAT_VERSION,
    TOKENIZER,
    CorpusStats,
    building,
    claimed,
    entry_name,
    is_whole,
    open_entry,
    remove_debris,
    remove_other_entries,
)
from mtrain.data.cache import PreparedData as PreparedData
from mtrain.data.readers import corpus_digest
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

log = logging.getLogger(__name__)

LARGE_LOSS = 0.2


def prepare_data(
    config: Config, cache: Path, on_event: ProgressListener, tokenizer: Tokenizer | None = None
) -> PreparedData:
    """The config's data, from the cache if it is there. A `tokenizer` replaces the config's."""
    if tokenizer is None and config.tokenizer.model:
        tokenizer = SentencePieceTokenizer.load(config.tokenizer.model)
    normalize = tokenizer is None or tokenizer.normalizes
    with ticking("Checking the corpus and the cache", on_event):
        remove_debris(cache)
        key = _corpus_key(config.data, normalize)
        entry = _find_entry(cache, key, config, tokenizer)
        is_ready = is_whole(entry)
    if not is_ready:
        with claimed(entry, on_event):
            if not is_whole(entry):  # or another process has built it meanwhile
                _build(entry, key, config, tokenizer, normalize, on_event)
    data = open_entry(entry, normalize)
    _warn(data.findings)
    return data


def remove_stale_entries(cache: Path, keep: PreparedData) -> None:
    """Remove every other prepared corpus from a cache that nobody else uses."""
    remove_other_entries(cache, keep.dropped.parent)


def _corpus_key(data: DataConfig, normalize: bool) -> str:
    """All that decides the prepared corpus, apart from the tokenizer. No path is part of it."""
    key = data.model_dump(include={"max_length", "clean"}) | {"format": FORMAT_VERSION}
    if normalize:  # an entry without this key holds text that is not normalised
        key["normalized"] = True
    for split, given in [("valid", data.valid), ("test", data.test), ("train", data.train)]:
        key[split] = given
        if isinstance(given, list):
            key[split] = [
                (corpus_digest(corpus, split, data.languages), weight_of(corpus))
                for corpus in given
            ]
    return json.dumps(key)


def _find_entry(cache: Path, key: str, config: Config, tokenizer: Tokenizer | None) -> Path:
    """Where the corpus is, or is to be."""
    if tokenizer is None:
        return cache / entry_name(key, f"{config.tokenizer.model_dump_json()} {config.seed}")
    for entry in sorted(cache.glob(entry_name(key, None))):  # one may have learned this tokenizer
        with suppress(OSError):
            if (entry / TOKENIZER).read_bytes() == tokenizer.serialised and is_whole(entry):
                return entry
    return cache / entry_name(key, tokenizer.sha256)


def _build(
    entry: Path,
    key: str,
    config: Config,
    tokenizer: Tokenizer | None,
    normalize: bool,
    on_event: ProgressListener,
) -> None:
    with building(entry) as folder:
        write_entry(folder, config, tokenizer, normalize, on_event)
        with ticking("Checking the corpus and the cache", on_event):
            if _has_changed(config.data, normalize, key):
                raise InputError(
                    "data: a corpus changed while it was read. Try again when it is complete."
                )


def _has_changed(data: DataConfig, normalize: bool, key: str) -> bool:
    """A named pipe can't be read again, and its digest never comes twice."""
    paths = (path for corpus in data.corpora for path in text_files(corpus, data.languages))
    return not any(path.is_fifo() for path in paths) and _corpus_key(data, normalize) != key


def _warn(findings: CorpusStats) -> None:
    for rule in findings.waived_rules:
        log.warning(
            f"data.clean.{rule} would leave nothing to train on, so it is NOT APPLIED. Check the "
            "corpus, or set it to false."
        )
    for split, counts in findings.counts.items():
        lost = sum(counts.lost.values())
        # A score is only comparable on the whole set, so there each row is worth a warning.
        if lost > (LARGE_LOSS * counts.read if split == "train" else 0):
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.lost.items())
            log.warning(
                f"{100 * lost / counts.read:.3g}% of data.{split} is DROPPED: {lost:,} of "
                f"{counts.read:,} rows ({reasons}). --dry-run shows examples, and the run's "
                f"{DROPPED} all of them."
            )
