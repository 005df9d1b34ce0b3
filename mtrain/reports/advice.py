"""What to do after a run, judged from what it has measured."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.schema import Config
from mtrain.reports.metrics_log import Record
from mtrain.text.tokenizer import Ids

FEW_PAIRS = 300  # in a validation set; BLEU's 95% interval is then about 3 points to each side
OVERFIT_GAP = 1.0  # between two losses; then a training subword is e times as probable
RISE = 1.02  # of the validation loss over its lowest value; less is noise
CLOSE_SHARE = 0.3  # of the validation sources
CLOSE_DICE = 0.6  # of two texts' runs of three subwords; about one subword in eight differs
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


def share_with_close_match(texts: Sequence[Ids], others: Iterable[Ids]) -> float:
    """The share of the texts that are nearly the same as one of the others."""
    own, holders, close = list(map(_trigrams, texts)), defaultdict(list), set()
    for number, trigrams in enumerate(own):
        for trigram in trigrams:
            holders[trigram].append(number)
    for other in map(_trigrams, others):
        shared = Counter(number for trigram in other for number in holders.get(trigram, ()))
        close |= {n for n, x in shared.items() if 2 * x >= CLOSE_DICE * (len(other) + len(own[n]))}
    return len(close) / len(texts)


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
    some = data.tokenizer.encode_source(sources[:: max(1, len(sources) // FEW_PAIRS)])
    trained = (x.tolist() for x in data.train.sample(TRAINING_TOKENS, seed).source.arrays())
    prompt = len(data.tokenizer.source_prefix)
    share = share_with_close_match([x[prompt:] for x in some], (x[prompt:] for x in trained))
    if share > CLOSE_SHARE:
        yield (
            f"The validation set is close to the training set: {share:.0%} of its sources are "
            "nearly the same as a training source. Expect lower scores on other text, or validate "
            "on such text."
        )


def _trigrams(ids: Ids) -> set[tuple[int, int, int]]:
    """The start and the end token count too, so that a text of one subword has a trigram."""
    return set(zip([-1, *ids], ids, ids[1:], strict=False))
