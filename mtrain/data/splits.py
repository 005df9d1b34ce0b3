"""Holding pairs out of the training corpus, by a hash that no seed or order changes."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from mtrain.data.readers import Pair
from mtrain.errors import InputError


def default_valid_size(pairs: int) -> int:
    return max(1, min(1000, pairs // 20))


def hold_out(pairs: Sequence[Pair], count: int, split: str) -> tuple[list[Pair], list[Pair]]:
    """The pairs that remain, and about `count` that are held out.

    Pairs with the same source stay together, so a few more than `count` may go. Validation takes
    the lowest hashes and testing the highest, so the size of one does not move the other.
    """
    hashes = [hashlib.blake2b(pair.source.encode(), digest_size=8).digest() for pair in pairs]
    usable = Counter(digest for pair, digest in zip(pairs, hashes, strict=True) if all(pair))
    chosen, size = set(), 0
    for digest, copies in sorted(usable.items(), reverse=split == "test"):
        if size >= count:
            break
        chosen.add(digest)
        size += copies
    if size == usable.total():
        raise InputError(
            f"data.{split}: holding out {count:,} of {len(pairs):,} pairs leaves none to train on. "
            "Give a smaller number, a corpus of its own, or more data."
        )
    remaining: list[Pair] = []
    held: list[Pair] = []
    for pair, digest in zip(pairs, hashes, strict=True):
        (held if digest in chosen else remaining).append(pair)
    return remaining, held
