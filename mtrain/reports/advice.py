"""What a run's data says about its scores: reasons to doubt them, and pairs that are shifted."""

from collections.abc import Iterable, Sequence

from mtrain.batches.corpus_cache import PreparedData
from mtrain.corpus.misaligned import SHIFTED
from mtrain.memory.index import NearestIndex

FEW_PAIRS = 300  # in a validation set; BLEU's 95% interval is then about 3 points to each side
CLOSE_SHARE = 0.3  # of the validation sources
CLOSE_MATCH = 0.9  # the similarity of two texts, as a translation memory measures it
TRAINING_TOKENS = 1_000_000  # that the validation sources are compared with


def shifted_splits(data: PreparedData) -> list[str]:
    """Of train and valid: those whose sides seem to be shifted, unless cleaning has mended that."""
    warned = {each.partition(":")[0] for each in data.warnings if SHIFTED in each}
    return [
        split
        for split in ("train", "valid")
        if f"data.{split}" in warned and "misaligned" not in data.counts[split].dropped
    ]


def share_with_close_match(texts: Sequence[str], others: Sequence[str]) -> float:
    """The share of the texts that are nearly the same as one of the others."""
    index = NearestIndex.build(others)
    return sum(index.nearest(text, CLOSE_MATCH) is not None for text in texts) / len(texts)


def doubts_about_validation(data: PreparedData, seed: int) -> Iterable[str]:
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
