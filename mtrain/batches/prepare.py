"""Turns the corpora of a config into what training needs: clean splits, a tokenizer and ids."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from mtrain.batches.build import write_entry
from mtrain.batches.corpus_cache import (
    DROPPED,
    FORMAT_VERSION,
    CorpusStats,
    PreparedData,
    corpus_cache,
    open_entry,
    write_checksums,
)
from mtrain.config.corpora import TRANSLATIONS, weight_of
from mtrain.config.parts import CorpusPart, PartKind, directions_of, is_mixed, parts_of
from mtrain.config.schema import Config, DataConfig
from mtrain.corpus.chunks import CorpusReader
from mtrain.corpus.folders import data_files
from mtrain.corpus.synthetic import Teacher
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.formats.hub_datasets import opening_once
from mtrain.storage.disk_cache import DiskCache, cache_key
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tags import SYNTHETIC, check_tags
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

log = logging.getLogger(__name__)

WARNING_SHARE = 0.2  # warn if more than this share of the training rows is dropped
_NAMES = {PartKind.SYNTHETIC.value: "the synthetic pairs", PartKind.TEXT.value: "the text"}
_CHECKING = "Checking the corpus and the cache"


@opening_once()
def prepare_data(
    config: Config,
    cache_dir: Path,
    on_event: ProgressListener,
    tokenizer: Tokenizer | None = None,
    fit: bool = False,
    teachers: Mapping[CorpusPart, Teacher] | None = None,
    translate_at_most: int | None = None,
) -> PreparedData:
    """Open the data from the cache, and build it first if it is not there.

    A given `tokenizer` replaces the config's. The text is put in Unicode's form NFC, unless the
    tokenizer does not normalise. With `fit`, its vocabulary is first fitted to the corpus.
    `teachers` translate the text whose `translate_with` names a model, or at most so many sentences
    of each.
    """
    if tokenizer is None and config.tokenizer.model:
        tokenizer = SentencePieceTokenizer.load(config.tokenizer.model)
    if tokenizer:
        check_tags(tokenizer, directions_of(config.data))
        if (
            SYNTHETIC not in tokenizer.tags
            and len({x.kind is PartKind.REAL for x in parts_of(config.data)}) > 1
        ):
            log.warning("Synthetic pairs are not tagged, since this tokenizer has no tag for them.")
    normalize = tokenizer is None or tokenizer.normalizes
    reader = CorpusReader(
        config.data,
        normalize,
        teachers or {},
        cache_dir / TRANSLATIONS,
        translate_at_most,
        on_event,
    )
    cache = corpus_cache(cache_dir)
    warnings: list[str] = []
    with _noting_warnings(warnings), ticking(_CHECKING, on_event):
        cache.remove_unfinished()
        corpus_key = _corpus_key(reader)
        key = _entry_key(cache, corpus_key, config, tokenizer, fit)
        is_ready = cache.get(key) is not None

    def write(entry: Path) -> None:
        entry.mkdir()
        with _noting_warnings(reader.warnings):  # so that the entry keeps those of the readers
            write_entry(entry, config, tokenizer, reader, on_event, fit)
        with ticking(_CHECKING, on_event):
            _check_unchanged(reader, corpus_key)
            write_checksums(entry)

    with _noting_warnings(warnings):
        if not is_ready:
            cache.put(key, write, on_event)
        data = open_entry(cache.path(key), config.data, tokenizer)
        _check_directions_remain(config.data, data)
        for warning in data.stats.warnings:
            if warning not in warnings:
                log.warning(warning)
        _warn_about_cleaning(data.stats)
    return replace(data, warnings=tuple(dict.fromkeys(warnings)))


@contextmanager
def _noting_warnings(notes: list[str]) -> Iterator[None]:
    """Add each warning that mtrain logs to the list. It is still shown."""

    class Noting(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notes.append(record.getMessage())

    logger, handlers = logging.getLogger("mtrain"), list[logging.Handler]([Noting(logging.WARNING)])
    if not logger.hasHandlers() and logging.lastResort:  # Python uses it only if there is no other
        handlers.append(logging.lastResort)
    with ExitStack() as stack:
        for handler in handlers:
            logger.addHandler(handler)
            stack.callback(logger.removeHandler, handler)
        yield


def _corpus_key(reader: CorpusReader) -> str:
    """Of the content and the settings that decide the prepared rows, and of no file's path."""
    data = reader.data
    key = data.model_dump(include={"max_length", "clean", "fuzzy_matches", "min_similarity"})
    for split, given in [("valid", data.valid), ("test", data.test)]:
        key[split] = (
            [reader.digest_pairs(x, split) for x in given] if isinstance(given, list) else given
        )
    key["train"] = [(reader.digest(part), weight_of(part.corpus)) for part in parts_of(data)]
    return cache_key(FORMAT_VERSION, key, reader.normalize, is_mixed(data), directions_of(data))


def _entry_key(
    cache: DiskCache[Path], corpus_key: str, config: Config, tokenizer: Tokenizer | None, fit: bool
) -> str:
    """The key of the entry for this corpus and this tokenizer. The entry may not exist yet."""
    if isinstance(tokenizer, PretrainedTokenizer):
        corpus_key = cache_key(corpus_key, repr(tokenizer.prompts))  # the ids hold them

    def key_with(*about_tokenizer: object) -> str:
        return f"{corpus_key}-{cache_key(*about_tokenizer)[:8]}"

    if tokenizer is None:
        settings = config.tokenizer.model_dump_json(exclude={"dropout"})
        return key_with(settings, config.seed, config.data.augment)
    if fit:
        return key_with(tokenizer.sha256, config.tokenizer.trim)
    for key in sorted(each for each in cache.list_keys() if each.startswith(corpus_key)):
        with suppress(OSError):  # look for the entry in which this tokenizer was trained
            stored = {name: (cache.path(key) / name).read_bytes() for name in tokenizer.files}
            if stored == tokenizer.files and cache.get(key):
                return key
    return key_with(tokenizer.sha256)


def _check_unchanged(reader: CorpusReader, key: str) -> None:
    """If a file changed while we read it, the entry would be stored under the wrong key."""
    has_pipe = any(map(Path.is_fifo, data_files(reader.data)))  # a pipe gets a new digest each time
    if not has_pipe and _corpus_key(reader) != key:
        raise InputError("data: a corpus changed while it was read. Try again when it is complete.")


def _check_directions_remain(config: DataConfig, data: PreparedData) -> None:
    if data.matches and not len(data.matches.numbers):
        raise InputError(
            f"data.fuzzy_matches needs real pairs from {config.languages}, and there are none. "
            "Add some, or remove the key."
        )
    remaining = {each.languages for each in data.subsets}
    if lost := [each for each in directions_of(config) if each not in remaining]:
        dropped = sum((Counter(x.lost) for x in data.counts.values()), Counter())
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items()) or "none"
        raise InputError(
            f"data.train: no pair from {lost[0]} is left to train on. Rows dropped in all corpora: "
            f"{reasons}. Check that direction's corpus, or remove it."
        )


def _warn_about_cleaning(stats: CorpusStats) -> None:
    for rule in stats.waived_rules:
        log.warning(
            f"data.clean.{rule} would leave nothing to train on, so it is NOT APPLIED. Check the "
            "corpus, or set it to false."
        )
    for split, counts in stats.counts.items():
        lost = sum(counts.lost.values())
        # Scores can only be compared on a whole validation or test set, so one row matters there.
        if lost > (WARNING_SHARE * counts.read if split not in stats.held else 0):
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.lost.items())
            name = _NAMES.get(split, f"data.{split}")
            log.warning(
                f"{100 * lost / counts.read:.3g}% of {name} is DROPPED: {lost:,} of "
                f"{counts.read:,} rows ({reasons}). --dry-run shows examples, and the run's "
                f"{DROPPED} lists all of them."
            )
