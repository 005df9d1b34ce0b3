"""What a run takes over from a pretrained model: its defaults, and the prompt for its languages."""

from mtrain.config.schema import Config, TrainConfig
from mtrain.languages import UNDETERMINED, english_name
from mtrain.storage.cards import ModelCard
from mtrain.text.prompts import PromptRow, PromptTable, best_language
from mtrain.text.tags import TAGS, Family, new_tag
from mtrain.text.tokenizer import Prompts, Tokenizer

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


def run_prompts(base: ModelCard, config: Config, tokenizer: Tokenizer) -> Prompts:
    """What starts each text of the corpus. A model of ours gets its tags later, with each batch."""
    return tuned_table(base, config, tokenizer).prompts(*config.data.languages) or Prompts()


def tuned_table(base: ModelCard, config: Config, tokenizer: Tokenizer) -> PromptTable:
    """The prompts of the fine-tuned model. It has the run's direction even if the base lacks it."""
    table, (source, target) = base.prompt_table, config.data.languages
    if not base.origin:
        return table
    family = base.origin.family
    if not table.takes_new_directions:  # it has one direction
        return table.model_copy(update={"rows": (PromptRow(source=source, target=target),)})
    wanted = [(source, target), (target, source)] if table.tags_both_sides else [(source, target)]
    own = [table.find(*each) or _new_row(table, family, *each, tokenizer) for each in wanted]
    if config.tokenizer.trim and not table.tags_both_sides:  # it may have read any language
        own = [each.model_copy(update={"source": source}) for each in own]
    others = () if config.tokenizer.trim else table.rows
    return table.model_copy(update={"rows": tuple(dict.fromkeys([*others, *own]))})


def _new_row(
    table: PromptTable, family: Family, source: str, target: str, tokenizer: Tokenizer
) -> PromptRow:
    read = table.own_source(source) or source  # as the base writes it
    if not table.has_tags:  # T5 is asked in words
        task = f"translate {english_name(source) or source} to {english_name(target) or target}:"
        pieces = tokenizer.vocabulary()
        prompt = tuple(pieces[token] for token in tokenizer.encode(task))
        return PromptRow(source=read, target=target, prompt=prompt)
    # A trimmed model still has the tags of the directions that it has lost.
    tags = TAGS[family].find(tokenizer.vocabulary())
    known = best_language(target, tags)
    *before, _ = table.rows[0].prompt
    return PromptRow(
        source=UNDETERMINED if table.tags_both_sides else read,
        target=known or target,
        prompt=(*before, tags[known] if known else new_tag(family, target)),
    )
