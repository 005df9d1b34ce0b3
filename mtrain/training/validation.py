"""Scoring the model during training, and keeping track of the best score."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from mtrain.batches.corpus_cache import PreparedData
from mtrain.batches.epochs import split_for_workers
from mtrain.config.parsing import with_options
from mtrain.config.schema import MAX_SUBWORDS
from mtrain.corpus.encoded import EncodedPairs
from mtrain.engines.pytorch import TorchEngine
from mtrain.errors import RunError
from mtrain.events import LogEvent, ProgressListener, Sample, Validation, ticking
from mtrain.formats.rows import Pair
from mtrain.metrics.scores import Scorer
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import ModelCard
from mtrain.storage.checkpoints import Best, SelectionScore, State
from mtrain.storage.histories import SetScores
from mtrain.storage.models import TrainedModel
from mtrain.text.tokenizer import Ids, start_tokens
from mtrain.training.hardware import Runtime
from mtrain.training.loader import MicroBatch
from mtrain.training.loss import Loss
from mtrain.training.word_tables import WordTables
from mtrain.translation.options import PipelineOptions, default_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

SAMPLES = 8
FIT_TOKENS = 5000  # of the training pairs whose loss is compared with the validation set's
GAIN_PAIRS, FEWEST_GAIN_PAIRS = 300, 10


class Validator:
    """Translates and scores as `mtrain evaluate` does."""

    def __init__(
        self,
        model: TrainedModel,
        data: PreparedData,
        tables: WordTables,
        select_by: str,
        runtime: Runtime,
        on_event: ProgressListener,
    ) -> None:
        self._model, self._select_by = model, select_by
        self._runtime, self._on_event = runtime, on_event
        self._engine = TorchEngine([model], runtime.threads)
        self._data, self._tables = data, tables
        self._trained_on = data.train.sample(FIT_TOKENS, seed=0).decode(data.tokenizer)
        self._pairs = pairs = data.held["valid"]
        self._sources, self._references = zip(*pairs, strict=True)
        self._scorer = Scorer(model.card.target_lang, more_metrics=[select_by])
        whole = [index for index, pair in enumerate(pairs) if all(pair)]
        self._shown = whole[:: math.ceil(len(whole) / SAMPLES)]

    def validate(self, state: State, log: LogEvent, micro_tokens: int) -> LogEvent:
        """Score the model, note the result in `state`, and add it to the log event."""
        return self.note(self.score(state.step, micro_tokens), state, log)

    def score(self, step: int, micro_tokens: int) -> Validation:
        """On rank 0, for all ranks."""
        with ticking("Validating", self._on_event):
            return self._runtime.group.on_rank_zero(lambda: self._score(step, micro_tokens))

    def training_loss(self, micro_tokens: int) -> float:
        return self._loss_on(self._trained_on, micro_tokens)

    def source_gain(self, micro_tokens: int) -> float | None:
        """How much the loss rises if validation pairs swap their sources. None if too few can.

        A model that has learned from mismatched pairs writes well, but gains nothing from a source.
        """
        pairs = list({pair.source: pair for pair in self._pairs if all(pair)}.values())
        if len(pairs) < FEWEST_GAIN_PAIRS:
            return None
        pairs = pairs[:: math.ceil(len(pairs) / GAIN_PAIRS)]
        swapped = [Pair(pairs[i - len(pairs) // 2].source, x.target) for i, x in enumerate(pairs)]
        return self._loss_on(swapped, micro_tokens) - self._loss_on(pairs, micro_tokens)

    def _loss_on(self, pairs: Sequence[Pair], micro_tokens: int) -> float:
        """The loss on any pairs, measured as that of the validation set is."""
        card, tokenizer, transformer, _ = self._model
        cleaned = [Pair(card.clean(source), target) for source, target in pairs]
        encoded = EncodedPairs.encode(cleaned, tokenizer)
        encoded = encoded.select(np.flatnonzero(encoded.widths - 1 <= MAX_SUBWORDS))
        return mean_loss(transformer, start_tokens(tokenizer), encoded, micro_tokens, self._runtime)

    def note(self, result: Validation, state: State, log: LogEvent) -> LogEvent:
        score, patience = self.selection_score(result), state.patience
        state.validated_step = state.step
        if is_best := state.best is None or score > state.best.score:
            state.best = Best(step=state.step, score=score)
        patience.validations_since += 1
        if patience.best_score is None or score > patience.best_score:
            patience.best_score, patience.validations_since = score, 0
        return replace(log, validation=result, is_best=is_best)

    def for_card(self, result: Validation) -> SetScores:
        scores = {
            name: {"score": score, "signature": self._scorer.signature(name, [self._references])}
            for name, score in [("bleu", result.bleu), ("chrf", result.chrf)]
        }
        return SetScores.of("valid", self._model.card.languages, scores)

    def _score(self, step: int, micro_tokens: int) -> Validation:
        card, loss = self._model.card, self._loss_on(self._pairs, micro_tokens)
        if not math.isfinite(loss):
            raise diverged(f"the validation loss at step {step} is not finite")
        options = held_out_options(card, self._data)
        pipeline = Pipeline(self._engine, self._tables.of(card.languages))
        texts = [each.text for each in pipeline.translate(as_units(self._sources), options)]
        scores = {k: v.score for k, v in self._scorer.score(texts, [self._references]).items()}
        samples = [Sample(self._sources[i], self._references[i], texts[i]) for i in self._shown]
        fit = self.training_loss(micro_tokens)
        return Validation(loss, scores["bleu"], scores["chrf"], samples, scores.get("chrf++"), fit)

    def selection_score(self, result: Validation) -> SelectionScore:
        scores = {"bleu": result.bleu, "chrf": result.chrf, "chrf++": result.chrf_plus}
        score = -result.loss if self._select_by == "loss" else scores[self._select_by]
        assert score is not None
        return score, -result.loss


def held_out_options(card: ModelCard, data: PreparedData) -> PipelineOptions:
    """For translating the pairs that the run has held out, which are in its spelling already."""
    matches = data.matches if card.memory_sha256 else None
    own = [matches.memory.used_for(card.languages, is_own=True)] if matches else []
    return with_options(default_options(card), memories=own, replacements=(), is_test=True)


def mean_loss(
    model: Transformer, start: Ids, pairs: EncodedPairs, micro_tokens: int, runtime: Runtime
) -> float:
    """The cross-entropy per target token, without label smoothing."""
    loss_of = Loss(model, start, smoothing=0, precision=runtime.precision)

    @torch.no_grad()
    def work(share: list[EncodedPairs]) -> float:
        return sum(loss_of(MicroBatch.pack(each, runtime)).item() for each in share)

    shares = split_for_workers(pairs, runtime.workers.count, micro_tokens)
    predicted = pairs.target_tokens - len(pairs) * (len(start) - 1)
    return sum(runtime.workers.map(work, shares)) / predicted


def diverged(symptom: str) -> RunError:
    return RunError(
        f"Training diverged: {symptom}. The best model so far, if any, is kept. Resume with a "
        "lower train.learning_rate. If that fails too, delete the newest checkpoint, or start "
        "afresh with more train.warmup_steps or `norm: pre`."
    )
