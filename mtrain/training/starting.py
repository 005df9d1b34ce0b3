"""Where a run starts: from scratch, or from a trained model (fine-tuning)."""

import logging
from dataclasses import dataclass
from pathlib import Path

from mtrain.config.parsing import validate
from mtrain.config.parts import check_directions, directions_of
from mtrain.config.schema import Config, ModelConfig, TrainConfig
from mtrain.config.values import is_on_hub
from mtrain.engines.finding import FoundModel
from mtrain.errors import InputError
from mtrain.events import ProgressListener
from mtrain.files import file_hash
from mtrain.pretrained.folder import require_transformers
from mtrain.storage.cards import ModelCard, Origin, is_export
from mtrain.storage.checkpoints import Patience, State
from mtrain.storage.runs import RunRecord
from mtrain.text.tokenizer import Tokenizer
from mtrain.training import preset
from mtrain.training.fine_tuning import fine_tuning_defaults, run_prompts

log = logging.getLogger(__name__)

# Fine-tuning may change these, since no weight depends on them.
_MAY_DIFFER = {
    "dropout",
    "attention_dropout",
    "activation_dropout",
    "encoder_attention",
    "decoder_attention",
}


@dataclass(frozen=True)
class Start:
    config: Config
    state: State
    base: FoundModel | None  # the model or the checkpoint that training goes on from
    resumed: RunRecord | None = None
    choices: preset.Choices | None = None  # that `preset: auto` has made just now
    pairs_changed_at: int | None = None  # see `RunRecord`

    @property
    def origin(self) -> Origin | None:
        """Of a model that began as a pretrained one."""
        return self.base.card.origin if self.base else None

    @property
    def chosen(self) -> list[str]:
        """The dotted keys whose values mtrain has chosen."""
        if self.resumed:
            return self.resumed.chosen
        return self.choices.keys if self.choices else []

    @property
    def reasons(self) -> list[str]:
        return self.choices.reasons if self.choices else []

    def tokenizer(self) -> Tokenizer | None:
        """The weights' own tokenizer."""
        if not self.base:
            return None
        tokenizer = self.base.tokenizer()
        return tokenizer.with_prompts(run_prompts(self.base.card, self.config, tokenizer))

    def first_base(self) -> FoundModel:
        """The model that the run began with, even if it has been resumed since."""
        name, revision = self.config.train.init_from, self.origin and self.origin.revision
        assert name and self.base
        if not self.resumed:
            return self.base
        if is_on_hub(name) and revision:  # the hub may have a newer one by now
            name = Path(f"{str(name).partition('@')[0]}@{revision}")
        return FoundModel.find(name)


def start_afresh(config: Config, on_event: ProgressListener) -> Start:
    base = _find_base(config.train.init_from) if config.train.init_from else None
    origin = base.card.origin if base else None
    if config.tokenizer.trim and not origin:
        raise InputError(
            "tokenizer.trim is for a pretrained model, such as train.init_from: hf:ORG/NAME. "
            "Remove the key: mtrain's own tokenizers hold only what their corpus needs."
        )
    if base:
        config = config.with_defaults("data", replace=_replacements_of(base.card))
    choices = (
        preset.choose(config, base.card if base else None, on_event) if config.preset else None
    )
    config = choices.config if choices else config
    if base:
        check_tokenizer_file(config, base.card.tokenizer_sha256, base.folder)
        _warn_of_other_languages(base.card, config)
        config = with_shape_of(base.card.model, config)
    check_directions(config.data)
    if origin:
        require_transformers()
        if len(directions_of(config.data)) > 1:
            raise InputError(
                f"train.init_from: {config.train.init_from} is fine-tuned in one direction at a "
                "time. Remove data.both_directions and the corpora of other languages."
            )
        config = config.with_defaults("train", **fine_tuning_defaults(origin.family, config.train))
    state = State(patience=Patience(limits=limits_of(config.train)))
    return Start(config, state, base, choices=choices)


def limits_of(train: TrainConfig) -> tuple[float | None, ...]:
    return train.max_steps, train.max_epochs, train.max_minutes


def with_shape_of(base: ModelConfig, config: Config) -> Config:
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


def _replacements_of(card: ModelCard) -> dict[str, dict[str, str]]:
    """As in `data.replace`, so that a fine-tuned model keeps its base's spelling."""
    return {
        language: dict(table)
        for each in card.directions.learned
        for language, table in [
            (each.source_lang, each.source_replacements),
            (each.target_lang, each.target_replacements),
        ]
        if table
    }


def _find_base(init_from: Path) -> FoundModel:
    try:
        if is_export(init_from):
            raise InputError(f"{init_from} is exported for CTranslate2. Give its run or model.")
        return FoundModel.find(init_from)
    except InputError as error:
        raise InputError(str(error), place="train.init_from") from None


def check_tokenizer_file(config: Config, sha256: str, folder: Path) -> None:
    """Refuse a `tokenizer.model` that is not the one of the model in this folder."""
    given = config.tokenizer.model
    if given and given.is_file() and file_hash(given) != sha256:
        raise InputError(
            f"tokenizer.model: {given} is not the tokenizer of {folder}, whose weights training "
            "goes on from. Restore that file, or remove the key and start afresh."
        )


def _warn_of_other_languages(card: ModelCard, config: Config) -> None:
    if card.prompt_table.takes_new_directions:
        return  # it has a prompt for each direction, or gets one
    if not card.translates(config.data.languages):
        log.warning(
            f"train.init_from: {config.train.init_from} translates {' to '.join(card.languages)}, "
            f"and this run {' to '.join(config.data.languages)}. In a script that it knows, its "
            "subwords may fit the new text badly."
        )
