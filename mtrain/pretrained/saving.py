"""Writing a pretrained model, fine-tuned or not, as a folder that transformers loads."""

from pathlib import Path
from typing import Any

from mtrain.files import write_json
from mtrain.pretrained.families import write_config
from mtrain.pretrained.folder import DEFAULT_LANGUAGES
from mtrain.pretrained.tokenizers import kept_directions, write_tokenizer
from mtrain.pretrained.weights import their_weights
from mtrain.storage.cards import WEIGHTS
from mtrain.storage.models import TrainedModel, serialise, write_model
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer, prompt_text


def convert(model: TrainedModel, folder: Path) -> None:
    """Write into an empty folder. This uses up its weights."""
    card, tokenizer, transformer, _ = model
    assert card.origin and isinstance(tokenizer, PretrainedTokenizer)
    tokens = {
        "decoder_start_token_id": tokenizer.start,
        "eos_token_id": tokenizer.end,
        "pad_token_id": tokenizer.pad,
    }
    config = write_config(card.model) | tokens | {"vocab_size": tokenizer.size}
    config[DEFAULT_LANGUAGES] = card.languages
    config |= kept_directions(card, tokenizer.vocabulary())
    if card.origin.family == "t5":
        config["task_specific_params"] = {
            f"translation_{x.source}_to_{x.target}": {"prefix": prompt_text(x.prompt)}
            for x in card.prompt_table.rows
        }
    generation: dict[str, Any] = {
        **tokens,
        "num_beams": card.decode.beam,
        "max_length": card.decode.max_length or card.longest_target,
        "bad_words_ids": [[tokenizer.pad]],
    }
    if card.decode.beam > 1:
        generation |= {"length_penalty": card.decode.length_penalty, "early_stopping": True}
    if tokenizer.target_prefix:
        (generation["forced_bos_token_id"],) = tokenizer.target_prefix
    write_json(folder / "config.json", config)
    write_json(folder / "generation_config.json", generation)
    write_tokenizer(tokenizer, card, folder)
    weights = dict(their_weights(transformer.state_dict(), card.model))
    write_model({WEIGHTS: serialise(weights, format="pt")}, folder)
