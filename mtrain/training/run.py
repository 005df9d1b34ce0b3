"""One training run: this builds the model, the trainer and its helpers, and starts the loop."""

import logging
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from scipy.sparse import csr_array

from mtrain.alignment.learning import LearnedTable
from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.parts import directions_of
from mtrain.config.schema import TrainConfig
from mtrain.corpus.encoded import EncodedPairs
from mtrain.devices import torch_threads
from mtrain.events import Listener, LogEvent, Validation
from mtrain.model.lora import add_adapters
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import ModelCard
from mtrain.storage.checkpoints import State
from mtrain.storage.models import TrainedModel, load_model
from mtrain.storage.runs import RunFolder
from mtrain.text.tokenizer import start_tokens
from mtrain.training.adapting import as_configured, fixed_rows, start_new_tags, with_vocabulary
from mtrain.training.checkpointer import Checkpointer
from mtrain.training.distributed import ProcessGroup
from mtrain.training.guided_alignment import Guide, learn_subword_table, translation_matrix
from mtrain.training.hardware import Runtime, choose_runtime, warn_if_too_slow
from mtrain.training.initialization import initialise_from_corpus
from mtrain.training.letter_ngrams import NgramOptimizer, ngram_matrix
from mtrain.training.loader import load_batches
from mtrain.training.model_card import make_card, make_changes, sample_directions
from mtrain.training.sampled_softmax import CandidateSampler
from mtrain.training.stages import Stages
from mtrain.training.starting import Start
from mtrain.training.trainer import Trainer
from mtrain.training.validation import Validator
from mtrain.training.word_tables import WordTables

log = logging.getLogger(__name__)

BASE_MICRO_TOKENS = 750


@dataclass(frozen=True)
class Outcome:
    steps: int
    epochs: float
    seconds: float
    stopped_by: str
    best_step: int
    kept_base: (
        bool  # the best model is the base with its own vocabulary, which the caller must then store
    )
    training_loss: float  # of the last model on some training pairs, measured as in validation
    source_gain: float | None  # of the last model; see `Validator.source_gain`


def plan_training(start: Start, data: PreparedData, group: ProcessGroup) -> tuple[Runtime, str]:
    """Choose the runtime, warn of settings that waste time, and describe the model in one line."""
    model, train, vocab_size = start.config.model, start.config.train, data.tokenizer.size
    pairs_per_update = train.batch_tokens * len(data.train) // data.train.target_tokens
    runtime = choose_runtime(start.config, train.precision, model, pairs_per_update, group)
    parameters = model.count_parameters(vocab_size)
    if (train.warmup_steps or 0) > (train.max_steps or math.inf):
        log.warning("train.warmup_steps is over train.max_steps: the rate never reaches its peak.")
    if train.consistency and (train.max_epochs or math.inf) <= (train.ramp_epochs or 0):
        _warn_of_unused_consistency(train, f"ends after {train.max_epochs:g}")
    if not start.base:
        warn_if_too_slow(parameters, train.max_minutes, runtime)
    return runtime, (
        f"{model.encoder_layers}+{model.decoder_layers} layers, dim {model.dim}, {vocab_size:,} "
        f"subwords, {parameters:,} parameters; {runtime.describe()}"
    )


def run_training(
    start: Start,
    data: PreparedData,
    tables: WordTables,
    runtime: Runtime,
    open_folder: Callable[[], None],
    on_event: Listener,
) -> Outcome:
    """Train to the end. Rank 0 calls `open_folder` once it is clear that training can begin."""
    config, state, group = start.config, start.state, runtime.group
    train, run = config.train, RunFolder(config.output_dir)
    samples = sample_directions(data, config.seed)
    card, (_, sample) = make_card(start, data, samples), samples[config.data.languages]
    stages = Stages(config, data, make_changes(start, card, data, samples), group, on_event)
    table = learn_subword_table(data.pairs, config.seed) if train.guided_alignment else None
    ngrams = ngram_matrix(data.tokenizer) if train.letter_ngrams else None

    def validator_of(model: TrainedModel, data: PreparedData) -> Validator:
        return Validator(model, data, tables, train.select_by, runtime, on_event)

    with torch_threads(runtime.threads):
        base = start.base.load() if start.base else None
        base_scores = _validate_base(start, base, data, runtime, validator_of) if base else None
        if base:
            transformer = _adapted(start, base, card, data, sample, runtime.threads).train()
        else:
            transformer = _new_model(card, data, table, ngrams)
        del base  # a trimmed model needs only a part of its embedding
    if train.lora:
        add_adapters(transformer, train.lora, config.seed)
    fixed = fixed_rows(transformer, card, data.tokenizer.start, bool(train.lora))

    with runtime.set_up():
        transformer.to(runtime.device)
        fixed = None if fixed is None else fixed.to(runtime.device)
        first = start_tokens(data.tokenizer)
        corpora, draws = [pairs for _, pairs in samples.values()], train.sampled_softmax
        sampler = CandidateSampler(corpora, data.tokenizer.size, draws) if draws else None
        weight = train.guided_alignment
        guide = Guide(table, data.pairs, data.tokenizer.end, weight) if table else None
        shared = None if ngrams is None else NgramOptimizer(transformer.embedding, ngrams)
        trainer = Trainer(
            transformer, first, train, config.seed, runtime, fixed, sampler, guide, shared
        )
        trainer.accumulator.fit_to_memory(data.pairs, train.batch_tokens)
        tokenizer, memory = data.tokenizer.with_prompts(card.prompts), data.matches
        model = TrainedModel(card, tokenizer, trainer.averaged, memory and memory.content)
        validator = validator_of(model, data)
        checkpointer = Checkpointer(model, run, train.keep_checkpoints, runtime)
        if start.resumed and start.base:
            trainer.load_state_dict(checkpointer.load_checkpoint(start.base.folder))
        group.all_gather("loaded")  # wait for all ranks before rank 0 changes the folder
        group.on_rank_zero(open_folder)
        if state.best:
            checkpointer.restore_best(state.best.step)
            if state.best.is_outdated and not state.best.is_base:
                stored = validator_of(load_model(run.model, runtime.device), data)
                _score_best_again(state, stored, trainer.accumulator.micro_tokens)
        elif start.base and not start.resumed:
            # The starting model is the first best one, so fine-tuning can't end with a worse one.
            scores = base_scores or validator.score(0, trainer.accumulator.micro_tokens)
            on_event(validator.note(scores, state, LogEvent(trainer.describe_step(state), 0, 0)))
            assert state.best
            state.best.is_base = bool(base_scores)
            checkpointer.save_checkpoint(state, trainer.state_dict())
            checkpointer.save_best(0, None if base_scores else validator.for_card(scores))
            checkpointer.wait()

        schedule, pack = trainer.schedule, trainer.accumulator.pack
        while True:
            corpus = stages.mixture(state)
            batches = load_batches(corpus, schedule, config.seed, state, pack, runtime.loaders)
            with closing(batches), closing(checkpointer):
                trainer.run(state, batches, validator, checkpointer, on_event, stages.is_over)
            if not stages.is_over(state):
                break
            stages.advance(state)
        micro_tokens = trainer.accumulator.micro_tokens
        loss, gain = validator.training_loss(micro_tokens), validator.source_gain(micro_tokens)
    limit = schedule.reached_limit(state)
    if (
        train.consistency
        and schedule.ramp(state.epoch - state.epochs_left_out) < 1
        and limit != "max_epochs"
    ):
        _warn_of_unused_consistency(train, f"has ended after {state.epochs:.1f}")
    assert limit and state.best, "the last step is always validated"
    best = state.best
    return Outcome(
        state.step, state.epochs, state.seconds, limit, best.step, best.is_base, loss, gain
    )


def _warn_of_unused_consistency(train: TrainConfig, ending: str) -> None:
    log.warning(
        f"train.consistency has no effect: it starts after train.ramp_epochs ({train.ramp_epochs}) "
        f"epochs, and this run {ending}. Lower train.ramp_epochs, or train for longer."
    )


def _validate_base(
    start: Start,
    base: TrainedModel,
    data: PreparedData,
    runtime: Runtime,
    validator_of: Callable[[TrainedModel, PreparedData], Validator],
) -> Validation | None:
    """The scores of the starting model as it came, if the run changes its vocabulary."""
    config = start.config
    if start.resumed or not all(map(base.card.translates, directions_of(config.data))):
        return None
    # The loss per token can't be compared between two vocabularies.
    if base.tokenizer.sha256 == data.tokenizer.sha256 or config.train.select_by == "loss":
        return None
    model = as_configured(base, config)
    model.transformer.to(runtime.device)
    scores = validator_of(model, replace(data, matches=None)).score(0, BASE_MICRO_TOKENS)
    model.transformer.cpu()
    return scores


def _score_best_again(state: State, validator: Validator, micro_tokens: int) -> None:
    """So that the next validations are compared with a score that was made in the same way."""
    best, patience = state.best, state.patience
    assert best
    score = validator.selection_score(validator.score(best.step, micro_tokens))
    # After a new limit, patience may count from a worse model, which was not kept.
    patience.best_score = score if patience.best_score == best.score else None
    best.score, best.is_outdated = score, False


def _new_model(
    card: ModelCard, data: PreparedData, table: LearnedTable | None, ngrams: csr_array | None
) -> Transformer:
    transformer = Transformer(card.model, data.tokenizer.size, card.seed)
    translations = translation_matrix(table, data.tokenizer.size) if table else None
    initialise_from_corpus(transformer, data.pairs, translations, ngrams)
    return transformer


def _adapted(
    start: Start,
    base: TrainedModel,
    card: ModelCard,
    data: PreparedData,
    sample: EncodedPairs,
    threads: int,
) -> Transformer:
    transformer = with_vocabulary(base, card, data.tokenizer).eval()
    if base.card.prompt_table.has_tags and not start.resumed:
        model = TrainedModel(card, data.tokenizer, transformer)
        start_new_tags(model, base.card, sample.decode(data.tokenizer), threads)
    return transformer
