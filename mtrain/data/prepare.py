"""From a config's corpora to what training needs: clean splits, a tokenizer and token ids."""

import logging
from dataclasses import dataclass, field

import numpy as np

from mtrain.config.schema import MAX_SUBWORDS, Config
from mtrain.data.encoded import EncodedPairs
from mtrain.data.readers import Pair, read_pairs
from mtrain.data.splits import default_valid_size, hold_out
from mtrain.errors import InputError
from mtrain.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)


@dataclass
class Counts:
    """What became of a split's pairs: read = kept + all that were dropped."""

    read: int
    kept: int
    dropped: dict[str, int] = field(default_factory=dict)

    def keep_only(self, kept: int, reason: str) -> None:
        if kept < self.kept:
            self.dropped[reason] = self.dropped.get(reason, 0) + self.kept - kept
        self.kept = kept


@dataclass(frozen=True)
class PreparedData:
    tokenizer: Tokenizer
    train: EncodedPairs
    held: dict[str, list[Pair]]  # `valid`, and `test` if there is one
    counts: dict[str, Counts]
    example: Pair  # from train, to show that the sides are the right way round


def prepare_data(config: Config) -> PreparedData:
    data = config.data
    given_tokenizer = Tokenizer.load(config.tokenizer.model) if config.tokenizer.model else None
    held = {
        split: read_pairs(corpora, split, data.languages)
        for split, corpora in [("valid", data.valid), ("test", data.test)]
        if isinstance(corpora, list)
    }
    pairs = read_pairs(data.train, "train", data.languages)
    counts = Counts(len(pairs), len(pairs))

    has_text = all if data.clean.empty else any
    pairs = [pair for pair in pairs if has_text(pair)]
    counts.keep_only(len(pairs), "empty")

    for split, size in [
        ("valid", data.valid or default_valid_size(len(pairs))),
        ("test", data.test),
    ]:
        if isinstance(size, int):
            pairs, held[split] = hold_out(pairs, size, split)
            counts.keep_only(len(pairs), "held_out")

    tokenizer = given_tokenizer or Tokenizer.train(
        [side for pair in pairs for side in pair], config.tokenizer, config.seed
    )
    train = EncodedPairs.encode(pairs, tokenizer)
    longest = data.max_length if data.clean.too_long else MAX_SUBWORDS
    train = train.select(np.flatnonzero(train.widths - 1 <= longest))  # less the end token
    counts.keep_only(len(train), "too_long")
    if not counts.kept:
        raise InputError(
            f"data.max_length: every training pair has a side of more than {longest} subwords. "
            "Raise it, or put one sentence on each line."
        )

    lost = counts.read - counts.kept - counts.dropped.get("held_out", 0)
    if lost > counts.read / 5:
        log.warning(f"{lost / counts.read:.0%} of data.train is empty or over data.max_length.")
    sizes = {split: Counts(len(held[split]), len(held[split])) for split in held}
    return PreparedData(tokenizer, train, held, {"train": counts} | sizes, pairs[0])
