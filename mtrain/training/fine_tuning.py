"""What a run takes over from a pretrained model: its defaults, and the prompt for its languages."""

from mtrain.config.schema import Config, TrainConfig
from mtrain.text.directions import (
    TAGS,
    UNDETERMINED,
    Direction,
    Family,
    Origin,
    best_language,
    new_tag,
    task_prefix,
)
from mtrain.text.tokenizer import Tokenizer

# AdamW's peak rate for all weights, and for LoRA. T5's weights are several times as large.
RATES = {"t5": (1.5e-3, 8e-3), "other": (1e-4, 5e-4)}


def fine_tuning_defaults(family: Family, config: TrainConfig) -> dict[str, object]:
    """For the `train` keys that a config leaves out."""
    is_t5 = family in ("t5", "madlad")
    return {
        "optimizer": "adamw",
        "learning_rate": RATES["t5" if is_t5 else "other"][bool(config.lora)],
        "weight_decay": 0.0,
        "label_smoothing": 0.0 if is_t5 else 0.1,  # as each was trained
        "batch_tokens": 3072,
        # The first epoch has no dropout, and a third of the batch. A size that is given is kept.
        "ramp_epochs": None if "batch_tokens" in config.model_fields_set else 2,
    }


DEFAULT_KEYS = tuple(fine_tuning_defaults("t5", TrainConfig()))


def with_direction(origin: Origin, config: Config, tokenizer: Tokenizer) -> Origin:
    """The origin of the fine-tuned model. It has the run's direction, even if the base lacks it."""
    source, target = config.data.languages
    wanted = [(source, target), (target, source)] if origin.tags_both_sides else [(source, target)]
    own = [origin.find(*each) or _new_direction(origin, *each, tokenizer) for each in wanted]
    if not origin.has_tags and origin.family == "marian":  # it has one direction
        return origin.model_copy(update={"directions": (Direction(source=source, target=target),)})
    if config.tokenizer.trim and not origin.tags_both_sides:  # it may have read any language
        own = [each.model_copy(update={"source": source}) for each in own]
    others = () if config.tokenizer.trim else origin.directions
    return origin.model_copy(update={"directions": tuple(dict.fromkeys([*others, *own]))})


def _new_direction(origin: Origin, source: str, target: str, tokenizer: Tokenizer) -> Direction:
    read = origin.own_source(source) or source  # as the base writes it
    if not origin.has_tags:
        pieces = tokenizer.vocabulary()
        prompt = tuple(pieces[token] for token in tokenizer.encode(task_prefix(source, target)))
        return Direction(source=read, target=target, prompt=prompt)
    # A trimmed model still has the tags of the directions that it has lost.
    tags = TAGS[origin.family].find(tokenizer.vocabulary())
    known = best_language(target, tags)
    *before, _ = origin.directions[0].prompt
    return Direction(
        source=UNDETERMINED if origin.tags_both_sides else read,
        target=known or target,
        prompt=(*before, tags[known] if known else new_tag(origin.family, target)),
    )
