"""`preset: auto`: rules that choose a run's settings from its corpus, its limit and its device.

Three numbers decide nearly everything: the words in the corpus, the operations that the limit
allows, and the epochs that follow from the two.
"""

import json
import math
from collections.abc import Sequence
from typing import Any

from mtrain.config.parsing import validate
from mtrain.config.parts import PartKind, directions_of, held_sets, parts_of
from mtrain.config.schema import Config, ModelConfig
from mtrain.corpus.measuring import CorpusSize, measure
from mtrain.events import ProgressListener
from mtrain.storage.cards import ModelCard
from mtrain.storage.runs import RunRecord

MINUTES = 10.0  # if the config has no limit
TOKENS_PER_WORD = 1.5
# The rules are scaled from this point, where 4+2 layers of 128 are about the best.
USUAL_WORDS, USUAL_OPERATIONS = 3e5, 6e13
MAX_EPOCHS, MIN_STEPS = 60, 600  # after both, a model has learned all that it can from its corpus
DRAWS, SUBWORDS_IN_A_BATCH, SAMPLED_EPOCHS = 512, 1000, 15  # for the sampled softmax
# Letter n-grams and guided alignment pay in the first epochs, and later only with many rare words.
HELPED_EPOCHS, MANY_FORMS = 8, 0.07  # the second is the share of different words among all
HELPED_TOKENS = 1e8  # a longer run has the time, and the text, to find out all for itself
TEXT_EPOCHS = 20  # from here on, new text teaches more than another look at a real pair
EDITING_TOKENS, CLOSE_MATCH = 2e6, 0.8  # to learn to edit a near match; the similarity that helps
TOKENS_BETWEEN_VALIDATIONS = 5e6  # one can take as long as training on 300,000
MODERN = {"positions": "rotary", "activation": "swiglu", "norm": "pre", "bias": False}


class Choices:
    """The config so far, and what was chosen. A key that the user has given is never changed."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.keys: list[str] = []
        self.reasons: list[str] = []

    def set(self, reason: str | None, section: str, **values: Any) -> None:
        given = getattr(self.config, section).model_fields_set
        chosen = {f"{section}.{key}": x for key, x in values.items() if key not in given}
        self.config = self.config.with_defaults(section, **values)
        self.keys += chosen
        if reason and chosen:
            shown = (f"{key} {_shown(value)}" for key, value in chosen.items())
            self.reasons.append(f"{', '.join(shown)}: {reason}")


def choose(config: Config, base: ModelCard | None, on_event: ProgressListener) -> Choices:
    """Give a value to each key that the config leaves open. `base` is the model to fine-tune."""
    choices, train = Choices(config), config.train
    if not (train.max_steps or train.max_epochs or train.max_minutes):
        choices.set("no limit is given", "train", max_minutes=MINUTES)
    if base and base.origin:
        choices.reasons.append("the defaults for a pretrained model apply")
        return choices
    learned = directions_of(config.data)
    if any(x not in learned and x.reversed in learned for x in held_sets(config.data).values()):
        choices.set("the opposite direction is scored too", "data", both_directions=True)

    size = measure(config.data, on_event)
    from mtrain.training.hardware import operations_per_second  # late: it needs torch

    speed = operations_per_second(config)
    if not base:
        _choose_model(choices, size, speed)
    shape = base.model if base else choices.config.model
    tokens = _choose_training(choices, size, speed, shape)
    if config.data.fuzzy_matches:
        _choose_matches(choices, tokens, base)
    validate(ModelConfig, dict(choices.config.model), lambda _: "model")
    return choices


def as_chosen_before(config: Config, before: Config, keys: Sequence[str]) -> Config:
    """A run that has begun keeps its choices, even on another machine or with a higher limit."""
    for section, key in (each.split(".") for each in keys):
        config = config.with_defaults(section, **{key: getattr(getattr(before, section), key)})
    return config


def has_learned_all(run: RunRecord, stopped_by: str) -> bool:
    """Whether the run has ended before its time, because more would add nothing."""
    return stopped_by == "patience" or (
        stopped_by == "max_epochs" and "train.max_epochs" in run.chosen
    )


def _choose_model(choices: Choices, size: CorpusSize, speed: float) -> None:
    """More work pays for a larger model, but only as far as the corpus can fill it."""
    seconds = 60 * (choices.config.train.max_minutes or math.inf)
    data, given = size.words / USUAL_WORDS, choices.config.model
    # Without a time limit, take the tokens that the other limits allow.
    work = min(speed * seconds / USUAL_OPERATIONS, _tokens_allowed(choices.config, size) / 6e6)
    wanted = _between(128, 128 * min(work, 8 * data) ** 0.22, 512)
    # The cost grows with the square of the width, so that is rounded down, and in small steps.
    step = 16 * (given.heads if "heads" in given.model_fields_set else 2 if wanted < 192 else 4)
    dim = step * max(math.ceil(128 / step), int(wanted // step))
    layers = round(_between(2, 4 + 0.55 * math.log2(work), 6))
    choices.set(
        f"for {size.pairs:,} pairs and the work that the limit allows",
        "model",
        dim=dim,
        encoder_layers=layers,
        decoder_layers=max(2, layers - 2),
    )
    dim = choices.config.model.dim
    heads = math.gcd(max(1, dim // 2), max(2, dim // 64))
    choices.set(None, "model", heads=heads, ffn_dim=2 * dim, **MODERN)
    choices.set(None, "decode", batch_size=128)  # a small model's steps are too short with fewer

    # A subword starts near its translation (initialization.py), which helps most for whole words.
    # But each one must be seen a few times, and a large embedding makes an update slower.
    # Where words have many forms, the rare ones learn from each other (letter_ngrams.py).
    forms = len(size.forms)
    subwords = min(
        max(40 * forms**0.5, _has_many_forms(size) * forms / 3.5), 24_000 * work**0.22, 32_000
    )
    subwords = max(subwords, 1000 + 2 * size.alphabet)
    if not choices.config.tokenizer.model:
        reason = f"for {forms:,} different words, written in {size.alphabet:,} characters"
        choices.set(reason, "tokenizer", vocab_size=_rounded(subwords, 500))


def _choose_training(choices: Choices, size: CorpusSize, speed: float, shape: ModelConfig) -> float:
    """The more often the model will see each pair, the more it is kept from learning by heart.

    Return the tokens that it will train on.
    """
    config, dim = choices.config, shape.dim
    scored = _choose_softmax(choices, size, speed, shape)
    tokens_per_minute = _tokens_per_minute(speed, shape, scored)
    in_time = tokens_per_minute * (config.train.max_minutes or math.inf)
    _choose_micro_batches(choices, shape)
    _choose_variety(choices, size, min(in_time, _tokens_allowed(config, size)))
    epoch = _epoch_tokens(choices.config, size)
    tokens = min(in_time, _tokens_allowed(choices.config, size))
    epochs = tokens / epoch
    seen = f"for about {epochs:,.1f} epochs"

    dropout = round(_between(0, 0.07 * math.log2(epochs / 3), 0.3), 2)
    choices.set(seen, "model", dropout=max(dropout, 0.1 * bool(config.train.consistency)))
    if epochs >= 40 and choices.config.model.has_dropout:
        choices.set(seen, "train", consistency=2.0)

    reason = f"for about {_rounded(tokens, 1000):,} tokens of training"
    choices.set(reason, "train", batch_tokens=_batch_tokens(size, tokens))
    batch = choices.config.train.batch_tokens
    choices.set(None, "train", ramp_epochs=4, weight_decay=0.05 if epochs < 10 else 0.1)
    if config.train.optimizer == "muon":
        rate = 0.02 * min(1, 128 / dim) * (0.2 if config.train.init_from else 1)
        choices.set(None, "train", learning_rate=round(rate, 5))
    if not config.train.init_from:
        first = _rounded(min(tokens, 2 * epoch), 1000)
        choices.set("a new model learns faster from short pairs", "train", short_first=first)
        if tokens <= HELPED_TOKENS and (epochs < HELPED_EPOCHS or _has_many_forms(size)):
            reason = "it learns rare words from their letters, and from a word table"
            choices.set(reason, "train", letter_ngrams=True, guided_alignment=0.3)

    enough = math.ceil(max(MAX_EPOCHS, MIN_STEPS * batch / epoch))
    if not config.train.max_steps:
        reason = "more would add nothing, so the run may end early"
        choices.set(
            reason if in_time > enough * epoch / 2 else None, "train", max_epochs=float(enough)
        )
    between = max(15 * tokens_per_minute, tokens / 10, TOKENS_BETWEEN_VALIDATIONS)
    between = min(between, max(15 * epoch, 150 * batch))
    steps = between / batch * (3 if epochs < 2 else 1.5)  # the first epochs have smaller batches
    choices.set(None, "train", validate_every=_rounded(steps, 50), patience=4)
    return tokens


def _batch_tokens(size: CorpusSize, tokens: float) -> int:
    """A batch starts at a third of this, and grows with each epoch (schedule.py).

    A large corpus spends most of its run in the first epoch, so it must start larger.
    """
    data = min(size.words, max(USUAL_WORDS, tokens / TOKENS_PER_WORD)) / USUAL_WORDS
    by_data = data**0.25 if data < 1 else min(3, data**0.5)
    return _rounded(min(2400 * by_data * max(1, tokens / 6e6) ** 0.4, 32_000), 100)


def _has_many_forms(size: CorpusSize) -> bool:
    return len(size.forms) >= MANY_FORMS * 2 * size.words  # of both sides


def _choose_softmax(choices: Choices, size: CorpusSize, speed: float, shape: ModelConfig) -> int:
    """A sample pays where time is short, and not text. Return the subwords that a pass scores."""
    from mtrain.devices import choose_device  # late: it needs torch

    config, whole = choices.config, choices.config.tokenizer.vocab_size
    in_time = _tokens_per_minute(speed, shape, whole) * (config.train.max_minutes or math.inf)
    is_short = in_time < min(
        SAMPLED_EPOCHS * _epoch_tokens(config, size), _tokens_allowed(config, size)
    )
    is_new_on_cpu = not config.train.init_from and choose_device(config.device).type == "cpu"
    if is_short and is_new_on_cpu and whole >= 2 * (DRAWS + SUBWORDS_IN_A_BATCH):
        choices.set("scoring every subword would be slow", "train", sampled_softmax=DRAWS)
    return min(whole, SUBWORDS_IN_A_BATCH + (choices.config.train.sampled_softmax or whole))


def _choose_micro_batches(choices: Choices, shape: ModelConfig) -> None:
    """A pass through a small model has a high fixed cost, so an update should need only one."""
    from mtrain.devices import choose_device  # late: it needs torch
    from mtrain.training.hardware import SMALL_DIM, SMALL_MODEL_TOKENS

    if shape.dim <= SMALL_DIM and choose_device(choices.config.device).type == "cpu":
        choices.set(None, "train", micro_batch_tokens=SMALL_MODEL_TOKENS)


def _tokens_per_minute(speed: float, shape: ModelConfig, scored: int) -> float:
    return 60 * speed / (6 * shape.count_parameters(scored))


def _choose_variety(choices: Choices, size: CorpusSize, tokens: float) -> None:
    """Each of these costs time, and pays only where a small corpus would be repeated often."""
    epochs = tokens / (TOKENS_PER_WORD * size.words)
    repetition = epochs * (USUAL_WORDS / size.words) ** 0.5
    config, reason = choices.config, "the corpus is small for this much training"
    if size.text_words:
        _choose_text(choices, size, epochs)
    if repetition >= 30 and not (config.train.init_from or config.tokenizer.model):
        choices.set(reason, "data", both_directions=True)
    # Where words have many forms, new text is full of subwords in new combinations.
    enough = 12 if _has_many_forms(size) else 40
    if rate := round(_between(0, 0.05 * math.log2(repetition / enough), 0.1), 2):
        choices.set(reason, "tokenizer", dropout=rate)


def _choose_text(choices: Choices, size: CorpusSize, epochs: float) -> None:
    """With text, the main direction's real pairs get only about a third of the training."""
    reason = f"the real pairs alone would get about {epochs:,.1f} epochs"
    if epochs < TEXT_EPOCHS:
        reason += f", so the text is left out. A new run uses it from {TEXT_EPOCHS} epochs"
        choices.set(reason, "data", use_text=False)
    elif size.text_words < size.words / 2:
        choices.set("the text is too short to pay for the time it takes", "data", use_text=False)
    else:
        choices.set(f"{reason}, so there is time for the text", "data", use_text=True)
    if any(x.kind is PartKind.TEXT and x.is_backwards for x in parts_of(choices.config.data)):
        choices.set("the model must translate the text backwards", "data", both_directions=True)


def _choose_matches(choices: Choices, tokens: float, base: ModelCard | None) -> None:
    """Each match that is shown takes time, and practice in translating without one."""
    if base and base.reads_matches:
        reason, least = "as the starting model has learned", base.min_similarity
    elif tokens >= EDITING_TOKENS:
        reason, least = "a match that is less similar costs more than it gives", CLOSE_MATCH
    else:
        reason = "the run is too short to learn from near matches, so only exact ones are used"
        least = None
    choices.set(reason, "data", min_similarity=least)


def _epoch_tokens(config: Config, size: CorpusSize) -> float:
    return TOKENS_PER_WORD * size.words * (1 + config.data.both_directions)


def _tokens_allowed(config: Config, size: CorpusSize) -> float:
    """By the limits on epochs and on steps."""
    train = config.train
    batch = train.batch_tokens if "batch_tokens" in train.model_fields_set else 2400
    by_epochs = _epoch_tokens(config, size) * (train.max_epochs or MAX_EPOCHS)
    return min(by_epochs, batch * (train.max_steps or math.inf))


def _between(lowest: float, value: float, highest: float) -> float:
    return max(lowest, min(value, highest))


def _rounded(value: float, step: int) -> int:
    return step * max(1, round(value / step))


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else json.dumps(value)
