"""What to do after a run, judged from what it has measured."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.schema import Config
from mtrain.memory.index import NearestIndex
from mtrain.reports.metrics_log import Record

FEW_PAIRS = 300  # in a validation set; BLEU's 95% interval is then about 3 points to each side
OVERFIT_GAP = 1.0  # between two losses; then a training subword is e times as probable
RISE = 1.02  # of the validation loss over its lowest value; less is noise
CLOSE_SHARE = 0.3  # of the validation sources
CLOSE_MATCH = 0.9  # the similarity of two texts, as a translation memory measures it
TRAINING_TOKENS = 1_000_000  # that the validation sources are compared with


class Ending(NamedTuple):
    stopped_by: str
    epochs: float
    training_loss: float
    has_learned_all: bool


def advise(config: Config, data: PreparedData, records: Sequence[Record], end: Ending) -> list[str]:
    """One sentence on the training, and one for each reason to doubt the validation scores."""
    # Step 0 of a pretrained model may have had another vocabulary, and so another scale.
    losses = [each["valid_loss"] for each in records if "valid_loss" in each and each["step"]]
    # Beside much other data, the main pairs are repeated, so their low loss says little.
    is_alone = not data.texts and 2 * len(data.train) >= len(data.pairs)
    return [*_on_training(config, losses, end, is_alone), *_on_validation_set(data, config.seed)]


def share_with_close_match(texts: Sequence[str], others: Sequence[str]) -> float:
    """The share of the texts that are nearly the same as one of the others."""
    index = NearestIndex.build(others)
    return sum(index.nearest(text, CLOSE_MATCH) is not None for text in texts) / len(texts)


def _on_training(config: Config, losses: list[float], end: Ending, is_alone: bool) -> Iterable[str]:
    if not losses:  # metrics.jsonl has been removed
        return
    last, lowest = losses[-1], min(losses)
    measured = f"Its loss is {end.training_loss:.2f} on training pairs and {last:.2f} on new ones."
    more_data = (
        "More pairs will help most, then a related language's pairs or text in one language."
    )
    if end.has_learned_all:
        yield f"The run stopped early: it has learned all that it can from this data. {more_data}"
    elif last > RISE * lowest:
        rise = f"its validation loss rose from {lowest:.2f} to {last:.2f}"
        yield f"The model overfits: {rise}. {more_data}"
    elif is_alone and end.epochs > 1 and last - end.training_loss > OVERFIT_GAP:
        yield f"The model overfits, so more time will add little. {measured} {more_data}"
    else:
        limit = getattr(config.train, end.stopped_by)
        yield (
            f"The model is still improving. {measured} Give it more time: run the command again "
            f"with --set train.{end.stopped_by}={3 * limit:.10g}."
        )


def _on_validation_set(data: PreparedData, seed: int) -> Iterable[str]:
    sources = [pair.source for pair in data.held["valid"]]
    if len(sources) < FEW_PAIRS:
        yield (
            f"The validation set is too small to trust: on {len(sources):,} pairs, BLEU can be off "
            "by several points. Give data.valid 500 pairs or more."
        )
    tokenizer, sample = data.tokenizer, data.train.sample(TRAINING_TOKENS, seed)
    prompt = len(tokenizer.source_prefix)
    trained = [tokenizer.decode(ids[prompt:-1]) for ids in sample.source.lists()]
    share = share_with_close_match(sources[:: max(1, len(sources) // FEW_PAIRS)], trained)
    if share > CLOSE_SHARE:
        yield (
            f"The validation set is close to the training set: {share:.0%} of its sources are "
            "nearly the same as a training source. Expect lower scores on other text, or validate "
            "on such text."
        )
