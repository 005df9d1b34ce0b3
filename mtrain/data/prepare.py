"""Turns the corpora of a config into what training needs: clean splits, a tokenizer and ids."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from mtrain.config.corpora import named_files, text_files, weight_of
from mtrain.config.schema import Config, DataConfig
from mtrain.data import cache
from mtrain.data.build import Rules, write_entry
from mtrain.data.cache import PreparedData
from mtrain.data.formats.hub import opening_once
from mtrain.data.readers import corpus_digest
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.text.pretrained import PretrainedTokenizer
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

log = logging.getLogger(__name__)

WARNING_SHARE = 0.2  # warn if more than this share of the training rows is dropped
_CHECKING = "Checking the corpus and the cache"


@opening_once()
def prepare_data(
    config: Config,
    cache_dir: Path,
    on_event: ProgressListener,
    tokenizer: Tokenizer | None = None,
    version: int = cache.FORMAT_VERSION,
    fit: bool = False,
) -> PreparedData:
    """Open the data from the cache, and build it first if it is not there.

    A given `tokenizer` replaces the config's. The text is put in Unicode's form NFC, unless the
    tokenizer does not normalise. A run that began with an older `version` keeps its cleaning rules.
    With `fit`, a pretrained vocabulary is first fitted to the corpus.
    """
    if tokenizer is None and config.tokenizer.model:
        tokenizer = SentencePieceTokenizer.load(config.tokenizer.model)
    normalize = tokenizer is None or tokenizer.normalizes
    rules = Rules(
        normalize,
        keep_short_copies=version >= 3,
        drop_unconfirmed=version >= 3,
        interpret_tables=version >= 3,
    )
    with ticking(_CHECKING, on_event):
        cache.remove_unfinished_entries(cache_dir)
        key = _corpus_key(config.data, rules)
        entry = _find_entry(cache_dir, key, config, tokenizer, fit)
        is_ready = cache.is_complete(entry)
    if not is_ready:
        with cache.locked(entry, on_event):
            if not cache.is_complete(entry):  # another process may have built it while we waited
                with cache.building(entry) as folder:
                    write_entry(folder, config, tokenizer, rules, on_event, fit)
                    with ticking(_CHECKING, on_event):
                        _check_unchanged(config.data, rules, key)
    data = cache.open_entry(entry, rules.normalize, tokenizer)
    for warning in data.stats.warnings:
        log.warning(warning)
    _warn_about_cleaning(data.stats)
    return data


def _corpus_key(data: DataConfig, rules: Rules) -> str:
    """The content and the settings that decide the prepared rows. It contains no file path."""
    key = data.model_dump(include={"max_length", "clean"}) | {"format": cache.FORMAT_VERSION}
    key |= rules._asdict()
    for split, given in [("valid", data.valid), ("test", data.test), ("train", data.train)]:
        key[split] = given
        if isinstance(given, list):
            named = named_files(given, data.languages)
            key[split] = [
                (corpus_digest(corpus, split, data.languages, named), weight_of(corpus))
                for corpus in given
            ]
    return json.dumps(key)


def _find_entry(
    cache_dir: Path, key: str, config: Config, tokenizer: Tokenizer | None, fit: bool
) -> Path:
    """The folder of the entry for this corpus and this tokenizer. It may not exist yet."""
    if tokenizer is None:
        settings = f"{config.tokenizer.model_dump_json()} {config.seed} {config.data.augment}"
        return cache_dir / cache.entry_name(key, settings)
    if isinstance(tokenizer, PretrainedTokenizer):
        key += repr(tokenizer.prompts)  # the ids hold them
    if fit:
        return cache_dir / cache.entry_name(key, f"{tokenizer.sha256} {config.tokenizer.trim}")
    for entry in sorted(cache_dir.glob(cache.entry_name(key, None))):
        with suppress(OSError):  # look for the entry in which this tokenizer was trained
            is_same = all((entry / x).read_bytes() == each for x, each in tokenizer.files.items())
            if is_same and cache.is_complete(entry):
                return entry
    return cache_dir / cache.entry_name(key, tokenizer.sha256)


def _check_unchanged(data: DataConfig, rules: Rules, key: str) -> None:
    """If a file changed while we read it, the entry would be stored under the wrong key."""
    paths = (path for corpus in data.corpora for path in text_files(corpus, data.languages))
    has_pipe = any(path.is_fifo() for path in paths)  # a pipe gets a new random digest each time
    if not has_pipe and _corpus_key(data, rules) != key:
        raise InputError("data: a corpus changed while it was read. Try again when it is complete.")


def _warn_about_cleaning(stats: cache.CorpusStats) -> None:
    for rule in stats.waived_rules:
        log.warning(
            f"data.clean.{rule} would leave nothing to train on, so it is NOT APPLIED. Check the "
            "corpus, or set it to false."
        )
    for split, counts in stats.counts.items():
        lost = sum(counts.lost.values())
        # Scores can only be compared on a whole validation or test set, so one row matters there.
        if lost > (WARNING_SHARE * counts.read if split == "train" else 0):
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.lost.items())
            log.warning(
                f"{100 * lost / counts.read:.3g}% of data.{split} is DROPPED: {lost:,} of "
                f"{counts.read:,} rows ({reasons}). --dry-run shows examples, and the run's "
                f"{cache.DROPPED} lists all of them."
            )
