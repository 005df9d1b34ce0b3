"""Going on from a checkpoint: what may have changed since, and what is refused."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mtrain.batches.corpus_cache import FORMAT_VERSION
from mtrain.config.corpora import StoredPair
from mtrain.config.parts import held_sets
from mtrain.config.schema import Config
from mtrain.corpus.filters import HELD_SPLITS
from mtrain.corpus.folders import data_files
from mtrain.engines.finding import FoundModel
from mtrain.errors import InputError, some_of
from mtrain.files import corpus_hash
from mtrain.storage.checkpoints import Patience, State, read_state
from mtrain.storage.runs import RunFolder, RunRecord
from mtrain.training import preset
from mtrain.training.fine_tuning import DEFAULT_KEYS
from mtrain.training.schedule import Schedule
from mtrain.training.starting import Start, check_tokenizer_file, limits_of, with_shape_of

log = logging.getLogger(__name__)

_NOT_ABOUT_THE_RESULT = {"output_dir", "device", "threads", "data.cache_dir"}
_LIMITS = {"train.max_steps", "train.max_epochs", "train.max_minutes", "train.patience"}
# With another value for one of these, a checkpoint's weights, place or best score would be wrong.
_FIXED = (
    *("seed", "data.source_lang", "data.target_lang", "data.augment", "tokenizer.", "model."),
    *("preset", "data.both_directions", "data.fuzzy_matches", "train.short_first"),
    *("data.use_text", "data.min_similarity"),
    *("decode.beam", "decode.length_penalty", "decode.max_length"),
    *("train.optimizer", "train.average_decay", "train.batch_tokens", "train.ramp_epochs"),
    *("train.select_by", "train.init_from", "train.lora", "train.base_share"),
    "train.letter_ngrams",
)
_AFRESH = "Add --overwrite to start afresh, or choose another output_dir."


def is_finished(config: Config, run: RunFolder, record: RunRecord) -> bool:
    """Whether the folder holds a finished run of this same config. This writes nothing."""
    if record.result is None or not run.has_model:
        return False
    changes = _changes(record, _resolved(config, record))
    if _LIMITS.intersection(changes):
        return False
    changes += [
        f"{'tokenizer' if Path(path) == config.tokenizer.model else 'corpus'} ({path} has changed)"
        for path, digest in hash_inputs(config).items()
        if record.files.get(path, digest) != digest
    ]
    if changes:
        can_go_on = all(key.startswith("train.") and key not in _FIXED for key in changes)
        raise InputError(
            f"{run.path} holds a finished run with another {', '.join(changes)}. "
            f"{'Raise a limit to go on with that. ' * can_go_on}{_AFRESH}"
        )
    return True


def resume(config: Config, run: RunFolder, record: RunRecord) -> Start:
    config = _resolved(config, record)
    changes = _changes(record, config)
    changed_at = record.pairs_changed_at
    stored_sets = () if changed_at is None else ("data.valid", "data.test")
    if fixed := [key for key in changes if key.startswith(_FIXED + stored_sets)]:
        raise InputError(
            f"{run.path} holds a run with another {', '.join(fixed)}. Undo that to resume. "
            f"The run's own config is {run.path / 'config.yaml'}. {_AFRESH}"
        )
    checkpoint = run.checkpoints.newest_whole() if record.has_checkpoints else None
    if not checkpoint:
        raise InputError(
            f"{run.path} holds {'a finished' if record.result else 'an unfinished'} run. Add "
            "--overwrite to start afresh, as it has no checkpoint to resume from; or fine-tune "
            "its model in another output_dir, with train.init_from."
        )
    base = FoundModel.at(checkpoint)
    # Fine-tuning may have added subwords to the file that the run began with.
    began_with = record.files.get(str(config.tokenizer.model), base.card.tokenizer_sha256)
    check_tokenizer_file(config, began_with, checkpoint)
    state = _under_limits(read_state(checkpoint), config)
    reached = Schedule(config.train, config.model.dim).reached_limit(state)
    if reached and _LIMITS.intersection(changes):
        raise InputError(
            f"train.{reached} ({getattr(config.train, reached):g}) is already reached: the run in "
            f"{run.path} has done {state.step:,} steps and {state.epochs:.2f} epochs in "
            f"{state.seconds / 60:.2f} minutes. Raise it to go on. {_AFRESH}"
        )
    start = Start(config, state, base, record, pairs_changed_at=changed_at)
    is_behind = changed_at is not None and state.step <= changed_at  # nothing was saved since
    return _with_new_pairs(start) if is_behind else start


def go_on_with_other_pairs(start: Start, digests: Mapping[str, str]) -> Start:
    """A changed corpus is refused. But the same files may give other pairs, as after an upgrade."""
    record, config = start.resumed, start.config
    assert record
    keys = [key for key in _changes(record, config) if key.startswith("data.")]
    unread = [str(x) for x in data_files(config.data) if str(x) not in record.files]
    # Other rules for reading may have passed over a file that was there all along.
    has_new_files = bool(unread) and record.reader_version == FORMAT_VERSION
    if keys or has_new_files or not _has_same_files(record):
        splits = " and ".join(_changed_splits(record.pairs, digests))
        raise InputError(
            f"{config.output_dir} holds a run with another corpus: the pairs of {splits} have "
            f"changed, through {', '.join(keys) or 'their files'}. Undo that to resume. {_AFRESH}"
        )
    cause = f"It has not read {some_of(unread)} so far." if unread else "Its files are the same."
    log.warning(
        f"The corpus now gives other pairs than the run in {config.output_dir} has trained on. "
        f"{cause} The run starts a new epoch, keeps its validation and test sets, and scores its "
        "best model again."
    )
    return _with_new_pairs(start)


def with_stored_sets(config: Config) -> Config:
    """The config, with the run's own copies as its validation and test sets."""
    run, data = RunFolder(config.output_dir), config.data
    changes: dict[str, Any] = {}
    for split in HELD_SPLITS:
        corpora = []
        for name, languages in held_sets(data, [split]).items():
            source, target = run.split_files(name, languages)
            own = {"source_lang": languages.source, "target_lang": languages.target}
            corpora.append(StoredPair.model_validate({"source": source, "target": target} | own))
        changes[split] = corpora or None
        if corpora and not isinstance(getattr(data, split), list):  # they are in data.train too
            changes["clean"] = data.clean.model_copy(update={"overlap": True})
    return config.model_copy(update={"data": data.model_copy(update=changes)})


def hash_inputs(config: Config) -> dict[str, str]:
    paths = [*data_files(config.data), config.tokenizer.model]
    return {str(path): corpus_hash(path) for path in paths if path and path.is_file()}


def _changed_splits(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """By their keys in the config. Text and synthetic pairs belong to data.train."""
    changed = (name for name in {**before, **now} if before.get(name) != now.get(name))
    splits = (x.partition(".")[0] if x.startswith(HELD_SPLITS) else "train" for x in changed)
    return [f"data.{split}" for split in dict.fromkeys(splits)]


def _has_same_files(record: RunRecord) -> bool:
    """Whether all that the run began with is still there. Of a pipe, nobody can tell."""
    return not any(map(Path.is_fifo, data_files(record.config.data))) and all(
        Path(path).is_file() and corpus_hash(Path(path)) == digest
        for path, digest in record.files.items()
    )


def _with_new_pairs(start: Start) -> Start:
    """The checkpoint's place in the data and its best score are from the pairs before."""
    start.state.start_new_epoch()
    if start.state.best:
        start.state.best.is_outdated = True
    return replace(start, pairs_changed_at=start.state.step)


def _under_limits(state: State, config: Config) -> State:
    limits = limits_of(config.train)
    if state.patience.limits != limits:
        state.patience = Patience(limits=limits)
        state.earlier_rounds = len(state.rounds)  # the stages come again, before the new end
        if state.is_final:
            state.is_final = False
            state.start_new_epoch()
    return state


def _resolved(config: Config, record: RunRecord) -> Config:
    """What a config leaves open, a run that has begun takes from its run.json."""
    config = preset.as_chosen_before(config, record.config, record.chosen)
    if record.base:
        chosen = {key: getattr(record.config.train, key) for key in DEFAULT_KEYS}
        config = config.with_defaults("train", **chosen)
    is_tuning = config.train.init_from and config.train.init_from == record.config.train.init_from
    if not is_tuning:
        return config
    config = config.with_defaults("data", replace=record.config.data.replace)
    return with_shape_of(record.config.model, config)


def _changes(record: RunRecord, config: Config) -> list[str]:
    """The dotted keys that affect the result and differ between the record and the config."""
    before, now = _settings(record.config), _settings(config)
    return [key for key in now if now[key] != before[key] and key not in _NOT_ABOUT_THE_RESULT]


def _settings(config: Config) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in config.model_dump(mode="json").items():
        if isinstance(value, dict):
            settings |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            settings[name] = value
    return settings
