"""Turns the corpora of a config into what training needs: clean splits, a tokenizer and ids."""

import json
import logging
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mtrain.batches import corpus_cache
from mtrain.batches.build import write_entry
from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.corpora import TRANSLATIONS, weight_of
from mtrain.config.parts import Kind, Part, directions_of, is_mixed, parts_of
from mtrain.config.schema import Config, DataConfig
from mtrain.corpus.chunks import CorpusReader, Rules
from mtrain.corpus.synthetic import Teacher
from mtrain.errors import InputError
from mtrain.events import ProgressListener, ticking
from mtrain.formats.hub_datasets import opening_once
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tags import SYNTHETIC, check_tags
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

log = logging.getLogger(__name__)

WARNING_SHARE = 0.2  # warn if more than this share of the training rows is dropped
_NAMES = {Kind.SYNTHETIC.value: "the synthetic pairs", Kind.TEXT.value: "the text"}
_CHECKING = "Checking the corpus and the cache"


@opening_once()
def prepare_data(
    config: Config,
    cache_dir: Path,
    on_event: ProgressListener,
    tokenizer: Tokenizer | None = None,
    version: int = corpus_cache.FORMAT_VERSION,
    fit: bool = False,
    teachers: Mapping[Part, Teacher] | None = None,
    translate_at_most: int | None = None,
) -> PreparedData:
    """Open the data from the cache, and build it first if it is not there.

    A given `tokenizer` replaces the config's. The text is put in Unicode's form NFC, unless the
    tokenizer does not normalise. A run that began with an older `version` keeps its cleaning rules.
    With `fit`, a pretrained vocabulary is first fitted to the corpus. `teachers` translate the
    text whose `translate_with` names a model, or at most so many sentences of each.
    """
    if tokenizer is None and config.tokenizer.model:
        tokenizer = SentencePieceTokenizer.load(config.tokenizer.model)
    if tokenizer:
        check_tags(tokenizer, directions_of(config.data))
        if (
            SYNTHETIC not in tokenizer.tags
            and len({x.kind is Kind.REAL for x in parts_of(config.data)}) > 1
        ):
            log.warning("Synthetic pairs are not tagged, since this tokenizer has no tag for them.")
    normalize = tokenizer is None or tokenizer.normalizes
    rules = Rules(
        normalize,
        keep_short_copies=version >= 3,
        drop_unconfirmed=version >= 3,
    )
    reader = CorpusReader(
        config.data, rules, teachers or {}, cache_dir / TRANSLATIONS, translate_at_most
    )
    with ticking(_CHECKING, on_event):
        corpus_cache.remove_unfinished_entries(cache_dir)
        key = _corpus_key(reader)
        entry = _find_entry(cache_dir, key, config, tokenizer, fit)
        is_ready = corpus_cache.is_complete(entry)
    if not is_ready:
        with corpus_cache.locked(entry, on_event):
            if not corpus_cache.is_complete(entry):  # another process may have built it meanwhile
                with corpus_cache.building(entry) as folder:
                    write_entry(folder, config, tokenizer, reader, on_event, fit)
                    with ticking(_CHECKING, on_event):
                        _check_unchanged(reader, key)
    data = corpus_cache.open_entry(entry, config.data, rules.normalize, tokenizer)
    _check_directions_remain(config.data, data)
    for warning in data.stats.warnings:
        log.warning(warning)
    _warn_about_cleaning(data.stats)
    return data


def _corpus_key(reader: CorpusReader) -> str:
    """The content and the settings that decide the prepared rows. It contains no file path."""
    data = reader.data
    key = data.model_dump(include={"max_length", "clean"}) | {"format": corpus_cache.FORMAT_VERSION}
    key |= reader.rules._asdict()
    for split, given in [("valid", data.valid), ("test", data.test)]:
        key[split] = (
            [reader.digest_pairs(x, split) for x in given] if isinstance(given, list) else given
        )
    key["train"] = [(reader.digest(part), weight_of(part.corpus)) for part in parts_of(data)]
    key |= {"fuzzy_matches": True} if data.fuzzy_matches else {}
    return json.dumps(key | ({"directions": directions_of(data)} if is_mixed(data) else {}))


def _find_entry(
    cache_dir: Path, key: str, config: Config, tokenizer: Tokenizer | None, fit: bool
) -> Path:
    """The folder of the entry for this corpus and this tokenizer. It may not exist yet."""
    if tokenizer is None:
        learned = config.tokenizer.model_dump_json(exclude={"dropout"})
        settings = f"{learned} {config.seed} {config.data.augment}"
        return cache_dir / corpus_cache.entry_name(key, settings)
    if isinstance(tokenizer, PretrainedTokenizer):
        key += repr(tokenizer.prompts)  # the ids hold them
    if fit:
        return cache_dir / corpus_cache.entry_name(
            key, f"{tokenizer.sha256} {config.tokenizer.trim}"
        )
    for entry in sorted(cache_dir.glob(corpus_cache.entry_name(key, None))):
        with suppress(OSError):  # look for the entry in which this tokenizer was trained
            is_same = all((entry / x).read_bytes() == each for x, each in tokenizer.files.items())
            if is_same and corpus_cache.is_complete(entry):
                return entry
    return cache_dir / corpus_cache.entry_name(key, tokenizer.sha256)


def _check_unchanged(reader: CorpusReader, key: str) -> None:
    """If a file changed while we read it, the entry would be stored under the wrong key."""
    has_pipe = any(map(Path.is_fifo, reader.data.files))  # a pipe gets a new digest each time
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


def _warn_about_cleaning(stats: corpus_cache.CorpusStats) -> None:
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
                f"{corpus_cache.DROPPED} lists all of them."
            )
