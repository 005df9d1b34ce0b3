"""`train.init_from`: what a new run takes over from a trained model."""

import logging
from pathlib import Path

from mtrain.config.schema import Config, ModelConfig
from mtrain.errors import InputError
from mtrain.files import file_hash
from mtrain.languages import base_language
from mtrain.storage.model_card import find_model, read_card

log = logging.getLogger(__name__)

# No weight depends on these.
_MAY_DIFFER = {
    "dropout",
    "attention_dropout",
    "activation_dropout",
    "encoder_attention",
    "decoder_attention",
}


def with_shape_of(base: ModelConfig, config: Config) -> Config:
    """The config, with the base model's value for each `model` key that it leaves out."""
    given = {key: value for key, value in config.model if key in config.model.model_fields_set}
    for key, value in given.items():
        if key not in _MAY_DIFFER and value != getattr(base, key):
            raise InputError(
                f"model.{key} is {value}, but {getattr(base, key)} in {config.train.init_from}, "
                "whose shape train.init_from takes over. Remove the key."
            )
    model = base.model_copy(update=given)
    if config.train.consistency and not model.has_dropout:
        raise InputError(
            f"train.consistency needs dropout, and {config.train.init_from} has none to take over. "
            "Set model.dropout above 0, or train.consistency to 0."
        )
    return config.model_copy(update={"model": model})


def find_base(init_from: Path) -> Path:
    try:
        return find_model(init_from)
    except InputError as error:
        raise InputError(f"train.init_from: {error}") from None


def check_base(folder: Path, config: Config) -> None:
    """Refuse another tokenizer than the model's. Other languages are allowed, but said."""
    card, given = read_card(folder), config.tokenizer.model
    if given and given.is_file() and file_hash(given) != card.tokenizer_sha256:
        raise InputError(
            f"tokenizer.model: {given} is not the tokenizer of {folder}, whose weights training "
            "goes on from. Restore that file, or remove the key and start afresh."
        )
    languages = (card.source_lang, card.target_lang)
    if list(map(base_language, languages)) != list(map(base_language, config.data.languages)):
        log.warning(
            f"train.init_from: {folder} translates {' to '.join(languages)}, and this run "
            f"{' to '.join(config.data.languages)}. Its subwords may fit the new text badly."
        )
