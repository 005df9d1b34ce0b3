"""Subword dropout: each time that a pair is trained on, some of its subwords are split.

So the model learns what "▁play" and "ing" mean from "▁playing" too, and can't learn a small corpus
by heart so soon. This is the idea of BPE-dropout (Provilkov, Emelianenko and Voita, 2020). It works
on ids, which suits any vocabulary, and its draws follow from a seed, which exact resuming needs.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from mtrain.corpus.encoded import EncodedPairs, Sentences, starts_of
from mtrain.text.tokenizer import Ids, Tokenizer


class SubwordSampler:
    def __init__(self, tokenizer: Tokenizer, rate: float, seed: int) -> None:
        self._tokenizer, self._rate, self._seed = tokenizer, rate, seed
        ways = _ways_to_split(tokenizer)
        self._counts = np.array(list(map(len, ways)), np.int32)  # for each token
        self._firsts = starts_of(self._counts)
        self._ways = Sentences.of([way for each in ways for way in each])

    def __call__(self, pairs: EncodedPairs, seed: tuple[int, ...]) -> EncodedPairs:
        generator = np.random.default_rng([self._seed, *seed])
        return EncodedPairs(
            self._sample(pairs.source, len(self._tokenizer.source_prefix), generator),
            self._sample(pairs.target, len(self._tokenizer.target_prefix), generator),
        )

    def _sample(self, side: Sentences, prompt: int, generator: np.random.Generator) -> Sentences:
        """Split each subword with the chance `rate`, and then each of its parts, and so on."""
        ids = side.joined()
        owners = np.arange(len(side.lengths)).repeat(side.lengths)
        may_split = np.arange(len(ids)) - starts_of(side.lengths)[owners] >= prompt
        while True:
            is_split = may_split & (self._counts[ids] > 0)
            is_split &= generator.random(len(ids)) < self._rate
            if not len(whole := ids[is_split]):
                lengths = np.bincount(owners).astype(np.int32)
                return Sentences(ids, starts_of(lengths), lengths)
            parts = self._ways.select(self._firsts[whole] + generator.integers(self._counts[whole]))
            sizes = np.ones_like(ids)
            sizes[is_split] = parts.lengths
            ids, owners, may_split = ids.repeat(sizes), owners.repeat(sizes), is_split.repeat(sizes)
            ids[may_split] = parts.joined()


def _ways_to_split(tokenizer: Tokenizer) -> list[list[Ids]]:
    """For each token, the ways to write its text with two others, or else letter by letter."""
    pieces = {
        token: piece
        for token, piece in enumerate(tokenizer.vocabulary())
        if piece.replace("▁", " ").encode() == tokenizer.token_bytes[token]  # no tag or byte
    }
    ids = {piece: token for token, piece in pieces.items()}

    def known(ways: Iterable[Sequence[str]]) -> list[Ids]:
        return [
            [ids[x] for x in way] for way in ways if len(way) > 1 and all(x in ids for x in way)
        ]

    return [
        known((piece[:cut], piece[cut:]) for cut in range(1, len(piece))) or known([piece])
        for piece in (pieces.get(token, "") for token in range(tokenizer.size))
    ]
