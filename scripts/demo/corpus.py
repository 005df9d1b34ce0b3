"""Sample the English-German demo corpus and write it as a local Hugging Face dataset."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import pyarrow
import pyarrow.parquet

from scripts.demo.grammar import draw_sentence
from scripts.demo.lexicon import Pair

SEED = 1
TRAIN_SIZE, VALIDATION_SIZE, TEST_SIZE = 12_000, 200, 500
SHORTEST, LONGEST = 3, 13
DEFAULT_OUTPUT = Path(__file__).resolve().parents[2] / "mtrain" / "corpus" / "demo"


def distinct_pairs(random: Random) -> Iterator[Pair]:
    # Whole pairs are compared, so an ambiguity in the grammar reaches the tests unhidden.
    seen: set[Pair] = set()
    while True:
        pair = draw_sentence(random)
        if pair not in seen and all(SHORTEST <= len(side.split()) <= LONGEST for side in pair):
            seen.add(pair)
            yield pair


def word_forms(pair: Pair) -> set[tuple[str, str]]:
    sides = pair._asdict().items()
    return {(language, word) for language, text in sides for word in re.findall(r"[\w']+", text)}


def sample_splits() -> dict[str, list[Pair]]:
    pairs = distinct_pairs(Random(SEED))
    train = list(islice(pairs, TRAIN_SIZE))
    # The held-out splits test new combinations of words, never words the model has not seen.
    known = {form for pair in train for form in word_forms(pair)}
    held_out = (pair for pair in pairs if word_forms(pair) <= known)
    return {
        "train": train,
        "validation": list(islice(held_out, VALIDATION_SIZE)),
        "test": list(islice(held_out, TEST_SIZE)),
    }


def demo_corpus(output: Path = DEFAULT_OUTPUT) -> None:
    """Write the three Parquet files of the demo corpus. They have the same rows each time."""
    output.mkdir(parents=True, exist_ok=True)
    for split, pairs in sample_splits().items():
        path = output / f"{split}.parquet"
        table = pyarrow.table({"translation": [pair._asdict() for pair in pairs]})
        pyarrow.parquet.write_table(table, path, compression="zstd")
        print(f"Wrote {len(pairs)} pairs to {path}")
