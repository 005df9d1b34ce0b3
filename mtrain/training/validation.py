"""Scoring the model in training."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mtrain.config.schema import MAX_SUBWORDS
from mtrain.data.dataset import EncodedPairs
from mtrain.data.rows import Pair
from mtrain.errors import RunError
from mtrain.events import Sample, Validation
from mtrain.metrics.scores import Scorer
from mtrain.storage.models import TrainedModel
from mtrain.translation.pipeline import Pipeline

SAMPLES = 8


class Validator:
    """Translates and scores as `mtrain evaluate` does."""

    def __init__(
        self,
        pipeline: Pipeline[TrainedModel],
        mean_loss: Callable[[EncodedPairs], float],
        pairs: Sequence[Pair],
        select_by: str,
    ) -> None:
        self._pipeline, self._mean_loss, self._select_by = pipeline, mean_loss, select_by
        self._sources, self._references = zip(*pairs, strict=True)
        self._scorer = Scorer(pipeline.model.card.target_lang)
        encoded = EncodedPairs.encode(pairs, pipeline.model.tokenizer)
        self._encoded = encoded.select(np.flatnonzero(encoded.widths - 1 <= MAX_SUBWORDS))
        whole = [index for index, pair in enumerate(pairs) if all(pair)]
        self._shown = whole[:: math.ceil(len(whole) / SAMPLES)]

    def validate(self, step: int) -> Validation:
        loss = self._mean_loss(self._encoded)
        if not math.isfinite(loss):
            raise diverged(f"the validation loss at step {step} is not finite")
        model = self._pipeline.model
        texts = [each.text for each in self._pipeline.translate(self._sources, model.card.decode)]
        scores = self._scorer.score(texts, [self._references])
        samples = [Sample(self._sources[i], self._references[i], texts[i]) for i in self._shown]
        return Validation(loss, scores["bleu"].score, scores["chrf"].score, samples)

    def merit(self, validation: Validation) -> tuple[float, float]:
        """Higher is better. The loss breaks ties, as when BLEU is still 0."""
        scores = {"bleu": validation.bleu, "chrf": validation.chrf, "loss": -validation.loss}
        return scores[self._select_by], -validation.loss


def diverged(symptom: str) -> RunError:
    return RunError(
        f"Training diverged: {symptom}. The best model so far, if any, is kept. Resume with a "
        "lower train.learning_rate. If that fails too, delete the newest checkpoint, or start "
        "afresh with more train.warmup_steps or `norm: pre`."
    )
