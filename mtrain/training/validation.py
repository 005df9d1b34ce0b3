"""Scoring the model in training, and keeping the best one."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from mtrain.config.schema import MAX_SUBWORDS, TrainConfig
from mtrain.data.encoded import EncodedPairs
from mtrain.data.readers import Pair
from mtrain.errors import RunError
from mtrain.events import Sample, Validation
from mtrain.metrics.scores import Scorer
from mtrain.storage.model_folder import save_model
from mtrain.translation.pipeline import Pipeline


class Validator:
    """Translates and scores as `mtrain evaluate` does, and saves each new best model."""

    def __init__(
        self,
        pipeline: Pipeline,
        mean_loss: Callable[[EncodedPairs], float],
        pairs: Sequence[Pair],
        config: TrainConfig,
        folder: Path,
    ) -> None:
        self._pipeline, self._mean_loss = pipeline, mean_loss
        self._config, self._folder = config, folder
        self._sources, self._references = zip(*pairs, strict=True)
        self._scorer = Scorer(pipeline.model.card.target_lang)
        encoded = EncodedPairs.encode(pairs, pipeline.model.tokenizer)
        self._encoded = encoded.select(np.flatnonzero(encoded.widths - 1 <= MAX_SUBWORDS))
        self._sample = next(index for index, pair in enumerate(pairs) if all(pair))
        self._since_best = 0
        self.best: Validation | None = None
        self.best_step = 0

    @property
    def out_of_patience(self) -> bool:
        return self._config.patience is not None and self._since_best >= self._config.patience

    def validate(self, step: int) -> Validation:
        loss = self._mean_loss(self._encoded)
        if not math.isfinite(loss):
            raise diverged(f"the validation loss at step {step} is not finite")
        model = self._pipeline.model
        texts = [each.text for each in self._pipeline.translate(self._sources, model.card.decode)]
        scores = self._scorer.score(texts, [self._references])
        sample = Sample(*(side[self._sample] for side in (self._sources, self._references, texts)))
        validation = Validation(loss, scores["bleu"].score, scores["chrf"].score, sample)
        self._since_best += 1
        if self.best is None or self._merit(validation) > self._merit(self.best):
            save_model(model, self._folder)
            self.best, self.best_step, self._since_best = validation, step, 0
        return validation

    def _merit(self, validation: Validation) -> tuple[float, float]:
        """Higher is better. The loss breaks ties, as when BLEU is still 0."""
        scores = {"bleu": validation.bleu, "chrf": validation.chrf, "loss": -validation.loss}
        return scores[self._config.select_by], -validation.loss


def diverged(symptom: str) -> RunError:
    return RunError(
        f"Training diverged: {symptom}. The best model so far, if any, is kept. Try a lower "
        "train.learning_rate, more train.warmup_steps, or `norm: pre`."
    )
