"""Where a run starts: from scratch, from a trained model (fine-tuning), or from a checkpoint."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtrain.batches import corpus_cache
from mtrain.config.parsing import validate
from mtrain.config.parts import check_directions, directions_of
from mtrain.config.schema import Config, ModelConfig
from mtrain.config.values import is_on_hub
from mtrain.corpus.filters import HELD_SPLITS
from mtrain.engines.finding import FoundModel
from mtrain.errors import InputError
from mtrain.events import ProgressListener
from mtrain.files import corpus_hash, file_hash
from mtrain.pretrained.folder import require_transformers
from mtrain.storage.cards import is_export
from mtrain.storage.checkpoints import Patience, State, read_state
from mtrain.storage.runs import RunFolder, RunRecord
from mtrain.text.directions import Origin
from mtrain.text.tokenizer import Prompts, Tokenizer
from mtrain.training import preset
from mtrain.training.fine_tuning import DEFAULT_KEYS, fine_tuning_defaults, with_direction
from mtrain.training.schedule import Schedule

log = logging.getLogger(__name__)

_NOT_ABOUT_THE_RESULT = {"output_dir", "device", "threads", "data.cache_dir"}
_LIMITS = {"train.max_steps", "train.max_epochs", "train.max_minutes", "train.patience"}
# With another value for one of these, a checkpoint's weights, place or best score would be wrong.
_FIXED = (
    *("seed", "data.source_lang", "data.target_lang", "data.augment", "tokenizer.", "model."),
    *("preset", "data.both_directions", "data.fuzzy_matches", "train.short_first"),
    *("decode.beam", "decode.length_penalty", "decode.max_length"),
    *("train.optimizer", "train.average_decay", "train.batch_tokens", "train.ramp_epochs"),
    *("train.select_by", "train.init_from", "train.lora", "train.base_share"),
)
# Fine-tuning may change these, since no weight depends on them.
_MAY_DIFFER = {
    "dropout",
    "attention_dropout",
    "activation_dropout",
    "encoder_attention",
    "decoder_attention",
}
_AFRESH = "Add --overwrite to start afresh, or choose another output_dir."


@dataclass(frozen=True)
class Start:
    config: Config
    state: State
    base: FoundModel | None  # the model or the checkpoint that training goes on from
    resumed: RunRecord | None = None
    origin: Origin | None = None  # for the card of a model that began as a pretrained one
    choices: preset.Choices | None = None  # that `preset: auto` has made just now

    @property
    def chosen(self) -> list[str]:
        """The dotted keys whose values are a preset's."""
        return self.choices.keys if self.choices else self.resumed.chosen if self.resumed else []

    @property
    def reasons(self) -> list[str]:
        return self.choices.reasons if self.choices else []

    @property
    def data_version(self) -> int:
        return self.resumed.data_version if self.resumed else corpus_cache.FORMAT_VERSION

    def tokenizer(self) -> Tokenizer | None:
        """The weights' own tokenizer. A run that began without normalising goes on without."""
        if not self.base:
            return None
        tokenizer = self.base.tokenizer()
        # A model of ours gets its tags with each batch, so the cache holds none.
        prompts = self.origin.prompts(*self.config.data.languages) if self.origin else Prompts()
        assert prompts, "`with_direction` has added them"
        return tokenizer.with_prompts(prompts)

    def first_base(self) -> FoundModel:
        """The model that the run began with, even if it has been resumed since."""
        name, revision = self.config.train.init_from, self.origin and self.origin.revision
        assert name and self.base
        if not self.resumed:
            return self.base
        is_pinned = is_on_hub(name) and revision
        return FoundModel.find(
            Path(f"{str(name).partition('@')[0]}@{revision}") if is_pinned else name
        )

    def check_pairs(self, digests: Mapping[str, str]) -> None:
        """A corpus may have moved, but a run resumes only on exactly the same pairs."""
        if not self.resumed:
            return
        before = self.resumed.pairs
        changed = (key for key in {**before, **digests} if before.get(key) != digests.get(key))
        names = (
            key.partition(".")[0] if key.startswith(HELD_SPLITS) else "train" for key in changed
        )
        if splits := [f"data.{name}" for name in dict.fromkeys(names)]:
            keys = [key for key in _changes(self.resumed, self.config) if key.startswith("data.")]
            raise InputError(
                f"{self.config.output_dir} holds a run with another corpus: the pairs of "
                f"{' and '.join(splits)} have changed, through {', '.join(keys) or 'their files'}. "
                f"Undo that to resume. {_AFRESH}"
            )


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


def find_start(
    config: Config, run: RunFolder, overwrite: bool, on_event: ProgressListener
) -> Start:
    record = None if overwrite else run.read_record()
    if record and (record.result or run.has_model or run.checkpoints.folders()):
        return _resume(_resolved(config, record), run, record)
    base = _find_base(config.train.init_from) if config.train.init_from else None
    origin = base.card.origin if base else None
    if config.tokenizer.trim and not origin:
        raise InputError(
            "tokenizer.trim is for a pretrained model, such as train.init_from: hf:ORG/NAME. "
            "Remove the key: mtrain's own tokenizers hold only what their corpus needs."
        )
    choices = (
        preset.choose(config, base.card if base else None, on_event) if config.preset else None
    )
    config = choices.config if choices else config
    if base:
        _check_base(base, config)
        config = _with_shape_of(base.card.model, config)
    check_directions(config.data)
    if base and origin:
        require_transformers()
        if len(directions_of(config.data)) > 1:
            raise InputError(
                f"train.init_from: {config.train.init_from} is fine-tuned in one direction at a "
                "time. Remove data.both_directions and the corpora of other languages."
            )
        config = config.with_defaults("train", **fine_tuning_defaults(origin.family, config.train))
        origin = with_direction(origin, config, base.tokenizer())
    return Start(config, _under_limits(State(), config), base, origin=origin, choices=choices)


def hash_inputs(config: Config) -> dict[str, str]:
    paths = [*config.data.files, config.tokenizer.model]
    return {str(path): corpus_hash(path) for path in paths if path and path.is_file()}


def _under_limits(state: State, config: Config) -> State:
    limits = (config.train.max_steps, config.train.max_epochs, config.train.max_minutes)
    if state.patience.limits != limits:
        state.patience = Patience(limits=limits)
        state.earlier_rounds = len(state.rounds)  # the stages come again, before the new end
        if state.is_final:
            state.is_final = False
            state.start_new_epoch()
    return state


def _resume(config: Config, run: RunFolder, record: RunRecord) -> Start:
    changes = _changes(record, config)
    if fixed := [key for key in changes if key.startswith(_FIXED)]:
        raise InputError(
            f"{run.path} holds a run with another {', '.join(fixed)}. Undo that to resume. "
            f"The run's own config is {run.path / 'config.yaml'}. {_AFRESH}"
        )
    checkpoint = run.checkpoints.newest_whole() if record.format_version >= 2 else None
    if not checkpoint:
        raise InputError(
            f"{run.path} holds {'a finished' if record.result else 'an unfinished'} run. Add "
            "--overwrite to start afresh, as it has no checkpoint to resume from; or fine-tune "
            "its model in another output_dir, with train.init_from."
        )
    base = FoundModel.at(checkpoint)
    _check_base(base, config)
    state = _under_limits(read_state(checkpoint), config)
    reached = Schedule(config.train, config.model.dim).reached_limit(state)
    if reached and _LIMITS.intersection(changes):
        raise InputError(
            f"train.{reached} ({getattr(config.train, reached):g}) is already reached: the run in "
            f"{run.path} has done {state.step:,} steps and {state.epochs:.2f} epochs in "
            f"{state.seconds / 60:.2f} minutes. Raise it to go on. {_AFRESH}"
        )
    return Start(config, state, base, record, base.card.origin)


def _resolved(config: Config, record: RunRecord) -> Config:
    """What a config leaves open, a run that has begun takes from its run.json."""
    config = config.with_defaults("data", augment=record.config.data.augment)
    if config.preset:
        config = preset.as_chosen_before(config, record.config, record.chosen)
    if record.base:
        chosen = {key: getattr(record.config.train, key) for key in DEFAULT_KEYS}
        config = config.with_defaults("train", **chosen)
    is_tuning = config.train.init_from and config.train.init_from == record.config.train.init_from
    return _with_shape_of(record.config.model, config) if is_tuning else config


def _changes(record: RunRecord, config: Config) -> list[str]:
    """The dotted keys that affect the result and differ between the record and the config."""
    before, now = _settings(record.config), _settings(config)
    # A cleaning rule that is newer than the run cannot have been set in it.
    rules = record.config.data.clean.model_fields_set
    for settings in (before, now):
        settings["data.clean"] = {rule: settings["data.clean"][rule] for rule in rules}
    return [key for key in now if now[key] != before[key] and key not in _NOT_ABOUT_THE_RESULT]


def _settings(config: Config) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in config.model_dump(mode="json").items():
        if isinstance(value, dict):
            settings |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            settings[name] = value
    return settings


def _with_shape_of(base: ModelConfig, config: Config) -> Config:
    """The config, with the base model's value for each `model` key that it leaves out."""
    given = {key: value for key, value in config.model if key in config.model.model_fields_set}
    for key, value in given.items():
        if key not in _MAY_DIFFER and value != getattr(base, key):
            raise InputError(
                f"model.{key} is {value}, but {getattr(base, key)} in {config.train.init_from}, "
                "whose shape train.init_from takes over. Remove the key."
            )
    model = validate(ModelConfig, dict(base) | given, lambda _: "model")
    if config.train.consistency and not model.has_dropout:
        raise InputError(
            f"train.consistency needs dropout, and {config.train.init_from} has none to take over. "
            "Set model.dropout above 0, or train.consistency to 0."
        )
    return config.model_copy(update={"model": model})


def _find_base(init_from: Path) -> FoundModel:
    try:
        if is_export(init_from):
            raise InputError(f"{init_from} is exported for CTranslate2. Give its run or model.")
        return FoundModel.find(init_from)
    except InputError as error:
        raise InputError(f"train.init_from: {error}") from None


def _check_base(base: FoundModel, config: Config) -> None:
    """Refuse a tokenizer that is not the model's, and warn if the languages differ."""
    folder, card, given = base.folder, base.card, config.tokenizer.model
    if given and given.is_file() and file_hash(given) != card.tokenizer_sha256:
        raise InputError(
            f"tokenizer.model: {given} is not the tokenizer of {folder}, whose weights training "
            "goes on from. Restore that file, or remove the key and start afresh."
        )
    if card.origin and (card.origin.family != "marian" or card.origin.has_tags):
        return  # it has a prompt for each direction, or gets one
    if not card.translates(config.data.languages):
        log.warning(
            f"train.init_from: {config.train.init_from} translates {' to '.join(card.languages)}, "
            f"and this run {' to '.join(config.data.languages)}. Its subwords may fit the new "
            "text badly."
        )
